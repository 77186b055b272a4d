//! Pages of an endpoint's delivery log.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
};

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    Delivery, DeliveryFilter, DeliveryId, DeliveryStatus, EndpointId, EventId, Page, PageRequest, PreviousPage,
    Timestamp,
};
use carteiro_store::Result;
use mongodb::options::Hint;

use super::entry::{LogEntry, note_resolved};
use crate::{
    Webhooks,
    deliveries::{finished, unsuccessful_order},
    events,
    queue::{EventSummary, Selection},
    search::{Examined, Order, Query, Scan, Searcher, Text},
};

/// How many deliveries one page looks at, for a filter that has no index. Every index would slow every delivery.
const SCANNED_PER_PAGE: u64 = 10_000;
/// An id that finds more events than this is so common that a scan fills its pages.
const MOST_EVENTS: usize = 500;
const BODY_BYTES_AT_ONCE: usize = 16 * 1024 * 1024;

impl Webhooks {
    /// A page that has a filter with no index can be short and still have a cursor.
    pub async fn deliveries(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
        page: PageRequest<DeliveryId>,
    ) -> Result<Page<Delivery>> {
        let mut page = self.scan_deliveries(caller, endpoint, filter, page, Order::NewestFirst).await?.page();
        note_resolved(&self.store, &mut page.data).await?;
        Ok(page.map(|entry| entry.view(&caller.workspace.profile)))
    }

    pub async fn deliveries_before(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
        page: PageRequest<DeliveryId>,
    ) -> Result<Option<PreviousPage>> {
        if page.before.is_none() {
            return Ok(None);
        }
        Ok(self.scan_deliveries(caller, endpoint, filter, page, Order::OldestFirst).await?.previous_page())
    }

    /// When the oldest event happened whose delivery is still pending, or has failed or been cancelled.
    pub async fn oldest_undelivered(&self, caller: &Caller, endpoint: EndpointId) -> Result<Option<Timestamp>> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (selection, mut times) = (Selection::new(endpoint, None, Order::OldestFirst), Vec::new());
        for status in [DeliveryStatus::Pending, DeliveryStatus::Failed, DeliveryStatus::Cancelled] {
            let oldest = self.first_entries(caller, &selection, Some(status), DeliveryId::MIN..DeliveryId::MAX, 1);
            times.extend(oldest.await?.first().map(|entry| entry.event_id().created_at()));
        }
        Ok(times.into_iter().min())
    }

    async fn scan_deliveries(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
        page: PageRequest<DeliveryId>,
        order: Order,
    ) -> Result<Scan<DeliveryId, LogEntry>> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (store, searcher) = (&self.store, self.searcher(caller));
        let mut ids = DeliveryId::first_at(filter.range.start())..DeliveryId::first_at(filter.range.end());
        let (mut events, mut query) = (filter.event_id.map(|id| vec![id]), None);
        if let Some(search) = &filter.search {
            match search.as_id().parse::<DeliveryId>() {
                Ok(id) => ids = ids.start.max(id)..ids.end.min(id.successor()),
                Err(_) => query = Some(searcher.query(search).await?),
            }
        }
        if let (None, Some(Query::Keys(keys))) = (&events, &query) {
            let found = searcher.events(keys, EventId::MIN..EventId::MAX, order, MOST_EVENTS as i64 + 1).await?;
            if found.len() <= MOST_EVENTS {
                (events, query) = (Some(found.iter().map(|event| event.id).collect()), None);
            }
        }

        let mut scan = Scan::new(ids, page, order, DeliveryId::successor);
        let mut selection = Selection::new(endpoint, filter.event_type.as_deref(), order);
        if let Some(events) = events {
            selection = selection.of_events(store, events).await?;
        } else if (filter.event_type.is_some() || filter.status == Some(DeliveryStatus::Succeeded))
            && let Some(limit) = selection.scan_limit(store, &caller.request, scan.rest(), SCANNED_PER_PAGE).await?
        {
            scan.stop_at(limit);
        }
        while let Some((ids, most)) = scan.next_part() {
            let mut entries = self.first_entries(caller, &selection, filter.status, ids, most).await?;
            let last = entries.last().filter(|_| entries.len() as i64 == most).map(LogEntry::id);
            let mut examined = Examined { last, rows: entries.len(), bytes: 0 };
            if let Some(resolved) = filter.resolved {
                note_resolved(store, &mut entries).await?;
                entries.retain(|entry| entry.is_resolved == resolved);
            }
            match &query {
                Some(Query::Keys(keys)) => {
                    let found = searcher.among(keys, entries.iter().map(LogEntry::event_id).collect()).await?;
                    let found = HashSet::<_>::from_iter(found);
                    entries.retain(|entry| found.contains(&entry.event_id()));
                }
                Some(Query::Text(text)) => keep_with_text(searcher, text, &mut entries, &mut examined).await?,
                None => {}
            }
            scan.add(entries.into_iter().map(|entry| (entry.id(), entry)), examined);
        }
        Ok(scan)
    }

    /// The first `limit` of the selected deliveries among `ids`, without their responses.
    pub(super) async fn first_entries(
        &self,
        caller: &Caller,
        selection: &Selection<'_>,
        status: Option<DeliveryStatus>,
        ids: Range<DeliveryId>,
        limit: i64,
    ) -> Result<Vec<LogEntry>> {
        let (store, request, mut entries) = (&self.store, &caller.request, BTreeMap::new());
        if status.is_none_or(|status| status == DeliveryStatus::Pending) {
            let queued = selection.queued(store, request, &ids, limit).await?;
            entries.extend(queued.into_iter().map(|delivery| (delivery.key, LogEntry::from(delivery))));
        }
        if status != Some(DeliveryStatus::Pending) {
            let mut query = selection.query(&ids);
            query.insert("expiresAt", doc! { "$gt": store.clock().now() });
            query.extend(status.map(|status| ("status".to_owned(), status.into())));
            let index = match status {
                Some(DeliveryStatus::Failed | DeliveryStatus::Cancelled) => unsuccessful_order(),
                _ => doc! { "_id": 1 },
            };
            let log = finished(store);
            let first = log.find(query).hint(Hint::Keys(index)).sort(selection.order.by_key()).limit(limit);
            let first = request.all(first.projection(doc! { "responses": 0 })).await?;
            entries.extend(first.into_iter().map(|delivery| (delivery.key, LogEntry::from(delivery))));
        }
        let mut entries: Vec<_> = entries.into_values().collect();
        selection.order.arrange(&mut entries);
        entries.truncate(limit as usize);
        Ok(entries)
    }
}

/// If their bodies are too large to read at once, it looks only at the first of them, and says so in `examined`.
async fn keep_with_text(
    Searcher { store, request, .. }: Searcher<'_>,
    text: &Text,
    entries: &mut Vec<LogEntry>,
    examined: &mut Examined<DeliveryId>,
) -> Result<()> {
    let their_events = |entries: &[LogEntry]| {
        doc! { "_id": { "$in": Vec::from_iter(entries.iter().map(LogEntry::event_id)) } }
    };
    let (events, summaries) = (events::rows(store), events::rows(store).clone_with_type::<EventSummary>());
    let sizes = request.all(summaries.find(their_events(entries)).projection(EventSummary::fields())).await?;
    let sizes: HashMap<_, _> = sizes.into_iter().map(|event| (event.id, event.size as usize)).collect();
    let too_much = entries.iter().position(|entry| {
        examined.bytes += sizes.get(&entry.event_id()).unwrap_or(&0);
        examined.bytes > BODY_BYTES_AT_ONCE
    });
    if let Some(last) = too_much {
        entries.truncate(last + 1);
        (examined.last, examined.rows) = (Some(entries[last].id()), entries.len());
    }
    let bodies = request.all(events.find(their_events(entries)).projection(doc! { "searchKeys": 0 })).await?;
    let found: HashSet<_> = bodies.iter().filter(|event| text.is_in(&event.body)).map(|event| event.id).collect();
    entries.retain(|entry| {
        found.contains(&entry.event_id()) || text.is_in(entry.event_type()) || text.is_in_status(entry.http_status())
    });
    Ok(())
}
