//! Gives the deliveries of format 1 their queue keys, without which no worker finds them, and their workspaces.
//!
//! API processes of format 1 go on adding such rows until they are replaced, so the sweep does this too.

use bson::{Document, doc};
use carteiro_model::{DeliveryId, EndpointId, WorkspaceId};
use carteiro_store::{Migration, Result, Store, Table, all, drop_index};
use mongodb::options::Hint;
use serde::Deserialize;

use super::{
    packing::{self, PackedRow},
    queue_then_log, rows,
};
use crate::{
    deliveries::{DeliveryKey, QueueKey, finished},
    endpoints::records,
};

const PAGE: i64 = 1_000;
/// An API process of format 1 needs it for its metrics.
const OLD_INDEX: &str = "endpointId_1_dueAt_1";

fn is_older() -> Document {
    doc! { "queueKey": null, "order": null }
}

fn by_endpoint() -> Document {
    doc! { "endpointId": 1 }
}

pub(super) fn with_index_and_migration(table: Table) -> Table {
    table.partial(by_endpoint(), is_older()).migration(Migration {
        number: 7,
        description: "giving queued deliveries their partitions",
        run: |store| Box::pin(async move { catch_up(&store).await }),
    })
}

pub(crate) async fn catch_up(store: &Store) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Row {
        #[serde(rename = "_id")]
        key: DeliveryKey,
        endpoint_id: EndpointId,
    }
    let queue = rows(store).clone_with_type::<Row>();
    loop {
        let older = queue.find(is_older()).hint(Hint::Keys(by_endpoint())).projection(by_endpoint());
        let page = all(older.limit(PAGE).batch_size(PAGE as u32 + 1)).await?;
        for rows in page.chunk_by(|a, b| a.endpoint_id == b.endpoint_id) {
            upgrade(store, rows[0].endpoint_id, rows.iter().map(|row| row.key).collect()).await?;
        }
        if page.len() < PAGE as usize {
            return Ok(());
        }
    }
}

async fn upgrade(store: &Store, endpoint: EndpointId, keys: Vec<DeliveryKey>) -> Result<()> {
    let (these, mut set) = (doc! { "_id": { "$in": keys } }, doc! { "queueKey": QueueKey::of(endpoint) });
    if let Some(record) = records(store).find_one(doc! { "_id": endpoint }).await? {
        // Whether a delivery has left its packed row is looked up by the shard key too.
        let packed = all(packing::packed_rows(store).find(doc! { "$and": [&these, packing::is_packed()] })).await?;
        let listed = doc! { "_id": { "$in": Vec::from_iter(packed.iter().flat_map(PackedRow::keys)) } };
        for rows in queue_then_log(store).iter().filter(|_| !packed.is_empty()) {
            rows.update_many(without_workspace(listed.clone()), naming(&record.workspace_id)).await?;
        }
        set.insert("workspaceId", record.workspace_id);
    }
    rows(store).update_many(these, doc! { "$set": set }).await?;
    Ok(())
}

fn without_workspace(mut filter: Document) -> Document {
    filter.insert("workspaceId", None::<&str>);
    filter
}

fn naming(workspace: &WorkspaceId) -> Document {
    doc! { "$set": { "workspaceId": workspace } }
}

/// For when no process of format 1 is left.
pub(crate) async fn drop_old_index(store: &Store) -> Result<()> {
    drop_index(&rows(store), OLD_INDEX).await
}

/// Gives every delivery in the log its workspace. Only sharding needs that, and it must come first, since a row's shard
/// key cannot be changed in bulk.
pub(crate) async fn name_workspaces_in_log(store: &Store) -> Result<()> {
    let log = finished(store);
    if log.find_one(without_workspace(Document::new())).await?.is_none() {
        return Ok(());
    }
    let (endpoints, mut after) = (records(store), EndpointId::MIN);
    while let Some(endpoint) = endpoints.find_one(doc! { "_id": { "$gt": after } }).sort(doc! { "_id": 1 }).await? {
        after = endpoint.id;
        let own = doc! { "_id": DeliveryKey::range(endpoint.id, DeliveryId::MIN, DeliveryId::MAX) };
        log.update_many(without_workspace(own), naming(&endpoint.workspace_id)).await?;
    }
    Ok(())
}
