//! Removes a deleted endpoint, or all those of a retired workspace, in pages.

use bson::doc;
use carteiro_model::EndpointId;
use carteiro_store::{Purge, Result, Store, all};

use crate::{
    Timing,
    endpoints::{audit, records},
    log::health,
    operator_events,
    queue::{self, Lease, LeaseHolder, Leases},
    replay, templates,
};

/// Removes a page of the endpoint's deliveries, or else the rest of it. Returns whether there is more to remove.
pub(crate) async fn purge_page(store: &Store, lease: &Lease) -> Result<bool> {
    if queue::remove_page(store, lease).await? {
        return Ok(true);
    }
    health::remove_all(store, lease.endpoint()).await?;
    replay::remove_recoveries(store, lease.endpoint()).await?;
    templates::remove_all(store, lease.endpoint()).await?;
    operator_events::forget_endpoint(store, lease.endpoint()).await?;
    audit::move_to_log(store, Some(lease.endpoint())).await?;
    records(store).delete_one(doc! { "_id": lease.endpoint() }).await?;
    Ok(false)
}

/// What has become of a retired workspace's endpoints.
pub enum PurgeProgress {
    Gone,
    SomeRemoved,
    /// Those that are left may have requests under way, whose outcomes are still to be written.
    StillLeased,
}

/// Removes a page of each of the workspace's endpoints that no worker has leased.
pub async fn purge_endpoints(purge: &Purge) -> Result<PurgeProgress> {
    let store = purge.store();
    let found = all(records(store).find(doc! { "workspaceId": &purge.workspace })).await?;
    let endpoints = purge.unless_finished(found.iter().map(|endpoint| endpoint.id).collect()).await?;
    if endpoints.is_empty() {
        return Ok(PurgeProgress::Gone);
    }
    let leases = Leases { store: store.clone(), worker: store.clock().new_id(), length: Timing::default().lease };
    leases.acquire(&endpoints).await?;
    let progress = purge_leased(&leases, &endpoints).await;
    leases.release(&endpoints).await?;
    progress
}

async fn purge_leased(leases: &Leases, endpoints: &[EndpointId]) -> Result<PurgeProgress> {
    let mut progress = PurgeProgress::StillLeased;
    for endpoint in leases.read(endpoints).await? {
        if let LeaseHolder::ThisWorker(lease) = endpoint.holder {
            purge_page(&leases.store, &lease).await?;
            progress = PurgeProgress::SomeRemoved;
        }
    }
    Ok(progress)
}
