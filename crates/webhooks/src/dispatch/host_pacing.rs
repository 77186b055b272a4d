//! Slows down the start of endpoint workers for a host that accepts nothing.
//!
//! When a host with thousands of endpoints dies, each attempt still costs some reads, a handshake and a write.
//! All at once, that work would delay every other endpoint for seconds.

use std::{collections::HashMap, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

use super::capacity::Owner;

/// How many may start since the host last accepted a delivery. It is more than one workspace has endpoints.
const AT_ONCE: u32 = 128;
/// After those, this many start in each interval.
const PACED: u32 = 10;
const INTERVAL: Duration = Duration::from_millis(250);
const FORGOTTEN_AFTER: Duration = Duration::from_mins(10);

#[derive(Default)]
pub(super) struct HostPacing(Mutex<HashMap<u64, Allowance>>);

struct Allowance {
    starts: u32,
    renewed_at: Instant,
    is_paced: bool,
}

impl Allowance {
    fn is_spent(&self, now: Instant) -> bool {
        self.starts == 0 && now < self.renewed_at + INTERVAL
    }
}

impl HostPacing {
    pub fn may_start(&self, owner: Owner, now: Instant) -> bool {
        !self.0.lock().get(&owner.host()).is_some_and(|allowance| allowance.is_spent(now))
    }

    pub fn is_paced(&self, owner: Owner) -> bool {
        self.0.lock().get(&owner.host()).is_some_and(|allowance| allowance.is_paced)
    }

    pub fn try_start(&self, owner: Owner, now: Instant) -> bool {
        let mut hosts = self.0.lock();
        let allowance =
            hosts.entry(owner.host()).or_insert(Allowance { starts: AT_ONCE, renewed_at: now, is_paced: false });
        if allowance.is_spent(now) {
            return false;
        }
        if allowance.starts == 0 {
            *allowance = Allowance { starts: PACED, renewed_at: now, is_paced: true };
        }
        allowance.starts -= 1;
        true
    }

    pub fn note_success(&self, owner: Owner) {
        self.0.lock().remove(&owner.host());
    }

    pub fn forget_unused(&self) {
        self.0.lock().retain(|_, allowance| allowance.renewed_at.elapsed() < FORGOTTEN_AFTER);
    }
}

#[cfg(test)]
mod tests {
    use carteiro_model::EndpointId;

    use super::*;

    #[test]
    fn a_host_is_paced_until_it_accepts_a_delivery_and_no_other_is() {
        let [silent, other] = ["https://silent.test/", "https://other.test/"]
            .map(|url| Owner::new(EndpointId::MIN, &"acme".parse().unwrap(), url));
        let (pacing, start) = (HostPacing::default(), Instant::now());
        let started = |owner, now| (0..1_000).filter(|_| pacing.try_start(owner, now)).count();
        assert_eq!([0, 0, 1, 1, 5].map(|intervals| started(silent, start + INTERVAL * intervals)), [128, 0, 10, 0, 10]);
        assert_eq!(started(other, start), 128);
        assert_eq!([silent, other].map(|owner| pacing.is_paced(owner)), [true, false]);
        pacing.note_success(silent);
        assert_eq!(started(silent, start + INTERVAL * 5), 128);
    }
}
