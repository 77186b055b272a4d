//! Erases the bodies of events that were published with a retention of their own.

use std::{collections::HashSet, time::Duration};

use bson::doc;
use carteiro_store::{Result, Store, all};
use mongodb::options::Hint;
use tokio_util::sync::CancellationToken;

use crate::{
    events::{Routed, erasing, erasure_order, not_just_requested, rows},
    queue::lookup::OfEvents,
};

const PAGE: i64 = 500;
/// For an event that still has a pending delivery, which would otherwise be lost.
const POSTPONED_FOR: Duration = Duration::from_hours(1);

pub(crate) async fn erase_expired_bodies(store: &Store, stop: &CancellationToken) -> Result<()> {
    let (events, now) = (rows(store).clone_with_type::<Routed>(), store.clock().now());
    while !stop.is_cancelled() {
        let due = events.find(doc! { "eraseAt": { "$lte": now } }).hint(Hint::Keys(erasure_order()));
        let due = all(due.projection(doc! { "endpoints": 1 }).limit(PAGE)).await?;
        if due.is_empty() {
            break;
        }
        let mut deliveries = OfEvents::default();
        due.iter().for_each(|event| deliveries.add(event.id, &event.endpoints));
        let pending = deliveries.statuses(store).await?.into_iter().filter(|delivery| delivery.status.is_none());
        let needed: HashSet<_> = pending.map(|delivery| delivery.event_id).collect();

        let ids = || due.iter().map(|event| event.id);
        let mut unneeded = not_just_requested(now);
        unneeded.insert("_id", doc! { "$in": Vec::from_iter(ids().filter(|id| !needed.contains(id))) });
        events.update_many(unneeded, erasing()).await?;
        let rest = doc! { "_id": { "$in": Vec::from_iter(ids()) }, "eraseAt": { "$exists": true } };
        events.update_many(rest, doc! { "$set": { "eraseAt": now + POSTPONED_FOR } }).await?;
    }
    Ok(())
}
