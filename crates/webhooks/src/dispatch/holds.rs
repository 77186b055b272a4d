//! An endpoint is *held* while a gate, or a failure of ours, keeps us from sending to it. Its
//! [service time](EndpointRecord::service_time) stands still until the hold ends.

use bson::doc;
use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::{Result, Store};

use crate::{
    endpoints::{EndpointRecord, records},
    leases::Lease,
};

/// Leaves alone those that are held already.
pub(super) async fn begin(store: &Store, endpoints: &[EndpointId], uptime: Timestamp) -> Result<()> {
    if !endpoints.is_empty() {
        let not_held = doc! { "_id": { "$in": endpoints }, "heldSince": null };
        records(store).update_many(not_held, doc! { "$set": { "heldSince": uptime } }).await?;
    }
    Ok(())
}

pub(super) async fn end(store: &Store, lease: &Lease, endpoint: &EndpointRecord, uptime: Timestamp) -> Result<()> {
    let Some(since) = endpoint.held_since else { return Ok(()) };
    let mut same_hold = lease.filter();
    same_hold.insert("heldSince", since);
    let end = doc! { "$set": { "heldSince": null }, "$inc": { "heldMs": uptime.since(since).as_millis() as i64 } };
    records(store).update_one(same_hold, end).await?;
    Ok(())
}
