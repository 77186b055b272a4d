//! The delivery log, which shows queued and finished deliveries as one list.
//!
//! A delivery is inserted among the finished ones before it is deleted from the queue. So each read here looks at the
//! queue first, and lets a finished delivery replace a queued one with the same key.

pub(crate) mod health;

use std::{collections::BTreeMap, ops::Range};

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    Attempt, Delivery, DeliveryDetail, DeliveryFilter, DeliveryId, DeliveryStatus, EndpointId, EventId, Page,
    PageRequest, PreviousPage, Reason, Timestamp, profile::Profile,
};
use carteiro_store::{Error, Result};
use mongodb::options::Hint;

use crate::{
    Webhooks,
    deliveries::{DeliveryKey, Ending, FinishedDelivery, QueuedDelivery, finished, unsuccessful_order},
    events,
    queue::lookup::{self, Order, Selection},
};

/// How many deliveries one page looks at, for a filter that has no index. Every index would slow every delivery.
const SCANNED_PER_PAGE: u64 = 10_000;

/// A delivery in either state.
pub(crate) struct LogEntry {
    delivery: FinishedDelivery,
    next_attempt_at: Option<Timestamp>,
}

impl From<QueuedDelivery> for LogEntry {
    fn from(queued: QueuedDelivery) -> Self {
        let (due_at, pending) =
            (queued.due_at, Ending { status: DeliveryStatus::Pending, error_code: queued.last_error() });
        let next_attempt_at = (!queued.exhausted).then_some(due_at.max(queued.key.delivery.created_at()));
        Self { delivery: queued.finish(pending, due_at), next_attempt_at }
    }
}

impl From<FinishedDelivery> for LogEntry {
    fn from(delivery: FinishedDelivery) -> Self {
        Self { delivery, next_attempt_at: None }
    }
}

impl LogEntry {
    pub fn event_id(&self) -> EventId {
        self.delivery.event_id
    }

    pub fn is_pending(&self) -> bool {
        self.next_attempt_at.is_some()
    }

    pub fn view(self, profile: &Profile) -> (Delivery, Vec<Attempt>) {
        let FinishedDelivery { key, event_id, event_type, status, error_code, history, .. } = self.delivery;
        let latest = history.last();
        let delivery = Delivery {
            id: key.delivery,
            event_id: profile.show_event_id(event_id),
            event_type,
            status,
            attempts: history.len(),
            http_status: latest.and_then(|attempt| attempt.http_status),
            error_code,
            duration_ms: latest.map(|attempt| attempt.duration_ms),
            created_at: key.delivery.created_at(),
            last_attempt_at: latest.map(|attempt| attempt.at),
            next_attempt_at: self.next_attempt_at,
        };
        (delivery, history)
    }
}

struct Scanned {
    entries: Vec<LogEntry>,
    /// Where a scan that has no index stopped looking, if that was before the end.
    stopped_at: Option<DeliveryId>,
}

pub(crate) fn not_found() -> Reason {
    Reason::not_found("delivery")
}

impl Webhooks {
    /// A page that is filtered by type, or to successes, can be short and still have a cursor.
    pub async fn deliveries(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
        page: PageRequest<DeliveryId>,
    ) -> Result<Page<Delivery>> {
        let older = (DeliveryId::MIN..page.before.unwrap_or(DeliveryId::MAX), Order::NewestFirst);
        let Scanned { entries, stopped_at } = self.scan(caller, endpoint, filter, older, page.probe()).await?;
        let deliveries = entries.into_iter().map(|entry| entry.view(&caller.workspace.profile).0).collect();
        let mut page = page.page(deliveries, |delivery: &Delivery| delivery.id);
        page.next_cursor = page.next_cursor.or(stopped_at.map(|oldest| oldest.to_string()));
        Ok(page)
    }

    pub async fn deliveries_before(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
        page: PageRequest<DeliveryId>,
    ) -> Result<Option<PreviousPage>> {
        let Some(cursor) = page.before else { return Ok(None) };
        let newer = (cursor..DeliveryId::MAX, Order::OldestFirst);
        let Scanned { entries, stopped_at } = self.scan(caller, endpoint, filter, newer, page.probe()).await?;
        Ok(match stopped_at.filter(|_| entries.len() <= page.limit) {
            Some(newest) => Some(PreviousPage { cursor: Some(newest.to_string()) }),
            None => page.previous(entries.iter().map(|entry| entry.delivery.key.delivery)),
        })
    }

    /// When the oldest event happened whose delivery is still pending, or has failed or been cancelled.
    pub async fn oldest_undelivered(&self, caller: &Caller, endpoint: EndpointId) -> Result<Option<Timestamp>> {
        let mut times = Vec::new();
        for status in [DeliveryStatus::Pending, DeliveryStatus::Failed, DeliveryStatus::Cancelled] {
            let filter = DeliveryFilter { status: Some(status), ..DeliveryFilter::default() };
            let all = (DeliveryId::MIN..DeliveryId::MAX, Order::OldestFirst);
            let oldest = self.scan(caller, endpoint, &filter, all, 1).await?.entries;
            times.extend(oldest.first().map(|entry| entry.event_id().created_at()));
        }
        Ok(times.into_iter().min())
    }

    /// Finds at least the first `limit` deliveries among `ids` that match `filter`.
    async fn scan(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
        (mut ids, order): (Range<DeliveryId>, Order),
        limit: i64,
    ) -> Result<Scanned> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (store, request) = (&self.store, &caller.request);
        let has_no_index = filter.event_type.is_some() || filter.status == Some(DeliveryStatus::Succeeded);
        let stopped_at = match has_no_index && filter.event_id.is_none() {
            true => lookup::scan_limit(store, request, endpoint, (ids.clone(), order), SCANNED_PER_PAGE).await?,
            false => None,
        };
        if let Some(last) = stopped_at {
            *(if order == Order::NewestFirst { &mut ids.start } else { &mut ids.end }) = last;
        }
        let selection = Selection::new(store, endpoint, ids, filter, order).await?;

        let mut entries = BTreeMap::new();
        if filter.status.is_none_or(|status| status == DeliveryStatus::Pending) {
            let queued = selection.queued(store, request, limit).await?;
            entries.extend(queued.into_iter().map(|delivery| (delivery.key, LogEntry::from(delivery))));
        }
        if filter.status != Some(DeliveryStatus::Pending) {
            let mut query = selection.query();
            query.insert("expiresAt", doc! { "$gt": store.clock().now() });
            query.extend(filter.status.map(|status| ("status".to_owned(), status.into())));
            let index = match filter.status {
                Some(DeliveryStatus::Failed | DeliveryStatus::Cancelled) => unsuccessful_order(),
                _ => doc! { "_id": 1 },
            };
            let log = finished(store);
            let first = log.find(query).hint(Hint::Keys(index)).sort(order.by_key()).limit(limit);
            entries
                .extend(request.all(first).await?.into_iter().map(|delivery| (delivery.key, LogEntry::from(delivery))));
        }
        let mut entries: Vec<_> = entries.into_values().collect();
        order.arrange(&mut entries);
        Ok(Scanned { entries, stopped_at })
    }

    pub async fn delivery(&self, caller: &Caller, endpoint: EndpointId, id: DeliveryId) -> Result<DeliveryDetail> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let entry = self.log_entry(DeliveryKey { endpoint, delivery: id }).await?;
        let event =
            events::rows(&self.store).find_one(doc! { "_id": entry.event_id() }).await?.ok_or_else(not_found)?;
        let (delivery, history) = entry.view(&caller.workspace.profile);
        Ok(DeliveryDetail { delivery, history, body: String::from_utf8(event.body).map_err(Error::fault)? })
    }

    pub(crate) async fn log_entry(&self, key: DeliveryKey) -> Result<LogEntry> {
        let queued = lookup::find(&self.store, key).await?;
        let retained = doc! { "_id": key, "expiresAt": { "$gt": self.store.clock().now() } };
        let finished = finished(&self.store).find_one(retained).await?;
        Ok(finished.map(LogEntry::from).or(queued.map(LogEntry::from)).ok_or_else(not_found)?)
    }
}
