//! Switching an endpoint off, and the pages of work that follow that or pausing.

use bson::doc;
use carteiro_store::{Result, Store, all, to_bson};
use mongodb::options::Hint;

use super::vitals::Vitals;
use crate::{
    deliveries::{DeliveryKey, QueueRow, due_order, queue},
    endpoints::{Chore, EndpointRecord, records},
    notices::Notice,
};

/// One write, so that the endpoint is never off without its notice. Returns whether it was still on.
pub(super) async fn switch_off(store: &Store, vitals: &Vitals, notice: &Notice) -> Result<bool> {
    let update = doc! {
        "$set": {
            "enabled": false,
            "disabledReason": notice.reason,
            "chore": Chore::Cancel,
            "updatedAt": store.clock().now(),
        },
        "$inc": { "epoch": 1, "revision": 1 },
        "$push": { "notices": to_bson(notice)? },
    };
    Ok(records(store).update_one(vitals.still_ours(), update).await?.modified_count == 1)
}

/// Deliveries that were queued before the endpoint was last switched off, due or not.
pub(super) async fn switched_off_rows(
    store: &Store,
    endpoint: &EndpointRecord,
    except: &[DeliveryKey],
    limit: usize,
) -> Result<Vec<QueueRow>> {
    let filter = doc! { "endpointId": endpoint.id, "epoch": { "$lt": endpoint.epoch }, "_id": { "$nin": except } };
    all(queue(store).find(filter).hint(Hint::Keys(due_order())).limit(limit as i64)).await
}

/// Leaves the chore in place if the endpoint has been switched off again, or deleted, meanwhile.
pub(super) async fn finish_cancelling(store: &Store, endpoint: &EndpointRecord) -> Result<()> {
    let unchanged = doc! { "_id": endpoint.id, "epoch": endpoint.epoch, "chore": Chore::Cancel };
    records(store).update_one(unchanged, doc! { "$unset": { "chore": "" } }).await?;
    Ok(())
}
