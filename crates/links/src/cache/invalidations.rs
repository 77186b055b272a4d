//! Queues the cache entries that a change makes wrong. They commit with it, so a cache that is down cannot miss them.

use std::{collections::BTreeSet, time::Duration};

use bson::{Bson, Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::WorkspaceId;
use carteiro_store::{Error, Result, Store, Table, Transaction, all};
use futures_util::future::BoxFuture;
use redis::aio::MultiplexedConnection;
use serde::Deserialize;

use super::{bio_entry, link_entry};
use crate::{Links, drafts::Draft};

const INVALIDATIONS: &str = "invalidations";
const PAGE: usize = 20;
const IN_A_ROW: usize = 1_000;
/// Longer than anything stays cached.
const KEPT_FOR: Duration = Duration::from_hours(24);

pub(crate) fn table() -> Table {
    Table::new(INVALIDATIONS).expiring()
}

#[derive(Deserialize)]
struct Row {
    _id: Bson,
    entries: Vec<String>,
}

impl Links {
    /// Every key of each link that a visitor would find changed, on its old host and its new, and the pages that list
    /// it.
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
        queue(&self.store, transaction, &workspace.id, entries).await
    }

    /// Runs a mutation, and applies what it queued before answering, so that the very next visit sees it.
    pub(crate) async fn change<T, Body: Future<Output = Result<T>>>(
        &self,
        body: impl FnMut(Transaction) -> Body,
    ) -> Result<T> {
        let value = self.store.transact(body).await?;
        // The change has happened either way. A worker, or whoever connects to Redis next, applies what is left.
        self.cache.retry_log.note(self.flush().await);
        Ok(value)
    }

    /// When Redis fails it, this process stops using the cache until it has connected anew.
    pub(crate) async fn flush(&self) -> Result<()> {
        match self.cache.current() {
            Some(mut connection) => match apply_queue(&self.store, &mut connection).await {
                // While MongoDB is down nothing can change, and the cache is all that visitors have.
                outcome @ (Ok(()) | Err(Error::Storage(_))) => return outcome,
                Err(_) => self.cache.distrust(),
            },
            None if queued(&self.store).await?.is_empty() => return Ok(()),
            None => {}
        }
        self.connect().await
    }
}

pub(crate) async fn queue(
    store: &Store,
    transaction: &mut Transaction,
    workspace: &WorkspaceId,
    entries: Vec<String>,
) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let expires_at = store.clock().now() + KEPT_FOR;
    let row = |entries: &[String]| doc! { "workspaceId": workspace, "entries": entries, "expiresAt": expires_at };
    let queue = store.collection::<Document>(INVALIDATIONS);
    queue.insert_many(entries.chunks(IN_A_ROW).map(row)).session(transaction.session()).await?;
    Ok(())
}

/// A row leaves the queue only after its entries have left Redis.
///
/// The future is boxed so that its code is compiled once, here, and not by each caller.
pub(crate) fn apply_queue<'a>(
    store: &'a Store,
    connection: &'a mut MultiplexedConnection,
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        loop {
            let rows = queued(store).await?;
            if rows.is_empty() {
                return Ok(());
            }
            // A command for each, since in cluster mode one cannot name keys of different slots.
            let mut deletions = redis::pipe();
            rows.iter().flat_map(|row| &row.entries).for_each(|entry| _ = deletions.del(store.redis_key(entry)));
            deletions.exec_async(connection).await?;
            let applied = doc! { "_id": { "$in": rows.iter().map(|row| &row._id).collect::<Vec<_>>() } };
            store.collection::<Row>(INVALIDATIONS).delete_many(applied).await?;
            if rows.len() < PAGE {
                return Ok(());
            }
        }
    })
}

async fn queued(store: &Store) -> Result<Vec<Row>> {
    all(store.collection::<Row>(INVALIDATIONS).find(doc! {}).sort(doc! { "_id": 1 }).limit(PAGE as i64)).await
}
