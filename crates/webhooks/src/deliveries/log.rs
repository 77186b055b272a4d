//! The delivery log, which is the queue and the finished deliveries read as one.
//!
//! A delivery enters the second before it leaves the first, so reading the queue first never misses one. The queue's
//! [parcels] come before its other rows for the same reason.

use std::{cmp::Reverse, collections::BTreeMap};

use bson::{Document, doc};
use carteiro_accounts::Caller;
use carteiro_model::{
    Attempt, Delivery, DeliveryDetail, DeliveryFilter, DeliveryId, DeliveryStatus, EndpointId, EventId, Page,
    PageRequest, Reason, Timestamp, profile::Profile,
};
use carteiro_store::{Error, Result, Store, all};
use mongodb::{Collection, options::Hint};
use serde::de::DeserializeOwned;

use super::{DeliveryKey, LogRow, QueueRow, both_by_key, log, parcels, queue, unsuccessful_order};
use crate::{Webhooks, events};

/// How far back one page looks for a filter that has no index. Every index would slow every delivery.
const WINDOW: u64 = 10_000;
const CHECKED_AT_ONCE: usize = 1_000;

/// A row of either collection.
pub(crate) struct Entry {
    row: LogRow,
    next_attempt_at: Option<Timestamp>,
}

impl From<QueueRow> for Entry {
    fn from(row: QueueRow) -> Self {
        let (due_at, error_code) = (row.due_at, row.history.last().and_then(|attempt| attempt.error_code));
        let next_attempt_at = (!row.exhausted).then_some(due_at.max(row.key.delivery.created_at()));
        Self { row: row.finish(DeliveryStatus::Pending, error_code, due_at), next_attempt_at }
    }
}

impl From<LogRow> for Entry {
    fn from(row: LogRow) -> Self {
        Self { row, next_attempt_at: None }
    }
}

impl Entry {
    pub(super) fn event_id(&self) -> EventId {
        self.row.event_id
    }

    pub fn view(self, profile: &Profile) -> (Delivery, Vec<Attempt>) {
        let LogRow { key, event_id, event_type, status, error_code, history, .. } = self.row;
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

pub(super) fn not_found() -> Reason {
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
        let before = page.before.unwrap_or(DeliveryId::MAX);
        let horizon = self.horizon(endpoint, before, filter).await?;
        let mut keys = DeliveryKey::range(endpoint, horizon.unwrap_or(DeliveryId::MIN), before);
        if let Some(event) = filter.event_id {
            let of_event = keys_of_event(&self.store, endpoint, event, &keys).await?;
            keys.insert("$in", of_event);
        }
        let mut query = doc! { "_id": keys };
        query.extend(of_type(filter));

        let mut entries = BTreeMap::new();
        if filter.status.is_none_or(|status| status == DeliveryStatus::Pending) {
            let mut owed = self.parcelled(endpoint, horizon.unwrap_or(DeliveryId::MIN), filter, &page).await?;
            owed.extend(newest(queue(&self.store), query.clone(), doc! { "_id": 1 }, &page).await?);
            entries.extend(owed.into_iter().map(|row| (row.key, Entry::from(row))));
        }
        if filter.status != Some(DeliveryStatus::Pending) {
            query.insert("expiresAt", doc! { "$gt": self.store.clock().now() });
            query.extend(filter.status.map(|status| ("status".to_owned(), status.into())));
            let index = match filter.status {
                Some(DeliveryStatus::Failed | DeliveryStatus::Cancelled) => unsuccessful_order(),
                _ => doc! { "_id": 1 },
            };
            let finished = newest(log(&self.store), query, index, &page).await?;
            entries.extend(finished.into_iter().map(|row| (row.key, Entry::from(row))));
        }
        let deliveries = entries.into_values().rev().map(|entry| entry.view(&caller.workspace.profile).0).collect();
        let mut page = page.page(deliveries, |delivery: &Delivery| delivery.id);
        page.next_cursor = page.next_cursor.or(horizon.map(|oldest| oldest.to_string()));
        Ok(page)
    }

    /// The page's deliveries that are still in parcels, and perhaps some older ones.
    async fn parcelled(
        &self,
        endpoint: EndpointId,
        from: DeliveryId,
        filter: &DeliveryFilter,
        page: &PageRequest<DeliveryId>,
    ) -> Result<Vec<QueueRow>> {
        let store = &self.store;
        let key = |delivery| DeliveryKey { endpoint, delivery };
        let before = key(page.before.unwrap_or(DeliveryId::MAX));
        let mut found = Vec::new();
        if let Some(event) = filter.event_id {
            found = parcels::around(store, DeliveryKey::automatic(event, endpoint), of_type(filter)).await?;
        } else {
            if page.before.is_some() {
                found = parcels::around(store, before, of_type(filter)).await?;
            }
            found.extend(parcels::before(store, from, before, of_type(filter), page.probe()).await?);
        }
        let is_wanted = |row: &QueueRow| {
            (key(from)..before).contains(&row.key) && filter.event_id.is_none_or(|event| event == row.event_id)
        };
        let mut rows: Vec<_> = found.iter().flat_map(QueueRow::contents).filter(is_wanted).collect();
        rows.sort_by_key(|row| Reverse(row.key));
        let mut owed = Vec::new();
        for part in rows.chunks(CHECKED_AT_ONCE) {
            owed.extend(parcels::still_inside(store, part.into()).await?);
            if owed.len() as i64 >= page.probe() {
                break;
            }
        }
        Ok(owed)
    }

    /// The oldest delivery that this page may look at, when there are too many to look at all.
    async fn horizon(
        &self,
        endpoint: EndpointId,
        before: DeliveryId,
        filter: &DeliveryFilter,
    ) -> Result<Option<DeliveryId>> {
        let scans = filter.event_type.is_some() || filter.status == Some(DeliveryStatus::Succeeded);
        if !scans || filter.event_id.is_some() {
            return Ok(None);
        }
        let mut horizon = None;
        for keys in both_by_key(&self.store) {
            let older = keys.find_one(doc! { "_id": DeliveryKey::range(endpoint, DeliveryId::MIN, before) });
            let last = older.sort(doc! { "_id": -1 }).projection(doc! { "_id": 1 }).skip(WINDOW).await?;
            horizon = horizon.max(last.map(|row| row.key.delivery));
        }
        Ok(horizon)
    }

    pub async fn delivery(&self, caller: &Caller, endpoint: EndpointId, id: DeliveryId) -> Result<DeliveryDetail> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let entry = self.entry(DeliveryKey { endpoint, delivery: id }).await?;
        let event =
            events::rows(&self.store).find_one(doc! { "_id": entry.event_id() }).await?.ok_or_else(not_found)?;
        let (delivery, history) = entry.view(&caller.workspace.profile);
        Ok(DeliveryDetail { delivery, history, body: String::from_utf8(event.body).map_err(Error::fault)? })
    }

    pub(super) async fn entry(&self, key: DeliveryKey) -> Result<Entry> {
        let parcels = parcels::around(&self.store, key, Document::new()).await?;
        let parcelled = parcels.iter().flat_map(QueueRow::contents).find(|row| row.key == key);
        let owed = queue(&self.store).find_one(doc! { "_id": key }).await?.or(parcelled);
        let retained = doc! { "_id": key, "expiresAt": { "$gt": self.store.clock().now() } };
        let finished = log(&self.store).find_one(retained).await?;
        Ok(finished.map(Entry::from).or(owed.map(Entry::from)).ok_or_else(not_found)?)
    }
}

fn of_type(filter: &DeliveryFilter) -> Document {
    filter.event_type.as_ref().map_or_else(Document::new, |name| doc! { "type": name })
}

/// The keys of an event's deliveries in `range`: the automatic one, whose id is derived, and any that people asked for.
async fn keys_of_event(
    store: &Store,
    endpoint: EndpointId,
    event: EventId,
    range: &Document,
) -> Result<Vec<DeliveryKey>> {
    let mut keys = vec![DeliveryKey::automatic(event, endpoint)];
    for rows in both_by_key(store) {
        let manual = rows.find(doc! { "eventId": event, "manual": true, "_id": range });
        let found = all(manual.hint(Hint::Keys(doc! { "eventId": 1 })).projection(doc! { "_id": 1 })).await?;
        keys.extend(found.into_iter().map(|row| row.key));
    }
    Ok(keys)
}

async fn newest<Row: DeserializeOwned + Send + Sync>(
    rows: Collection<Row>,
    query: Document,
    index: Document,
    page: &PageRequest<DeliveryId>,
) -> Result<Vec<Row>> {
    all(rows.find(query).hint(Hint::Keys(index)).sort(doc! { "_id": -1 }).limit(page.probe())).await
}
