//! The engine's intervals, in real time. Due times and retention go by the injected clock instead.

use std::time::Duration;

use carteiro_model::profile::{Profile, Profiles};
use tokio::time::Instant;

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// How long an endpoint with the default timeout has to answer. Any other timeout is changed in proportion.
    pub request_deadline: Duration,
    /// Well over the request deadline, since a request starts only when the lease will outlast it.
    pub lease: Duration,
    /// How often to look for work that no wake-up announced.
    pub sweep: Duration,
    /// How long an idle endpoint stays in memory, so that occasional events do not each have to read it.
    pub linger: Duration,
    /// The least time between the attempts of an endpoint that keeps failing.
    pub probe: Duration,
    /// How many healthy endpoints a worker sends to at once. Past their share of that, they take turns.
    pub lanes: usize,
    /// How long a busy endpoint is served while others are waiting for their turn.
    pub turn: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            request_deadline: Profile::DEFAULT_TIMEOUT,
            lease: Duration::from_secs(20),
            sweep: Duration::from_secs(1),
            linger: Duration::from_secs(30),
            probe: Duration::from_secs(1),
            lanes: 4_096,
            turn: Duration::from_secs(10),
        }
    }
}

impl Timing {
    /// Every interval at a fraction of its length, so that a test of faults need not wait for leases.
    pub fn shortened(self, times: u32) -> Self {
        let intervals = [self.request_deadline, self.lease, self.sweep, self.linger, self.probe, self.turn];
        let [request_deadline, lease, sweep, linger, probe, turn] = intervals.map(|interval| interval / times);
        Self { request_deadline, lease, sweep, linger, probe, turn, ..self }
    }

    /// The field is public, and so keeps the name that it was released with.
    pub(crate) fn max_endpoints(&self) -> usize {
        self.lanes
    }

    pub(crate) fn renewal(&self) -> Duration {
        self.lease / 20
    }

    /// How long a lease must be for requests with this timeout to start at any time between its renewals.
    pub(crate) fn lease_for(&self, timeout: Duration) -> Duration {
        self.lease.max(self.deadline(timeout) + self.lease / 4)
    }

    /// A worker's lease is long enough for every endpoint that has its profile's own timeout.
    pub(crate) fn lease_length(&self, profiles: &Profiles) -> Duration {
        profiles.iter().map(|profile| self.lease_for(profile.timeout_for(None))).fold(self.lease, Duration::max)
    }

    /// What must be left of a lease for a request to start: its deadline, and time to write the outcome.
    pub(crate) fn lease_needed(&self, timeout: Duration) -> Duration {
        self.deadline(timeout) + self.lease / 10
    }

    /// How long a request may take, for an endpoint with this timeout.
    pub(crate) fn deadline(&self, timeout: Duration) -> Duration {
        self.request_deadline * timeout.as_secs() as u32 / Profile::DEFAULT_TIMEOUT.as_secs() as u32
    }

    /// When the sweep after one that began at `started` is due. Under heavy load a sweep walks over the index entries
    /// of many freshly deleted rows, so sweeps are spaced out to take a small share of the time.
    pub(crate) fn next_sweep(&self, started: Instant) -> Instant {
        started + (started.elapsed() * 30).clamp(self.sweep, self.sweep * 3)
    }
}
