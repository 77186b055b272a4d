//! Events that have their deliveries. A body is written once, as bytes, and every attempt sends those bytes.

mod bodies;

pub(crate) use bodies::{Bodies, Body};
use bson::doc;
use carteiro_model::{
    EndpointId, EventId, WorkspaceId,
    profile::{EventFacts, Profile},
};
use carteiro_store::{Error, Result, Store, Table};
use mongodb::{
    Collection,
    options::{ReturnDocument, WriteConcern},
};
use serde::{Deserialize, Serialize};

pub(crate) const EVENTS: &str = "events";
const COUNTERS: &str = "counters";

pub(crate) fn tables() -> [Table; 2] {
    [Table::new(EVENTS).of_workspaces(), Table::new(COUNTERS)]
}

pub(crate) fn rows(store: &Store) -> Collection<EventRow> {
    store.collection(EVENTS)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EventRow {
    #[serde(rename = "_id")]
    pub id: EventId,
    pub workspace_id: WorkspaceId,
    #[serde(rename = "type")]
    pub event_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence: Option<i64>,
    /// The endpoints that got an automatic delivery of it.
    pub endpoints: Vec<EndpointId>,
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
}

impl EventRow {
    pub fn new(profile: &Profile, facts: EventFacts<'_>) -> Self {
        Self {
            id: facts.id,
            workspace_id: facts.workspace.clone(),
            event_type: facts.event_type.into(),
            sequence: facts.sequence,
            endpoints: Vec::new(),
            body: profile.render_body(facts),
        }
    }
}

/// Takes `count` sequence numbers that nobody else will get, and returns the first.
///
/// It is never part of a transaction. All workspaces share the counter, so any other taker would make that transaction
/// conflict. One that aborts afterwards leaves a gap in the numbers, which is allowed.
pub(crate) async fn take_sequences(store: &Store, count: i64, durability: WriteConcern) -> Result<i64> {
    #[derive(Deserialize)]
    struct Counter {
        last: i64,
    }
    let counter = store
        .collection::<Counter>(COUNTERS)
        .find_one_and_update(doc! { "_id": "sequence" }, doc! { "$inc": { "last": count } })
        .upsert(true)
        .return_document(ReturnDocument::After)
        .write_concern(durability)
        .await?;
    counter.map(|counter| counter.last - count + 1).ok_or_else(|| Error::fault("the sequence counter is missing"))
}
