//! Reads what routing needs to know of workspaces and endpoints. The crates above this one own those collections.

use std::{collections::HashMap, sync::Arc};

use bson::{Document, doc};
use carteiro_model::{EndpointId, Environment, WorkspaceId, profile::Profile};
use carteiro_store::{Result, Stamp, Store, all};
use mongodb::ClientSession;
use serde::Deserialize;

use crate::{
    NewEvent, Outbox,
    routing::{Event, FormerRules, Route, Rules, Stage, route},
};

pub const WORKSPACES: &str = "workspaces";
pub const ENDPOINTS: &str = "endpoints";

/// An endpoint that has not been deleted.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subscriber {
    #[serde(rename = "_id")]
    pub id: EndpointId,
    workspace_id: WorkspaceId,
    events: Vec<String>,
    environment: Environment,
    pub enabled: bool,
    #[serde(rename = "stamp")]
    enabled_at: Stamp,
    #[serde(rename = "firstStamp")]
    created_at: Option<Stamp>,
    /// How many times it has been switched off.
    pub epoch: i32,
    #[serde(default)]
    former_rules: Vec<FormerRules>,
}

impl Subscriber {
    pub fn rules(&self) -> Rules<'_> {
        Rules {
            enabled: self.enabled,
            events: &self.events,
            environment: self.environment,
            epoch: self.epoch,
            created_at: self.created_at.unwrap_or(self.enabled_at),
            enabled_at: self.enabled_at,
            former: &self.former_rules,
        }
    }

    #[deprecated = "use `Subscribers::recipients`"]
    pub fn was_on_at(&self, stamp: Stamp) -> bool {
        self.enabled && self.enabled_at < stamp
    }

    #[deprecated = "use `Subscribers::recipients`"]
    pub fn existed_at(&self, stamp: Stamp) -> bool {
        self.rules().created_at < stamp
    }
}

/// The endpoints of some workspaces.
pub struct Subscribers(HashMap<WorkspaceId, Vec<Subscriber>>);

impl Subscribers {
    /// For routing events as they are published.
    pub async fn read(store: &Store, session: &mut ClientSession, workspaces: &[WorkspaceId]) -> Result<Self> {
        Self::read_fields(store, session, workspaces, Document::new()).await
    }

    /// For routing events that have waited, which also takes the rules that each endpoint had before.
    pub async fn read_with_former_rules(
        store: &Store,
        session: &mut ClientSession,
        workspaces: &[WorkspaceId],
    ) -> Result<Self> {
        Self::read_fields(store, session, workspaces, doc! { "formerRules": 1 }).await
    }

    async fn read_fields(
        store: &Store,
        session: &mut ClientSession,
        workspaces: &[WorkspaceId],
        mut fields: Document,
    ) -> Result<Self> {
        for field in ["workspaceId", "events", "environment", "enabled", "stamp", "firstStamp", "epoch"] {
            fields.insert(field, 1);
        }
        let mut cursor = store
            .collection::<Subscriber>(ENDPOINTS)
            .find(doc! { "workspaceId": { "$in": workspaces }, "chore": { "$ne": "purge" } })
            .projection(fields)
            .batch_size(10_000)
            .session(&mut *session)
            .await?;
        let mut by_workspace: HashMap<_, Vec<_>> = HashMap::new();
        while let Some(subscriber) = cursor.next(session).await.transpose()? {
            by_workspace.entry(subscriber.workspace_id.clone()).or_default().push(subscriber);
        }
        Ok(Self(by_workspace))
    }

    pub fn in_workspace(&self, workspace: &WorkspaceId) -> &[Subscriber] {
        self.0.get(workspace).map_or(&[], Vec::as_slice)
    }

    /// The endpoints that get a delivery of `event`, to be sent or already cancelled.
    pub fn recipients<'a>(
        &'a self,
        event: &NewEvent,
        stage: Stage,
        profile: &Profile,
    ) -> impl Iterator<Item = (&'a Subscriber, Route)> {
        let environment = Some(event.environment.unwrap_or_default());
        let routed = Event { event_type: &event.event_type, environment, stage };
        self.in_workspace(&event.workspace)
            .iter()
            .map(move |subscriber| (subscriber, route(routed, subscriber.rules(), profile)))
            .filter(|(_, route)| !matches!(route, Route::Skip(_)))
    }

    pub(crate) fn is_stored(&self, event: &NewEvent, profile: &Profile) -> bool {
        profile.keep_unrouted || self.recipients(event, Stage::Publishing, profile).next().is_some()
    }

    #[deprecated = "use `Subscribers::recipients`"]
    pub fn of<'a>(&'a self, event: &NewEvent, profile: &Profile) -> impl Iterator<Item = &'a Subscriber> {
        self.recipients(event, Stage::Publishing, profile).map(|(subscriber, _)| subscriber)
    }
}

impl Outbox {
    /// The profile of each of `workspaces` that exists. It is `None` if this process was started without that profile.
    pub(crate) async fn profiles_of(
        &self,
        workspaces: &[WorkspaceId],
    ) -> Result<HashMap<WorkspaceId, Option<Arc<Profile>>>> {
        #[derive(Deserialize)]
        struct Workspace {
            _id: WorkspaceId,
            profile: String,
        }
        let collection = self.store.collection::<Workspace>(WORKSPACES);
        let query = collection.find(doc! { "_id": { "$in": workspaces } }).projection(doc! { "profile": 1 });
        let found = all(query.batch_size(10_000)).await?.into_iter();
        Ok(found.map(|row| (row._id, self.profiles.get(&row.profile).ok().cloned())).collect())
    }
}
