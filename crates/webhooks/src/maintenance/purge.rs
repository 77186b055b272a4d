//! Removes a deleted endpoint, or all those of a retired workspace, in pages.

use bson::doc;
use carteiro_model::EndpointId;
use carteiro_store::{Purge, Result, Store, all};

use crate::{
    endpoints::{Cleanup, audit, records},
    leases::workers,
    log::health,
    operator_events, queue, replay, templates,
};

/// Removes a page of the endpoint's deliveries, or else the rest of it. Returns whether there is more to remove. No
/// delivery may be in flight, or its outcome would be written afterwards.
pub(crate) async fn purge_page(store: &Store, endpoint: EndpointId) -> Result<bool> {
    if queue::remove_page(store, endpoint).await? {
        return Ok(true);
    }
    health::remove_all(store, endpoint).await?;
    replay::remove_recoveries(store, endpoint).await?;
    templates::remove_all(store, endpoint).await?;
    operator_events::forget_endpoint(store, endpoint).await?;
    audit::move_to_log(store, Some(endpoint)).await?;
    records(store).delete_one(doc! { "_id": endpoint }).await?;
    Ok(false)
}

/// What has become of a retired workspace's endpoints.
pub enum PurgeProgress {
    Gone,
    SomeRemoved,
    /// Those that are left may have requests under way, whose outcomes are still to be written.
    StillLeased,
}

/// Removes a page of each of the workspace's endpoints that no worker can be sending to.
///
/// No worker starts on an endpoint whose workspace is gone, but only the one that has its partition knows whether it is
/// still finishing. So this asks, by marking the endpoint as deleted, and that worker's sweep [answers](release).
pub async fn purge_endpoints(purge: &Purge) -> Result<PurgeProgress> {
    let store = purge.store();
    let found = all(records(store).find(doc! { "workspaceId": &purge.workspace })).await?;
    let found = purge.unless_finished(found).await?;
    if found.is_empty() {
        return Ok(PurgeProgress::Gone);
    }
    let mut idle = workers::without_holder(store, found.iter().map(|endpoint| endpoint.id).collect()).await?;
    let others = Vec::from_iter(found.iter().filter(|endpoint| !idle.contains(&endpoint.id)));
    let to_ask = Vec::from_iter(others.iter().filter(|it| it.cleanup != Some(Cleanup::Purge)).map(|it| it.id));
    if !to_ask.is_empty() {
        records(store)
            .update_many(doc! { "_id": { "$in": to_ask } }, doc! { "$set": { "chore": Cleanup::Purge } })
            .await?;
    }
    idle.extend(others.iter().filter(|endpoint| endpoint.is_released).map(|endpoint| endpoint.id));
    for endpoint in &idle {
        purge_page(store, *endpoint).await?;
    }
    Ok(if idle.is_empty() { PurgeProgress::StillLeased } else { PurgeProgress::SomeRemoved })
}

/// Notes that `endpoints`, which are marked as deleted, have nothing in flight, and will have no more.
pub(crate) async fn release(store: &Store, endpoints: &[EndpointId]) -> Result<()> {
    if !endpoints.is_empty() {
        records(store).update_many(doc! { "_id": { "$in": endpoints } }, doc! { "$set": { "released": true } }).await?;
    }
    Ok(())
}
