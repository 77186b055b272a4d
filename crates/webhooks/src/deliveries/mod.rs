//! The two states of a delivery. It is a [`QueuedDelivery`] while it is owed, and a [`FinishedDelivery`] once it has
//! succeeded, failed for good or been cancelled.
//!
//! They are in different collections, so a success costs an insert and a delete. Both are much cheaper than an update.

mod key;

use bson::{Document, doc};
use carteiro_model::{Attempt, DeliveryStatus, EndpointId, ErrorCode, EventId, RETENTION, Timestamp};
use carteiro_outbox::routing::Reason;
use carteiro_store::{Store, Table};
pub(crate) use key::{DeliveryKey, KeyOnly};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

const FINISHED: &str = "deliveries";

/// The due time of a delivery that a person is waiting for, which puts it ahead of any backlog.
pub(crate) const AHEAD_OF_BACKLOG: Timestamp = Timestamp::EPOCH;

/// The partial indexes leave out automatic deliveries that succeed, which is nearly all of them.
pub(crate) fn table() -> Table {
    with_manual_index(Table::new(FINISHED).expiring().partial(unsuccessful_order(), unsuccessful()))
}

/// An automatic delivery's key is derived from its event's id. Only the others need an index to be found by event.
pub(crate) fn with_manual_index(table: Table) -> Table {
    table.partial(manual_order(), doc! { "manual": true })
}

pub(crate) fn manual_order() -> Document {
    doc! { "eventId": 1 }
}

pub(crate) fn unsuccessful() -> Document {
    doc! { "status": { "$in": [DeliveryStatus::Failed, DeliveryStatus::Cancelled] } }
}

pub(crate) fn unsuccessful_order() -> Document {
    doc! { "status": 1, "_id": 1 }
}

pub(crate) fn finished(store: &Store) -> Collection<FinishedDelivery> {
    store.collection(FINISHED)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct QueuedDelivery {
    #[serde(rename = "_id")]
    pub key: DeliveryKey,
    pub endpoint_id: EndpointId,
    pub due_at: Timestamp,
    pub event_id: EventId,
    #[serde(rename = "type")]
    pub event_type: String,
    /// How many times the endpoint had been switched off when this was queued.
    pub epoch: i32,
    /// The body's size, so that memory can be reserved before it is read.
    pub size: u32,
    /// Whether someone asked for it: a test, a redelivery or a recovery.
    #[serde(default, skip_serializing_if = "is_false")]
    pub manual: bool,
    pub history: Vec<Attempt>,
    /// The endpoint's [service time](crate::endpoints::EndpointRecord::service_time) at the first attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window_start: Option<Timestamp>,
    /// Its last attempt has failed, and it is about to move to the log.
    #[serde(default, skip_serializing_if = "is_false")]
    pub exhausted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FinishedDelivery {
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

/// How a delivery finishes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ending {
    pub status: DeliveryStatus,
    pub error_code: Option<ErrorCode>,
}

impl Ending {
    pub const SUCCEEDED: Self = Self { status: DeliveryStatus::Succeeded, error_code: None };

    pub fn failed(error_code: Option<ErrorCode>) -> Self {
        Self { status: DeliveryStatus::Failed, error_code }
    }

    pub fn cancelled(reason: Reason) -> Self {
        let code =
            if reason == Reason::EndpointDisabled { ErrorCode::EndpointDisabled } else { ErrorCode::Unsubscribed };
        Self { status: DeliveryStatus::Cancelled, error_code: Some(code) }
    }
}

impl QueuedDelivery {
    pub fn last_error(&self) -> Option<ErrorCode> {
        self.history.last().and_then(|attempt| attempt.error_code)
    }

    pub fn finish(self, Ending { status, error_code }: Ending, now: Timestamp) -> FinishedDelivery {
        let Self { key, event_id, event_type, manual, history, .. } = self;
        FinishedDelivery { key, event_id, event_type, manual, status, error_code, history, expires_at: now + RETENTION }
    }
}
