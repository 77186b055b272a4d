//! A *reminder* says when to look at the deliveries of one ordering key. It stands for those that have been deferred,
//! which nothing else would find.
//!
//! Making a reminder due is always safe, and anyone may do it. That also gives it a new version. The holder of the
//! lease postpones or deletes a reminder only if it still has the version that was read before the deliveries were.

use bson::{Document, doc, oid::ObjectId};
use carteiro_model::{EndpointId, Timestamp, WorkspaceId, limits};
use carteiro_store::{RequestScope, Result, Store, Table, all, wakeups::Wake};
use mongodb::{
    Collection,
    options::{DeleteOneModel, Hint, UpdateManyModel, UpdateOneModel, WriteModel},
};
use serde::Deserialize;

use super::{QUEUE, due_order, key_order, single_rows};
use crate::deliveries::{OrderingKey, QueueKey, QueuedDelivery};

const REMINDERS: &str = "reminders";

pub(crate) fn table() -> Table {
    Table::new(REMINDERS).index(due_order())
}

#[derive(Deserialize)]
pub(super) struct Reminder {
    #[serde(rename = "_id")]
    pub key: OrderingKey,
    version: ObjectId,
    /// The first deliveries of its key, in order, if they were asked for.
    #[serde(default)]
    pub first: Vec<QueuedDelivery>,
}

pub(super) fn rows(store: &Store) -> Collection<Reminder> {
    store.collection(REMINDERS)
}

/// The stage that fills [`Reminder::first`].
pub(super) fn with_first(store: &Store, workspace: &WorkspaceId, count: usize) -> Document {
    let own = doc! { "$match": store.narrowed(Document::new(), [workspace]) };
    let first = [own, doc! { "$sort": { "order.position": 1 } }, doc! { "$limit": count as i64 }];
    doc! { "$lookup": { "from": QUEUE, "localField": "_id", "foreignField": "order.key", "pipeline": first.to_vec(), "as": "first" } }
}

/// Those of `keys` that have a reminder.
pub(super) async fn among(store: &Store, keys: Vec<OrderingKey>) -> Result<Vec<OrderingKey>> {
    let found = all(rows(store).find(doc! { "_id": { "$in": keys } }).batch_size(10_000)).await?;
    Ok(found.into_iter().map(|reminder| reminder.key).collect())
}

/// The write that comes before deliveries of `key` are deferred. A new reminder is due at once.
pub(super) fn creation(store: &Store, endpoint: EndpointId, key: OrderingKey) -> WriteModel {
    let new = doc! { "queueKey": QueueKey::of(endpoint), "dueAt": store.clock().now() };
    let update = UpdateOneModel::builder().namespace(rows(store).namespace()).filter(doc! { "_id": key }).upsert(true);
    update.update(doc! { "$set": { "version": ObjectId::new() }, "$setOnInsert": new }).build().into()
}

/// The write that puts the reminders of `keys` behind the others that are due, so that all get their turn.
pub(super) fn moving_to_the_back(store: &Store, keys: Vec<OrderingKey>) -> WriteModel {
    let update = UpdateManyModel::builder().namespace(rows(store).namespace()).filter(doc! { "_id": { "$in": keys } });
    update.update(doc! { "$set": { "dueAt": store.clock().now() } }).build().into()
}

impl Reminder {
    fn unchanged(&self) -> Document {
        doc! { "_id": self.key, "version": self.version }
    }

    pub fn postponement(&self, store: &Store, due_at: Timestamp) -> WriteModel {
        let update = UpdateOneModel::builder().namespace(rows(store).namespace()).filter(self.unchanged());
        update.update(doc! { "$set": { "dueAt": due_at } }).build().into()
    }

    /// For one whose key has no delivery left.
    pub fn removal(&self, store: &Store) -> WriteModel {
        DeleteOneModel::builder().namespace(rows(store).namespace()).filter(self.unchanged()).build().into()
    }
}

/// For after deliveries of `keys` have been removed, or made due sooner. With no `keys`, it is for all the endpoint's.
pub(crate) async fn make_due(store: &Store, endpoint: EndpointId, keys: Option<Vec<OrderingKey>>) -> Result<()> {
    let now = store.clock().now();
    let filter = keys.map_or(doc! { "queueKey": QueueKey::of(endpoint) }, |keys| doc! { "_id": { "$in": keys } });
    let due = doc! { "$min": { "dueAt": now }, "$set": { "version": ObjectId::new() } };
    if rows(store).update_many(filter, due).await?.matched_count > 0 {
        store.wakeups().announce(Wake::queue(vec![endpoint], now));
    }
    Ok(())
}

/// Deliveries that have failed and that others wait for, each with how many do. Those whose retries are furthest off
/// come first, and only so many reminders are looked at.
pub(crate) async fn blocking(
    store: &Store,
    request: &RequestScope,
    (endpoint, workspace): (EndpointId, &WorkspaceId),
) -> Result<Vec<(QueuedDelivery, u64)>> {
    const LOOKED_AT: i64 = 500;
    let pipeline = [
        doc! { "$match": { "queueKey": QueueKey::of(endpoint) } },
        doc! { "$sort": { "dueAt": -1 } },
        doc! { "$limit": LOOKED_AT },
        with_first(store, workspace, 2),
        doc! { "$match": { "first.0.history.0": { "$exists": true }, "first.1": { "$exists": true } } },
        doc! { "$limit": limits::BLOCKING_LISTED as i64 },
    ];
    let (queue, mut blocking) = (single_rows(store), Vec::new());
    for Reminder { key, first, .. } in all(rows(store).aggregate(pipeline).with_type::<Reminder>()).await? {
        let of_key = queue.count_documents(doc! { "order.key": key }).hint(Hint::Keys(key_order()));
        let waiting = request.count(of_key.limit(limits::WAITING_COUNTED + 1)).await?.saturating_sub(1);
        blocking.extend(first.into_iter().next().map(|head| (head, waiting)));
    }
    Ok(blocking)
}
