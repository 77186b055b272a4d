//! Which events a recovery sends. A dry run asks the same questions, so it counts what would be sent.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    time::Duration,
};

use bson::{Document, bson, doc};
use carteiro_model::{
    DeliveryStatus, Environment, EventId, Include, RecoveryStatus,
    profile::{OWN_EVENTS, Profile, covers, wildcard_prefix},
};
use carteiro_outbox::routing::{Content, Event, Route, Stage, route};
use carteiro_store::{Result, Store, all};
use futures_util::TryStreamExt;
use mongodb::options::Hint;
use serde::Deserialize;

use super::recovery_row::RecoveryRow;
use crate::{
    deliveries::{DeliveryKey, QueuedDelivery, finished, unsuccessful, unsuccessful_order},
    endpoints::EndpointRecord,
    events::{self, Envelope, workspace_order},
    queue::{
        EventSummary,
        lookup::{OfEvents, Status},
    },
};

const PAGE: usize = 500;

fn is_missed(delivery: &Status) -> bool {
    matches!(delivery.status, Some(DeliveryStatus::Failed | DeliveryStatus::Cancelled))
}

/// Matches the rows whose type one of `entries` names or is a wildcard for. An empty list matches all.
fn covered_by(entries: &[String]) -> Document {
    // The next character after `.` is `/`.
    let with_prefix =
        |prefix: &str| bson!({ "type": { "$gte": prefix, "$lt": format!("{}/", &prefix[..prefix.len() - 1]) } });
    let wildcards = entries.iter().filter_map(|entry| wildcard_prefix(entry)).map(with_prefix);
    let any: Vec<_> = wildcards.chain([bson!({ "type": { "$in": entries } })]).collect();
    if entries.is_empty() {
        Document::new()
    } else {
        doc! { "$or": any }
    }
}

impl RecoveryRow {
    fn window(&self) -> Range<EventId> {
        let last = self.until.map_or(self.start(), |until| until.min(self.start()));
        EventId::first_at(self.since)..EventId::first_at(last + Duration::from_millis(1))
    }

    fn asks_for(&self, event_type: &str) -> bool {
        self.event_types.is_empty() || self.event_types.iter().any(|entry| covers(entry, event_type))
    }

    /// Whether the type is one that was asked for, and that the endpoint would get if it were published now.
    fn takes(&self, event_type: &str, endpoint: &EndpointRecord, profile: &Profile) -> bool {
        let event = Event { event_type, environment: None, content: None, stage: Stage::Publishing };
        !OWN_EVENTS.contains(&event_type)
            && self.asks_for(event_type)
            && route(event, endpoint.rules(), profile) == Route::Deliver
    }

    /// Matches the pending deliveries that it makes due: those of its window whose types it [takes](Self::takes).
    pub fn wanted(&self, endpoint: &EndpointRecord, profile: &Profile) -> Document {
        let in_file = profile.events.keys().map(String::as_str).chain(OWN_EVENTS);
        let not_taken: Vec<_> = in_file.filter(|name| !self.takes(name, endpoint, profile)).collect();
        let covered = [&endpoint.events, &self.event_types].map(|entries| covered_by(entries));
        doc! {
            "type": { "$nin": not_taken },
            "$and": Vec::from(covered),
            "request.example": { "$ne": true },
            "eventId": { "$gte": self.window().start, "$lt": self.window().end },
        }
    }

    fn remaining_unsuccessful(&self) -> Document {
        let mut filter = unsuccessful();
        filter.insert("_id", DeliveryKey::range(self.endpoint_id, self.next, self.end_of_range()));
        filter
    }

    fn remaining_events(&self, endpoint: &EndpointRecord) -> Document {
        let Range { start, end } = self.window();
        doc! { "workspaceId": &endpoint.workspace_id, "_id": { "$gte": self.next_event.unwrap_or(start), "$lt": end } }
    }

    /// How many rows its pages will look at.
    pub async fn count_rows(&self, store: &Store, endpoint: &EndpointRecord) -> Result<u64> {
        let (log, events) = (finished(store), events::rows(store));
        let count = match self.include {
            Include::Failed => {
                log.count_documents(self.remaining_unsuccessful()).hint(Hint::Keys(unsuccessful_order()))
            }
            Include::All => events.count_documents(self.remaining_events(endpoint)).hint(Hint::Keys(workspace_order())),
        };
        Ok(count.await?)
    }

    /// Looks at its next page of rows, and returns the events whose deliveries so far call for another.
    pub async fn next_candidates(&mut self, store: &Store, endpoint: &EndpointRecord) -> Result<Vec<EventId>> {
        let (rows, candidates) = match self.include {
            Include::Failed => self.next_missed(store).await?,
            Include::All => self.next_stored(store, endpoint).await?,
        };
        self.examined += rows as u64;
        if rows < PAGE {
            self.total = Some(self.examined);
            self.end(RecoveryStatus::Completed, store.clock().now());
        }
        Ok(candidates)
    }

    /// The events of a page of unsuccessful deliveries that never arrived.
    async fn next_missed(&mut self, store: &Store) -> Result<(usize, Vec<EventId>)> {
        let (log, now) = (finished(store), store.clock().now());
        let page = log.find(self.remaining_unsuccessful()).hint(Hint::Keys(unsuccessful_order()));
        let mut page = all(page.sort(doc! { "_id": 1 }).projection(doc! { "responses": 0 }).limit(PAGE as i64)).await?;
        let rows = page.len();
        self.next = page.last().map_or(self.next, |last| last.key.delivery.successor());
        page.retain(|delivery| delivery.expires_at > now && self.window().contains(&delivery.event_id));

        // An event can have several unsuccessful deliveries. Acting only on the latest redelivers it once.
        let deliveries = self.deliveries_of(store, page.iter().map(|delivery| delivery.event_id).collect()).await?;
        page.retain(|own| {
            deliveries.get(&own.event_id).is_some_and(|all| all.iter().all(|it| is_missed(it) && it.key <= own.key))
        });
        Ok((rows, page.into_iter().map(|delivery| delivery.event_id).collect()))
    }

    /// A page of the window's events, without those that are on their way or have arrived since it started.
    async fn next_stored(&mut self, store: &Store, endpoint: &EndpointRecord) -> Result<(usize, Vec<EventId>)> {
        #[derive(Deserialize)]
        struct Row {
            _id: EventId,
            environment: Option<Environment>,
        }
        let events = events::rows(store).clone_with_type::<Row>();
        let page = loop {
            let page = events.find(self.remaining_events(endpoint)).hint(Hint::Keys(workspace_order()));
            let page =
                all(page.sort(doc! { "_id": 1 }).projection(doc! { "environment": 1 }).limit(PAGE as i64)).await?;
            let of_format_1: Vec<_> = page.iter().filter(|it| it.environment.is_none()).map(|it| it._id).collect();
            if of_format_1.is_empty() {
                break page;
            }
            events::upgrade::among(store, &of_format_1).await?;
        };
        self.next_event = page.last().map(|last| last._id.successor()).or(self.next_event);
        let mut ids: Vec<_> =
            page.iter().filter(|it| it.environment == Some(endpoint.environment)).map(|it| it._id).collect();

        let deliveries = self.deliveries_of(store, ids.clone()).await?;
        let is_enough = |it: &Status| {
            it.status.is_none()
                || it.request.is_some_and(|request| request.recovery == Some(self.id))
                || (it.status == Some(DeliveryStatus::Succeeded) && it.finished_at > Some(self.start()))
        };
        ids.retain(|id| deliveries.get(id).is_none_or(|all| !all.iter().any(is_enough)));
        Ok((page.len(), ids))
    }

    /// Those of an earlier recovery's `pending` deliveries whose events it would have queued itself.
    pub async fn relies_on(&self, store: &Store, pending: &[QueuedDelivery]) -> Result<Vec<DeliveryKey>> {
        let mut wanted: Vec<_> =
            pending.iter().filter(|it| self.window().contains(&it.event_id) && self.asks_for(&it.event_type)).collect();
        if self.include == Include::Failed {
            let deliveries = self.deliveries_of(store, wanted.iter().map(|it| it.event_id).collect()).await?;
            let never_arrived = |all: &Vec<Status>| {
                all.iter().any(is_missed) && all.iter().all(|it| it.status != Some(DeliveryStatus::Succeeded))
            };
            wanted.retain(|it| deliveries.get(&it.event_id).is_some_and(never_arrived));
        }
        Ok(wanted.into_iter().map(|delivery| delivery.key).collect())
    }

    async fn deliveries_of(&self, store: &Store, events: Vec<EventId>) -> Result<HashMap<EventId, Vec<Status>>> {
        let (mut deliveries, mut by_event) = (OfEvents::default(), HashMap::<_, Vec<_>>::new());
        events.into_iter().for_each(|event| deliveries.add(event, &[self.endpoint_id]));
        for delivery in deliveries.statuses(store).await?.into_iter().filter(|it| it.key.endpoint == self.endpoint_id) {
            by_event.entry(delivery.event_id).or_default().push(delivery);
        }
        Ok(by_event)
    }

    /// Those of `candidates` that are still stored, are neither erased nor tests, and that the endpoint would get now.
    pub async fn sendable(
        &self,
        store: &Store,
        endpoint: &EndpointRecord,
        profile: &Profile,
        candidates: Vec<EventId>,
    ) -> Result<Vec<EventSummary>> {
        let events = events::rows(store).clone_with_type::<EventSummary>();
        let stored = events.find(doc! { "_id": { "$in": candidates }, "erased": { "$ne": true } });
        let mut stored = all(stored.projection(EventSummary::fields()).sort(doc! { "_id": 1 })).await?;
        stored.retain(|event| !event.is_example && self.takes(&event.event_type, endpoint, profile));
        if !endpoint.rules().selection.takes_everything() {
            let selected = selected(store, endpoint, profile, stored.iter().map(|event| event.id).collect()).await?;
            stored.retain(|event| selected.contains(&event.id));
        }
        Ok(stored)
    }
}

/// Those of `ids` that pass the endpoint's channels and filter. It holds only a few of their bodies at a time.
async fn selected(
    store: &Store,
    endpoint: &EndpointRecord,
    profile: &Profile,
    ids: Vec<EventId>,
) -> Result<HashSet<EventId>> {
    let left_out = if endpoint.filter.is_some() { "searchKeys" } else { "body" };
    let mut events = events::rows(store).find(doc! { "_id": { "$in": ids } }).projection(doc! { left_out: 0 }).await?;
    let mut selected = HashSet::new();
    while let Some(event) = events.try_next().await? {
        let envelope = Envelope::new(&event.body, profile);
        let content = Some(Content { channels: &event.channels, data: envelope.data() });
        let routed = Event { event_type: &event.event_type, environment: None, content, stage: Stage::Publishing };
        if route(routed, endpoint.rules(), profile) == Route::Deliver {
            selected.insert(event.id);
        }
    }
    Ok(selected)
}
