//! Who subscribes to what. The crates above this one own the workspaces and endpoints; this reads a few of their fields.

use std::{collections::HashMap, sync::Arc};

use bson::doc;
use carteiro_model::{EndpointId, Environment, WorkspaceId, profile::Profile};
use carteiro_store::{Result, Stamp, Store, all};
use mongodb::ClientSession;
use serde::Deserialize;

use crate::{NewEvent, Outbox};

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
    /// When it was last enabled, and when it was created.
    stamp: Stamp,
    first_stamp: Option<Stamp>,
    /// How many times it has been switched off.
    pub epoch: i32,
}

impl Subscriber {
    /// Whether it has been on ever since `stamp`.
    pub fn was_on_at(&self, stamp: Stamp) -> bool {
        self.enabled && self.stamp < stamp
    }

    pub fn existed_at(&self, stamp: Stamp) -> bool {
        self.first_stamp.unwrap_or(self.stamp) < stamp
    }
}

pub struct Subscribers(HashMap<WorkspaceId, Vec<Subscriber>>);

impl Subscribers {
    pub async fn read(store: &Store, session: &mut ClientSession, workspaces: &[WorkspaceId]) -> Result<Self> {
        let mut cursor = store
            .collection::<Subscriber>(ENDPOINTS)
            .find(doc! { "workspaceId": { "$in": workspaces }, "chore": { "$ne": "purge" } })
            .projection(doc! { "workspaceId": 1, "events": 1, "environment": 1, "enabled": 1, "stamp": 1, "firstStamp": 1, "epoch": 1 })
            .batch_size(10_000)
            .session(&mut *session)
            .await?;
        let mut by_workspace: HashMap<_, Vec<_>> = HashMap::new();
        while let Some(subscriber) = cursor.next(session).await.transpose()? {
            by_workspace.entry(subscriber.workspace_id.clone()).or_default().push(subscriber);
        }
        Ok(Self(by_workspace))
    }

    /// Those that are off are among them when the profile records what they miss.
    pub fn of<'a>(&'a self, event: &NewEvent, profile: &Profile) -> impl Iterator<Item = &'a Subscriber> {
        self.0.get(&event.workspace).into_iter().flatten().filter(move |subscriber| {
            (subscriber.enabled || profile.record_while_disabled)
                && subscriber.environment == event.environment.unwrap_or_default()
                && profile.subscribes(&subscriber.events, &event.event_type)
        })
    }
}

pub(crate) struct Audience {
    pub profiles: HashMap<WorkspaceId, Arc<Profile>>,
    pub subscribers: Subscribers,
}

impl Outbox {
    pub(crate) async fn audience(&self, workspaces: &[WorkspaceId]) -> Result<Audience> {
        let mut session = self.store.client().start_session().await?;
        let (profiles, subscribers) =
            tokio::join!(self.profiles_of(workspaces), Subscribers::read(&self.store, &mut session, workspaces));
        Ok(Audience { profiles: profiles?, subscribers: subscribers? })
    }

    /// The profile of each of `workspaces` that exists.
    pub(crate) async fn profiles_of(&self, workspaces: &[WorkspaceId]) -> Result<HashMap<WorkspaceId, Arc<Profile>>> {
        #[derive(Deserialize)]
        struct Workspace {
            _id: WorkspaceId,
            profile: String,
        }
        let collection = self.store.collection::<Workspace>(WORKSPACES);
        let query = collection.find(doc! { "_id": { "$in": workspaces } }).projection(doc! { "profile": 1 });
        let found = all(query.batch_size(10_000)).await?.into_iter();
        Ok(found.filter_map(|row| Some((row._id, self.profiles.get(&row.profile).ok()?.clone()))).collect())
    }
}
