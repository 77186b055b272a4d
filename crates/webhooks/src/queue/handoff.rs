//! Passes deliveries that have just been written to whoever will send them. If that is this process's worker, it is
//! handed the rows themselves, and need not read them back. Otherwise a wake-up goes out.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use carteiro_model::EndpointId;
use carteiro_store::{Store, wakeups::Wake};
use parking_lot::RwLock;

use super::{HandedRows, packing::QueueRow};
use crate::{
    events::{Bodies, EventRow},
    templates::Templates,
};

/// The inboxes of one worker's endpoints.
pub(crate) trait Inboxes: Send + Sync {
    /// Returns the endpoints that are not this worker's.
    fn hand_over(&self, rows: BTreeMap<EndpointId, HandedRows>) -> Vec<EndpointId>;
}

pub(crate) struct Handoff {
    store: Store,
    pub bodies: Bodies,
    pub templates: Templates,
    inboxes: RwLock<Option<Weak<dyn Inboxes>>>,
}

impl Handoff {
    pub fn new(store: Store) -> Self {
        Self {
            bodies: Bodies::new(store.clone()),
            templates: Templates::new(store.clone()),
            store,
            inboxes: RwLock::default(),
        }
    }

    /// It holds until `inboxes` is dropped.
    pub fn connect(&self, inboxes: &Arc<impl Inboxes + 'static>) {
        *self.inboxes.write() = Some(Arc::downgrade(inboxes) as _);
    }

    pub(super) fn pass(&self, events: Vec<(EventRow, i64)>, rows: Vec<QueueRow>) {
        let inboxes = self.inboxes.read().as_ref().and_then(Weak::upgrade);
        if inboxes.is_some() {
            events.into_iter().for_each(|(event, cancellations)| self.bodies.cache(event, cancellations));
        }
        let Some(due_from) = rows.iter().map(QueueRow::due_at).min() else { return };
        let mut by_endpoint: BTreeMap<EndpointId, HandedRows> = BTreeMap::new();
        rows.into_iter().for_each(|row| by_endpoint.entry(row.endpoint()).or_default().0.push(row));
        let elsewhere = match inboxes {
            Some(inboxes) => inboxes.hand_over(by_endpoint),
            None => by_endpoint.into_keys().collect(),
        };
        if !elsewhere.is_empty() {
            self.store.wakeups().announce(Wake::queue(elsewhere, due_from));
        }
    }
}
