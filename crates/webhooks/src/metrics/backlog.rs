//! The size and age of the work that is waiting.

use bson::{Bson, doc};
use carteiro_accounts::Accounts;
use carteiro_model::Timestamp;
use carteiro_outbox::{OUTBOX, RECEIPTS, SET_ASIDE};
use carteiro_store::{Result, Store};
use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

use super::{Label, Waiting};
use crate::queue::lookup;

fn ids<Id: Clone>(waiting: &[(Id, Timestamp)]) -> Vec<Id> {
    waiting.iter().map(|(id, _)| id.clone()).collect()
}

fn oldest_age<Id>(waiting: &[(Id, Timestamp)], now: Timestamp) -> i64 {
    waiting.iter().map(|(_, since)| now.since(*since).as_secs() as i64).fold(0, i64::max)
}

/// Reads the backlog as it is now.
pub async fn register_backlog(store: &Store, accounts: &Accounts, registry: &mut Registry) -> Result<()> {
    let now = store.clock().now();
    let [events, events_age, receipts, receipts_age, deliveries, deliveries_age] =
        std::array::from_fn(|_| Family::<Label, Gauge>::default());

    let all = Waiting::read(store, accounts, None).await?;
    for (collection, field, groups, size, oldest) in [
        (OUTBOX, "workspaceId", all.outbox, &events, &events_age),
        (RECEIPTS, "pile", all.receipts, &receipts, &receipts_age),
    ] {
        for (state, waiting) in groups {
            let rows =
                store.collection::<Bson>(collection).count_documents(doc! { field: { "$in": ids(&waiting) } }).await?;
            size.get_or_create(&[("state", state.as_str())]).set(rows as i64);
            oldest.get_or_create(&[("state", state.as_str())]).set(oldest_age(&waiting, now));
        }
    }
    for (state, waiting) in all.deliveries {
        let count = lookup::count_due(store, &ids(&waiting), now).await?;
        deliveries.get_or_create(&[("state", state.as_str())]).set(count as i64);
        deliveries_age.get_or_create(&[("state", state.as_str())]).set(oldest_age(&waiting, now));
    }
    let set_aside: Gauge = Gauge::default();
    set_aside.set(store.collection::<Bson>(SET_ASIDE).estimated_document_count().await? as i64);

    registry.register("outbox_events", "Events that are not yet fanned out", events);
    registry.register("outbox_age_seconds", "How long the oldest of them has waited", events_age);
    registry.register("outbox_set_aside", "Outbox rows that were malformed", set_aside);
    registry.register("receipts_waiting", "Events of batched types that are not yet in a batch", receipts);
    registry.register("receipt_age_seconds", "How long the oldest of them has waited", receipts_age);
    registry.register("due_deliveries", "Deliveries whose next attempt is due", deliveries);
    registry.register("due_age_seconds", "How long the oldest of them has been due", deliveries_age);
    Ok(())
}
