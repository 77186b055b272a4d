//! Aborts the transactions that a dead process has left open.
//!
//! MongoDB would keep one for up to 90 seconds, with all that it wrote locked. A client that retries its request with
//! the same idempotency key, through another process, would be refused for all that time.

use std::{collections::HashMap, time::Duration};

use bson::{Document, doc};
use mongodb::{Client, options::ReadConcern};
use serde::Deserialize;
use tokio::time::Instant;

use crate::{ProcessMark, Result, Store, all};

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
    /// No other program's transactions are touched.
    process: ProcessMark,
    current_operations: Document,
    first_seen: HashMap<String, Instant>,
}

impl AbandonedTransactions {
    pub fn new(process: ProcessMark, store: &Store) -> Self {
        let mut current_operations = store.own_operations();
        current_operations.insert("idleSessions", true);
        Self { process, current_operations, first_seen: HashMap::new() }
    }

    /// Aborts those that have not moved since an earlier call, if that was long enough ago.
    pub async fn abort(&mut self, client: &Client) -> Result<()> {
        let pipeline = [
            doc! { "$currentOp": &self.current_operations },
            doc! { "$match": { "type": "idleSession", "$expr": self.process.is_another() } },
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
