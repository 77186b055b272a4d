//! Workspaces and their subscribers, cached so that a busy workspace is not read again for every write.
//!
//! An entry is used for [`CACHE_LIFETIME`]. A change to an endpoint waits longer than that before it is acknowledged.

use std::{collections::HashMap, sync::Arc};

use carteiro_accounts::{Accounts, Workspace};
use carteiro_model::WorkspaceId;
use carteiro_outbox::{Subscribers, stamp_lower_bound};
use carteiro_store::{CACHE_LIFETIME, Result, Stamp, Store};
use tokio::time::Instant;

pub(super) struct CachedWorkspace {
    pub workspace: Workspace,
    pub subscribers: Arc<Subscribers>,
    /// Lower than the stamp of any outbox row that is inserted after this was read.
    pub lower_bound: Stamp,
    asked_at: Instant,
}

/// It does not remember that a workspace is unknown, so a new one can be published to at once.
#[derive(Default)]
pub(super) struct WorkspaceCache(HashMap<WorkspaceId, Arc<CachedWorkspace>>);

impl WorkspaceCache {
    /// Drops the entries that are too old, and reads those of `wanted` that are missing.
    pub async fn refresh(&mut self, store: &Store, accounts: &Accounts, mut wanted: Vec<WorkspaceId>) -> Result<()> {
        let asked_at = Instant::now();
        self.0.retain(|_, cached| asked_at - cached.asked_at < CACHE_LIFETIME);
        wanted.retain(|id| !self.0.contains_key(id));
        if wanted.is_empty() {
            return Ok(());
        }
        let mut session = store.client().start_session().await?;
        // In this order, or a workspace that was made in between would be seen without its first endpoints.
        let workspaces = accounts.workspaces(&wanted).await?;
        let subscribers = Arc::new(Subscribers::read(store, &mut session, &wanted).await?);
        let lower_bound = stamp_lower_bound(&session);
        let cached = |workspace| CachedWorkspace { workspace, subscribers: subscribers.clone(), lower_bound, asked_at };
        self.0.extend(workspaces.into_iter().map(|(id, workspace)| (id, cached(workspace).into())));
        Ok(())
    }

    pub fn get(&self, workspace: &WorkspaceId) -> Option<&Arc<CachedWorkspace>> {
        self.0.get(workspace)
    }
}
