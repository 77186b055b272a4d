//! One page of a recovery. It uses no transaction: a page that is repeated finds its own redeliveries and adds none.

use std::{collections::HashMap, time::Duration};

use bson::{Document, doc};
use carteiro_model::{DeliveryId, DeliveryStatus, EventId, RecoveryStatus, Timestamp, profile::Profile};
use carteiro_store::{Result, Store, all, insertion, to_bson};
use mongodb::options::{Hint, ReplaceOneModel};
use serde::Deserialize;

use super::{RecoveryRow, is_running, rows};
use crate::{
    deliveries::{
        DeliveryKey, QueueRow, RETENTION, both_by_key, log, parcels, queue, unsuccessful, unsuccessful_order,
    },
    endpoints::EndpointRecord,
    events,
};

const PENDING_PAGE: u64 = 2_000;
const PAGE: i64 = 500;

/// A row of the queue, which has no status, or of the log.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Seen {
    #[serde(rename = "_id")]
    key: DeliveryKey,
    event_id: EventId,
    status: Option<DeliveryStatus>,
}

#[derive(Deserialize)]
struct Missed {
    #[serde(rename = "_id")]
    id: EventId,
    #[serde(rename = "type")]
    event_type: String,
    size: u32,
}

pub(crate) enum Step {
    Advanced,
    /// The queue's rows that match this will get no further attempt. They must reach the log to be redelivered.
    CloseFirst(Document),
    NoneRunning,
}

/// Takes the endpoint's oldest running recovery one page further.
pub(crate) async fn advance(store: &Store, endpoint: &EndpointRecord) -> Result<Step> {
    let mut running = is_running();
    running.insert("endpointId", endpoint.id);
    let Some(mut recovery) = rows(store).find_one(running).sort(doc! { "_id": 1 }).await? else {
        return Ok(Step::NoneRunning);
    };
    let unchanged = doc! { "_id": recovery.id, "status": recovery.status, "next": recovery.next };
    let mut redeliveries = Vec::new();
    if recovery.epoch < endpoint.epoch {
        recovery.end(RecoveryStatus::Cancelled, store.clock().now());
    } else if recovery.total.is_none() {
        if let Some(overdue) = recovery.hasten_page(store, endpoint).await? {
            return Ok(Step::CloseFirst(overdue));
        }
    } else {
        redeliveries = recovery.redeliver_page(store).await?;
    }
    let queue = queue(store);
    let mut writes = redeliveries.iter().map(|row| insertion(&queue, row)).collect::<Result<Vec<_>>>()?;
    let progress = ReplaceOneModel::builder().namespace(rows(store).namespace()).filter(unchanged);
    writes.push(progress.replacement(to_bson(&recovery)?).build().into());
    store.client().bulk_write(writes).await?;
    Ok(Step::Advanced)
}

impl RecoveryRow {
    /// Deliveries that were made after the recovery was asked for are not its business.
    fn end_of_range(&self) -> DeliveryId {
        DeliveryId::first_at(self.id.created_at() + Duration::from_millis(1))
    }

    fn remaining(&self) -> Document {
        DeliveryKey::range(self.endpoint_id, self.next, self.end_of_range())
    }

    fn remaining_unsuccessful(&self) -> Document {
        let mut filter = unsuccessful();
        filter.insert("_id", self.remaining());
        filter
    }

    /// Does nothing to a page that has overdue rows, and returns a filter for them instead.
    async fn hasten_page(&mut self, store: &Store, endpoint: &EndpointRecord) -> Result<Option<Document>> {
        let ([keys, _], now) = (both_by_key(store), store.clock().now());
        let following = keys.find_one(doc! { "_id": self.remaining() }).sort(doc! { "_id": 1 }).skip(PENDING_PAGE);
        let following = following.projection(doc! { "_id": 1 }).await?.map(|row| row.key.delivery);
        let page = DeliveryKey::range(self.endpoint_id, self.next, following.unwrap_or(self.end_of_range()));
        let expired = doc! { "windowStart": { "$lt": endpoint.open_time(now) - Profile::RETRY_WINDOW } };
        let overdue = doc! { "_id": &page, "$or": [expired, { "exhausted": true }] };
        if keys.find_one(overdue.clone()).await?.is_some() {
            return Ok(Some(overdue));
        }
        let waiting = doc! { "_id": page, "dueAt": { "$gt": now } };
        self.hastened += keys.update_many(waiting, doc! { "$set": { "dueAt": now } }).await?.modified_count;
        self.next = following.unwrap_or(DeliveryId::first_at(self.since));
        if following.is_none() {
            let log = log(store);
            let count = log.count_documents(self.remaining_unsuccessful()).hint(Hint::Keys(unsuccessful_order()));
            self.total = Some(count.await?);
        }
        Ok(None)
    }

    async fn redeliver_page(&mut self, store: &Store) -> Result<Vec<QueueRow>> {
        let (log, now) = (log(store), store.clock().now());
        let page = log.find(self.remaining_unsuccessful()).hint(Hint::Keys(unsuccessful_order()));
        let mut page = all(page.sort(doc! { "_id": 1 }).limit(PAGE)).await?;
        self.examined += page.len() as u64;
        match page.last() {
            Some(last) if page.len() == PAGE as usize => self.next = last.key.delivery.successor(),
            _ => {
                self.total = Some(self.examined);
                self.end(RecoveryStatus::Completed, now);
            }
        }
        page.retain(|row| row.expires_at > now && row.event_id.created_at() >= self.since);

        // The automatic delivery of an event that was redelivered by hand may still be waiting in a parcel.
        let by_hand: Vec<_> = page.iter().filter(|row| row.manual).map(|row| row.event_id).collect();
        let mut parcelled = parcels::of_events(store, &by_hand).await?;
        parcelled.retain(|row| row.endpoint_id == self.endpoint_id);
        let waiting = parcels::still_inside(store, parcelled).await?;
        page.retain(|row| waiting.iter().all(|waiting| waiting.event_id != row.event_id));

        // An event is dealt with at its latest delivery, which makes it once however many it has.
        let latest = self.latest_if_never_sent(store, page.iter().map(|row| row.event_id).collect()).await?;
        let missed = page.iter().filter(|row| latest.get(&row.event_id) == Some(&Some(row.key)));
        let missed = keep_events(store, missed.map(|row| row.event_id).collect(), now).await?;
        self.redelivered += missed.len() as u64;
        let redelivery = |Missed { id, event_type, size }| {
            let key = DeliveryKey { endpoint: self.endpoint_id, delivery: store.clock().new_id() };
            QueueRow { manual: true, ..QueueRow::new(key, id, event_type, size, self.epoch, now) }
        };
        Ok(missed.into_iter().map(redelivery).collect())
    }

    /// Each event's latest delivery to the endpoint, or `None` when any of them is pending or has succeeded.
    async fn latest_if_never_sent(
        &self,
        store: &Store,
        events: Vec<EventId>,
    ) -> Result<HashMap<EventId, Option<DeliveryKey>>> {
        let endpoint = self.endpoint_id;
        let automatic = events.iter().map(|&event| DeliveryKey::automatic(event, endpoint));
        let automatic = doc! { "_id": { "$in": automatic.collect::<Vec<_>>() } };
        let manual = doc! { "eventId": { "$in": &events }, "manual": true };
        let mut latest = HashMap::new();
        for rows in both_by_key(store).map(|rows| rows.clone_with_type::<Seen>()) {
            for filter in [&automatic, &manual] {
                let found = all(rows.find(filter.clone()).projection(doc! { "eventId": 1, "status": 1 })).await?;
                for row in found.into_iter().filter(|row| row.key.endpoint == endpoint) {
                    let is_missed = matches!(row.status, Some(DeliveryStatus::Failed | DeliveryStatus::Cancelled));
                    let known = latest.entry(row.event_id).or_insert(Some(row.key));
                    *known = known.filter(|_| is_missed).map(|known| known.max(row.key));
                }
            }
        }
        Ok(latest)
    }
}

/// Those of `ids` that are still stored, after making sure that they stay so until their redeliveries refer to them.
async fn keep_events(store: &Store, ids: Vec<EventId>, now: Timestamp) -> Result<Vec<Missed>> {
    let events = events::rows(store).clone_with_type::<Missed>();
    let at_risk = doc! { "_id": { "$in": &ids, "$lt": EventId::first_at(now - RETENTION / 2) } };
    events.update_many(at_risk, doc! { "$set": { "keepUntil": now + RETENTION } }).await?;
    let sized = doc! { "type": 1, "size": { "$binarySize": "$body" } };
    all(events.find(doc! { "_id": { "$in": ids } }).projection(sized).sort(doc! { "_id": 1 })).await
}
