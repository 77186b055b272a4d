//! Recent readings of workspaces and their subscribers, so that a busy workspace is not read again for every group.
//!
//! They are trusted for as long as a lane trusts its own, which every change outwaits before it is acknowledged.

use std::{collections::HashMap, sync::Arc};

use carteiro_accounts::{Accounts, Workspace};
use carteiro_model::WorkspaceId;
use carteiro_outbox::{Subscribers, floor};
use carteiro_store::{Result, Stamp, Store};
use tokio::time::Instant;

use crate::endpoints::FRESH_FOR;

pub(super) struct Reading {
    pub workspace: Workspace,
    pub subscribers: Arc<Subscribers>,
    /// Lower than the stamp of any outbox row that is inserted after it.
    pub floor: Stamp,
    began_at: Instant,
}

/// That a workspace is unknown is never remembered, so a new one can be published to at once.
#[derive(Default)]
pub(super) struct Audience(HashMap<WorkspaceId, Arc<Reading>>);

impl Audience {
    pub async fn refresh(&mut self, store: &Store, accounts: &Accounts, mut wanted: Vec<WorkspaceId>) -> Result<()> {
        let began_at = Instant::now();
        self.0.retain(|_, reading| began_at - reading.began_at < FRESH_FOR);
        wanted.retain(|id| !self.0.contains_key(id));
        if wanted.is_empty() {
            return Ok(());
        }
        let mut session = store.client().start_session().await?;
        // In this order, or a workspace that was made in between would be seen without its first endpoints.
        let workspaces = accounts.workspaces(&wanted).await?;
        let subscribers = Arc::new(Subscribers::read(store, &mut session, &wanted).await?);
        let floor = floor(&session);
        let reading = |workspace| Reading { workspace, subscribers: subscribers.clone(), floor, began_at };
        self.0.extend(workspaces.into_iter().map(|(id, workspace)| (id, reading(workspace).into())));
        Ok(())
    }

    pub fn of(&self, workspace: &WorkspaceId) -> Option<&Arc<Reading>> {
        self.0.get(workspace)
    }
}
