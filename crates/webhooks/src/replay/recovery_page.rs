//! One page of a recovery. It first makes the endpoint's pending deliveries due, and then redelivers what has failed.
//!
//! It uses no transaction. A page that is repeated after a crash finds its own redeliveries, and so adds no more.

use std::{collections::HashMap, time::Duration};

use bson::{Document, doc};
use carteiro_model::{DeliveryId, DeliveryStatus, EventId, RETENTION, RecoveryStatus, Timestamp, profile::Profile};
use carteiro_store::{Result, Store, all, to_bson};
use mongodb::options::{Hint, ReplaceOneModel};

use super::{
    recipient,
    recovery::{RecoveryRow, is_running, rows},
};
use crate::{
    deliveries::{DeliveryKey, finished, unsuccessful, unsuccessful_order},
    endpoints::EndpointRecord,
    events,
    queue::{
        self, DeliveryWrites, EventSummary, Hastened, Lease, LeaseError, Overdue, Trigger, Written, lookup::OfEvents,
    },
};

const PAGE: i64 = 500;

pub(crate) enum Step {
    /// It may have queued these redeliveries, and made pending deliveries due.
    Advanced(Written),
    /// These will get no further attempt. They must reach the log first, so that they can be redelivered.
    CloseFirst(Overdue),
    NoneRunning,
}

/// Takes the endpoint's oldest running recovery one page further.
pub(crate) async fn advance(
    store: &Store,
    lease: &Lease,
    endpoint: &EndpointRecord,
    profile: &Profile,
    service_time: Timestamp,
) -> Result<Step, LeaseError> {
    let mut running = is_running();
    running.extend(doc! { "endpointId": endpoint.id, "waitsFor": null });
    let Some(mut recovery) = rows(store).find_one(running).sort(doc! { "_id": 1 }).await? else {
        return Ok(Step::NoneRunning);
    };
    let unchanged = doc! { "_id": recovery.id, "status": recovery.status, "next": recovery.next };
    let mut missed = Vec::new();
    if recovery.epoch > endpoint.epoch || (recovery.epoch == endpoint.epoch && !endpoint.enabled) {
        // A recovery starts only on an endpoint that is on, so `endpoint` was read before it was asked for.
        return Ok(Step::Advanced(Written::default()));
    } else if recovery.epoch < endpoint.epoch {
        recovery.end(RecoveryStatus::Cancelled, store.clock().now());
    } else if recovery.total.is_none() {
        let range = (recovery.next, recovery.end_of_range());
        match queue::hasten_page(store, lease, range, service_time - Profile::RETRY_WINDOW).await? {
            Hastened::Blocked(overdue) => return Ok(Step::CloseFirst(overdue)),
            Hastened::Page { count, next } => recovery.note_hastened(store, count, next).await?,
        }
    } else {
        missed = recovery.next_missed_events(store).await?;
    }

    let mut writes = DeliveryWrites::new(store);
    for event in &missed {
        let key = writes.add(event, recipient(endpoint, &event.event_type, profile), Trigger::Recovery);
        recovery.redelivered += u64::from(key.is_some());
    }
    let progress = ReplaceOneModel::builder().namespace(rows(store).namespace()).filter(unchanged);
    let progress = progress.replacement(to_bson(&recovery)?).build().into();
    Ok(Step::Advanced(writes.write_under(lease, vec![progress]).await?))
}

impl RecoveryRow {
    /// It leaves alone the deliveries that were made after it started.
    fn end_of_range(&self) -> DeliveryId {
        DeliveryId::first_at(self.started_at.unwrap_or(self.id.created_at()) + Duration::from_millis(1))
    }

    fn remaining_unsuccessful(&self) -> Document {
        let mut filter = unsuccessful();
        filter.insert("_id", DeliveryKey::range(self.endpoint_id, self.next, self.end_of_range()));
        filter
    }

    /// After the last page of pending deliveries, it goes back to `since` for the unsuccessful ones.
    async fn note_hastened(&mut self, store: &Store, count: u64, next: Option<DeliveryId>) -> Result<()> {
        self.hastened += count;
        self.next = next.unwrap_or(DeliveryId::first_at(self.since));
        if next.is_none() {
            let log = finished(store);
            let count = log.count_documents(self.remaining_unsuccessful()).hint(Hint::Keys(unsuccessful_order()));
            self.total = Some(count.await?);
        }
        Ok(())
    }

    /// Looks at a page of unsuccessful deliveries, and returns those of their events that never arrived.
    async fn next_missed_events(&mut self, store: &Store) -> Result<Vec<EventSummary>> {
        let (log, now) = (finished(store), store.clock().now());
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
        page.retain(|delivery| delivery.expires_at > now && delivery.event_id.created_at() >= self.since);

        // An event can have several unsuccessful deliveries. Acting only on the latest redelivers it once.
        let latest = self.latest_if_missed(store, page.iter().map(|delivery| delivery.event_id)).await?;
        page.retain(|delivery| latest.get(&delivery.event_id) == Some(&Some(delivery.key)));
        keep_events(store, page.iter().map(|delivery| delivery.event_id).collect(), now).await
    }

    /// Each event's latest delivery to the endpoint, or `None` when any of them is pending or has succeeded.
    async fn latest_if_missed(
        &self,
        store: &Store,
        events: impl Iterator<Item = EventId>,
    ) -> Result<HashMap<EventId, Option<DeliveryKey>>> {
        let (mut deliveries, mut latest) = (OfEvents::default(), HashMap::new());
        events.for_each(|event| deliveries.add(event, &[self.endpoint_id]));
        for delivery in deliveries.statuses(store).await?.into_iter().filter(|it| it.key.endpoint == self.endpoint_id) {
            let is_missed = matches!(delivery.status, Some(DeliveryStatus::Failed | DeliveryStatus::Cancelled));
            let known = latest.entry(delivery.event_id).or_insert(Some(delivery.key));
            *known = known.filter(|_| is_missed).map(|known| known.max(delivery.key));
        }
        Ok(latest)
    }
}

/// Those of `ids` that are still stored. Old ones are first marked, so that they are not removed before their
/// redeliveries have been written.
async fn keep_events(store: &Store, ids: Vec<EventId>, now: Timestamp) -> Result<Vec<EventSummary>> {
    let events = events::rows(store).clone_with_type::<EventSummary>();
    let old = doc! { "_id": { "$in": &ids, "$lt": EventId::first_at(now - RETENTION / 2) } };
    events.update_many(old, doc! { "$set": { "keepUntil": now + RETENTION } }).await?;
    let sized = doc! { "type": 1, "size": { "$binarySize": "$body" } };
    all(events.find(doc! { "_id": { "$in": ids } }).projection(sized).sort(doc! { "_id": 1 })).await
}
