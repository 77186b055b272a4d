//! Queues the cache entries that a change makes wrong. They commit with it, so a cache that is down cannot miss them.

use std::{collections::BTreeSet, time::Duration};

use bson::{Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::DomainId;
use carteiro_store::{Result, Table, Transaction};

use crate::{Links, drafts::Draft};

const INVALIDATIONS: &str = "invalidations";
const IN_A_ROW: usize = 1_000;
/// Longer than anything stays cached.
const KEPT_FOR: Duration = Duration::from_hours(24);

pub(crate) fn table() -> Table {
    Table::new(INVALIDATIONS).expiring()
}

pub(crate) fn link_entry(domain: Option<DomainId>, key: &str) -> String {
    format!("link:{}/{key}", domain.map(|domain| domain.to_string()).unwrap_or_default())
}

pub(crate) fn bio_entry(handle: &str) -> String {
    format!("bio:{handle}")
}

pub(crate) fn domain_entry(hostname: &str) -> String {
    format!("domain:{hostname}")
}

impl Links {
    /// Every key of each link that a visitor would find changed, on its old host and its new, and the pages that list it.
    pub(crate) async fn invalidate_links(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        drafts: &[Draft],
    ) -> Result<()> {
        let (mut entries, mut ids) = (BTreeSet::new(), Vec::new());
        for Draft { before, link } in drafts {
            let Some(before) = before.as_ref().filter(|before| !before.looks_like(link)) else { continue };
            entries.extend(
                [before, link].into_iter().flat_map(|it| it.keys.iter().map(|key| link_entry(it.domain_id, key))),
            );
            ids.push(link.id);
        }
        if !ids.is_empty() {
            let handles = self.handles_listing(transaction, workspace, &ids).await?;
            entries.extend(handles.iter().map(|handle| bio_entry(handle)));
        }
        self.invalidate(transaction, workspace, entries.into_iter().collect()).await
    }

    pub(crate) async fn invalidate(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        entries: Vec<String>,
    ) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let expires_at = self.store.clock().now() + KEPT_FOR;
        let row =
            |entries: &[String]| doc! { "workspaceId": &workspace.id, "entries": entries, "expiresAt": expires_at };
        let queue = self.store.collection::<Document>(INVALIDATIONS);
        queue.insert_many(entries.chunks(IN_A_ROW).map(row)).session(transaction.session()).await?;
        Ok(())
    }
}
