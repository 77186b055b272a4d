//! Passes deliveries that have just been written to whoever will send them. If this process is serving the endpoint,
//! its worker is handed the rows themselves, and need not read them back. Otherwise a wake-up goes out.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
};

use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::{Store, wakeups::Wake};
use parking_lot::Mutex;

use super::{Inbox, packing::QueueRow};
use crate::{
    events::{Bodies, EventRow},
    templates::Templates,
};

pub(crate) struct Handoff {
    store: Store,
    pub bodies: Bodies,
    pub templates: Templates,
    /// One for each endpoint that this process is serving.
    inboxes: Mutex<HashMap<EndpointId, Weak<Inbox>>>,
}

impl Handoff {
    pub fn new(store: Store) -> Self {
        Self {
            bodies: Bodies::new(store.clone()),
            templates: Templates::new(store.clone()),
            store,
            inboxes: Mutex::default(),
        }
    }

    pub fn open_inbox(&self, endpoint: EndpointId) -> Arc<Inbox> {
        let inbox = Arc::<Inbox>::default();
        self.inboxes.lock().insert(endpoint, Arc::downgrade(&inbox));
        inbox
    }

    /// Returns a lower bound on the due deliveries that the inbox was told of and nobody has read.
    pub fn close_inbox(&self, endpoint: EndpointId, inbox: &Inbox) -> Option<Timestamp> {
        self.inboxes.lock().remove(&endpoint);
        inbox.decline(&inbox.take_handed());
        inbox.take_due(self.store.clock().now())
    }

    pub(super) fn pass(&self, events: Vec<(EventRow, i64)>, rows: Vec<QueueRow>) {
        events.into_iter().for_each(|(event, cancellations)| drop(self.bodies.cache(event, cancellations)));
        let Some(due_from) = rows.iter().map(QueueRow::due_at).min() else { return };
        let mut by_endpoint: BTreeMap<EndpointId, Vec<QueueRow>> = BTreeMap::new();
        rows.into_iter().for_each(|row| by_endpoint.entry(row.endpoint()).or_default().push(row));

        let (inboxes, mut not_served_here) = (self.inboxes.lock(), Vec::new());
        for (endpoint, rows) in by_endpoint {
            match inboxes.get(&endpoint).and_then(Weak::upgrade) {
                Some(inbox) => inbox.hand_over(rows),
                None => not_served_here.push(endpoint),
            }
        }
        drop(inboxes);
        if !not_served_here.is_empty() {
            self.store.wakeups().announce(Wake::queue(not_served_here, due_from));
        }
    }
}
