//! The workers that are running, for the operator to see. Nothing else depends on this list.

use std::time::Duration;

use bson::doc;
use carteiro_model::{Timestamp, WorkerId};
use carteiro_store::{Result, Store, Table, all};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use super::uptime::HEARTBEAT;

const COLLECTION: &str = "workers";
/// A heartbeat follows a sweep, so it can be some seconds late.
const LISTED_FOR: Duration = HEARTBEAT.saturating_mul(3);
const MOST_LISTED: i64 = 200;

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).expiring()
}

fn rows(store: &Store) -> Collection<LiveWorker> {
    store.collection(COLLECTION)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiveWorker {
    /// It also says when the worker started.
    #[serde(rename = "_id")]
    pub id: WorkerId,
    pub host: String,
    pub version: String,
    /// How many it was serving at its last heartbeat.
    pub endpoints: u32,
    expires_at: Timestamp,
}

pub(super) async fn report(store: &Store, id: WorkerId, endpoints: usize) -> Result<()> {
    let row = LiveWorker {
        id,
        host: whoami::hostname().unwrap_or_default(),
        version: env!("CARGO_PKG_VERSION").into(),
        endpoints: endpoints as u32,
        expires_at: store.clock().now() + LISTED_FOR,
    };
    rows(store).replace_one(doc! { "_id": id }, row).upsert(true).await?;
    Ok(())
}

pub(super) async fn withdraw(store: &Store, id: WorkerId) -> Result<()> {
    rows(store).delete_one(doc! { "_id": id }).await?;
    Ok(())
}

/// Oldest first.
pub(crate) async fn list(store: &Store) -> Result<Vec<LiveWorker>> {
    let mut live =
        all(rows(store).find(doc! { "expiresAt": { "$gt": store.clock().now() } }).limit(MOST_LISTED)).await?;
    live.sort_by_key(|worker| worker.id);
    Ok(live)
}
