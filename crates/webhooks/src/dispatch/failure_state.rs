//! A worker's copy of its endpoint's failure record. Attempts change it, and the recorder stores it when it has
//! changed.

use std::sync::Arc;

use bson::{Document, doc};
use carteiro_model::{Attempt, EventId, Timestamp, profile::Profile};
use carteiro_store::{Result, Store, to_bson};
use mongodb::options::{UpdateOneModel, WriteModel};
use parking_lot::Mutex;

use crate::{
    endpoints::{EndpointRecord, FailureRecord, records},
    queue::Lease,
};

pub(super) struct FailureState {
    /// It is for this epoch only, since an endpoint that is enabled again starts with no failures.
    pub epoch: i32,
    records: Mutex<Records>,
}

struct Records {
    current: Option<FailureRecord>,
    stored: Option<FailureRecord>,
}

impl FailureState {
    pub fn new(endpoint: &EndpointRecord) -> Arc<Self> {
        let stored = endpoint.failing.clone().filter(|_| endpoint.enabled);
        Arc::new(Self { epoch: endpoint.epoch, records: Mutex::new(Records { current: stored.clone(), stored }) })
    }

    pub fn record(&self) -> Option<FailureRecord> {
        self.records.lock().current.clone()
    }

    pub fn in_a_row(&self) -> u32 {
        self.records.lock().current.as_ref().map_or(0, |record| record.in_a_row)
    }

    pub fn is_serious(&self) -> bool {
        self.records.lock().current.as_ref().is_some_and(FailureRecord::is_serious)
    }

    pub fn note(&self, attempt: &Attempt, service_time: Timestamp) {
        let current = &mut self.records.lock().current;
        *current = FailureRecord::after(current.take(), attempt, service_time);
    }

    pub fn note_exhausted(&self, event: EventId, profile: &Profile) {
        if let Some(record) = &mut self.records.lock().current {
            record.note_exhausted(event, profile);
        }
    }

    /// The write that stores the record, if it has changed since the last one was taken.
    pub fn take_write(&self, store: &Store, lease: &Lease) -> Result<Option<WriteModel>> {
        let mut state = self.records.lock();
        if state.current == state.stored {
            return Ok(None);
        }
        state.stored = state.current.clone();
        let update = doc! { "$set": { "failing": state.current.as_ref().map(to_bson).transpose()? } };
        let write = UpdateOneModel::builder().namespace(records(store).namespace()).filter(self.still_current(lease));
        Ok(Some(write.update(update).build().into()))
    }

    /// Matches the endpoint unless it has been switched off, or leased to another worker, since this state was made.
    pub fn still_current(&self, lease: &Lease) -> Document {
        let mut filter = lease.filter();
        filter.extend(doc! { "epoch": self.epoch, "enabled": true });
        filter
    }
}
