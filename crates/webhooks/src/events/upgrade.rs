//! Gives the events of format 1 their environments, subjects and search keys.
//!
//! There can be too many to keep a process from starting for, and API processes of format 1 go on adding more until they
//! are replaced. So the migration only begins the work, and workers go on with it. Whatever must not be wrong about an
//! event meanwhile upgrades that one first.
//!
//! It reads each body by its shape, since the profile that wrote it may have changed since, or may not be loaded.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use bson::{Document, doc};
use carteiro_model::{EndpointId, Environment, EventId, Timestamp, profile::Aggregate};
use carteiro_outbox::{ENDPOINTS, SearchKey, subject_of};
use carteiro_store::{Migration, Result, Store, all, drop_index};
use mongodb::{
    Collection,
    options::{Hint, UpdateOneModel},
};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::{EventRow, rows};
use crate::queue;

const PAGE: i64 = 2_000;
const AT_START_FOR: Duration = Duration::from_secs(10);
/// Only a database of format 1 has it.
const OLD_INDEX: &str = "workspaceId_1";
const OLDER_PUBLISHERS_RUN_FOR: Duration = Duration::from_hours(24);
/// How long after its id was made an event can still be written.
const LATEST_WRITE: Duration = Duration::from_mins(1);

pub(super) const MIGRATION: Migration =
    Migration { number: 5, description: "making stored events searchable", run: |store| Box::pin(begin(store)) };

/// Where [`catch_up`] goes on from. It exists only for a while after an upgrade.
#[derive(Deserialize)]
struct Progress {
    after: EventId,
    until: Timestamp,
}

fn progress(store: &Store) -> Collection<Progress> {
    store.collection("meta")
}

fn the_row() -> Document {
    doc! { "_id": "olderEvents" }
}

async fn begin(store: Store) -> Result<()> {
    let events = rows(&store);
    if !events.list_index_names().await?.iter().any(|name| name == OLD_INDEX) {
        return Ok(());
    }
    let first = doc! { "after": EventId::MIN, "until": store.clock().now() + OLDER_PUBLISHERS_RUN_FOR };
    progress(&store).update_one(the_row(), doc! { "$setOnInsert": first }).upsert(true).await?;
    match timeout(AT_START_FOR, catch_up(&store)).await {
        Ok(outcome) => outcome?,
        Err(_) => tracing::info!("workers will go on making stored events searchable, oldest first"),
    }
    // The index by workspace and id does all that this one did.
    drop_index(&events, OLD_INDEX).await
}

/// Returns once every event that was stored before the call has been upgraded. It is safe to drop.
pub(crate) async fn catch_up(store: &Store) -> Result<()> {
    let Some(Progress { mut after, until }) = progress(store).find_one(the_row()).await? else { return Ok(()) };
    let started = store.clock().now();
    let settled = EventId::first_at(started - LATEST_WRITE);
    let note = |reached: EventId| doc! { "$max": { "after": reached.min(settled) } };
    while let Some(last) = upgrade_page(store, doc! { "$gt": after }).await? {
        after = last;
        progress(store).update_one(the_row(), note(last)).await?;
    }
    if started > until {
        queue::upgrade::drop_old_index(store).await?;
        progress(store).delete_one(the_row()).await?;
    } else {
        progress(store).update_one(the_row(), note(settled)).await?;
    }
    Ok(())
}

/// Upgrades those of `ids` that need it.
pub(crate) async fn among(store: &Store, ids: &[EventId]) -> Result<()> {
    while upgrade_page(store, doc! { "$in": ids }).await?.is_some() {}
    Ok(())
}

/// Returns the last event of the page, unless none was left to upgrade.
async fn upgrade_page(store: &Store, ids: Document) -> Result<Option<EventId>> {
    let (events, by_id) = (rows(store), || Hint::Keys(doc! { "_id": 1 }));
    let page = events.find(doc! { "_id": ids, "environment": null }).hint(by_id()).sort(doc! { "_id": 1 });
    // A negative limit asks for a single batch, which MongoDB caps at 16 MiB.
    let page = all(page.limit(-PAGE).batch_size(PAGE as u32)).await?;
    let Some(last) = page.last() else { return Ok(None) };
    let for_tests = test_endpoints(store, page.iter().flat_map(|event| &event.endpoints).copied().collect()).await?;
    let updates = page.iter().map(|event| {
        let unchanged = doc! { "_id": event.id, "environment": null };
        let update = UpdateOneModel::builder().namespace(events.namespace()).filter(unchanged);
        update.update(doc! { "$set": new_fields(event, &for_tests) }).build()
    });
    store.client().bulk_write(updates.collect::<Vec<_>>()).await?;
    Ok(Some(last.id))
}

async fn test_endpoints(store: &Store, among: HashSet<EndpointId>) -> Result<HashSet<EndpointId>> {
    #[derive(Deserialize)]
    struct IdOnly {
        _id: EndpointId,
    }
    let filter = doc! { "_id": { "$in": Vec::from_iter(among) }, "environment": Environment::Test };
    let found = all(store.collection::<IdOnly>(ENDPOINTS).find(filter).projection(doc! { "_id": 1 })).await?;
    Ok(found.into_iter().map(|endpoint| endpoint._id).collect())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch {
    count: usize,
    events: Vec<BatchEntry>,
}

#[derive(Deserialize)]
struct BatchEntry {
    id: String,
}

fn new_fields(event: &EventRow, test_endpoints: &HashSet<EndpointId>) -> Document {
    let members: BTreeMap<String, &RawValue> = serde_json::from_slice(&event.body).unwrap_or_default();
    // Only the aggregate and the data are objects. The data is the one that does not look like an aggregate.
    let mut objects: Vec<_> = members.iter().filter(|(_, value)| value.get().starts_with('{')).collect();
    let as_aggregate = |value: &RawValue| serde_json::from_str::<Aggregate>(value.get()).ok();
    objects.sort_by_key(|(name, value)| (as_aggregate(value).is_none(), *name == "data"));
    let aggregate = objects.first().and_then(|(_, value)| as_aggregate(value));
    let data = objects.last().map_or("", |(_, value)| value.get());

    let subject = subject_of(aggregate.as_ref().map(|aggregate| aggregate.id.as_str()), data);
    let batch = serde_json::from_str(data).ok().filter(|batch: &Batch| batch.count == batch.events.len());
    let entries = batch.iter().flat_map(|batch| &batch.events).map(|entry| SearchKey::entry(&entry.id));
    let keys: Vec<_> = subject.as_deref().map(SearchKey::subject).into_iter().chain(entries).collect();

    // Its endpoints may have been deleted, so a body that names the environment counts too.
    let test = Environment::Test.as_str();
    let may_be_named = event.workspace_id.as_str() != test && event.event_type != test;
    let is_test = event.endpoints.iter().any(|endpoint| test_endpoints.contains(endpoint))
        || (may_be_named && members.values().any(|value| value.get().trim_matches('"') == test));

    let mut fields = doc! { "environment": if is_test { Environment::Test } else { Environment::Live } };
    fields.extend(subject.map(|subject| ("subject".to_owned(), subject.into())));
    if !keys.is_empty() {
        fields.insert("searchKeys", keys);
    }
    fields
}
