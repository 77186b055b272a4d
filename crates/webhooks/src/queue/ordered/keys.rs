//! The ordered deliveries that one endpoint worker holds in memory, by ordering key. There is no I/O here.

use std::{
    collections::{HashMap, VecDeque},
    mem,
    sync::Arc,
};

use carteiro_model::limits;
use parking_lot::Mutex;

use super::Head;
use crate::deliveries::{DeliveryKey, Order, OrderingKey, QueuedDelivery};

pub(super) const MOST_OF_A_KEY: usize = 32;
/// How many may wait behind heads, over all keys. The last page that is read can go past it.
const MOST_WAITING: usize = 1_024;
/// With more keys than this, there is other work to do while a head's outcome is being stored.
const FEW_KEYS: usize = 64;

/// How a head left flight.
#[derive(Clone, Copy)]
pub(in crate::queue) enum HeadEnd {
    /// It has left the queue.
    Finished,
    /// Its row has changed, or may have, so it must be read again.
    Changed,
    /// It was not sent.
    PutBack,
}

type Ended = Arc<Mutex<Vec<(OrderingKey, HeadEnd)>>>;

/// Goes with a head that is in flight. Dropping it tells the reader, from whichever task.
pub(in crate::queue) struct HeadGuard {
    key: OrderingKey,
    ended: Ended,
    pub end: HeadEnd,
    /// The endpoint's rate depends on how soon this head's outcome is stored.
    pub is_awaited: bool,
}

impl Drop for HeadGuard {
    fn drop(&mut self) {
        self.ended.lock().push((self.key, self.end));
    }
}

struct Key {
    /// The key's first deliveries, in order and with no gap. The head stays here while it is in flight.
    deliveries: VecDeque<QueuedDelivery>,
    is_in_flight: bool,
    has_reminder: bool,
}

#[derive(Default)]
pub(super) struct Keys {
    keys: HashMap<OrderingKey, Key>,
    /// The keys whose heads are not in flight, in the order in which they are to be taken.
    turns: VecDeque<OrderingKey>,
    held: usize,
    ended: Ended,
}

#[derive(Default)]
pub(super) struct Settled {
    /// They are no longer held.
    pub to_defer: Vec<(OrderingKey, DeliveryKey)>,
    pub has_emptied_reminded_key: bool,
}

impl Keys {
    pub fn has(&self, key: OrderingKey) -> bool {
        self.keys.contains_key(&key)
    }

    pub fn has_heads(&self) -> bool {
        !self.turns.is_empty()
    }

    pub fn has_ended_heads(&self) -> bool {
        !self.ended.lock().is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.held - self.keys.len() < MOST_WAITING
    }

    /// Whether there is no room, and there are more untried heads than any endpoint has slots. Reading on would then
    /// send nothing sooner, and would only defer what is read.
    pub fn has_enough(&self) -> bool {
        let is_untried = |key: &&Key| key.deliveries.front().is_some_and(|head| head.history.is_empty());
        !self.has_room() && self.keys.values().filter(is_untried).count() > limits::CONCURRENCY as usize
    }

    pub fn reminded(&self) -> Vec<OrderingKey> {
        self.keys.iter().filter(|(_, key)| key.has_reminder).map(|(key, _)| *key).collect()
    }

    pub fn note_reminder(&mut self, key: OrderingKey) {
        self.keys.entry(key).and_modify(|key| key.has_reminder = true);
    }

    /// Adds a new delivery behind those of its key, unless it is here already. Returns false if it does not fit.
    /// `has_room` is from before its page, so that a page is not cut in two.
    pub fn add(&mut self, order: Order, delivery: QueuedDelivery, has_room: bool) -> bool {
        let Some(Key { deliveries, .. }) = self.keys.get_mut(&order.key) else {
            self.insert(order.key, vec![delivery], false);
            return true;
        };
        if deliveries.back().and_then(|last| last.order).is_some_and(|last| last.position >= order.position) {
            return true;
        }
        let fits = has_room && deliveries.len() < MOST_OF_A_KEY;
        if fits {
            deliveries.push_back(delivery);
            self.held += 1;
        }
        fits
    }

    /// For a key that is not here. `first` must not be empty.
    pub fn add_deferred(&mut self, key: OrderingKey, first: Vec<QueuedDelivery>) {
        self.insert(key, first, true);
    }

    /// For a key that is not here.
    pub fn add_and_take(&mut self, key: OrderingKey, head: QueuedDelivery) -> Head {
        self.held += 1;
        self.keys.insert(key, Key { deliveries: [head.clone()].into(), is_in_flight: true, has_reminder: false });
        (head, HeadGuard { key, ended: self.ended.clone(), end: HeadEnd::PutBack, is_awaited: false })
    }

    fn insert(&mut self, key: OrderingKey, first: Vec<QueuedDelivery>, has_reminder: bool) {
        self.held += first.len();
        self.keys.insert(key, Key { deliveries: first.into(), is_in_flight: false, has_reminder });
        self.turns.push_back(key);
    }

    pub fn take_heads(&mut self, most: usize) -> Vec<Head> {
        let has_few = self.keys.len() <= FEW_KEYS;
        let take = |key| {
            let state = self.keys.get_mut(&key)?;
            state.is_in_flight = true;
            let is_awaited = has_few && (state.deliveries.len() > 1 || state.has_reminder);
            let guard = HeadGuard { key, ended: self.ended.clone(), end: HeadEnd::PutBack, is_awaited };
            Some((state.deliveries.front()?.clone(), guard))
        };
        self.turns.drain(..most.min(self.turns.len())).filter_map(take).collect()
    }

    /// Moves each key whose head has left flight on to its next step.
    pub fn settle(&mut self) -> Settled {
        let (ended, mut settled) = (mem::take(&mut *self.ended.lock()), Settled::default());
        for (key, end) in ended {
            let Some(state) = self.keys.get_mut(&key) else { continue };
            state.is_in_flight = false;
            self.held -= state.deliveries.len();
            match end {
                HeadEnd::Finished => drop(state.deliveries.pop_front()),
                HeadEnd::Changed => settled.to_defer.extend(state.deliveries.drain(..).map(|it| (key, it.key))),
                HeadEnd::PutBack => {}
            }
            self.held += state.deliveries.len();
            if state.deliveries.is_empty() {
                settled.has_emptied_reminded_key |= state.has_reminder;
                self.keys.remove(&key);
            } else {
                self.turns.push_back(key);
            }
        }
        settled
    }

    pub fn forget_all_but_in_flight(&mut self) {
        self.keys.retain(|_, key| key.is_in_flight);
        self.keys.values_mut().for_each(|key| key.deliveries.truncate(1));
        self.turns.clear();
        self.held = self.keys.len();
    }
}
