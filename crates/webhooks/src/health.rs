//! How endpoints have been doing, from hourly counters of their attempts that are written along with the outcomes.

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

use crate::{
    Webhooks,
    deliveries::DeliveryKey,
    endpoints::{EndpointRecord, owned_by, records},
};

pub(crate) const TALLIES: &str = "tallies";
const HOUR: Duration = Duration::from_hours(1);
const HOURS_SHOWN: u32 = 24;
const KEPT_FOR: Duration = Duration::from_hours(48);

pub(crate) fn table() -> Table {
    Table::new(TALLIES).expiring()
}

#[derive(Deserialize)]
struct Tally {
    #[serde(rename = "_id")]
    key: DeliveryKey,
    succeeded: u32,
    failed: u32,
}

fn tallies(store: &Store) -> Collection<Tally> {
    store.collection(TALLIES)
}

fn start_of_hour(time: Timestamp) -> Timestamp {
    Timestamp::from_millis(time.millis() - time.millis() % HOUR.as_millis() as i64)
}

fn key(endpoint: EndpointId, hour: Timestamp) -> DeliveryKey {
    DeliveryKey { endpoint, delivery: DeliveryId::first_at(hour) }
}

/// One write for each endpoint and hour among `attempts`.
pub(crate) fn count<'a>(store: &Store, attempts: impl Iterator<Item = (EndpointId, &'a Attempt)>) -> Vec<WriteModel> {
    let mut counts: HashMap<DeliveryKey, (i64, i64)> = HashMap::new();
    for (endpoint, attempt) in attempts {
        let (succeeded, failed) = counts.entry(key(endpoint, start_of_hour(attempt.at))).or_default();
        *(if attempt.error_code.is_none() { succeeded } else { failed }) += 1;
    }
    let add = |(key, (succeeded, failed)): (DeliveryKey, _)| {
        let update = doc! {
            "$inc": { "succeeded": succeeded, "failed": failed },
            "$setOnInsert": { "expiresAt": key.delivery.created_at() + KEPT_FOR },
        };
        let tally = UpdateOneModel::builder().namespace(tallies(store).namespace()).filter(doc! { "_id": key });
        tally.update(update).upsert(true).build().into()
    };
    counts.into_iter().map(add).collect()
}

impl Webhooks {
    /// For those of `endpoints` that are the caller's.
    pub async fn health(&self, caller: &Caller, endpoints: &[EndpointId]) -> Result<HashMap<EndpointId, Health>> {
        caller.may_read_webhooks()?;
        let mut owned = owned_by(caller);
        owned.insert("_id", doc! { "$in": endpoints });
        let owned = all(records(&self.store).find(owned)).await?;

        let this_hour = start_of_hour(self.store.clock().now());
        let hours = (0..HOURS_SHOWN).rev().map(|ago| this_hour - HOUR * ago);
        let keys = owned.iter().flat_map(|endpoint| hours.clone().map(|hour| key(endpoint.id, hour)));
        let found = all(tallies(&self.store).find(doc! { "_id": { "$in": keys.collect::<Vec<_>>() } })).await?;
        let found: HashMap<_, _> =
            found.into_iter().map(|tally| (tally.key, (tally.succeeded, tally.failed))).collect();
        let health = |EndpointRecord { id, failing, .. }| {
            let hour = |start| {
                let (succeeded, failed) = found.get(&key(id, start)).copied().unwrap_or_default();
                Hour { start, succeeded, failed }
            };
            (id, Health { failure: failing.map(|failing| failing.latest), hours: hours.clone().map(hour).collect() })
        };
        Ok(owned.into_iter().map(health).collect())
    }
}
