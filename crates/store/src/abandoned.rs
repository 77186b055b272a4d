//! Aborts the transactions that a dead process has left open.
//!
//! MongoDB would keep one for up to 90 seconds, with all that it wrote locked. A client that retries its request with
//! the same idempotency key, through another process, would be refused for all that time.

use std::{collections::HashMap, time::Duration};

use bson::{Document, doc, oid::ObjectId};
use mongodb::{
    Client,
    options::{DriverInfo, ReadConcern},
};
use serde::Deserialize;
use tokio::time::Instant;

use crate::{Result, all};

/// A server's transactions wait for nothing but MongoDB, so a live one never pauses for this long. If one does, it
/// fails as in a conflict, and is run again.
const ABANDONED_AFTER: Duration = Duration::from_millis(3_500);

/// A transaction that is between two operations, as `$currentOp` shows it.
#[derive(Deserialize)]
struct Paused {
    lsid: Document,
    /// It changes with each operation.
    progress: Document,
}

pub(crate) struct AbandonedTransactions {
    /// The same in every server process of one database. No other program's transactions are touched.
    mark: String,
    process: String,
    first_seen: HashMap<String, Instant>,
}

impl AbandonedTransactions {
    pub fn new(database: &str) -> Self {
        Self { mark: format!("carteiro/{database}"), process: ObjectId::new().to_hex(), first_seen: HashMap::new() }
    }

    /// What this process's connections must tell MongoDB. It shows that beside each of their transactions.
    pub fn driver_info(&self) -> DriverInfo {
        DriverInfo::builder().name(&self.mark).version(self.process.clone()).build()
    }

    /// Aborts those that have not moved since an earlier call, if that was long enough ago.
    pub async fn abort(&mut self, client: &Client) -> Result<()> {
        // The driver joins its own name and version to ours with a `|`.
        let ours = |field| doc! { "$last": { "$split": [format!("$clientMetadata.driver.{field}"), "|"] } };
        let (is_marked, is_another_process) = (
            doc! { "$eq": [ours("name"), { "$literal": &self.mark }] },
            doc! { "$ne": [ours("version"), &self.process] },
        );
        let pipeline = [
            // A user needs no privilege to list or to kill their own sessions.
            doc! { "$currentOp": { "allUsers": false, "idleSessions": true } },
            doc! { "$match": { "type": "idleSession", "$expr": { "$and": [is_marked, is_another_process] } } },
            doc! { "$project": {
                "lsid": { "id": "$lsid.id" },
                "progress": { "number": "$transaction.parameters.txnNumber", "busy": "$transaction.timeActiveMicros" },
            } },
        ];
        let (admin, asked_at) = (client.database("admin"), Instant::now());
        let paused = all(admin.aggregate(pipeline).read_concern(ReadConcern::local()).with_type::<Paused>()).await?;

        let (mut first_seen, mut abandoned) = (HashMap::new(), Vec::new());
        for Paused { lsid, progress } in paused {
            let state = format!("{lsid} {progress}");
            let since = self.first_seen.get(&state).copied().unwrap_or_else(Instant::now);
            first_seen.insert(state, since);
            abandoned.extend((asked_at - since >= ABANDONED_AFTER).then_some(lsid));
        }
        self.first_seen = first_seen;
        // An empty list would kill every session of this user.
        if !abandoned.is_empty() {
            admin.run_command(doc! { "killSessions": &abandoned }).await?;
            tracing::warn!(count = abandoned.len(), "aborted transactions that another process had left open");
        }
        Ok(())
    }
}
