use std::collections::BTreeSet;

use carteiro_model::{Timestamp, WorkspaceId};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::packing::QueueRow;

/// The sweep finds the deliveries at any later times than these.
const MOST_DUE_TIMES: usize = 256;
const MOST_HANDED_ROWS: usize = 512;

/// One endpoint's rows, which this process has just written.
#[derive(Default)]
pub(crate) struct HandedRows(pub(super) Vec<QueueRow>);

impl HandedRows {
    pub fn due_from(&self) -> Option<Timestamp> {
        self.0.iter().map(QueueRow::due_at).min()
    }

    pub fn workspace(&self) -> Option<&WorkspaceId> {
        self.0.first()?.workspace()
    }
}

/// Tells an endpoint's worker of deliveries that it has not read. It holds the rows themselves when this process wrote
/// them, and otherwise the times at which they are due.
#[derive(Default)]
pub(crate) struct Inbox {
    due_times: Mutex<BTreeSet<Timestamp>>,
    handed: Mutex<Vec<QueueRow>>,
    /// A delivery that was due by then may have been read already, and even sent. So it must be read again, even if it
    /// is then handed over.
    read_up_to: Mutex<Option<Timestamp>>,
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

    pub fn read_up_to(&self) -> Timestamp {
        self.read_up_to.lock().unwrap_or(Timestamp::EPOCH)
    }

    pub fn note_read_up_to(&self, due_at: Timestamp) {
        let mut known = self.read_up_to.lock();
        *known = Some(due_at).max(*known);
    }

    /// Returns a lower bound on the deliveries that it was told of, that are due by `now`, and that nobody has read.
    pub fn close(&self, now: Timestamp) -> Option<Timestamp> {
        self.decline(&self.take_handed());
        self.take_due(now)
    }

    pub fn hand_over(&self, HandedRows(mut rows): HandedRows) {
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
