//! What each page is loaded with. All of it is written into the page, so none of it may be a secret.

use carteiro_model::{
    ApiKey, BlockingDelivery, Delivery, Endpoint, Environment, Event, EventDetail, Failure, Health, Invitation,
    LoggedDelivery, Membership, PreviousPage, Recovery, RecoveryCount, Refusal, Scope, SkipReason, Timestamp,
};
use serde::{Deserialize, Serialize};

pub const PAGE_ROWS: usize = 25;

/// One page of a list.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rows<Row> {
    pub rows: Vec<Row>,
    pub cursors: Cursors,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursors {
    pub previous: Option<PreviousPage>,
    pub next: Option<String>,
}

/// What the workspace's profile and its gates allow.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rules {
    /// Whether the gates let this workspace send.
    pub is_open: bool,
    /// They have their descriptions only while a form is open, since there can be thousands.
    pub events: Vec<EventChoice>,
    pub environments: Vec<Environment>,
    pub none_means_all: bool,
    pub allows_http: bool,
    pub egress_addresses: Vec<String>,
    pub secret_readable: bool,
    pub any_secret: bool,
    /// The header of the profile's own signature, which has no room for the old secret's during a rotation.
    pub single_signature: Option<String>,
    pub timeout_seconds: u32,
    pub max_timeout_seconds: u32,
    pub record_while_disabled: bool,
    pub keep_unrouted: bool,
    pub retention_days: u64,
    /// These two are as people read them, such as `24 h`.
    pub rotation_overlap: Option<String>,
    pub retried_for: Option<String>,
}

impl Rules {
    pub fn has_batches(&self) -> bool {
        self.events.iter().any(|event| event.batched)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EventChoice {
    pub name: String,
    pub description: String,
    pub batched: bool,
    /// The profile has `test` endpoints, and this type never goes to them.
    pub is_live_only: bool,
    pub only_at_creation: bool,
    pub deprecated: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EndpointList {
    /// A refusal is about the search or the cursor, and leaves the rest of the page usable.
    pub endpoints: Result<Rows<EndpointRow>, Refusal>,
    pub rules: Rules,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EndpointRow {
    pub endpoint: Endpoint,
    pub failure: Option<Failure>,
    pub success_rate: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EndpointDetail {
    pub endpoint: Endpoint,
    pub health: Health,
    pub rules: Rules,
    pub log: Log,
    pub blocking: Vec<BlockingDelivery>,
    /// The one that the query names, unless it is gone. If the query names none, it is one that can be cancelled.
    pub recovery: Option<Recovery>,
    pub planning: Option<Planning>,
}

/// What the channels, filter and template of a form make of the newest events.
#[derive(Clone, Serialize, Deserialize)]
pub struct FormPreview {
    /// Each event's type, its subject or else its id, and why it would not be sent.
    pub events: Vec<(String, String, Option<SkipReason>)>,
    pub body: String,
    /// Each one's field is `channels`, `filter` or `template`.
    pub mistakes: Vec<Refusal>,
}

/// What the open step of planning a recovery needs.
#[derive(Clone, Serialize, Deserialize)]
pub enum Planning {
    /// Where the form starts, unless the query has a plan.
    MissedSince(Timestamp),
    Counted(Result<RecoveryCount, Refusal>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OpenedDelivery {
    pub logged: LoggedDelivery,
    /// It has no secret, and none of the endpoint's custom headers.
    pub curl: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Log {
    pub deliveries: Result<Rows<Delivery>, Refusal>,
    /// The one that the query names, unless it is gone.
    pub opened: Option<OpenedDelivery>,
    pub read_at: Timestamp,
    /// Whether newer deliveries were left out because of the query's `from`.
    pub hides_newer: bool,
}

impl Log {
    pub fn rows(&self) -> &[Delivery] {
        self.deliveries.as_ref().map_or(&[], |deliveries| &deliveries.rows)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EventLog {
    pub rules: Rules,
    pub shown: ShownEvents,
    pub read_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum ShownEvents {
    List(Result<Rows<Event>, Refusal>),
    /// The one that the query names, and all the workspace's endpoints.
    One(EventDetail, Vec<Endpoint>),
    Gone,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Catalog {
    /// The types that match the search. In a long list, only the one that the query names has its detail.
    pub events: Vec<(EventChoice, Option<TypeDetail>)>,
    pub is_empty: bool,
    pub verifier: Verifier,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TypeDetail {
    /// A whole body, as a receiver would get it.
    pub example: String,
    pub schema: Option<String>,
    pub fields: Vec<FieldRow>,
    pub lists_every_field: bool,
}

/// One field of a type's `data`.
#[derive(Clone, Serialize, Deserialize)]
pub struct FieldRow {
    pub path: String,
    pub types: String,
    pub is_required: bool,
    pub is_deprecated: bool,
    pub description: String,
    pub values: Vec<String>,
}

/// Code that checks the signature in `header`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Verifier {
    pub header: String,
    pub code: String,
    /// Whether that is the signature of Standard Webhooks, which every delivery has.
    pub is_standard: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KeyList {
    pub now: Timestamp,
    pub keys: Rows<ApiKey>,
    /// Those that are good for something in this workspace.
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MemberList {
    pub own: Membership,
    pub members: Rows<Membership>,
    /// Empty for someone who may not see them.
    pub invitations: Rows<Invitation>,
}
