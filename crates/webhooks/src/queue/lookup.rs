//! Questions about the queue, which need no lease.
//!
//! A delivery that one of these returns may have finished since. A caller that also reads the log does so afterwards,
//! and prefers what it finds there.

use std::{
    collections::{BTreeSet, HashMap},
    ops::{Range, RangeInclusive},
};

use bson::{Document, doc};
use carteiro_model::{DeliveryId, DeliveryStatus, EndpointId, EventId, RecoveryId, Timestamp};
use carteiro_store::{Partition, RequestScope, Result, Store, all, limit_stage};
use mongodb::{Collection, options::Hint};
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    due_order, new_order,
    packing::{self, PackedRow},
    queue_then_log, recovery_order, reminders, rows, single_rows,
};
use crate::deliveries::{AHEAD_OF_BACKLOG, DeliveryKey, QueueKey, QueuedDelivery, Request, finished_at};

/// When the first work of each endpoint of `partitions` is due, at the cost of one index seek for each endpoint and each
/// kind of work. With `most`, it looks at no more endpoints than that for each kind.
pub(crate) async fn earliest_due(
    store: &Store,
    partitions: &RangeInclusive<Partition>,
    most: Option<usize>,
) -> Result<HashMap<EndpointId, Timestamp>> {
    let (queue, reminders) = (rows(store).clone_with_type(), reminders::rows(store).clone_with_type());
    let mut earliest = HashMap::new();
    let mut note = |endpoint, due_at: Timestamp| {
        _ = earliest.entry(endpoint).and_modify(|known| *known = due_at.min(*known)).or_insert(due_at)
    };
    for rows in [&queue, &reminders] {
        firsts(rows, due_order(), ("queueKey", partitions), "$dueAt", most)
            .await?
            .for_each(|(endpoint, due_at)| note(endpoint, due_at));
    }
    // Not its due time, since a head that has failed is new until it is deferred, and other keys may be behind it.
    let new = firsts::<DeliveryKey>(&queue, new_order(), ("newFor", partitions), "$_id", most).await?;
    new.for_each(|(endpoint, key)| note(endpoint, key.delivery.created_at()));
    Ok(earliest)
}

/// For each endpoint, `value` in its first row of `index`. The index begins with `field`, which names the endpoint.
async fn firsts<Value: DeserializeOwned + Send + Sync>(
    rows: &Collection<Document>,
    index: Document,
    (field, partitions): (&str, &RangeInclusive<Partition>),
    value: &str,
    most: Option<usize>,
) -> Result<impl Iterator<Item = (EndpointId, Value)> + use<Value>> {
    #[derive(Deserialize)]
    struct First<Value> {
        _id: QueueKey,
        value: Value,
    }
    let pipeline = [
        doc! { "$match": { field: QueueKey::range(partitions) } },
        doc! { "$sort": index },
        doc! { "$group": { "_id": format!("${field}"), "value": { "$first": value } } },
    ];
    let pipeline = pipeline.into_iter().chain(limit_stage(most));
    let found = all(rows.aggregate(pipeline).with_type::<First<Value>>().batch_size(10_000)).await?;
    Ok(found.into_iter().map(|first| (first._id.endpoint(), first.value)))
}

pub(crate) async fn has_due(store: &Store, endpoint: EndpointId) -> Result<bool> {
    let due = doc! { "queueKey": QueueKey::of(endpoint), "dueAt": { "$lte": store.clock().now() } };
    Ok(rows(store).find_one(due.clone()).await?.is_some()
        || rows(store).find_one(doc! { "newFor": QueueKey::of(endpoint) }).await?.is_some()
        || reminders::rows(store).find_one(due).await?.is_some())
}

/// It counts all of a packed row that is being sent, so it can be up to a page too high for each endpoint. Of the
/// deferred deliveries of an ordering key, it counts only the first.
pub(crate) async fn count_due(store: &Store, endpoints: &[EndpointId], now: Timestamp) -> Result<u64> {
    let endpoints = &Vec::from_iter(endpoints.iter().copied().map(QueueKey::of));
    let due = doc! { "queueKey": { "$in": endpoints }, "dueAt": { "$lte": now } };
    let unordered = rows(store).count_documents(due.clone()).hint(Hint::Keys(due_order())).await?;
    let new =
        rows(store).count_documents(doc! { "newFor": { "$in": endpoints } }).hint(Hint::Keys(new_order())).await?;
    let deferred = reminders::rows(store).count_documents(due.clone()).await?;
    Ok(unordered + new + deferred + packing::count_beyond_rows(store, due).await?)
}

/// How many of the endpoint's deliveries among `ids` are queued: those with no attempt, and those with one.
pub(crate) async fn count_pending(
    store: &Store,
    request: &RequestScope,
    endpoint: EndpointId,
    ids: &Range<DeliveryId>,
) -> Result<(u64, u64)> {
    /// Rows are sent oldest first, so only the first few still list deliveries that have left them.
    const PARTLY_SENT: i64 = 32;
    let (queue, packed) = (single_rows(store), packing::packed_rows(store));
    let in_range = doc! { "_id": packing::key_range(endpoint, ids.start, ids.end) };
    let first = request.all(packed.find(in_range).sort(doc! { "_id": 1 }).limit(PARTLY_SENT)).await?;
    let mut waiting =
        packing::still_packed(store, first.iter().flat_map(PackedRow::deliveries).collect()).await?.len() as u64;
    if let Some(last) = first.get(PARTLY_SENT as usize - 1) {
        let rest = doc! { "_id": packing::key_range(endpoint, last.key.delivery.successor(), ids.end) };
        waiting += request.count(packed.count_documents(rest.clone())).await?
            + packing::count_beyond_rows(store, rest).await?;
    }
    let keys = DeliveryKey::range(endpoint, ids.start, ids.end);
    let with_attempts = |any: bool| queue.count_documents(doc! { "_id": &keys, "history.0": { "$exists": any } });
    Ok((waiting + request.count(with_attempts(false)).await?, request.count(with_attempts(true)).await?))
}

/// When the first of the deliveries that are due [`AHEAD_OF_BACKLOG`] was made.
pub(crate) async fn first_at_once(store: &Store, endpoint: EndpointId) -> Result<Option<Timestamp>> {
    let first = rows(store).find_one(doc! { "queueKey": QueueKey::of(endpoint), "dueAt": AHEAD_OF_BACKLOG }).await?;
    Ok(first.map(|row| row.key().delivery.created_at()))
}

pub(crate) async fn find(store: &Store, key: DeliveryKey) -> Result<Option<QueuedDelivery>> {
    let packed = packing::that_may_hold(store, key, Document::new()).await?;
    let packed = packed.iter().flat_map(PackedRow::deliveries).find(|delivery| delivery.key == key);
    Ok(single_rows(store).find_one(doc! { "_id": key }).await?.or(packed))
}

/// The deliveries of a recovery that are still queued, oldest first.
pub(crate) async fn of_recovery(store: &Store, recovery: RecoveryId, limit: i64) -> Result<Vec<QueuedDelivery>> {
    let queue = single_rows(store);
    let theirs = queue.find(doc! { "request.recovery": recovery }).hint(Hint::Keys(recovery_order()));
    all(theirs.sort(doc! { "_id": 1 }).limit(limit)).await
}

/// The deliveries of some events: their automatic ones to the given endpoints, and every manual one.
#[derive(Default)]
pub(crate) struct OfEvents {
    events: Vec<EventId>,
    automatic: Vec<DeliveryKey>,
}

/// A delivery without its history.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    #[serde(rename = "_id")]
    pub key: DeliveryKey,
    pub event_id: EventId,
    /// `None` while it is queued.
    pub status: Option<DeliveryStatus>,
    pub finished_at: Option<Timestamp>,
    /// That of its latest attempt.
    pub http_status: Option<u16>,
    pub request: Option<Request>,
}

impl OfEvents {
    pub fn add(&mut self, event: EventId, endpoints: &[EndpointId]) {
        self.events.push(event);
        self.automatic.extend(endpoints.iter().map(|&endpoint| DeliveryKey::automatic(event, endpoint)));
    }

    /// Serves for the queue and for the finished deliveries.
    pub fn query(&self) -> Document {
        doc! { "$or": [{ "_id": { "$in": &self.automatic } }, { "eventId": { "$in": &self.events }, "manual": true }] }
    }

    async fn ever_packed(&self, store: &Store) -> Result<Vec<QueuedDelivery>> {
        let endpoints: BTreeSet<_> = self.automatic.iter().map(|key| key.endpoint).collect();
        packing::of_events(store, &self.events, endpoints.into_iter().collect()).await
    }

    async fn packed(&self, store: &Store) -> Result<Vec<QueuedDelivery>> {
        packing::still_packed(store, self.ever_packed(store).await?).await
    }

    /// Those of its events that a packed row still lists. Once such a delivery's row in the log has expired, it counts
    /// as queued again, and a worker needs its event to close it.
    pub async fn still_listed(&self, store: &Store) -> Result<Vec<EventId>> {
        Ok(self.ever_packed(store).await?.into_iter().map(|delivery| delivery.event_id).collect())
    }

    /// Those that are queued, up to about `limit`. A later one replaces an earlier one with the same key.
    pub async fn queued(&self, store: &Store, limit: i64) -> Result<Vec<QueuedDelivery>> {
        let mut found = self.packed(store).await?;
        found.extend(all(single_rows(store).find(self.query()).limit(limit)).await?);
        Ok(found)
    }

    /// All of them, queued or finished. One that finishes during the call can be there twice.
    pub async fn statuses(&self, store: &Store) -> Result<Vec<Status>> {
        let queued = |QueuedDelivery { key, event_id, .. }| Status {
            key,
            event_id,
            status: None,
            finished_at: None,
            http_status: None,
            request: None,
        };
        let fields = doc! {
            "eventId": 1,
            "status": 1,
            "finishedAt": finished_at(),
            "httpStatus": { "$last": "$history.httpStatus" },
            "request": 1,
        };
        let mut found: Vec<_> = self.packed(store).await?.into_iter().map(queued).collect();
        for rows in queue_then_log(store).map(|rows| rows.clone_with_type::<Status>()) {
            found.extend(all(rows.find(self.query()).projection(fields.clone()).batch_size(10_000)).await?);
        }
        Ok(found)
    }
}
