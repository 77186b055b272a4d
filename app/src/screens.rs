//! What each page is loaded with. All of it is written into the page, so none of it may be a secret.

use carteiro_model::{
    ApiKey, Delivery, DeliveryDetail, Endpoint, Environment, Failure, Health, Invitation, Membership, Page, Recovery,
    Refusal, Scope, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::place::Place;

pub const PAGE_ROWS: usize = 25;

#[derive(Clone, Serialize, Deserialize)]
pub struct Screen<Content> {
    pub sheet: Sheet,
    pub content: Content,
}

/// What every part of a page may need, which it finds in its context.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sheet {
    pub place: Place,
    pub now: Timestamp,
    /// Whether the gates let this workspace send.
    pub is_open: bool,
    /// New with each load. A form that is sent twice with one key is carried out once.
    pub form_key: String,
}

/// What the workspace's profile lets an endpoint be.
#[derive(Clone, Serialize, Deserialize)]
pub struct Choices {
    pub events: Vec<EventChoice>,
    pub environments: Vec<Environment>,
    pub none_means_all: bool,
    pub secret_readable: bool,
    /// As people read it, such as `24 h`.
    pub rotation_overlap: Option<String>,
    pub record_while_disabled: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EventChoice {
    pub name: String,
    pub description: String,
    pub batched: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EndpointList {
    /// A refusal is about the search or the cursor, and leaves the rest of the page usable.
    pub rows: Result<Page<EndpointRow>, Refusal>,
    pub choices: Choices,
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
    pub choices: Choices,
    pub log: Result<Page<Delivery>, Refusal>,
    /// Each of these is there when the URL names one, and holds `None` when that one is gone.
    pub opened: Option<Found<DeliveryDetail>>,
    pub recovery: Option<Found<Recovery>>,
}

/// An `Option` inside an `Option` does not survive JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Found<T> {
    pub found: Option<T>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Catalog {
    pub header_prefix: String,
    /// Each type, with a whole body as a receiver would get it.
    pub events: Vec<(EventChoice, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KeyList {
    pub keys: Page<ApiKey>,
    /// Those that are good for something in this workspace.
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MemberList {
    pub own: Membership,
    pub members: Page<Membership>,
    /// Empty for someone who may not see them.
    pub invitations: Page<Invitation>,
}
