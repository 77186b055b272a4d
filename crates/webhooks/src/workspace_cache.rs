//! Workspaces and their subscribers, kept until their [version](carteiro_store::Versions) rises.

use std::{collections::HashMap, sync::Arc};

use carteiro_accounts::{Accounts, Workspace};
use carteiro_model::WorkspaceId;
use carteiro_outbox::Subscribers;
use carteiro_store::{Result, Store, Version};
use quick_cache::{OptionsBuilder, Weighter, sync::Cache};

const CACHE_BYTES: usize = 16 * 1024 * 1024;
/// What an entry takes beside its subscribers.
const OVERHEAD: usize = 640;

pub(crate) struct CachedWorkspace {
    pub workspace: Workspace,
    pub subscribers: Subscribers,
    version: Version,
}

pub(crate) type CachedWorkspaces = HashMap<WorkspaceId, Arc<CachedWorkspace>>;

/// Which rules of each endpoint it has.
#[derive(Clone, Copy)]
pub(crate) enum Rules {
    Present,
    /// For routing events that have waited.
    PresentAndFormer,
}

#[derive(Clone)]
struct BySize;

impl Weighter<WorkspaceId, Arc<CachedWorkspace>> for BySize {
    fn weight(&self, _: &WorkspaceId, cached: &Arc<CachedWorkspace>) -> u64 {
        (OVERHEAD + cached.subscribers.size()) as u64
    }
}

/// It does not remember that a workspace is unknown, so a new one can be published to at once.
pub(crate) struct WorkspaceCache {
    store: Store,
    accounts: Accounts,
    rules: Rules,
    cache: Cache<WorkspaceId, Arc<CachedWorkspace>, BySize>,
}

impl WorkspaceCache {
    pub fn new(store: Store, accounts: Accounts, rules: Rules) -> Self {
        let mut options = OptionsBuilder::new();
        options.shards(1).weight_capacity(CACHE_BYTES as u64).estimated_items_capacity(CACHE_BYTES / OVERHEAD / 2);
        let options = options.build().expect("every option is given");
        let cache = Cache::with_options(options, BySize, Default::default(), Default::default());
        Self { store, accounts, rules, cache }
    }

    /// Those of `wanted` that this process can serve, with every change that was acknowledged before this call.
    pub async fn get(&self, wanted: impl IntoIterator<Item = &WorkspaceId>) -> Result<CachedWorkspaces> {
        let (versions, mut found, mut missing) = (self.store.versions().await?, HashMap::new(), Vec::new());
        for id in wanted {
            match self.cache.get(id).filter(|cached| versions.is_current(cached.version)) {
                Some(cached) => drop(found.insert(id.clone(), cached)),
                None => missing.push(id.clone()),
            }
        }
        if missing.is_empty() {
            return Ok(found);
        }
        let (store, session) = (&self.store, &mut self.store.client().start_session().await?);
        // In this order, or a workspace that was made in between would be seen without its first endpoints.
        let workspaces = self.accounts.workspaces(&missing).await?;
        let mut subscribers = match self.rules {
            Rules::Present => Subscribers::read(store, session, &missing).await?,
            Rules::PresentAndFormer => Subscribers::read_with_former_rules(store, session, &missing).await?,
        };
        for (id, workspace) in workspaces {
            let cached = Arc::new(CachedWorkspace {
                workspace,
                subscribers: subscribers.split_off(&id),
                version: versions.of(&id),
            });
            self.cache.insert(id.clone(), cached.clone());
            found.insert(id, cached);
        }
        Ok(found)
    }
}
