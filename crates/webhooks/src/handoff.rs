//! Passes deliveries that have just committed to whoever will send them. A lane in this process gets the rows
//! themselves, and so need not read them back. Any other gets a wake-up.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::{Store, wakeups::Wake};
use parking_lot::RwLock;

use crate::{
    deliveries::QueueRow,
    dispatch::Dispatch,
    events::{Bodies, EventRow},
};

pub(crate) struct Handoff {
    store: Store,
    pub bodies: Arc<Bodies>,
    dispatch: RwLock<Weak<Dispatch>>,
}

impl Handoff {
    pub fn new(store: Store) -> Self {
        Self { bodies: Bodies::new(store.clone()).into(), store, dispatch: RwLock::default() }
    }

    pub fn lead_to(&self, dispatch: &Arc<Dispatch>) {
        *self.dispatch.write() = Arc::downgrade(dispatch);
    }

    /// Each of `rows` is due at `floor`.
    pub fn pass(&self, events: Vec<EventRow>, rows: Vec<QueueRow>, floor: Timestamp) {
        events.into_iter().for_each(|event| drop(self.bodies.keep(event)));
        let mut by_endpoint: BTreeMap<EndpointId, Vec<QueueRow>> = BTreeMap::new();
        rows.into_iter().for_each(|row| by_endpoint.entry(row.endpoint_id).or_default().push(row));
        let dispatch = self.dispatch.read().upgrade();
        let endpoints = match dispatch {
            Some(dispatch) => dispatch.offer(by_endpoint),
            None => by_endpoint.into_keys().collect(),
        };
        if !endpoints.is_empty() {
            self.store.wakeups().announce(Wake::Queue { endpoints, floor });
        }
    }
}
