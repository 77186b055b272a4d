//! Questions about the queue, which need no lease.
//!
//! A delivery that one of these returns may have finished since. A caller that also reads the log does so afterwards,
//! and prefers what it finds there.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use bson::{Document, doc};
use carteiro_model::{DeliveryFilter, DeliveryId, DeliveryStatus, EndpointId, EventId, Timestamp};
use carteiro_store::{RequestScope, Result, Store, all};
use mongodb::options::Hint;
use serde::Deserialize;

use super::{
    due_order,
    packing::{self, PackedRow, packed_rows},
    queue_then_log, rows, single_rows,
};
use crate::deliveries::{AHEAD_OF_BACKLOG, DeliveryKey, QueuedDelivery, manual_order};

const CHECKED_AT_ONCE: usize = 1_000;

/// When each endpoint's first delivery is due, at the cost of one index seek for each endpoint.
pub(crate) async fn earliest_due(store: &Store) -> Result<HashMap<EndpointId, Timestamp>> {
    #[derive(Deserialize)]
    struct Earliest {
        _id: EndpointId,
        due: Timestamp,
    }
    let firsts =
        [doc! { "$sort": due_order() }, doc! { "$group": { "_id": "$endpointId", "due": { "$first": "$dueAt" } } }];
    let found = all(rows(store).aggregate(firsts).with_type::<Earliest>().batch_size(10_000)).await?;
    Ok(found.into_iter().map(|first| (first._id, first.due)).collect())
}

pub(crate) async fn has_due(store: &Store, endpoint: EndpointId) -> Result<bool> {
    let due = doc! { "endpointId": endpoint, "dueAt": { "$lte": store.clock().now() } };
    Ok(rows(store).find_one(due).await?.is_some())
}

/// It counts all of a packed row that is being sent, so it can be up to a page too high for each endpoint.
pub(crate) async fn count_due(store: &Store, endpoints: &[EndpointId], now: Timestamp) -> Result<u64> {
    let due = doc! { "endpointId": { "$in": endpoints }, "dueAt": { "$lte": now } };
    let count = rows(store).count_documents(due.clone()).hint(Hint::Keys(due_order())).await?;
    Ok(count + packing::count_beyond_rows(store, due).await?)
}

/// When the first of the deliveries that are due [`AHEAD_OF_BACKLOG`] was made.
pub(crate) async fn first_at_once(store: &Store, endpoint: EndpointId) -> Result<Option<Timestamp>> {
    let first = rows(store).find_one(doc! { "endpointId": endpoint, "dueAt": AHEAD_OF_BACKLOG }).await?;
    Ok(first.map(|row| row.key().delivery.created_at()))
}

pub(crate) async fn find(store: &Store, key: DeliveryKey) -> Result<Option<QueuedDelivery>> {
    let packed = packing::that_may_hold(store, key, Document::new()).await?;
    let packed = packed.iter().flat_map(PackedRow::deliveries).find(|delivery| delivery.key == key);
    Ok(single_rows(store).find_one(doc! { "_id": key }).await?.or(packed))
}

/// The end of a part of the log from which a read starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    NewestFirst,
    OldestFirst,
}

impl Order {
    pub fn by_key(self) -> Document {
        doc! { "_id": if self == Self::NewestFirst { -1 } else { 1 } }
    }

    /// Puts `rows`, which are oldest first, in this order.
    pub fn arrange<Row>(self, rows: &mut [Row]) {
        if self == Self::NewestFirst {
            rows.reverse();
        }
    }
}

/// A part of one endpoint's log, as a filter that serves for the queue and for the finished deliveries.
pub(crate) struct Selection<'a> {
    endpoint: EndpointId,
    ids: Range<DeliveryId>,
    filter: &'a DeliveryFilter,
    order: Order,
    /// Set when the filter names an event.
    keys: Option<Vec<DeliveryKey>>,
}

impl<'a> Selection<'a> {
    pub async fn new(
        store: &Store,
        endpoint: EndpointId,
        ids: Range<DeliveryId>,
        filter: &'a DeliveryFilter,
        order: Order,
    ) -> Result<Self> {
        let mut this = Self { endpoint, ids, filter, order, keys: None };
        if let Some(event) = filter.event_id {
            let mut keys = vec![DeliveryKey::automatic(event, endpoint)];
            for rows in queue_then_log(store) {
                let manual = rows.find(doc! { "eventId": event, "manual": true, "_id": this.key_range() });
                let found = all(manual.hint(Hint::Keys(manual_order())).projection(doc! { "_id": 1 })).await?;
                keys.extend(found.into_iter().map(|row| row.key));
            }
            this.keys = Some(keys);
        }
        Ok(this)
    }

    fn key_range(&self) -> Document {
        DeliveryKey::range(self.endpoint, self.ids.start, self.ids.end)
    }

    fn of_type(&self) -> Document {
        self.filter.event_type.as_ref().map_or_else(Document::new, |name| doc! { "type": name })
    }

    /// It leaves out the status.
    pub fn query(&self) -> Document {
        let (mut query, mut keys) = (self.of_type(), self.key_range());
        keys.extend(self.keys.as_ref().map(|of_event| ("$in".to_owned(), of_event.into())));
        query.insert("_id", keys);
        query
    }

    /// At least the first `limit` of its deliveries that are queued, in no order. A later one replaces an earlier one
    /// with the same key.
    pub async fn queued(&self, store: &Store, request: &RequestScope, limit: i64) -> Result<Vec<QueuedDelivery>> {
        let mut found = self.packed(store, request, limit).await?;
        let queue = single_rows(store);
        let single = queue.find(self.query()).hint(Hint::Keys(doc! { "_id": 1 })).sort(self.order.by_key());
        found.extend(request.all(single.limit(limit)).await?);
        Ok(found)
    }

    async fn packed(&self, store: &Store, request: &RequestScope, limit: i64) -> Result<Vec<QueuedDelivery>> {
        let (endpoint, Range { start, end }) = (self.endpoint, self.ids.clone());
        let mut found;
        if let Some(event) = self.filter.event_id {
            found = packing::that_may_hold(store, DeliveryKey::automatic(event, endpoint), self.of_type()).await?;
        } else {
            let (queue, mut in_range) = (packed_rows(store), self.of_type());
            in_range.insert("_id", packing::key_range(endpoint, start, end));
            let first = queue.find(in_range).hint(Hint::Keys(doc! { "_id": 1 })).sort(self.order.by_key());
            found = request.all(first.limit(limit)).await?;
            // A row is sorted by its newest delivery, so one that comes after all of these can still hold older ones.
            let was_cut_short = self.order == Order::OldestFirst && found.len() as i64 == limit;
            let beyond = found.last().filter(|_| was_cut_short).map_or(end, |last| last.key.delivery.successor());
            if beyond != DeliveryId::MAX {
                let key = DeliveryKey { endpoint, delivery: beyond };
                found.extend(packing::that_may_hold(store, key, self.of_type()).await?);
            }
        }
        let is_selected = |delivery: &QueuedDelivery| {
            self.ids.contains(&delivery.key.delivery) && self.filter.event_id.is_none_or(|id| id == delivery.event_id)
        };
        let mut candidates: Vec<_> = found.iter().flat_map(PackedRow::deliveries).filter(is_selected).collect();
        candidates.sort_by_key(|delivery| delivery.key);
        self.order.arrange(&mut candidates);
        let mut owed = Vec::new();
        for part in candidates.chunks(CHECKED_AT_ONCE) {
            owed.extend(packing::still_packed(store, part.into()).await?);
            if owed.len() as i64 >= limit {
                break;
            }
        }
        Ok(owed)
    }
}

/// The last delivery that a scan of `ids` reaches if it looks at `most` rows of the queue and as many of the log. `None`
/// if it reaches them all.
pub(crate) async fn scan_limit(
    store: &Store,
    request: &RequestScope,
    endpoint: EndpointId,
    (ids, order): (Range<DeliveryId>, Order),
    most: u64,
) -> Result<Option<DeliveryId>> {
    let mut reached = Vec::new();
    for rows in queue_then_log(store) {
        let in_range = rows.find(doc! { "_id": DeliveryKey::range(endpoint, ids.start, ids.end) });
        let last = in_range.sort(order.by_key()).projection(doc! { "_id": 1 }).skip(most).limit(1);
        reached.extend(request.all(last).await?.pop().map(|row| row.key.delivery));
    }
    reached.sort();
    order.arrange(&mut reached);
    Ok(reached.first().copied())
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

    async fn packed(&self, store: &Store) -> Result<Vec<QueuedDelivery>> {
        let endpoints: BTreeSet<_> = self.automatic.iter().map(|key| key.endpoint).collect();
        let packed = packing::of_events(store, &self.events, endpoints.into_iter().collect()).await?;
        packing::still_packed(store, packed).await
    }

    /// Those that are queued, up to about `limit`. A later one replaces an earlier one with the same key.
    pub async fn queued(&self, store: &Store, limit: i64) -> Result<Vec<QueuedDelivery>> {
        let mut found = self.packed(store).await?;
        found.extend(all(single_rows(store).find(self.query()).limit(limit)).await?);
        Ok(found)
    }

    /// All of them, queued or finished. One that finishes during the call can be there twice.
    pub async fn statuses(&self, store: &Store) -> Result<Vec<Status>> {
        let queued = |QueuedDelivery { key, event_id, .. }| Status { key, event_id, status: None };
        let mut found: Vec<_> = self.packed(store).await?.into_iter().map(queued).collect();
        for rows in queue_then_log(store).map(|rows| rows.clone_with_type::<Status>()) {
            found.extend(all(rows.find(self.query()).projection(doc! { "eventId": 1, "status": 1 })).await?);
        }
        Ok(found)
    }
}
