//! What each page is loaded with. All of it is written into the page, so none of it may be a secret.

use carteiro_model::{
    ApiKey, Delivery, DeliveryDetail, Endpoint, Environment, Failure, Health, Invitation, Membership, PreviousPage,
    Recovery, Refusal, Scope, Timestamp,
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
    pub events: Vec<EventChoice>,
    pub environments: Vec<Environment>,
    pub none_means_all: bool,
    pub secret_readable: bool,
    pub record_while_disabled: bool,
    /// These two are as people read them, such as `24 h`.
    pub rotation_overlap: Option<String>,
    pub retried_for: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EventChoice {
    pub name: String,
    pub description: String,
    pub batched: bool,
    /// The profile has `test` endpoints, and this type never goes to them.
    pub is_live_only: bool,
    pub only_at_creation: bool,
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
    /// The one that the query names, unless it is gone.
    pub recovery: Option<Recovery>,
    /// Where the recovery form starts, if that is open.
    pub missed_since: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Log {
    pub deliveries: Result<Rows<Delivery>, Refusal>,
    /// The one that the query names, unless it is gone.
    pub opened: Option<DeliveryDetail>,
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
pub struct Catalog {
    pub header_prefix: String,
    /// Each type, with a whole body as a receiver would get it.
    pub events: Vec<(EventChoice, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KeyList {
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
