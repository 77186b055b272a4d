//! The size and age of the work that is waiting. It is split by why it waits, so that an alert on our own delay is
//! not set off by one customer's dead endpoint or by a closed gate.

use std::collections::BTreeMap;

use bson::{Bson, doc};
use carteiro_accounts::Accounts;
use carteiro_model::{EndpointId, Ordering, Timestamp, WorkspaceId};
use carteiro_outbox::{OUTBOX, RECEIPTS, SET_ASIDE};
use carteiro_store::{Result, Store, all};
use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

use super::Label;
use crate::{
    deliveries::AHEAD_OF_BACKLOG,
    endpoints::records,
    fanout::{oldest_rows, pending_batches},
    queue::lookup,
};

/// For each reason to wait: the ids of what is waiting, each with the time since when.
type ByState<Id> = BTreeMap<&'static str, Vec<(Id, Timestamp)>>;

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

    let rows = oldest_rows(store).await?.into_iter().filter_map(|row| row.workspace().zip(row.stamp()));
    let rows = rows.map(|(id, stamp)| (id.to_string(), id, Timestamp::from_millis(i64::from(stamp.0.time) * 1000)));
    let batches = pending_batches(store).await?.into_iter().map(|batch| (batch.key, batch.workspace, batch.since));
    for (collection, field, groups, size, oldest) in [
        (OUTBOX, "workspaceId", rows.collect(), &events, &events_age),
        (RECEIPTS, "pile", batches.collect(), &receipts, &receipts_age),
    ] {
        for (state, waiting) in by_gate(accounts, groups).await? {
            let rows =
                store.collection::<Bson>(collection).count_documents(doc! { field: { "$in": ids(&waiting) } }).await?;
            size.get_or_create(&[("state", state)]).set(rows as i64);
            oldest.get_or_create(&[("state", state)]).set(oldest_age(&waiting, now));
        }
    }
    for (state, waiting) in waiting_endpoints(store, accounts, now).await? {
        let count = lookup::count_due(store, &ids(&waiting), now).await?;
        deliveries.get_or_create(&[("state", state)]).set(count as i64);
        deliveries_age.get_or_create(&[("state", state)]).set(oldest_age(&waiting, now));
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

/// Each group of rows is its name, its workspace and the time of its oldest.
async fn by_gate(accounts: &Accounts, groups: Vec<(String, WorkspaceId, Timestamp)>) -> Result<ByState<String>> {
    let workspaces = accounts.workspaces(groups.iter().map(|(_, workspace, _)| workspace)).await?;
    let mut states = ByState::from(["ready", "held"].map(|state| (state, Vec::new())));
    for (name, workspace, since) in groups {
        let state = if workspaces.get(&workspace).is_none_or(|workspace| workspace.is_open) { "ready" } else { "held" };
        states.entry(state).or_default().push((name, since));
    }
    Ok(states)
}

async fn waiting_endpoints(store: &Store, accounts: &Accounts, now: Timestamp) -> Result<ByState<EndpointId>> {
    let mut earliest = lookup::earliest_due(store).await?;
    earliest.retain(|_, due_at| *due_at <= now);
    let endpoints = all(records(store).find(doc! { "_id": { "$in": earliest.keys().collect::<Vec<_>>() } })).await?;
    let workspaces = accounts.workspaces(endpoints.iter().map(|endpoint| &endpoint.workspace_id)).await?;
    let mut states = ByState::from(["ready", "limited", "failing", "held"].map(|state| (state, Vec::new())));
    for endpoint in endpoints {
        let state = match workspaces.get(&endpoint.workspace_id) {
            Some(workspace) if !workspace.is_open => "held",
            _ if endpoint.failing.is_some() => "failing",
            _ if endpoint.rate_limit.is_some() || endpoint.ordering != Ordering::None => "limited",
            _ => "ready",
        };
        let mut since = earliest.get(&endpoint.id).copied().unwrap_or(now);
        if since == AHEAD_OF_BACKLOG {
            // It has been due since it was made.
            since = lookup::first_at_once(store, endpoint.id).await?.unwrap_or(now);
        }
        states.entry(state).or_default().push((endpoint.id, since));
    }
    Ok(states)
}
