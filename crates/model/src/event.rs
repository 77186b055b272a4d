//! The event log.

use serde::{Deserialize, Serialize};

use crate::{Delivery, EndpointId, Environment, ErasureId, Search, TimeRange, Timestamp, WorkspaceId, choice::choice};

/// One row of the event log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// As receivers see it.
    pub id: String,
    /// The publisher's own id for it, if it was given one.
    pub uid: Option<String>,
    pub workspace_id: WorkspaceId,
    #[serde(rename = "type")]
    pub event_type: String,
    pub created_at: Timestamp,
    pub environment: Environment,
    /// Its `aggregate.id`, or else its `data.id` if that is a text.
    pub subject: Option<String>,
    pub channels: Vec<String>,
    /// An erased event has neither its body nor its subject.
    pub erased: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct EventDetail {
    #[serde(flatten)]
    pub event: Event,
    /// The text that receivers get.
    pub body: Option<String>,
    /// Newest first.
    pub deliveries: Vec<EndpointDelivery>,
    /// The endpoints that have had no delivery of it.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema), schema(as = TracedDelivery))]
#[serde(rename_all = "camelCase")]
pub struct EndpointDelivery {
    pub endpoint_id: EndpointId,
    #[serde(flatten)]
    pub delivery: Delivery,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Skipped {
    pub endpoint_id: EndpointId,
    pub reason: SkipReason,
    /// The reason is worked out when you ask. If this is true, the endpoint is no longer as it was at the event.
    pub endpoint_changed_since: bool,
}

choice! {
    /// Why an endpoint does not get an event.
    SkipReason {
        CreatedLater = "created_later",
        OtherEnvironment = "other_environment",
        NotSubscribed = "not_subscribed",
        EndpointDisabled = "endpoint_disabled",
        OtherChannel = "other_channel",
        Filtered = "filtered",
    }
}

#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    pub search: Option<Search>,
    pub event_type: Option<String>,
    pub range: TimeRange,
}

choice! {
    ErasureStatus {
        Running = "running",
        Completed = "completed",
    }
}

/// Removes the bodies of one event, or of all those about one subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Erasure {
    pub id: ErasureId,
    pub status: ErasureStatus,
    /// How many events it erased, once it has completed.
    pub events: Option<u64>,
    pub created_at: Timestamp,
}
