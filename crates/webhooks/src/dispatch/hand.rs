//! The deliveries that a lane has read and whose outcomes are not yet stored. Keeping them out of the next read is
//! what sends each one once, with no write to claim it.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use carteiro_model::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::signal::Signal;
use crate::deliveries::{DeliveryKey, QueueRow};

pub(super) struct Hand {
    keys: Mutex<HashSet<DeliveryKey>>,
    /// Those that were let go with deliveries still in them, and have not been read since.
    returned_parcels: Mutex<HashSet<DeliveryKey>>,
    shrunk: Notify,
    signal: Arc<Signal>,
}

/// One delivery's place in a hand, which it leaves when this is dropped.
pub(super) struct Ticket {
    hand: Arc<Hand>,
    key: DeliveryKey,
    /// Set when the delivery has no row of its own.
    parcel: Option<Arc<OpenParcel>>,
}

pub(super) struct Taken {
    pub row: QueueRow,
    pub ticket: Ticket,
}

/// It stays in the hand for as long as any of its deliveries does.
struct OpenParcel {
    ticket: Option<Ticket>,
    due_at: Timestamp,
    unreported: AtomicUsize,
}

impl Hand {
    pub fn new(signal: Arc<Signal>) -> Arc<Self> {
        Arc::new(Self { keys: Mutex::default(), returned_parcels: Mutex::default(), shrunk: Notify::new(), signal })
    }

    pub fn take(self: &Arc<Self>, row: QueueRow) -> Taken {
        Taken { ticket: self.ticket(row.key, None), row }
    }

    /// `owed` must be all that have not left `parcel`.
    pub fn open(self: &Arc<Self>, parcel: &QueueRow, owed: Vec<QueueRow>) -> Vec<Taken> {
        let ticket = Some(self.ticket(parcel.key, None));
        let open = Arc::new(OpenParcel { ticket, due_at: parcel.due_at, unreported: owed.len().into() });
        owed.into_iter().map(|row| Taken { ticket: self.ticket(row.key, Some(open.clone())), row }).collect()
    }

    fn ticket(self: &Arc<Self>, key: DeliveryKey, parcel: Option<Arc<OpenParcel>>) -> Ticket {
        self.keys.lock().insert(key);
        Ticket { hand: self.clone(), key, parcel }
    }

    pub fn keys(&self) -> Vec<DeliveryKey> {
        self.keys.lock().iter().copied().collect()
    }

    pub fn returned_parcels(&self) -> Vec<DeliveryKey> {
        self.returned_parcels.lock().iter().copied().collect()
    }

    pub fn has_read_again(&self, parcel: DeliveryKey) {
        self.returned_parcels.lock().remove(&parcel);
    }

    pub fn len(&self) -> usize {
        self.keys.lock().len()
    }

    pub async fn down_to(&self, most: usize) {
        while self.len() > most {
            self.shrunk.notified().await;
        }
    }
}

impl Ticket {
    pub fn is_in_parcel(&self) -> bool {
        self.parcel.is_some()
    }

    /// Notes that this delivery's outcome is being stored. Returns its parcel's key if it was the last.
    pub fn leave_parcel(&self) -> Option<DeliveryKey> {
        let parcel = self.parcel.as_ref().filter(|parcel| parcel.unreported.fetch_sub(1, Ordering::Relaxed) == 1)?;
        parcel.ticket.as_ref().map(|ticket| ticket.key)
    }

    /// Leaves the hand, telling the lane when to read this delivery again.
    pub fn return_at(self, due_at: Timestamp) {
        let signal = self.hand.signal.clone();
        drop(self);
        signal.raise(due_at);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.hand.keys.lock().remove(&self.key);
        self.hand.shrunk.notify_one();
    }
}

impl Drop for OpenParcel {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket.take().filter(|_| *self.unreported.get_mut() > 0) {
            ticket.hand.returned_parcels.lock().insert(ticket.key);
            ticket.return_at(self.due_at);
        }
    }
}
