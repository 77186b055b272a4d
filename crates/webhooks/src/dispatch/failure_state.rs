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
    leases::Lease,
    operator_events::{EVENTS_IN_A_PERIOD, Exhausted, Observation},
};

pub(super) struct FailureState {
    /// It is for this epoch only, since an endpoint that is enabled again starts with no failures.
    pub epoch: i32,
    pub profile: Arc<Profile>,
    records: Mutex<Records>,
}

struct Records {
    current: Option<FailureRecord>,
    stored: Option<FailureRecord>,
    /// How many exhausted deliveries have had an observation to themselves.
    named: u32,
}

impl FailureState {
    pub fn new(endpoint: &EndpointRecord, profile: Arc<Profile>) -> Arc<Self> {
        let stored = endpoint.failing.clone().filter(|_| endpoint.enabled);
        Arc::new(Self {
            epoch: endpoint.epoch,
            profile,
            records: Mutex::new(Records { current: stored.clone(), stored, named: 0 }),
        })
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

    pub fn note_exhausted(&self, event: EventId) {
        if let Some(record) = &mut self.records.lock().current {
            record.note_exhausted(event, &self.profile);
        }
    }

    /// The write that stores the record, if it has changed since the last one was taken.
    pub fn take_write(&self, store: &Store, lease: &Lease) -> Result<Option<EndpointUpdate>> {
        let mut state = self.records.lock();
        if state.current == state.stored {
            return Ok(None);
        }
        let mut update = doc! { "$set": { "failing": state.current.as_ref().map(to_bson).transpose()? } };
        let [was, is] = [&state.stored, &state.current].map(|record| record.as_ref().filter(|it| it.is_spell()));
        let observation = match (was, is) {
            (None, Some(record)) => Some(Observation::Failing { epoch: self.epoch, failure: record.latest }),
            (Some(_), None) => Some(Observation::Recovered { epoch: self.epoch }),
            _ => None,
        };
        if let Some(observation) = observation {
            update.extend(Observation::push(store, [observation])?);
        }
        state.stored = state.current.clone();
        Ok(Some(EndpointUpdate { lease: lease.clone(), condition: self.still_on(), update }))
    }

    /// The write that notes deliveries which have failed for good. The first few are named one by one, as the operator
    /// may hear of each. After those, one observation counts all that are given.
    pub fn exhausted_write(
        &self,
        store: &Store,
        lease: &Lease,
        mut deliveries: Vec<Exhausted>,
    ) -> Result<EndpointUpdate> {
        let named = &mut self.records.lock().named;
        let rest = deliveries.split_off(deliveries.len().min((EVENTS_IN_A_PERIOD - *named) as usize));
        *named += deliveries.len() as u32;
        deliveries
            .extend(rest.into_iter().reduce(|before, last| Exhausted { count: before.count + last.count, ..last }));
        let update = Observation::push(store, deliveries.into_iter().map(Observation::Exhausted))?;
        Ok(EndpointUpdate { lease: lease.clone(), condition: Document::new(), update })
    }

    /// Matches the endpoint unless it has been switched off since this state was made.
    pub fn still_on(&self) -> Document {
        doc! { "epoch": self.epoch, "enabled": true }
    }
}

/// A change to an endpoint that only the holder of its lease may make.
pub(super) struct EndpointUpdate {
    lease: Lease,
    condition: Document,
    update: Document,
}

impl EndpointUpdate {
    /// It is made for each try, since it names the time at which the lease ends.
    pub fn to_write(&self, store: &Store) -> WriteModel {
        let mut filter = self.lease.filter();
        filter.extend(self.condition.clone());
        UpdateOneModel::builder()
            .namespace(records(store).namespace())
            .filter(filter)
            .update(self.update.clone())
            .build()
            .into()
    }
}
