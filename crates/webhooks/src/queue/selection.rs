//! Reads a part of one endpoint's log from the queue.

use std::ops::Range;

use bson::{Document, doc};
use carteiro_model::{DeliveryId, EndpointId, EventId};
use carteiro_store::{RequestScope, Result, Store, all};
use mongodb::options::Hint;

use super::{
    packing::{self, PackedRow, packed_rows},
    queue_then_log, single_rows,
};
use crate::{
    deliveries::{DeliveryKey, QueuedDelivery, manual_order},
    search::Order,
};

const CHECKED_AT_ONCE: usize = 1_000;

/// Some of an endpoint's deliveries, as a filter that serves for the queue and for the finished deliveries.
pub(crate) struct Selection<'a> {
    endpoint: EndpointId,
    event_type: Option<&'a str>,
    pub order: Order,
    /// Set when only the deliveries of some events are wanted.
    of_events: Option<(Vec<EventId>, Vec<DeliveryKey>)>,
}

impl<'a> Selection<'a> {
    pub fn new(endpoint: EndpointId, event_type: Option<&'a str>, order: Order) -> Self {
        Self { endpoint, event_type, order, of_events: None }
    }

    pub async fn of_events(self, store: &Store, events: Vec<EventId>) -> Result<Self> {
        let mut keys: Vec<_> = events.iter().map(|&event| DeliveryKey::automatic(event, self.endpoint)).collect();
        let own = DeliveryKey::range(self.endpoint, DeliveryId::MIN, DeliveryId::MAX);
        for rows in queue_then_log(store) {
            let manual = rows.find(doc! { "eventId": { "$in": &events }, "manual": true, "_id": &own });
            let found = all(manual.hint(Hint::Keys(manual_order())).projection(doc! { "_id": 1 })).await?;
            keys.extend(found.into_iter().map(|row| row.key));
        }
        Ok(Self { of_events: Some((events, keys)), ..self })
    }

    fn of_type(&self) -> Document {
        self.event_type.map_or_else(Document::new, |name| doc! { "type": name })
    }

    pub fn query(&self, ids: &Range<DeliveryId>) -> Document {
        let (mut query, mut keys) = (self.of_type(), DeliveryKey::range(self.endpoint, ids.start, ids.end));
        keys.extend(self.of_events.as_ref().map(|(_, keys)| ("$in".to_owned(), keys.into())));
        query.insert("_id", keys);
        query
    }

    /// At least the first `limit` of those among `ids` that are queued, in no order and without their responses. A
    /// later one replaces an earlier one with the same key.
    pub async fn queued(
        &self,
        store: &Store,
        request: &RequestScope,
        ids: &Range<DeliveryId>,
        limit: i64,
    ) -> Result<Vec<QueuedDelivery>> {
        let mut found = self.packed(store, request, ids, limit).await?;
        let queue = single_rows(store);
        let single = queue.find(self.query(ids)).hint(Hint::Keys(doc! { "_id": 1 })).sort(self.order.by_key());
        found.extend(request.all(single.projection(doc! { "responses": 0 }).limit(limit)).await?);
        Ok(found)
    }

    async fn packed(
        &self,
        store: &Store,
        request: &RequestScope,
        ids: &Range<DeliveryId>,
        limit: i64,
    ) -> Result<Vec<QueuedDelivery>> {
        let mut candidates = match &self.of_events {
            Some((events, _)) => packing::of_events(store, events, vec![self.endpoint]).await?,
            None => {
                self.packed_rows(store, request, ids, limit).await?.iter().flat_map(PackedRow::deliveries).collect()
            }
        };
        candidates
            .retain(|it| ids.contains(&it.key.delivery) && self.event_type.is_none_or(|name| name == it.event_type));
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

    async fn packed_rows(
        &self,
        store: &Store,
        request: &RequestScope,
        ids: &Range<DeliveryId>,
        limit: i64,
    ) -> Result<Vec<PackedRow>> {
        let (queue, mut in_range) = (packed_rows(store), self.of_type());
        in_range.insert("_id", packing::key_range(self.endpoint, ids.start, ids.end));
        let first = queue.find(in_range).hint(Hint::Keys(doc! { "_id": 1 })).sort(self.order.by_key());
        let mut found = request.all(first.limit(limit)).await?;
        // A row is sorted by its newest delivery, so one that comes after all of these can still hold older ones.
        let was_cut_short = self.order == Order::OldestFirst && found.len() as i64 == limit;
        let beyond = found.last().filter(|_| was_cut_short).map_or(ids.end, |last| last.key.delivery.successor());
        let key = DeliveryKey { endpoint: self.endpoint, delivery: beyond };
        found.extend(packing::that_may_hold(store, key, self.of_type()).await?);
        Ok(found)
    }

    /// The last delivery that a scan of `ids` reaches if it looks at `most` rows of the queue and as many of the log.
    /// `None` if it reaches them all.
    pub async fn scan_limit(
        &self,
        store: &Store,
        request: &RequestScope,
        ids: Range<DeliveryId>,
        most: u64,
    ) -> Result<Option<DeliveryId>> {
        let mut reached = Vec::new();
        for rows in queue_then_log(store) {
            let in_range = rows.find(doc! { "_id": DeliveryKey::range(self.endpoint, ids.start, ids.end) });
            let last = in_range.sort(self.order.by_key()).projection(doc! { "_id": 1 }).skip(most).limit(1);
            reached.extend(request.all(last).await?.pop().map(|row| row.key.delivery));
        }
        reached.sort();
        self.order.arrange(&mut reached);
        Ok(reached.first().copied())
    }
}
