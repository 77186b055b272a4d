//! A delivery is *in flight* from when a worker reads it until its outcome is stored. Its row does not change in that
//! time. Instead the worker leaves it out of its further reads, which is what sends each delivery once.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use carteiro_model::Timestamp;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::{
    Inbox,
    ordered::{Head, HeadGuard},
    packing::PackedRow,
};
use crate::deliveries::{DeliveryKey, QueuedDelivery};

/// The keys that one endpoint has in flight.
pub(super) struct InFlight {
    keys: Mutex<HashSet<DeliveryKey>>,
    /// Packed rows that were put back with deliveries still in them, and have not been read since.
    put_back: Mutex<HashSet<DeliveryKey>>,
    shrunk: Notify,
    inbox: Arc<Inbox>,
}

/// A delivery that is in flight. Dropping it lets the next read find the delivery again.
pub(crate) struct Taken {
    pub delivery: QueuedDelivery,
    /// Its row was written before this.
    pub taken_at: Instant,
    /// Set for an ordered delivery. It is dropped before `guard`, so that a worker which sees the flight end also sees
    /// that the key can go on.
    pub(super) head: Option<HeadGuard>,
    guard: InFlightGuard,
    /// Set when the delivery has no row of its own.
    pub(super) packed_in: Option<Arc<OpenPackedRow>>,
}

struct InFlightGuard {
    in_flight: Arc<InFlight>,
    key: DeliveryKey,
}

/// A packed row, which stays in flight for as long as any of its deliveries does.
pub(super) struct OpenPackedRow {
    pub key: DeliveryKey,
    due_at: Timestamp,
    guard: Option<InFlightGuard>,
    without_outcome: AtomicUsize,
    must_stay: AtomicBool,
}

impl InFlight {
    pub fn new(inbox: Arc<Inbox>) -> Arc<Self> {
        Arc::new(Self { keys: Mutex::default(), put_back: Mutex::default(), shrunk: Notify::new(), inbox })
    }

    pub fn take(self: &Arc<Self>, delivery: QueuedDelivery, taken_at: Instant) -> Taken {
        Taken { guard: self.guard(delivery.key), delivery, taken_at, head: None, packed_in: None }
    }

    pub fn take_head(self: &Arc<Self>, (delivery, head): Head) -> Taken {
        Taken { head: Some(head), ..self.take(delivery, Instant::now()) }
    }

    /// `owed` must be all the deliveries that have not left `row`.
    pub fn take_packed(self: &Arc<Self>, row: &PackedRow, owed: Vec<QueuedDelivery>, taken_at: Instant) -> Vec<Taken> {
        let open = Arc::new(OpenPackedRow {
            key: row.key,
            due_at: row.due_at,
            guard: Some(self.guard(row.key)),
            without_outcome: owed.len().into(),
            must_stay: false.into(),
        });
        owed.into_iter()
            .map(|delivery| Taken { packed_in: Some(open.clone()), ..self.take(delivery, taken_at) })
            .collect()
    }

    fn guard(self: &Arc<Self>, key: DeliveryKey) -> InFlightGuard {
        self.keys.lock().insert(key);
        InFlightGuard { in_flight: self.clone(), key }
    }

    pub fn keys(&self) -> Vec<DeliveryKey> {
        self.keys.lock().iter().copied().collect()
    }

    pub fn len(&self) -> usize {
        self.keys.lock().len()
    }

    pub async fn down_to(&self, most: usize) {
        while self.len() > most {
            self.shrunk.notified().await;
        }
    }

    pub fn packed_rows_put_back(&self) -> Vec<DeliveryKey> {
        self.put_back.lock().iter().copied().collect()
    }

    pub fn has_read_again(&self, packed_row: DeliveryKey) {
        self.put_back.lock().remove(&packed_row);
    }
}

impl Taken {
    /// Ends the flight, and has the worker read the delivery again at `due_at`.
    pub fn read_again_at(self, due_at: Timestamp) {
        drop(self.head);
        self.guard.release_and_notify(due_at);
    }

    /// Whether it is the head of an ordering key, and has failed before.
    pub fn is_blocking(&self) -> bool {
        self.head.is_some() && !self.delivery.history.is_empty()
    }

    /// Whether the endpoint can do little else until its outcome is stored.
    pub fn is_awaited(&self) -> bool {
        self.head.as_ref().is_some_and(|head| head.is_awaited)
    }
}

impl InFlightGuard {
    /// In this order, or the worker could read while the key is still left out, and then not read again.
    fn release_and_notify(self, due_at: Timestamp) {
        let inbox = self.in_flight.inbox.clone();
        drop(self);
        inbox.notify(due_at);
    }
}

impl Drop for InFlightGuard {
    fn drop(&mut self) {
        self.in_flight.keys.lock().remove(&self.key);
        self.in_flight.shrunk.notify_one();
    }
}

impl OpenPackedRow {
    /// Notes that one more of its deliveries has an outcome, and returns whether that was the last.
    pub fn count_outcome(&self) -> bool {
        self.without_outcome.fetch_sub(1, Ordering::Relaxed) == 1
    }

    /// For when an outcome is not stored after all, so that its delivery is still in this row.
    pub fn keep(&self) {
        self.must_stay.store(true, Ordering::Relaxed);
    }

    pub fn must_stay(&self) -> bool {
        self.must_stay.load(Ordering::Relaxed)
    }
}

impl Drop for OpenPackedRow {
    fn drop(&mut self) {
        let still_owes = *self.without_outcome.get_mut() > 0 || self.must_stay();
        if let Some(guard) = self.guard.take().filter(|_| still_owes) {
            guard.in_flight.put_back.lock().insert(self.key);
            guard.release_and_notify(self.due_at);
        }
    }
}
