//! The delivery log, which shows queued and finished deliveries as one list.
//!
//! A delivery is inserted among the finished ones before it is deleted from the queue. So each read here looks at the
//! queue first, and lets a finished delivery replace a queued one with the same key.

pub(crate) mod health;

use std::collections::BTreeMap;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    Attempt, Delivery, DeliveryDetail, DeliveryFilter, DeliveryId, DeliveryStatus, EndpointId, EventId, Page,
    PageRequest, Reason, Timestamp, profile::Profile,
};
use carteiro_store::{Error, Result};
use mongodb::options::Hint;

use crate::{
    Webhooks,
    deliveries::{DeliveryKey, Ending, FinishedDelivery, QueuedDelivery, finished, unsuccessful_order},
    events,
    queue::lookup::{self, Selection},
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
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (store, request) = (&self.store, &caller.request);
        let before = page.before.unwrap_or(DeliveryId::MAX);
        let has_no_index = filter.event_type.is_some() || filter.status == Some(DeliveryStatus::Succeeded);
        let scan_limit = match has_no_index && filter.event_id.is_none() {
            true => lookup::scan_limit(store, request, endpoint, before, SCANNED_PER_PAGE).await?,
            false => None,
        };
        let selection = Selection::new(store, endpoint, scan_limit.unwrap_or(DeliveryId::MIN)..before, filter).await?;

        let mut entries = BTreeMap::new();
        if filter.status.is_none_or(|status| status == DeliveryStatus::Pending) {
            let queued = selection.queued(store, request, page.probe()).await?;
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
            let newest = log.find(query).hint(Hint::Keys(index)).sort(doc! { "_id": -1 }).limit(page.probe());
            entries.extend(
                request.all(newest).await?.into_iter().map(|delivery| (delivery.key, LogEntry::from(delivery))),
            );
        }
        let deliveries = entries.into_values().rev().map(|entry| entry.view(&caller.workspace.profile).0).collect();
        let mut page = page.page(deliveries, |delivery: &Delivery| delivery.id);
        page.next_cursor = page.next_cursor.or(scan_limit.map(|oldest| oldest.to_string()));
        Ok(page)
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
