use std::collections::BTreeSet;

use carteiro_model::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::deliveries::QueueRow;

/// Later times than these are left to the sweep.
const MOST_TIMES: usize = 256;
const MOST_OFFERED: usize = 512;

/// Tells a lane of the deliveries that it has not read: the rows themselves, or the times from which to read.
#[derive(Default)]
pub(super) struct Signal {
    floors: Mutex<BTreeSet<Timestamp>>,
    offered: Mutex<Vec<QueueRow>>,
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

    pub fn offer(&self, mut rows: Vec<QueueRow>) {
        let mut offered = self.offered.lock();
        if offered.len() + rows.len() > MOST_OFFERED {
            return self.decline(&rows);
        }
        offered.append(&mut rows);
        self.raised.notify_one();
    }

    pub fn take_offered(&self) -> Vec<QueueRow> {
        std::mem::take(&mut self.offered.lock())
    }

    /// Leaves `rows` to be read from the queue.
    pub fn decline(&self, rows: &[QueueRow]) {
        if let Some(floor) = rows.iter().map(|row| row.due_at).min() {
            self.raise(floor);
        }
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
