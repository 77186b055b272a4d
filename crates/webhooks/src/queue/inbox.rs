use std::collections::BTreeSet;

use carteiro_model::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::packing::QueueRow;

/// The sweep finds the deliveries at any later times than these.
const MOST_DUE_TIMES: usize = 256;
const MOST_HANDED_ROWS: usize = 512;

/// Tells an endpoint's worker of deliveries that it has not read. It holds the rows themselves when this process wrote
/// them, and otherwise the times at which they are due.
#[derive(Default)]
pub(crate) struct Inbox {
    due_times: Mutex<BTreeSet<Timestamp>>,
    handed: Mutex<Vec<QueueRow>>,
    pub(super) changed: Notify,
}

impl Inbox {
    /// Has the worker read the queue from `due_at` on, once that time has come.
    pub fn notify(&self, due_at: Timestamp) {
        let mut due_times = self.due_times.lock();
        due_times.insert(due_at);
        if due_times.len() > MOST_DUE_TIMES {
            due_times.pop_last();
        }
        self.changed.notify_one();
    }

    /// Forgets the times that have come, and returns the earliest of them.
    pub(super) fn take_due(&self, now: Timestamp) -> Option<Timestamp> {
        let mut due_times = self.due_times.lock();
        let earliest = due_times.first().copied().filter(|due_at| *due_at <= now)?;
        due_times.retain(|due_at| *due_at > now);
        Some(earliest)
    }

    pub(super) fn next_due(&self) -> Option<Timestamp> {
        self.due_times.lock().first().copied()
    }

    pub(super) fn hand_over(&self, mut rows: Vec<QueueRow>) {
        let mut handed = self.handed.lock();
        // Only a read can tell that no earlier delivery is waiting for an ordered one's key.
        if handed.len() + rows.len() > MOST_HANDED_ROWS || rows.iter().any(QueueRow::is_ordered) {
            return self.decline(&rows);
        }
        handed.append(&mut rows);
        self.changed.notify_one();
    }

    pub(super) fn has_handed(&self) -> bool {
        !self.handed.lock().is_empty()
    }

    pub(super) fn take_handed(&self) -> Vec<QueueRow> {
        std::mem::take(&mut self.handed.lock())
    }

    /// Leaves `rows` to be read from the queue like any others.
    pub(super) fn decline(&self, rows: &[QueueRow]) {
        if let Some(due_at) = rows.iter().map(QueueRow::due_at).min() {
            self.notify(due_at);
        }
    }
}
