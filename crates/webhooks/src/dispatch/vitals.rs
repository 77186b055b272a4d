//! A lane's copy of its endpoint's failure record. Attempts change it, and the recorder stores it when it differs.

use std::sync::Arc;

use bson::doc;
use carteiro_model::{Attempt, EndpointId, EventId, Timestamp, WorkerId, profile::Profile};
use carteiro_store::{Result, Store, to_bson};
use mongodb::options::{UpdateOneModel, WriteModel};
use parking_lot::Mutex;

use crate::endpoints::{EndpointRecord, Failing, records};

pub(super) struct Vitals {
    endpoint: EndpointId,
    /// It speaks only for one epoch, since enabling an endpoint gives it a clean record.
    pub epoch: i32,
    worker: WorkerId,
    state: Mutex<State>,
}

struct State {
    current: Option<Failing>,
    stored: Option<Failing>,
}

impl Vitals {
    pub fn new(endpoint: &EndpointRecord, worker: WorkerId) -> Arc<Self> {
        let stored = endpoint.failing.clone().filter(|_| endpoint.enabled);
        let state = Mutex::new(State { current: stored.clone(), stored });
        Arc::new(Self { endpoint: endpoint.id, epoch: endpoint.epoch, worker, state })
    }

    pub fn failing(&self) -> Option<Failing> {
        self.state.lock().current.clone()
    }

    pub fn failures_in_a_row(&self) -> u32 {
        self.state.lock().current.as_ref().map_or(0, |failing| failing.in_a_row)
    }

    pub fn is_unhealthy(&self) -> bool {
        self.state.lock().current.as_ref().is_some_and(Failing::is_serious)
    }

    pub fn note(&self, attempt: &Attempt, open_time: Timestamp) {
        let current = &mut self.state.lock().current;
        *current = Failing::after(current.take(), attempt, open_time);
    }

    pub fn note_exhausted(&self, event: EventId, profile: &Profile) {
        if let Some(failing) = &mut self.state.lock().current {
            failing.note_exhausted(event, profile);
        }
    }

    /// The write that stores the record, if it has changed since the last one was taken.
    pub fn take_write(&self, store: &Store) -> Result<Option<WriteModel>> {
        let mut state = self.state.lock();
        if state.current == state.stored {
            return Ok(None);
        }
        state.stored = state.current.clone();
        let update = doc! { "$set": { "failing": state.current.as_ref().map(to_bson).transpose()? } };
        let write = UpdateOneModel::builder().namespace(records(store).namespace()).filter(self.still_ours());
        Ok(Some(write.update(update).build().into()))
    }

    /// Matches the endpoint while this record is still the one that counts.
    pub fn still_ours(&self) -> bson::Document {
        doc! { "_id": self.endpoint, "epoch": self.epoch, "enabled": true, "holder": self.worker }
    }
}
