//! Removes a deleted endpoint, or all those of a retired workspace, in pages.

use bson::{Document, doc};
use carteiro_model::{DeliveryId, EndpointId};
use carteiro_store::{Purge, Result, Store, all};

use crate::{
    deliveries::{DeliveryKey, both_by_key, parcels},
    dispatch::leases,
    endpoints::records,
    health, recovery,
};

const PAGE: i64 = 1_000;

/// Removes a page of the endpoint's deliveries, or else the rest of it. Returns whether there is more to remove.
pub(crate) async fn endpoint_page(store: &Store, endpoint: EndpointId) -> Result<bool> {
    let every = doc! { "_id": DeliveryKey::range(endpoint, DeliveryId::MIN, DeliveryId::MAX) };
    let [queue, log] = both_by_key(store);
    for (rows, these) in [(&queue, &doc! { "_id": parcels::every_key(endpoint) }), (&queue, &every), (&log, &every)] {
        let page = all(rows.find(these.clone()).projection(doc! { "_id": 1 }).limit(PAGE)).await?;
        if !page.is_empty() {
            rows.delete_many(doc! { "_id": { "$in": page.iter().map(|row| row.key).collect::<Vec<_>>() } }).await?;
            return Ok(true);
        }
    }
    store.collection::<Document>(health::TALLIES).delete_many(every).await?;
    recovery::rows(store).delete_many(doc! { "endpointId": endpoint }).await?;
    records(store).delete_one(doc! { "_id": endpoint }).await?;
    Ok(false)
}

pub enum Endpoints {
    Gone,
    SomeRemoved,
    /// Those that are left may have requests under way, whose outcomes are still to be written.
    StillLeased,
}

pub async fn purge_endpoints(purge: &Purge) -> Result<Endpoints> {
    let (store, theirs) = (purge.store(), doc! { "workspaceId": &purge.workspace });
    let mut idle = leases::free_for(store.clock().new_id());
    idle.extend(theirs.clone());
    let idle = purge.vet(all(records(store).find(idle)).await?).await?;
    for endpoint in &idle {
        endpoint_page(store, endpoint.id).await?;
    }
    if !idle.is_empty() {
        return Ok(Endpoints::SomeRemoved);
    }
    Ok(if records(store).find_one(theirs).await?.is_some() { Endpoints::StillLeased } else { Endpoints::Gone })
}
