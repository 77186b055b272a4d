//! Frees what a dead worker held.
//!
//! A worker that is frozen, or cut off from MongoDB, may still have requests under way, so its lease must run out first.
//! One whose process has ended has none. That shows sooner, since the system closes its connections to MongoDB.

use std::{collections::HashMap, time::Duration};

use bson::doc;
use carteiro_model::{Timestamp, WorkerId};
use carteiro_store::{Result, Store, all};

use super::workers::{WorkerRow, rows};

#[derive(Default)]
pub(super) struct Eviction {
    /// Since when each worker, with its last renewal, has been seen to have no connection.
    disconnected: HashMap<(WorkerId, Timestamp), Timestamp>,
}

impl Eviction {
    /// Looks at the workers that have not renewed for `patience` by `now`, which is MongoDB's time. A worker must also
    /// have no connection for that long, since a live one loses them too when MongoDB restarts. Returns whether any was
    /// evicted.
    pub async fn run(&mut self, store: &Store, now: Timestamp, patience: Duration) -> Result<bool> {
        let (mut disconnected, mut has_evicted) = (HashMap::new(), false);
        let workers = rows(store);
        let late = workers.find(doc! { "renewedAt": { "$lt": now - patience } }).projection(doc! { "kept": 0 });
        for WorkerRow { id, holder, renewed_at, lease_until, process, extension_ms, .. } in all(late).await? {
            let mut has_ended = false;
            if let Some(process) = process
                && store.is_disconnected(&process).await?
            {
                let since = self.disconnected.get(&(id, renewed_at)).copied().unwrap_or(now);
                disconnected.insert((id, renewed_at), since);
                has_ended = now.since(since) >= patience;
            }
            let unchanged = doc! { "_id": id, "renewedAt": renewed_at, "extensionMs": extension_ms as i64 };
            let is_evicted = if has_ended || lease_until + Duration::from_millis(extension_ms) < now {
                workers.delete_one(unchanged).await?.deleted_count > 0
            } else if lease_until < now && holder.is_some() {
                let all_but_kept = doc! { "$set": { "holder": null, "profiles": null, "partitions": [] } };
                workers.update_one(unchanged, all_but_kept).await?.modified_count > 0
            } else {
                false
            };
            if is_evicted && holder.is_some() {
                tracing::warn!(worker.id = %id, has_ended, "a worker is gone, and the others take over its work");
            }
            has_evicted |= is_evicted;
        }
        self.disconnected = disconnected;
        Ok(has_evicted)
    }
}
