//! How far one client has got with its request, and so how long its connection may stay open.

use std::{io, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::metered::Meter;

/// A request has this long to arrive, and a second more for each [`SLOWEST_UPLOAD`] bytes of it that have.
const REQUEST_TIME: Duration = Duration::from_secs(20);
const SLOWEST_UPLOAD: u32 = 100 * 1024;
/// Longer than a load balancer keeps an idle connection, or it could send a request into one that we are closing.
const IDLE_TIME: Duration = Duration::from_secs(120);
/// Once the server is stopping, a client has this long to finish sending its request or to take its answer.
const STOPPING_TIME: Duration = Duration::from_secs(3);

pub(super) struct Progress(Mutex<State>);

struct State {
    /// When the request that is arriving began, and how many of its bytes have come.
    arriving: Option<(Instant, u32)>,
    /// `None` while a handler is at work. Handlers have deadlines of their own.
    idle_since: Option<Instant>,
    has_timed_out: bool,
}

/// Changes the state when it is dropped.
pub(super) struct Guard(Arc<Progress>, fn(&mut State));

impl Drop for Guard {
    fn drop(&mut self) {
        self.1(&mut self.0.0.lock());
    }
}

impl Progress {
    /// A new connection is expected to send a request at once.
    pub fn new() -> Self {
        let now = Instant::now();
        Self(Mutex::new(State { arriving: Some((now, 0)), idle_since: Some(now), has_timed_out: false }))
    }

    /// Notes that a request's headers have come. Drop the first guard once its body has too, and the second once it has
    /// been answered.
    pub fn begin_request(self: &Arc<Self>) -> (Guard, Guard) {
        let mut state = self.0.lock();
        state.arriving.get_or_insert_with(|| (Instant::now(), 0));
        state.idle_since = None;
        (
            Guard(self.clone(), |state| state.arriving = None),
            Guard(self.clone(), |state| state.idle_since = Some(Instant::now())),
        )
    }

    /// When to ask again, or `None` if the connection's time is up. No change of state can bring the end closer than
    /// the time that this returns, so a request costs no timer.
    pub fn next_check(&self, stopped_at: Option<Instant>) -> Option<Instant> {
        let (state, now) = (self.0.lock(), Instant::now());
        let (since, allowed) = match (state.arriving, state.idle_since) {
            (Some((since, bytes)), _) => (since, REQUEST_TIME + Duration::from_secs(1) * bytes / SLOWEST_UPLOAD),
            (None, since) => (since.unwrap_or(now), IDLE_TIME),
        };
        let end = match stopped_at {
            Some(stopped_at) => (since + allowed).min(since.max(stopped_at) + STOPPING_TIME),
            None => (since + allowed).min(now + REQUEST_TIME),
        };
        (end > now).then_some(end)
    }

    pub fn time_out(&self) {
        self.0.lock().has_timed_out = true;
    }
}

impl Meter for Progress {
    const WRITE_TIME: Duration = IDLE_TIME;

    fn before_read(&self) -> io::Result<()> {
        if self.0.lock().has_timed_out { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    fn has_read(&self, count: usize) {
        let mut state = self.0.lock();
        if state.idle_since.is_some() {
            state.arriving.get_or_insert_with(|| (Instant::now(), 0));
        }
        if let Some((_, bytes)) = &mut state.arriving {
            *bytes = bytes.saturating_add(count as u32);
        }
    }
}
