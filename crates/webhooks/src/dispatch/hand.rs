//! The deliveries that a lane has read and whose outcomes are not yet stored. Keeping them out of the next read is
//! what sends each one once, with no write to claim it.

use std::{collections::HashSet, sync::Arc};

use carteiro_model::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::signal::Signal;
use crate::deliveries::DeliveryKey;

pub(super) struct Hand {
    keys: Mutex<HashSet<DeliveryKey>>,
    shrunk: Notify,
    signal: Arc<Signal>,
}

/// One delivery's place in a hand, which it leaves when this is dropped.
pub(super) struct Ticket {
    hand: Arc<Hand>,
    key: DeliveryKey,
}

impl Hand {
    pub fn new(signal: Arc<Signal>) -> Arc<Self> {
        Arc::new(Self { keys: Mutex::default(), shrunk: Notify::new(), signal })
    }

    pub fn take(self: &Arc<Self>, key: DeliveryKey) -> Ticket {
        self.keys.lock().insert(key);
        Ticket { hand: self.clone(), key }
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
}

impl Ticket {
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
