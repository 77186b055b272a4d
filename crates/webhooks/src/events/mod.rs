//! Events that have been routed. A body is written once, as bytes, and every attempt sends those bytes. Only an erasure
//! changes it.

mod bodies;
mod envelope;
pub(crate) mod upgrade;

use std::time::Duration;

pub(crate) use bodies::{Bodies, Body};
use bson::{Document, doc};
use carteiro_model::{
    EndpointId, Environment, Event, EventId, Timestamp, WorkspaceId,
    profile::{EventFacts, OWN_EVENTS, Profile},
};
use carteiro_outbox::{NewEvent, SearchKey, subject_of};
use carteiro_store::{Error, Result, Stamp, Store, Table};
pub(crate) use envelope::Envelope;
use mongodb::Collection;
use serde::{Deserialize, Serialize};

pub(crate) const EVENTS: &str = "events";
/// Far longer than it takes to write a redelivery once its event has been marked.
const KEPT_AFTER_REQUEST: Duration = Duration::from_hours(1);

pub(crate) fn table() -> Table {
    let events = Table::new(EVENTS).of_workspaces().index(workspace_order());
    let events = events.partial(search_key_order(), doc! { "searchKeys": { "$exists": true } });
    events.migration(upgrade::MIGRATION)
}

pub(crate) fn workspace_order() -> Document {
    doc! { "workspaceId": 1, "_id": 1 }
}

/// The key comes first, so that the operator can search without naming a workspace.
pub(crate) fn search_key_order() -> Document {
    doc! { "searchKeys": 1, "workspaceId": 1, "_id": 1 }
}

/// The update that keeps an old event from being removed while a new delivery of it is being written.
pub(crate) fn mark_requested(now: Timestamp) -> Document {
    doc! { "$set": { "requestedAt": now } }
}

pub(crate) fn not_just_requested(now: Timestamp) -> Document {
    doc! { "requestedAt": { "$not": { "$gt": now - KEPT_AFTER_REQUEST } } }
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
    #[serde(default)]
    pub environment: Environment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub search_keys: Vec<SearchKey>,
    /// When it was acknowledged, for comparing it with changes to endpoints and with erasures. Format 1 had none.
    pub stamp: Option<Stamp>,
    /// Its body is empty and its subject is gone. It keeps its search keys.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub erased: bool,
    /// It is a type's example that someone sent as a test, and so was never routed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_example: bool,
    /// The span in which it was published, if traces were on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    /// A query that has no use for it leaves it out.
    #[serde(default, with = "serde_bytes")]
    pub body: Vec<u8>,
}

/// An event of which only the endpoints that got an automatic delivery are wanted.
#[derive(Deserialize)]
pub(crate) struct Routed {
    #[serde(rename = "_id")]
    pub id: EventId,
    pub endpoints: Vec<EndpointId>,
}

impl EventRow {
    /// MongoDB fills in its stamp.
    pub fn new(profile: &Profile, facts: EventFacts<'_>) -> Self {
        let subject = subject_of(facts.aggregate.map(|aggregate| aggregate.id.as_str()), facts.data.get());
        Self {
            id: facts.id,
            workspace_id: facts.workspace.clone(),
            event_type: facts.event_type.into(),
            sequence: facts.sequence,
            endpoints: Vec::new(),
            environment: facts.environment.unwrap_or_default(),
            search_keys: subject.as_deref().map(SearchKey::subject).into_iter().collect(),
            subject,
            channels: Vec::new(),
            stamp: Some(Stamp::ZERO),
            erased: false,
            is_example: false,
            traceparent: None,
            body: profile.render_body(facts),
        }
    }

    pub fn published(
        profile: &Profile,
        event: &NewEvent,
        (id, time): (EventId, Timestamp),
        sequence: Option<i64>,
    ) -> Self {
        Self { channels: event.channels.clone(), ..Self::new(profile, event.facts(id, time, sequence)) }
    }

    /// Adds the keys that cannot be worked out from the event itself.
    pub fn found_by(mut self, search_keys: &[SearchKey]) -> Self {
        self.search_keys.extend(search_keys);
        self
    }

    /// Whether the application published it, so that any endpoint of its environment may be sent it.
    pub fn was_published(&self) -> bool {
        !(self.is_example || OWN_EVENTS.contains(&self.event_type.as_str()))
    }

    pub fn view(self, profile: &Profile) -> Event {
        let Self { id, workspace_id, event_type, environment, subject, channels, erased, .. } = self;
        let created_at = id.created_at();
        Event {
            id: profile.show_event_id(id),
            workspace_id,
            event_type,
            created_at,
            environment,
            subject,
            channels,
            erased,
        }
    }

    /// Takes the body out of it. `None` if that has been erased.
    pub fn take_text(&mut self) -> Result<Option<String>> {
        (!self.erased).then(|| String::from_utf8(std::mem::take(&mut self.body))).transpose().map_err(Error::fault)
    }
}
