//! When a workspace's retention has changed, this gives its finished deliveries new expiry times, and removes the events
//! that are now too old.

use std::time::Duration;

use bson::doc;
use carteiro_accounts::{Accounts, RetentionChange};
use carteiro_model::{DeliveryId, EndpointId};
use carteiro_store::{Result, Store, all};
use mongodb::options::Hint;
use tokio_util::sync::CancellationToken;

use super::retention::remove_from;
use crate::{
    deliveries::{DeliveryKey, KeyOnly, finished, finished_at},
    endpoints::records,
};

const PAGE: u64 = 2_000;

pub(crate) async fn apply_retention_changes(
    store: &Store,
    accounts: &Accounts,
    changes: Vec<RetentionChange>,
    stop: &CancellationToken,
) -> Result<()> {
    for change in changes {
        for endpoint in all(records(store).find(doc! { "workspaceId": &change.workspace.id })).await? {
            let mut next = Some(DeliveryId::MIN);
            while let Some(from) = next {
                if stop.is_cancelled() {
                    return Ok(());
                }
                next = update_page(store, endpoint.id, from, change.workspace.retention).await?;
            }
        }
        let workspace = change.workspace.id.clone();
        accounts.note_applied(change).await?;
        remove_from(store, accounts, &workspace, stop).await?;
    }
    Ok(())
}

/// Returns where the next page starts. It is safe to repeat, and brings back nothing that has expired.
async fn update_page(
    store: &Store,
    endpoint: EndpointId,
    from: DeliveryId,
    retention: Duration,
) -> Result<Option<DeliveryId>> {
    let (log, millis) = (finished(store).clone_with_type::<KeyOnly>(), retention.as_millis() as i64);
    let next = log.find_one(doc! { "_id": DeliveryKey::range(endpoint, from, DeliveryId::MAX) });
    let next = next.sort(doc! { "_id": 1 }).skip(PAGE).projection(doc! { "_id": 1 }).await?.map(|row| row.key.delivery);
    let page = doc! {
        "_id": DeliveryKey::range(endpoint, from, next.unwrap_or(DeliveryId::MAX)),
        "retentionMs": { "$ne": millis },
        "expiresAt": { "$gt": store.clock().now() },
    };
    let update = doc! { "$set": { "expiresAt": { "$add": [finished_at(), millis] }, "retentionMs": millis } };
    log.update_many(page, vec![update]).hint(Hint::Keys(doc! { "_id": 1 })).await?;
    Ok(next)
}
