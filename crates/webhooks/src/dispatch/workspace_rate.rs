//! A workspace's rate limit, which all of its endpoints share although different workers may hold them.
//!
//! One row says when the workspace's next attempt may start. An endpoint worker *reserves* a few starts by moving that
//! time on, and then waits for them. A workspace with no limit has no row, and costs nothing here.

use std::time::Duration;

use bson::doc;
use carteiro_model::WorkspaceId;
use carteiro_store::{Error, Result, Store, Table};
use mongodb::options::ReturnDocument;
use serde::Deserialize;
use tokio::time::Instant;

const COLLECTION: &str = "workspace_rates";
/// One reservation covers about this long, so that the workspace's endpoints take short turns.
const TURN: Duration = Duration::from_millis(50);
/// Nothing is sent during a reservation's round trip. Making up for this much keeps the rate from falling short.
const SLACK: Duration = Duration::from_millis(20);

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).of_workspaces()
}

/// The starts that one endpoint worker has reserved and not yet used.
#[derive(Clone, Copy)]
pub(super) struct Reservation {
    /// Attempts a second.
    pub rate: u32,
    pub starts: u32,
    pub next_start: Instant,
}

impl Reservation {
    /// Reserves up to `wanted` starts, and at least one.
    pub async fn make(store: &Store, workspace: &WorkspaceId, rate: u32, wanted: usize) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Row {
            /// These are microseconds, by MongoDB's clock.
            reserved_at: i64,
            reserved_until: i64,
        }
        let starts = (TURN * rate).as_secs().min(wanted as u64).max(1) as u32;
        let length = (Duration::from_secs(starts.into()) / rate).as_micros() as i64;
        let now = doc! { "$multiply": [{ "$toLong": "$$NOW" }, 1_000] };
        let start = doc! { "$max": ["$reservedUntil", { "$subtract": [&now, SLACK.as_micros() as i64] }] };
        let set = doc! { "workspaceId": workspace, "reservedAt": now, "reservedUntil": { "$add": [start, length] } };
        let rows = store.collection::<Row>(COLLECTION);
        let reserve = rows.find_one_and_update(doc! { "_id": workspace }, vec![doc! { "$set": set }]).upsert(true);
        let row = reserve.return_document(ReturnDocument::After).await?;
        let Row { reserved_at, reserved_until } = row.ok_or_else(|| Error::fault("an upsert returned no row"))?;
        let after_slack = reserved_until - length - reserved_at + SLACK.as_micros() as i64;
        Ok(Self { rate, starts, next_start: Instant::now() - SLACK + Duration::from_micros(after_slack.max(0) as u64) })
    }

    /// Starts that could not be used in their time are still spread out.
    pub fn started(&mut self, now: Instant) {
        self.starts -= 1;
        self.next_start = self.next_start.max(now - SLACK) + Duration::from_secs(1) / self.rate;
    }
}
