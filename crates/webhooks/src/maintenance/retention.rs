//! Removes bodies that no delivery refers to any more.
//!
//! A TTL index cannot do this: a closed gate can keep a delivery pending for any length of time.

use std::collections::HashSet;

use bson::doc;
use carteiro_model::{EndpointId, EventId, RETENTION};
use carteiro_store::{Result, Store, all};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::{events::rows, queue::lookup::OfEvents};

const PAGE: i64 = 500;

#[derive(Deserialize)]
struct OldEvent {
    #[serde(rename = "_id")]
    id: EventId,
    endpoints: Vec<EndpointId>,
}

pub(crate) async fn remove_old_events(store: &Store, stop: &CancellationToken) -> Result<()> {
    let mut next = Some(EventId::MIN);
    while let Some(after) = next.filter(|_| !stop.is_cancelled()) {
        next = remove_page(store, after).await?;
    }
    Ok(())
}

/// Looks at one page of the old events that follow `after`, and returns where the next page starts.
async fn remove_page(store: &Store, after: EventId) -> Result<Option<EventId>> {
    let now = store.clock().now();
    let events = rows(store).clone_with_type::<OldEvent>();
    let old = events.find(doc! { "_id": { "$gt": after, "$lt": EventId::first_at(now - RETENTION) } });
    let old = all(old.sort(doc! { "_id": 1 }).projection(doc! { "endpoints": 1 }).limit(PAGE)).await?;
    let Some(last) = old.last() else { return Ok(None) };

    let mut deliveries = OfEvents::default();
    old.iter().for_each(|event| deliveries.add(event.id, &event.endpoints));
    let needed: HashSet<_> = deliveries.statuses(store).await?.iter().map(|delivery| delivery.event_id).collect();
    let unreferenced: Vec<_> = old.iter().map(|event| event.id).filter(|id| !needed.contains(id)).collect();
    // A redelivery that was queued since the read above has set `keepUntil`.
    events.delete_many(doc! { "_id": { "$in": unreferenced }, "keepUntil": { "$not": { "$gt": now } } }).await?;
    Ok(Some(last.id))
}
