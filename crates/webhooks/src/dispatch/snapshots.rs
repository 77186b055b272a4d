//! Reads [snapshots](EndpointSnapshot), many in one query.

use std::{collections::HashMap, sync::Arc};

use bson::doc;
use carteiro_accounts::Accounts;
use carteiro_model::{EndpointId, WorkspaceId};
use carteiro_store::{Batcher, Result, Store, all};
use mongodb::options::Hint;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use super::{capacity::Owner, snapshot::EndpointSnapshot, uptime::Uptime};
use crate::endpoints::{EndpointRecord, records};

const SHARD_KEYS_KEPT: usize = 200_000;

#[derive(Default)]
pub(super) struct Found {
    pub snapshots: Vec<EndpointSnapshot>,
    /// Their workspaces have been deleted, or have a profile that this process lacks.
    pub without_workspace: Vec<EndpointRecord>,
}

pub(super) struct Snapshots {
    source: Arc<Source>,
    batcher: Batcher<EndpointId, Option<EndpointSnapshot>>,
    outdated_at: Mutex<Instant>,
}

struct Source {
    store: Store,
    accounts: Accounts,
    uptime: Uptime,
    /// Only behind a `mongos`. A wake-up names no workspace, and a read without one has to ask every shard.
    shard_keys: Option<Cache<EndpointId, WorkspaceId>>,
}

impl Snapshots {
    /// Also returns the task that makes the shared queries.
    pub fn new(store: Store, accounts: Accounts) -> (Self, impl Future<Output = ()> + Send) {
        let shard_keys = store.is_behind_mongos().then(|| Cache::new(SHARD_KEYS_KEPT));
        let source = Arc::new(Source { uptime: Uptime::new(store.clone()), store, accounts, shard_keys });
        let shared = source.clone();
        let (batcher, task) = Batcher::new(1_000, move |endpoints: Vec<EndpointId>| {
            let source = shared.clone();
            async move {
                let found = source.read(&endpoints).await?.snapshots.into_iter();
                let mut found: HashMap<_, _> = found.map(|snapshot| (snapshot.endpoint.id, snapshot)).collect();
                Ok(endpoints.iter().map(|endpoint| found.remove(endpoint)).collect())
            }
        });
        (Self { source, batcher, outdated_at: Instant::now().into() }, task)
    }

    /// The read begins after this call. `None` when the endpoint or its workspace is gone.
    pub async fn of(&self, endpoint: EndpointId) -> Result<Option<EndpointSnapshot>> {
        self.batcher.ask(endpoint).await
    }

    pub async fn read(&self, endpoints: &[EndpointId]) -> Result<Found> {
        self.source.read(endpoints).await
    }

    pub fn note_workspace(&self, endpoint: EndpointId, workspace: Option<&WorkspaceId>) {
        self.source.note_workspace(endpoint, workspace);
    }

    /// For after this worker has changed endpoints behind the backs of their endpoint workers.
    pub fn outdate_all(&self) {
        *self.outdated_at.lock() = Instant::now();
    }

    pub fn is_outdated(&self, snapshot: &EndpointSnapshot) -> bool {
        snapshot.asked_at.0 < *self.outdated_at.lock()
    }

    pub fn uptime(&self) -> &Uptime {
        &self.source.uptime
    }
}

impl Source {
    fn note_workspace(&self, endpoint: EndpointId, workspace: Option<&WorkspaceId>) {
        if let Some((shard_keys, workspace)) = self.shard_keys.as_ref().zip(workspace) {
            shard_keys.insert(endpoint, workspace.clone());
        }
    }

    async fn read(&self, endpoints: &[EndpointId]) -> Result<Found> {
        let (store, clock) = (&self.store, self.store.clock());
        let (versions, downtime) = (store.versions().await?, self.uptime.downtime().await?);
        let (asked_at, mut these) = ((Instant::now(), clock.now()), doc! { "_id": { "$in": endpoints } });
        let known: Option<Vec<_>> = endpoints.iter().map(|endpoint| self.shard_keys.as_ref()?.get(endpoint)).collect();
        if let Some(workspaces) = &known {
            these = store.narrowed(these, workspaces);
        }
        let (records, unused) = (records(store), doc! { "formerRules": 0, "observations": 0 });
        let query = records.find(these).hint(Hint::Keys(doc! { "_id": 1 })).projection(unused);
        let endpoints = all(query.batch_size(10_000)).await?;
        let workspaces = self.accounts.workspaces(Vec::from_iter(endpoints.iter().map(|it| &it.workspace_id))).await?;
        let mut found = Found::default();
        for endpoint in endpoints {
            self.note_workspace(endpoint.id, Some(&endpoint.workspace_id));
            let Some(workspace) = workspaces.get(&endpoint.workspace_id).cloned() else {
                found.without_workspace.push(endpoint);
                continue;
            };
            let (owner, version) = (Owner::new(endpoint.id, &workspace.id, &endpoint.url), versions.of(&workspace.id));
            let clock = clock.clone();
            found.snapshots.push(EndpointSnapshot { endpoint, workspace, owner, clock, downtime, version, asked_at });
        }
        Ok(found)
    }
}
