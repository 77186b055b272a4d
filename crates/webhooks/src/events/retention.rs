//! Removes bodies that no delivery refers to any more.
//!
//! A TTL index cannot do this: a closed gate can keep a delivery pending for any length of time.

use std::collections::HashSet;

use bson::doc;
use carteiro_model::{EndpointId, EventId};
use carteiro_store::{Result, Store, all};
use serde::Deserialize;

use super::rows;
use crate::deliveries::{DeliveryKey, RETENTION, both_by_key, parcels};

const PAGE: i64 = 500;

#[derive(Deserialize)]
struct OldEvent {
    #[serde(rename = "_id")]
    id: EventId,
    endpoints: Vec<EndpointId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    event_id: EventId,
}

/// Looks at one page of the old events that follow `after`, and returns where the next page starts.
pub(crate) async fn remove_unreferenced(store: &Store, after: EventId) -> Result<Option<EventId>> {
    let now = store.clock().now();
    let events = rows(store).clone_with_type::<OldEvent>();
    let old = events.find(doc! { "_id": { "$gt": after, "$lt": EventId::first_at(now - RETENTION) } });
    let old = all(old.sort(doc! { "_id": 1 }).projection(doc! { "endpoints": 1 }).limit(PAGE)).await?;
    let Some(last) = old.last() else { return Ok(None) };

    let ids: Vec<_> = old.iter().map(|event| event.id).collect();
    let automatic =
        old.iter().flat_map(|event| event.endpoints.iter().map(|&endpoint| DeliveryKey::automatic(event.id, endpoint)));
    let referring = doc! {
        "$or": [{ "_id": { "$in": automatic.collect::<Vec<_>>() } }, { "eventId": { "$in": &ids }, "manual": true }],
    };
    let mut needed: HashSet<_> = parcels::of_events(store, &ids).await?.iter().map(|row| row.event_id).collect();
    for deliveries in both_by_key(store) {
        let deliveries = deliveries.clone_with_type::<Reference>();
        let found = all(deliveries.find(referring.clone()).projection(doc! { "eventId": 1 })).await?;
        needed.extend(found.into_iter().map(|delivery| delivery.event_id));
    }
    let unreferenced: Vec<_> = ids.into_iter().filter(|id| !needed.contains(id)).collect();
    // A redelivery that was queued since the look above has set `keepUntil`.
    events.delete_many(doc! { "_id": { "$in": unreferenced }, "keepUntil": { "$not": { "$gt": now } } }).await?;
    Ok(Some(last.id))
}
