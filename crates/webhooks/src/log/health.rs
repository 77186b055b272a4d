//! How endpoints have been doing, from hourly counters of their attempts.

use std::{collections::HashMap, time::Duration};

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{Attempt, DeliveryId, EndpointId, Health, Hour, Timestamp};
use carteiro_store::{Result, Store, Table, all};
use mongodb::{
    Collection,
    options::{UpdateOneModel, WriteModel},
};
use serde::Deserialize;
use tokio::time::Instant;

use crate::{
    Webhooks,
    deliveries::DeliveryKey,
    endpoints::{EndpointRecord, owned_by, records},
};

const COLLECTION: &str = "tallies";
const HOUR: Duration = Duration::from_hours(1);
const HOURS_SHOWN: u32 = 24;
const PAUSE_PER_COUNTER: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// With very many endpoints at work, these two keep counters to a small share of MongoDB's time.
const COUNTERS_IN_A_WRITE: usize = 250;
const PAUSE_BETWEEN_WRITES: Duration = Duration::from_millis(500);
const KEPT_FOR: Duration = Duration::from_hours(48);
/// All endpoints' attempts are counted too, in this many parts, so that workers seldom write the same row.
const PARTS_OF_TOTAL: u8 = 16;

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).expiring()
}

#[derive(Deserialize)]
struct HourRow {
    #[serde(rename = "_id")]
    key: DeliveryKey,
    succeeded: u32,
    failed: u32,
}

fn rows(store: &Store) -> Collection<HourRow> {
    store.collection(COLLECTION)
}

fn start_of_hour(time: Timestamp) -> Timestamp {
    Timestamp::from_millis(time.millis() - time.millis() % HOUR.as_millis() as i64)
}

fn key(endpoint: EndpointId, hour: Timestamp) -> DeliveryKey {
    DeliveryKey { endpoint, delivery: DeliveryId::first_at(hour) }
}

/// It stands in an endpoint's place. No endpoint has such an id, which would be from 1970.
fn part_of_total(part: u8) -> EndpointId {
    EndpointId::from_bytes(u128::from(part).to_be_bytes())
}

/// The last day of each of `endpoints`, oldest hour first.
async fn last_day(store: &Store, endpoints: &[EndpointId]) -> Result<Vec<Vec<Hour>>> {
    let this_hour = start_of_hour(store.clock().now());
    let hours = (0..HOURS_SHOWN).rev().map(|ago| this_hour - HOUR * ago);
    let keys =
        Vec::from_iter(endpoints.iter().flat_map(|&endpoint| hours.clone().map(move |hour| key(endpoint, hour))));
    let found = all(rows(store).find(doc! { "_id": { "$in": keys } })).await?;
    let found: HashMap<_, _> = found.into_iter().map(|row| (row.key, (row.succeeded, row.failed))).collect();
    let hour = |endpoint, start| {
        let (succeeded, failed) = found.get(&key(endpoint, start)).copied().unwrap_or_default();
        Hour { start, succeeded, failed }
    };
    Ok(endpoints.iter().map(|&endpoint| hours.clone().map(|start| hour(endpoint, start)).collect()).collect())
}

/// The attempts of all endpoints.
pub(crate) async fn of_all(store: &Store) -> Result<Health> {
    let parts = last_day(store, &Vec::from_iter((0..PARTS_OF_TOTAL).map(part_of_total))).await?;
    let add = |(sum, part): (Hour, Hour)| Hour {
        start: sum.start,
        succeeded: sum.succeeded.saturating_add(part.succeeded),
        failed: sum.failed.saturating_add(part.failed),
    };
    let hours = parts.into_iter().reduce(|sum, part| sum.into_iter().zip(part).map(add).collect());
    Ok(Health { failure: None, hours: hours.unwrap_or_default() })
}

pub(crate) async fn remove_all(store: &Store, endpoint: EndpointId) -> Result<()> {
    rows(store).delete_many(doc! { "_id": DeliveryKey::range(endpoint, DeliveryId::MIN, DeliveryId::MAX) }).await?;
    Ok(())
}

/// Counts of attempts that have not been written yet. Updating a counter costs more than all else that a success
/// writes, so they are written in *rounds*, and the more counters one round has, the later the next one begins.
pub(crate) struct HourlyCounts {
    by_hour: HashMap<DeliveryKey, (i64, i64)>,
    /// Those that this round has yet to write.
    round: Vec<DeliveryKey>,
    next_round: Instant,
    due_at: Instant,
}

impl HourlyCounts {
    pub fn new() -> Self {
        Self { by_hour: HashMap::new(), round: Vec::new(), next_round: Instant::now(), due_at: Instant::now() }
    }

    pub fn add(&mut self, endpoint: EndpointId, attempt: &Attempt) {
        let (succeeded, failed) = self.by_hour.entry(key(endpoint, start_of_hour(attempt.at))).or_default();
        *(if attempt.error_code.is_none() { succeeded } else { failed }) += 1;
    }

    /// For an endpoint that is being removed. Its attempts still count toward the total.
    pub fn forget(&mut self, endpoint: EndpointId) {
        let theirs = Vec::from_iter(self.by_hour.extract_if(|key, _| key.endpoint == endpoint));
        add_to_total(&mut self.by_hour, theirs);
    }

    pub fn due_at(&self) -> Option<Instant> {
        (!self.by_hour.is_empty()).then_some(self.due_at)
    }

    /// One write for each of some endpoints and hours, and one for their total.
    pub fn take(&mut self, store: &Store) -> Vec<WriteModel> {
        let now = Instant::now();
        if self.round.is_empty() {
            self.round = self.by_hour.keys().copied().collect();
            self.next_round = now + (PAUSE_PER_COUNTER * (self.round.len() as u32 + 1)).min(LONGEST_PAUSE);
        }
        let keys = self.round.split_off(self.round.len().saturating_sub(COUNTERS_IN_A_WRITE));
        self.due_at = if self.round.is_empty() { self.next_round } else { now + PAUSE_BETWEEN_WRITES };
        let mut counts: HashMap<_, _> = keys.iter().filter_map(|key| self.by_hour.remove_entry(key)).collect();
        let of_endpoints =
            Vec::from_iter(counts.clone().into_iter().filter(|(key, _)| key.endpoint > part_of_total(u8::MAX)));
        add_to_total(&mut counts, of_endpoints);
        let add = |(key, (succeeded, failed)): (DeliveryKey, _)| {
            let update = doc! {
                "$inc": { "succeeded": succeeded, "failed": failed },
                "$setOnInsert": { "expiresAt": key.delivery.created_at() + KEPT_FOR },
            };
            let row = UpdateOneModel::builder().namespace(rows(store).namespace()).filter(doc! { "_id": key });
            row.update(update).upsert(true).build().into()
        };
        counts.into_iter().map(add).collect()
    }
}

fn add_to_total(totals: &mut HashMap<DeliveryKey, (i64, i64)>, counts: Vec<(DeliveryKey, (i64, i64))>) {
    let part = part_of_total(rand::random_range(0..PARTS_OF_TOTAL));
    for (key, (succeeded, failed)) in counts {
        let total = totals.entry(DeliveryKey { endpoint: part, ..key }).or_default();
        *total = (total.0 + succeeded, total.1 + failed);
    }
}

impl Webhooks {
    /// For those of `endpoints` that are the caller's.
    pub async fn health(&self, caller: &Caller, endpoints: &[EndpointId]) -> Result<HashMap<EndpointId, Health>> {
        caller.may_read_webhooks()?;
        let mut owned = owned_by(caller);
        owned.insert("_id", doc! { "$in": endpoints });
        let owned = all(records(&self.store).find(owned)).await?;
        let days = last_day(&self.store, &Vec::from_iter(owned.iter().map(|endpoint| endpoint.id))).await?;
        let health = |(EndpointRecord { id, failing, .. }, hours)| {
            (id, Health { failure: failing.map(|failing| failing.latest), hours })
        };
        Ok(owned.into_iter().zip(days).map(health).collect())
    }
}
