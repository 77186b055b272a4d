//! The rows of owed and finished deliveries.

mod key;
mod log;
mod manual;
pub(crate) mod parcels;

use std::{collections::HashMap, time::Duration};

use bson::{Document, doc};
use carteiro_model::{Attempt, DeliveryStatus, EndpointId, ErrorCode, EventId, Timestamp};
use carteiro_store::{Result, Store, Table, all};
pub(crate) use key::{DeliveryKey, KeyOnly};
pub(crate) use log::Entry;
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::events::EventRow;

const QUEUE: &str = "queue";
const LOG: &str = "deliveries";

/// How long a delivery stays in the log after it finishes.
pub(crate) const RETENTION: Duration = Duration::from_hours(30 * 24);

/// The due time of a delivery that a person is waiting for, which puts it ahead of any backlog.
pub(crate) const AT_ONCE: Timestamp = Timestamp::EPOCH;

pub(crate) fn due_order() -> Document {
    doc! { "endpointId": 1, "dueAt": 1 }
}

pub(crate) fn unsuccessful() -> Document {
    doc! { "status": { "$in": [DeliveryStatus::Failed, DeliveryStatus::Cancelled] } }
}

pub(crate) fn unsuccessful_order() -> Document {
    doc! { "status": 1, "_id": 1 }
}

/// The partial indexes leave out automatic deliveries that succeed, which is nearly all of them.
pub(crate) fn tables() -> [Table; 2] {
    let manual_by_event = |table: Table| table.partial(doc! { "eventId": 1 }, doc! { "manual": true });
    [
        manual_by_event(Table::new(QUEUE).index(due_order()).partial(parcels::by_event(), parcels::is_parcel())),
        manual_by_event(Table::new(LOG).expiring().partial(unsuccessful_order(), unsuccessful())),
    ]
}

pub(crate) fn queue(store: &Store) -> Collection<QueueRow> {
    store.collection(QUEUE)
}

pub(crate) fn log(store: &Store) -> Collection<LogRow> {
    store.collection(LOG)
}

/// When each endpoint's first delivery is due, at the cost of one index seek apiece.
pub(crate) async fn earliest_due(store: &Store) -> Result<HashMap<EndpointId, Timestamp>> {
    #[derive(Deserialize)]
    struct Earliest {
        _id: EndpointId,
        due: Timestamp,
    }
    let firsts =
        [doc! { "$sort": due_order() }, doc! { "$group": { "_id": "$endpointId", "due": { "$first": "$dueAt" } } }];
    let found = all(queue(store).aggregate(firsts).with_type::<Earliest>().batch_size(10_000)).await?;
    Ok(found.into_iter().map(|first| (first._id, first.due)).collect())
}

/// The queue and then the log, which is the order that a delivery moves in.
pub(crate) fn both_by_key(store: &Store) -> [Collection<KeyOnly>; 2] {
    [store.collection(QUEUE), store.collection(LOG)]
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct QueueRow {
    #[serde(rename = "_id")]
    pub key: DeliveryKey,
    pub endpoint_id: EndpointId,
    pub due_at: Timestamp,
    pub event_id: EventId,
    #[serde(rename = "type")]
    pub event_type: String,
    /// The endpoint's epoch when this was queued.
    pub epoch: i32,
    /// Of the body, so that memory can be set aside before it is read.
    pub size: u32,
    /// A test or a redelivery, which goes out whatever the endpoint subscribes to.
    #[serde(default, skip_serializing_if = "is_false")]
    pub manual: bool,
    pub history: Vec<Attempt>,
    /// The endpoint's open time at the first attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window_start: Option<Timestamp>,
    /// Its last attempt has failed, and it is about to move to the log.
    #[serde(default, skip_serializing_if = "is_false")]
    pub exhausted: bool,
    /// The events of a [parcel](parcels), whose `size` is that of the largest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parcel: Vec<EventId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LogRow {
    #[serde(rename = "_id")]
    pub key: DeliveryKey,
    pub event_id: EventId,
    #[serde(rename = "type")]
    pub event_type: String,
    #[serde(default, skip_serializing_if = "is_false")]
    pub manual: bool,
    pub status: DeliveryStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<ErrorCode>,
    pub history: Vec<Attempt>,
    pub expires_at: Timestamp,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl QueueRow {
    pub fn automatic(event: &EventRow, endpoint: EndpointId, epoch: i32, due_at: Timestamp) -> Self {
        let key = DeliveryKey::automatic(event.id, endpoint);
        Self::new(key, event.id, event.event_type.clone(), event.body.len() as u32, epoch, due_at)
    }

    pub fn new(
        key: DeliveryKey,
        event_id: EventId,
        event_type: String,
        size: u32,
        epoch: i32,
        due_at: Timestamp,
    ) -> Self {
        Self {
            key,
            endpoint_id: key.endpoint,
            due_at,
            event_id,
            event_type,
            epoch,
            size,
            manual: false,
            history: Vec::new(),
            window_start: None,
            exhausted: false,
            parcel: Vec::new(),
        }
    }

    pub fn finish(self, status: DeliveryStatus, error_code: Option<ErrorCode>, now: Timestamp) -> LogRow {
        let Self { key, event_id, event_type, manual, history, .. } = self;
        LogRow { key, event_id, event_type, manual, status, error_code, history, expires_at: now + RETENTION }
    }
}
