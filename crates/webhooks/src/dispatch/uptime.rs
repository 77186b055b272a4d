//! A clock that stops while no worker is able to start on due work: none is running, or none can sweep or renew its lease.
//!
//! After a sweep that succeeded, a worker makes a heartbeat if its last one is some seconds old. A gap of over a minute
//! since anyone's last heartbeat is an outage, and the next heartbeat adds it to the stored total of downtime. *Uptime*
//! is the time now, less that total and less any outage that is still going on.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::Timestamp;
use carteiro_store::{Migration, Result, Store, Table};
use mongodb::Collection;
use serde::Deserialize;
use tokio::sync::Mutex;

const COLLECTION: &str = "uptime";
const LEADERS: &str = "leaders";
const HEARTBEAT: Duration = Duration::from_secs(10);
/// A shorter gap, such as a restart, is not counted.
const SHORTEST_OUTAGE: Duration = Duration::from_secs(60);

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).migration(Migration {
        number: 2,
        description: "noting when a worker last ran",
        run: |store| Box::pin(start_from_the_last_lease(store)),
    })
}

/// Format 1 had the lease on fan-out there, which tells an upgrade whether its workers still run.
pub(crate) fn older_leaders() -> Table {
    Table::new(LEADERS).leased()
}

fn the_row() -> Document {
    doc! { "_id": "workers" }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    last_seen: Timestamp,
    down_ms: u64,
}

fn rows(store: &Store) -> Collection<Row> {
    store.collection(COLLECTION)
}

/// Format 1 had no heartbeat. Its lease on fan-out tells when a worker last ran, so the outage for the upgrade counts.
async fn start_from_the_last_lease(store: Store) -> Result<()> {
    let leader = store.collection::<Document>(LEADERS).find_one(doc! { "_id": "fan-out" }).await?;
    if let Some(last_seen) = leader.as_ref().and_then(|leader| leader.get_datetime("leaseUntil").ok()) {
        let first = doc! { "$setOnInsert": { "lastSeen": last_seen, "downMs": 0_i64 } };
        rows(&store).update_one(the_row(), first).upsert(true).await?;
    }
    Ok(())
}

pub(super) struct Uptime {
    store: Store,
    /// When the downtime was last read, and what it was.
    downtime: Mutex<Option<(Timestamp, Duration)>>,
    last_heartbeat: Mutex<Timestamp>,
}

impl Uptime {
    pub fn new(store: Store) -> Self {
        Self { store, downtime: Mutex::default(), last_heartbeat: Mutex::new(Timestamp::EPOCH) }
    }

    pub async fn now(&self) -> Result<Timestamp> {
        let downtime = self.downtime().await?;
        Ok(self.store.clock().now() - downtime)
    }

    pub async fn downtime(&self) -> Result<Duration> {
        let mut known = self.downtime.lock().await;
        let now = self.store.clock().now();
        Ok(match *known {
            Some((read_at, downtime)) if now.since(read_at) < HEARTBEAT => downtime,
            _ => known.insert((now, self.read_downtime(now).await?)).1,
        })
    }

    async fn read_downtime(&self, now: Timestamp) -> Result<Duration> {
        let Some(row) = rows(&self.store).find_one(the_row()).await? else { return Ok(Duration::ZERO) };
        let outage = Some(now.since(row.last_seen)).filter(|gap| *gap > SHORTEST_OUTAGE);
        Ok(Duration::from_millis(row.down_ms) + outage.unwrap_or_default())
    }

    /// It does nothing unless one is due.
    pub async fn heartbeat(&self) -> Result<()> {
        let mut last = self.last_heartbeat.lock().await;
        let now = self.store.clock().now();
        if now.since(*last) < HEARTBEAT {
            return Ok(());
        }
        let gap = doc! { "$subtract": [now, { "$ifNull": ["$lastSeen", now] }] };
        let outage = doc! { "$cond": [{ "$gt": [&gap, SHORTEST_OUTAGE.as_millis() as i64] }, &gap, 0_i64] };
        let update = doc! { "$set": {
            "downMs": { "$add": [{ "$ifNull": ["$downMs", 0_i64] }, outage] },
            "lastSeen": { "$max": ["$lastSeen", now] },
        } };
        rows(&self.store).update_one(the_row(), vec![update]).upsert(true).await?;
        *last = now;
        Ok(())
    }
}
