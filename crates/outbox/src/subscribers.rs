//! Reads what routing needs to know of workspaces and endpoints. The crates above this one own those collections.

use std::{collections::HashMap, sync::Arc};

use bson::{Document, doc};
use carteiro_model::{EndpointId, Environment, Ordering, TemplateId, WorkspaceId, profile::Profile};
use carteiro_payload::Json;
use carteiro_store::{Result, Stamp, Store, all};
use mongodb::ClientSession;
use serde::{Deserialize, Serialize};

use crate::{
    NewEvent, Outbox,
    routing::{Content, Event, FormerRules, Route, Rules, Selection, Stage, StoredFilter, route},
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
    #[serde(default)]
    channels: Vec<String>,
    filter: Option<StoredFilter>,
    #[serde(default)]
    pub ordering: Ordering,
    #[serde(rename = "templateSummary")]
    pub template: Option<TemplateSummary>,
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

/// What a new delivery needs to know of its endpoint's template.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TemplateSummary {
    pub id: TemplateId,
    pub size: u32,
    pub uses_of_data: u32,
}

/// The fields of an endpoint that a [`Subscriber`] always has.
const FIELDS: [&str; 11] = [
    "workspaceId",
    "events",
    "channels",
    "filter",
    "ordering",
    "templateSummary",
    "environment",
    "enabled",
    "stamp",
    "firstStamp",
    "epoch",
];

impl Subscriber {
    pub fn rules(&self) -> Rules<'_> {
        Rules {
            enabled: self.enabled,
            events: &self.events,
            selection: Selection { channels: &self.channels, filter: self.filter.as_ref() },
            environment: self.environment,
            epoch: self.epoch,
            created_at: self.created_at.unwrap_or(self.enabled_at),
            enabled_at: self.enabled_at,
            former: &self.former_rules,
        }
    }

    fn size(&self) -> usize {
        /// A filter takes several times the size of its text once it has been compiled.
        const PER_BYTE_OF_FILTER: usize = 8;
        let size = |events: &[String], channels: &[String], filter: &Option<StoredFilter>| {
            let names: usize = events.iter().chain(channels).map(|name| size_of::<String>() + name.len()).sum();
            size_of::<Self>() + names + filter.as_ref().map_or(0, |filter| filter.as_str().len() * PER_BYTE_OF_FILTER)
        };
        let former: usize = self.former_rules.iter().map(|it| size(&it.events, &it.channels, &it.filter)).sum();
        former + size(&self.events, &self.channels, &self.filter)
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
        for field in FIELDS {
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

    /// Moves one workspace's endpoints out, so that they can be kept without the others.
    pub fn split_off(&mut self, workspace: &WorkspaceId) -> Self {
        let exact = |(workspace, subscribers): (_, Vec<_>)| (workspace, subscribers.into_boxed_slice().into_vec());
        Self(self.0.remove_entry(workspace).map(exact).into_iter().collect())
    }

    /// Roughly how much memory they take.
    pub fn size(&self) -> usize {
        self.0.values().flatten().map(Subscriber::size).sum()
    }

    pub fn in_workspace(&self, workspace: &WorkspaceId) -> &[Subscriber] {
        self.0.get(workspace).map_or(&[], Vec::as_slice)
    }

    /// The endpoints that get a delivery of `event`, to be sent or already cancelled. Their filters share one parse of
    /// its data. A filter is for a batch as a whole, so this is not for an event that has yet to be put in one.
    pub fn recipients(&self, event: &NewEvent, stage: Stage, profile: &Profile) -> Vec<(&Subscriber, Route)> {
        self.route_all(event, Some(&Json::new(event.data.get())), stage, profile).collect()
    }

    /// As [`Subscribers::recipients`] with no filter applied, for an event that will be routed again after a wait.
    pub fn possible_recipients<'a>(
        &'a self,
        event: &NewEvent,
        stage: Stage,
        profile: &Profile,
    ) -> impl Iterator<Item = (&'a Subscriber, Route)> {
        self.route_all(event, None, stage, profile)
    }

    fn route_all<'a, 'e>(
        &'a self,
        event: &'e NewEvent,
        data: Option<&'e Json<'e>>,
        stage: Stage,
        profile: &Profile,
    ) -> impl Iterator<Item = (&'a Subscriber, Route)> {
        let (environment, content) =
            (event.environment.unwrap_or_default(), Content { channels: &event.channels, data });
        let routed =
            Event { event_type: &event.event_type, environment: Some(environment), content: Some(content), stage };
        self.in_workspace(&event.workspace)
            .iter()
            .map(move |subscriber| (subscriber, route(routed, subscriber.rules(), profile)))
            .filter(|(_, route)| !matches!(route, Route::Skip(_)))
    }

    /// The size of all the workspace's filters. Applying them takes time in proportion to that, times the data's size.
    pub fn filter_bytes(&self, workspace: &WorkspaceId) -> usize {
        self.in_workspace(workspace).iter().filter_map(|it| it.filter.as_ref()).map(|it| it.as_str().len()).sum()
    }

    pub fn has_ordering(&self, workspace: &WorkspaceId) -> bool {
        self.in_workspace(workspace).iter().any(|subscriber| subscriber.ordering != Ordering::None)
    }

    pub(crate) fn is_stored(&self, event: &NewEvent, profile: &Profile) -> bool {
        profile.keep_unrouted || self.possible_recipients(event, Stage::Publishing, profile).next().is_some()
    }

    #[deprecated = "use `Subscribers::recipients`"]
    pub fn of<'a>(&'a self, event: &NewEvent, profile: &Profile) -> impl Iterator<Item = &'a Subscriber> {
        self.recipients(event, Stage::Publishing, profile).into_iter().map(|(subscriber, _)| subscriber)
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
        Ok(found.map(|row| (row._id, self.profiles.of_workspace(&row.profile).ok().cloned())).collect())
    }
}
