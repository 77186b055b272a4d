//! Changes to an endpoint's deliveries that need no worker to read them first.

use std::collections::HashMap;

use bson::{Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{DeliveryId, EndpointId, RecoveryId, Timestamp};
use carteiro_store::{RequestScope, Result, Store, all, insert_new, wakeups::Wake};

use super::{Lease, LeaseError, packing, queue_then_log, reminders, single_rows};
use crate::{
    deliveries::{DeliveryKey, Ending, QueueKey, QueuedDelivery, finished},
    endpoints::EndpointRecord,
};

const HASTENED_AT_ONCE: u64 = 2_000;
const REMOVED_AT_ONCE: i64 = 1_000;

/// Deliveries that will get no further attempt, and are still in the queue.
pub(crate) struct Overdue {
    pub(super) filter: Document,
}

pub(crate) enum Hastened {
    /// `count` deliveries were made due. The next page starts at `next`.
    Page { count: u64, next: Option<DeliveryId> },
    /// Nothing was changed, since these must be closed first.
    Blocked(Overdue),
}

/// Makes a page of the retries from `from` up to `before` that match `wanted` due now. A retry whose window began before
/// `expired_before` is overdue. Untried deliveries are due already, so packed rows need no change.
pub(crate) async fn hasten_page(
    store: &Store,
    lease: &Lease,
    (from, before): (DeliveryId, DeliveryId),
    mut wanted: Document,
    expired_before: Timestamp,
) -> Result<Hastened, LeaseError> {
    let ([queue, _], now) = (queue_then_log(store), store.clock().now());
    let next = queue.find_one(doc! { "_id": DeliveryKey::range(lease.endpoint(), from, before) });
    let next = next.sort(doc! { "_id": 1 }).skip(HASTENED_AT_ONCE).projection(doc! { "_id": 1 });
    let next = next.await?.map(|row| row.key.delivery);
    let page = DeliveryKey::range(lease.endpoint(), from, next.unwrap_or(before));

    let filter = doc! { "_id": &page, "$or": [{ "windowStart": { "$lt": expired_before } }, { "exhausted": true }] };
    if queue.find_one(filter.clone()).await?.is_some() {
        return Ok(Hastened::Blocked(Overdue { filter }));
    }
    lease.confirm().await?;
    wanted.extend(doc! { "_id": page, "dueAt": { "$gt": now } });
    let wanted = lease.narrowed(wanted);
    let count = queue.update_many(wanted, doc! { "$set": { "dueAt": now } }).await?.modified_count;
    if count > 0 {
        reminders::make_due(store, lease.endpoint(), None).await?;
    }
    Ok(Hastened::Page { count, next })
}

/// How many deliveries all the pages of [`hasten_page`] would make due.
pub(crate) async fn count_waiting(
    store: &Store,
    request: &RequestScope,
    endpoint: &EndpointRecord,
    mut wanted: Document,
) -> Result<u64> {
    // The first is quicker, but ordered deliveries are not in its index.
    match endpoint.was_ordered {
        false => wanted.insert("queueKey", QueueKey::of(endpoint.id)),
        true => wanted.insert("_id", DeliveryKey::range(endpoint.id, DeliveryId::MIN, DeliveryId::MAX)),
    };
    wanted.insert("dueAt", doc! { "$gt": store.clock().now() });
    request.count(single_rows(store).count_documents(wanted)).await
}

/// Moves deliveries to the log. This needs no lease, since an outcome never replaces a row of the log, unless it is a
/// success. The holder of the lease may have read them ahead, so follow it with `Workspace::note_cancellations`.
pub(crate) async fn cancel(
    store: &Store,
    deliveries: Vec<QueuedDelivery>,
    ending: Ending,
    workspace: &Workspace,
) -> Result<()> {
    let (keys, now) = (Vec::from_iter(deliveries.iter().map(|delivery| delivery.key)), store.clock().now());
    let mut ordered: HashMap<_, Vec<_>> = HashMap::new();
    for (endpoint, order) in deliveries.iter().filter_map(|delivery| Some((delivery.key.endpoint, delivery.order?))) {
        ordered.entry(endpoint).or_default().push(order.key);
    }
    let cancelled: Vec<_> =
        deliveries.into_iter().map(|delivery| delivery.finish(ending, now, workspace.retention)).collect();
    insert_new(&finished(store), &cancelled).await?;
    // One that was packed has left its row by being in the log.
    single_rows(store).delete_many(store.narrowed(doc! { "_id": { "$in": keys } }, [&workspace.id])).await?;
    for (endpoint, keys) in ordered {
        reminders::make_due(store, endpoint, Some(keys)).await?;
    }
    Ok(())
}

/// Makes one retry due now, if it is not due already. This needs no lease: a delivery that is not due is not in flight,
/// and if it has just been taken after all, its outcome overwrites the time.
pub(crate) async fn hasten_one(store: &Store, key: DeliveryKey) -> Result<()> {
    let now = store.clock().now();
    let waiting = doc! { "_id": key, "dueAt": { "$gt": now } };
    single_rows(store).update_one(waiting, doc! { "$set": { "dueAt": now } }).await?;
    // Even if it was due already, since an earlier request may have been cut short here.
    if let Some(order) = single_rows(store).find_one(doc! { "_id": key }).await?.and_then(|delivery| delivery.order) {
        reminders::make_due(store, key.endpoint, Some(vec![order.key])).await?;
    }
    store.wakeups().announce(Wake::queue(vec![key.endpoint], now));
    Ok(())
}

/// Makes some of one recovery's deliveries another's.
pub(crate) async fn pass_to_recovery(store: &Store, keys: &[DeliveryKey], recovery: RecoveryId) -> Result<()> {
    single_rows(store)
        .update_many(doc! { "_id": { "$in": keys } }, doc! { "$set": { "request.recovery": recovery } })
        .await?;
    Ok(())
}

/// Removes a page of a deleted endpoint's deliveries, queued or finished. None may be in flight. Returns whether there
/// were any.
pub(crate) async fn remove_page(store: &Store, endpoint: EndpointId) -> Result<bool> {
    let packed = packing::key_range(endpoint, DeliveryId::MIN, DeliveryId::MAX);
    let single = DeliveryKey::range(endpoint, DeliveryId::MIN, DeliveryId::MAX);
    let [queue, log] = queue_then_log(store);
    for (rows, keys) in [(&queue, &packed), (&queue, &single), (&log, &single)] {
        let page = all(rows.find(doc! { "_id": keys }).projection(doc! { "_id": 1 }).limit(REMOVED_AT_ONCE)).await?;
        if !page.is_empty() {
            rows.delete_many(doc! { "_id": { "$in": page.iter().map(|row| row.key).collect::<Vec<_>>() } }).await?;
            return Ok(true);
        }
    }
    reminders::rows(store).delete_many(doc! { "queueKey": QueueKey::of(endpoint) }).await?;
    Ok(false)
}
