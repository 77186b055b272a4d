//! The two logs for a caller that reads them in either direction, and picks rows by rules of its own.
//!
//! A page can be short, or empty, and still have a cursor. Bodies and responses are read apart, for the rows that were
//! picked.

use std::collections::HashMap;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    Attempt, Delivery, DeliveryId, EndpointId, Event, EventId, Page, PageRequest, Reason, TimeRange, Walk,
    profile::Profile,
};
use carteiro_outbox::SearchKey;
use carteiro_store::Result;
use mongodb::options::Hint;

use super::{LogEntry, event::MOST_DELIVERIES, events::first_events};
use crate::{
    Webhooks,
    events::{self, EventRow, search_key_order},
    queue::{Selection, lookup::OfEvents},
    search::{Examined, Order, Scan},
};

/// Of one part of a walk, for each of the queue and the log.
const MOST_OF_A_PART: i64 = 20_000;

/// An event without its body.
#[derive(Clone, Debug)]
pub struct EventRef {
    pub id: EventId,
    pub view: Event,
    /// It was made for one endpoint, and not published.
    pub is_test: bool,
    endpoints: Vec<EndpointId>,
}

/// A delivery with its attempts, oldest first. Whether it is `resolved` has not been worked out.
#[derive(Clone, Debug)]
pub struct Attempted {
    pub endpoint: EndpointId,
    pub delivery: Delivery,
    pub history: Vec<Attempt>,
}

impl EventRef {
    fn new(mut row: EventRow, profile: &Profile) -> Self {
        Self {
            id: row.id,
            is_test: !row.was_published(),
            endpoints: std::mem::take(&mut row.endpoints),
            view: row.view(profile),
        }
    }
}

impl Attempted {
    fn new(entry: &LogEntry, profile: &Profile) -> Self {
        Self { endpoint: entry.key().endpoint, delivery: entry.view(profile), history: entry.history().into() }
    }
}

/// The walk as a scan takes it, whose cursor is the first id to be read when the oldest come first.
fn as_scanned<Id>(walk: Walk<Id>, successor: fn(Id) -> Id) -> (PageRequest<Id>, Order) {
    match walk.is_descending {
        true => (PageRequest { before: walk.after, limit: walk.limit }, Order::NewestFirst),
        false => (PageRequest { before: walk.after.map(successor), limit: walk.limit }, Order::OldestFirst),
    }
}

impl Webhooks {
    /// The caller's event that has `name` as its id, or else the latest that has it as its uid.
    pub async fn event_named(&self, caller: &Caller, name: &str) -> Result<EventRef> {
        caller.may_read_webhooks()?;
        let (events, workspace, no_body) = (events::rows(&self.store), &caller.workspace, doc! { "body": 0 });
        let mut found = None;
        if let Ok(id) = EventId::parse_shown(name) {
            found = events.find_one(workspace.own(id)).projection(no_body.clone()).await?;
        }
        if found.is_none() {
            let by_uid = events.find_one(doc! { "searchKeys": SearchKey::uid(name), "workspaceId": &workspace.id });
            found = by_uid.hint(Hint::Keys(search_key_order())).sort(doc! { "_id": -1 }).projection(no_body).await?;
        }
        Ok(EventRef::new(found.ok_or_else(|| Reason::not_found("event"))?, &workspace.profile))
    }

    /// All of an event's deliveries, also those to endpoints that are being deleted.
    pub async fn attempts_of(&self, caller: &Caller, event: &EventRef) -> Result<Vec<Attempted>> {
        caller.may_read_webhooks()?;
        let mut deliveries = OfEvents::default();
        deliveries.add(event.id, &event.endpoints);
        let entries = self.entries_of(&deliveries, MOST_DELIVERIES).await?;
        Ok(entries.iter().map(|entry| Attempted::new(entry, &caller.workspace.profile)).collect())
    }

    /// `pick` gets each event of `range`, with its deliveries to the endpoint `to`, if one is named.
    pub async fn walk_events<Row>(
        &self,
        caller: &Caller,
        (range, to): (TimeRange, Option<EndpointId>),
        walk: Walk<EventId>,
        pick: impl Fn(EventRef, Vec<Attempted>) -> Option<Row>,
    ) -> Result<Page<Row>> {
        caller.may_read_webhooks()?;
        let (profile, (page, order)) = (&caller.workspace.profile, as_scanned(walk, EventId::successor));
        let ids = EventId::first_at(range.start())..EventId::first_at(range.end());
        let mut scan = Scan::new(ids, page, order, EventId::successor);
        while let Some((ids, most)) = scan.next_part() {
            let events = first_events(self.searcher(caller), ids, order, most, false).await?;
            let examined = Examined { last: events.last().map(|event| event.id), rows: events.len(), bytes: 0 };
            let mut by_event: HashMap<_, Vec<_>> = HashMap::new();
            if let Some(to) = to.filter(|_| !events.is_empty()) {
                let mut deliveries = OfEvents::default();
                for event in &events {
                    deliveries.add(event.id, event.endpoints.contains(&to).then_some(to).as_slice());
                }
                for entry in self.entries_of(&deliveries, MOST_OF_A_PART).await? {
                    if entry.key().endpoint == to {
                        by_event.entry(entry.event_id()).or_default().push(Attempted::new(&entry, profile));
                    }
                }
            }
            let picked = |event: EventRow| {
                let (id, deliveries) = (event.id, by_event.remove(&event.id).unwrap_or_default());
                Some((id, pick(EventRef::new(event, profile), deliveries)?))
            };
            scan.add(events.into_iter().filter_map(picked), examined);
        }
        Ok(scan.page())
    }

    /// `pick` gets each of the endpoint's deliveries that was made in `range`, with its event.
    pub async fn walk_deliveries<Row>(
        &self,
        caller: &Caller,
        (range, endpoint): (TimeRange, EndpointId),
        walk: Walk<DeliveryId>,
        pick: impl Fn(&EventRef, Attempted) -> Option<Row>,
    ) -> Result<Page<Row>> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (profile, (page, order)) = (&caller.workspace.profile, as_scanned(walk, DeliveryId::successor));
        let ids = DeliveryId::first_at(range.start())..DeliveryId::first_at(range.end());
        let mut scan = Scan::new(ids, page, order, DeliveryId::successor);
        let (selection, events) = (Selection::new(endpoint, None, order), events::rows(&self.store));
        while let Some((ids, most)) = scan.next_part() {
            let entries = self.first_entries(caller, &selection, None, ids, most).await?;
            let last = entries.last().filter(|_| entries.len() as i64 == most).map(LogEntry::id);
            let theirs = doc! { "_id": { "$in": Vec::from_iter(entries.iter().map(LogEntry::event_id)) } };
            let theirs =
                caller.request.all(events.find(theirs).projection(doc! { "body": 0, "searchKeys": 0 })).await?;
            let theirs: HashMap<_, _> = theirs.into_iter().map(|row| (row.id, EventRef::new(row, profile))).collect();
            let picked = |entry: &LogEntry| {
                Some((entry.id(), pick(theirs.get(&entry.event_id())?, Attempted::new(entry, profile))?))
            };
            scan.add(entries.iter().filter_map(picked), Examined { last, rows: entries.len(), bytes: 0 });
        }
        Ok(scan.page())
    }
}
