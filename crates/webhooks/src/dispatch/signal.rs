use std::collections::BTreeSet;

use carteiro_model::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Later times than these are left to the sweep.
const MOST_TIMES: usize = 256;

/// Tells a lane the times from which its endpoint has deliveries that it has not read.
#[derive(Default)]
pub(super) struct Signal {
    floors: Mutex<BTreeSet<Timestamp>>,
    pub raised: Notify,
}

impl Signal {
    pub fn raise(&self, floor: Timestamp) {
        let mut floors = self.floors.lock();
        floors.insert(floor);
        if floors.len() > MOST_TIMES {
            floors.pop_last();
        }
        self.raised.notify_one();
    }

    /// Forgets the times that have come, and returns the earliest of them.
    pub fn take_due(&self, now: Timestamp) -> Option<Timestamp> {
        let mut floors = self.floors.lock();
        let earliest = floors.first().copied().filter(|floor| *floor <= now)?;
        floors.retain(|floor| *floor > now);
        Some(earliest)
    }

    pub fn next(&self) -> Option<Timestamp> {
        self.floors.lock().first().copied()
    }
}
