//! The row that each worker has. It is that worker's lease, and lists what the lease covers.

use std::{collections::BTreeSet, time::Duration};

use bson::{Document, doc};
use carteiro_model::{EndpointId, Timestamp, WorkerId};
use carteiro_store::{Partition, ProcessMark, Result, Store, Table, all};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

const COLLECTION: &str = "workers";
/// The operator is shown a worker for this long after its last renewal.
pub(super) const LISTED_FOR: Duration = Duration::from_secs(30);
const MOST_LISTED: i64 = 200;

/// The unique index is what keeps two workers from taking one partition.
pub(crate) fn table() -> Table {
    let table = Table::new(COLLECTION).leased().index(doc! { "renewedAt": 1 });
    table.unique_among(doc! { "partitions": 1 }, doc! { "partitions": { "$type": "int" } })
}

pub(super) fn rows(store: &Store) -> Collection<WorkerRow> {
    store.collection(COLLECTION)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkerRow {
    #[serde(rename = "_id")]
    pub id: WorkerId,
    /// The worker's own id, until it is evicted.
    pub holder: Option<WorkerId>,
    /// These two are by MongoDB's clock.
    pub renewed_at: Timestamp,
    pub lease_until: Timestamp,
    pub process: Option<ProcessMark>,
    /// Those whose workspaces it can serve. `None` once it wants no partitions.
    pub profiles: Option<BTreeSet<String>>,
    #[serde(default)]
    pub partitions: BTreeSet<Partition>,
    #[serde(default)]
    pub kept: BTreeSet<EndpointId>,
    /// How long after `lease_until` it still has those.
    #[serde(default)]
    pub extension_ms: u64,
    /// The others raise it when a worker has joined or left. So a worker reads their rows only then.
    #[serde(default)]
    pub changes: i64,
}

/// Matches the worker's row unless it has been evicted.
pub(super) fn not_evicted(worker: WorkerId) -> Document {
    doc! { "_id": worker, "holder": worker }
}

pub(super) async fn find(store: &Store, worker: WorkerId) -> Result<Option<WorkerRow>> {
    Ok(rows(store).find_one(doc! { "_id": worker }).await?)
}

pub(super) async fn all_rows(store: &Store) -> Result<Vec<WorkerRow>> {
    all(rows(store).find(doc! { "_id": { "$gte": WorkerId::MIN } }).batch_size(10_000)).await
}

/// Those of `endpoints` that no worker has, and so none can be sending to.
pub(crate) async fn without_holder(store: &Store, mut endpoints: Vec<EndpointId>) -> Result<Vec<EndpointId>> {
    for row in all_rows(store).await? {
        endpoints.retain(|id| !row.partitions.contains(&Partition::of_endpoint(*id)) && !row.kept.contains(id));
    }
    Ok(endpoints)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiveWorker {
    /// It also says when the worker started.
    #[serde(rename = "_id")]
    pub id: WorkerId,
    pub host: String,
    pub version: String,
    /// How many it was serving at its last renewal.
    pub endpoints: u32,
    listed_until: Timestamp,
}

/// Oldest first.
pub(crate) async fn list(store: &Store) -> Result<Vec<LiveWorker>> {
    let (workers, now) = (rows(store).clone_with_type(), store.clock().now());
    let live = workers.find(doc! { "holder": { "$ne": null }, "listedUntil": { "$gt": now } });
    all(live.sort(doc! { "_id": 1 }).projection(doc! { "kept": 0 }).limit(MOST_LISTED)).await
}
