//! The two states of a delivery. It is a [`QueuedDelivery`] while it is owed, and a [`FinishedDelivery`] once it has
//! succeeded, failed for good or been cancelled.
//!
//! They are in different collections, so a success costs an insert and a delete. Both are much cheaper than an update.

mod key;
mod order;
mod queue_key;
mod request;
mod responses;

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{
    Attempt, DeliveryStatus, EndpointId, ErrorCode, EventId, RETENTION, TemplateId, Timestamp, Trigger, WorkspaceId,
};
use carteiro_outbox::routing::Reason;
use carteiro_store::{Store, Table};
pub(crate) use key::{DeliveryKey, KeyOnly};
use mongodb::Collection;
pub(crate) use order::{Order, OrderingKey};
pub(crate) use queue_key::QueueKey;
pub(crate) use request::{Request, request_order};
pub(crate) use responses::Responses;
use serde::{Deserialize, Serialize};

pub(crate) const FINISHED: &str = "deliveries";

/// The due time of a delivery that a person is waiting for, which puts it ahead of any backlog.
pub(crate) const AHEAD_OF_BACKLOG: Timestamp = Timestamp::EPOCH;

/// The partial indexes leave out automatic deliveries that succeed, which is nearly all of them.
pub(crate) fn table() -> Table {
    with_manual_indexes(Table::new(FINISHED).expiring().partial(unsuccessful_order(), unsuccessful()))
        .sharded_by_workspace()
        .migration(request::MIGRATION)
}

/// An automatic delivery's id is derived from its event's. Only the others need indexes to get from one to the other.
pub(crate) fn with_manual_indexes(table: Table) -> Table {
    let manual = doc! { "manual": true };
    table.partial(manual_order(), manual.clone()).partial(request_order(), manual)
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
    /// An API process of format 1 needs it to show the row.
    pub endpoint_id: EndpointId,
    /// The shard key. Format 1 had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_id: Option<WorkspaceId>,
    /// An ordered delivery has none, which keeps it out of the reads of what is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue_key: Option<QueueKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    /// An ordered delivery's endpoint, until the delivery is deferred.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_for: Option<QueueKey>,
    pub due_at: Timestamp,
    pub event_id: EventId,
    #[serde(rename = "type")]
    pub event_type: String,
    /// How many times the endpoint had been switched off when this was queued.
    pub epoch: i32,
    /// The body's size, so that memory can be reserved before it is read.
    pub size: u32,
    /// The endpoint's template when this was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<TemplateId>,
    /// Whether someone asked for it: a test, a redelivery or a recovery.
    #[serde(default, skip_serializing_if = "is_false")]
    pub manual: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    pub history: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Responses::is_empty")]
    pub responses: Responses,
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
    /// The shard key. Format 1 had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_id: Option<WorkspaceId>,
    pub event_id: EventId,
    #[serde(rename = "type")]
    pub event_type: String,
    #[serde(default, skip_serializing_if = "is_false")]
    pub manual: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<TemplateId>,
    pub status: DeliveryStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<ErrorCode>,
    pub history: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Responses::is_empty")]
    pub responses: Responses,
    pub expires_at: Timestamp,
    /// The retention by which `expires_at` was set, unless that was the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention_ms: Option<i64>,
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
    pub const ERASED: Self = Self { status: DeliveryStatus::Cancelled, error_code: Some(ErrorCode::Erased) };
    pub const SKIPPED: Self = Self { status: DeliveryStatus::Cancelled, error_code: Some(ErrorCode::Skipped) };
    /// Its recovery was cancelled. Nothing went wrong, so it has no error code.
    pub const WITHDRAWN: Self = Self { status: DeliveryStatus::Cancelled, error_code: None };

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

    pub fn is_of_example(&self) -> bool {
        self.request.is_some_and(|request| request.example)
    }

    pub fn trigger(&self) -> Trigger {
        request::trigger(self.manual, self.request, &self.event_type)
    }

    pub fn finish(self, ending: Ending, now: Timestamp, retention: Duration) -> FinishedDelivery {
        let Self { key, workspace_id, event_id, event_type, manual, request, template, history, responses, .. } = self;
        FinishedDelivery {
            key,
            workspace_id,
            event_id,
            event_type,
            manual,
            request,
            template,
            status: ending.status,
            error_code: ending.error_code,
            history,
            responses: if ending == Ending::ERASED { Responses::default() } else { responses },
            expires_at: now + retention,
            retention_ms: (retention != RETENTION).then_some(retention.as_millis() as i64),
        }
    }
}

impl FinishedDelivery {
    pub fn trigger(&self) -> Trigger {
        request::trigger(self.manual, self.request, &self.event_type)
    }
}

/// In a pipeline or a projection: when a [`FinishedDelivery`] finished.
pub(crate) fn finished_at() -> Document {
    doc! { "$subtract": ["$expiresAt", { "$ifNull": ["$retentionMs", RETENTION.as_millis() as i64] }] }
}
