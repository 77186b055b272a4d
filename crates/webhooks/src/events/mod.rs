//! Events that have been routed. A body is written once, as bytes, and every attempt sends those bytes. Only an erasure
//! changes it.

mod bodies;
mod envelope;
pub(crate) mod upgrade;

use std::time::Duration;

pub(crate) use bodies::{Bodies, Body, BodyReads};
use bson::{Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{
    EndpointId, Environment, Event, EventId, Timestamp, WorkspaceId,
    profile::{EventFacts, OWN_EVENTS, Profile},
};
use carteiro_outbox::{EventOptions, NewEvent, OwnBody, SearchKey, subject_of};
use carteiro_store::{Error, Result, Stamp, Store, Table};
pub(crate) use envelope::Envelope;
use mongodb::Collection;
use serde::{Deserialize, Serialize};

pub(crate) const EVENTS: &str = "events";
/// Far longer than it takes to write a redelivery once its event has been marked.
const KEPT_AFTER_REQUEST: Duration = Duration::from_hours(1);

pub(crate) fn table() -> Table {
    let events = Table::new(EVENTS).of_workspaces().index(workspace_order()).sharded_by_workspace();
    let events = events.partial(search_key_order(), doc! { "searchKeys": { "$exists": true } });
    events.partial(erasure_order(), doc! { "eraseAt": { "$exists": true } }).migration(upgrade::MIGRATION)
}

pub(crate) fn workspace_order() -> Document {
    doc! { "workspaceId": 1, "_id": 1 }
}

pub(crate) fn erasure_order() -> Document {
    doc! { "eraseAt": 1 }
}

/// The update that erases events. They keep their search keys.
pub(crate) fn erasing() -> Document {
    doc! { "$set": { "erased": true, "body": carteiro_store::binary([]) }, "$unset": { "subject": "", "eraseAt": "" } }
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

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EventRow {
    #[serde(rename = "_id")]
    pub id: EventId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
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
    /// When its body is to be erased, if that is before the event itself is removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub erase_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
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
            uid: None,
            erase_at: None,
            content_type: None,
            body: profile.render_body(facts),
        }
    }

    pub fn published(
        workspace: &Workspace,
        event: &NewEvent,
        (id, time): (EventId, Timestamp),
        sequence: Option<i64>,
    ) -> Self {
        let mut row = Self::new(&workspace.profile, event.facts(id, time, sequence));
        row.channels.clone_from(&event.channels);
        if let Some(EventOptions { uid, body, erase_after_hours }) = event.options.as_deref().cloned() {
            let kept_for = erase_after_hours.map(|hours| Duration::from_hours(hours.into()));
            (row.uid, row.erase_at) = (uid, kept_for.filter(|it| *it < workspace.retention).map(|it| time + it));
            if let Some(OwnBody { text, content_type }) = body {
                (row.body, row.content_type) = (text.into(), content_type);
            }
        }
        row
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
        let Self { id, uid, workspace_id, event_type, environment, subject, channels, erased, .. } = self;
        let created_at = id.created_at();
        Event {
            id: profile.show_event_id(id),
            uid,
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
