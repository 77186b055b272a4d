use bson::{Document, RawDocumentBuf, doc};
use carteiro_model::{EventId, Timestamp};
use carteiro_outbox::row_id;
use futures_util::TryStreamExt;
use mongodb::{Collection, Database};

use crate::{Clock, Namespace, json::sorted};

/// The workspace that a test uses unless it names another.
pub const WORKSPACE: &str = "acme";

/// A test's own database, and its ways to look at it or interfere with it.
pub struct Storage {
    pub database: Database,
    pub namespace: Namespace,
}

impl Storage {
    pub async fn new() -> Self {
        let namespace = Namespace::default();
        Self { database: namespace.database().await, namespace }
    }

    pub fn collection(&self, name: &str) -> Collection<Document> {
        self.database.collection(name)
    }

    pub async fn count(&self, collection: &str) -> u64 {
        self.collection(collection).count_documents(doc! {}).await.unwrap()
    }

    /// Both those that wait in the outbox and those that have their deliveries.
    pub async fn stored_events(&self) -> u64 {
        self.count("outbox").await + self.count("events").await
    }

    /// Inserts an event into the outbox, as a built-in source does, and returns its id.
    pub async fn record(&self, event_type: &str) -> EventId {
        let id = Clock::system().new_id();
        let stamp = bson::Timestamp { time: 0, increment: 0 };
        let row =
            doc! { "_id": row_id(id), "workspaceId": WORKSPACE, "type": event_type, "data": "{}", "stamp": stamp };
        self.collection("outbox").insert_one(row).await.unwrap();
        id
    }

    /// Makes the heartbeat that a running worker would have made at `time`. Without it, workers take a jump of the
    /// test's clock for an outage.
    pub fn workers_were_up_until(&self, time: Timestamp) -> impl Future<Output = ()> + use<> {
        let uptime = self.collection("uptime");
        async move {
            drop(uptime.update_one(doc! { "_id": "workers" }, doc! { "$max": { "lastSeen": time } }).await.unwrap())
        }
    }

    /// Has MongoDB refuse every write to a collection that does not match `rule`.
    pub async fn allow_only(&self, collection: &str, rule: Document) {
        self.database.run_command(doc! { "collMod": collection, "validator": rule }).await.unwrap();
    }

    pub async fn break_collection(&self, collection: &str) {
        self.allow_only(collection, doc! { "never": { "$exists": true } }).await;
    }

    /// Has MongoDB list every operation in `system.profile`, until [`Storage::stop_profiling`].
    pub async fn start_profiling(&self) {
        self.database.create_collection("system.profile").capped(true).size(64 << 20).await.unwrap();
        self.database.run_command(doc! { "profile": 2 }).await.unwrap();
    }

    pub async fn stop_profiling(&self) {
        self.database.run_command(doc! { "profile": 0 }).await.unwrap();
    }

    /// The collections in which `text` can be read.
    pub async fn collections_holding(&self, text: &str) -> Vec<String> {
        let mut holding = Vec::new();
        for name in self.database.list_collection_names().await.unwrap() {
            let rows = self.database.collection::<RawDocumentBuf>(&name).find(doc! {}).await.unwrap();
            let rows: Vec<_> = rows.try_collect().await.unwrap();
            if rows.iter().any(|row| String::from_utf8_lossy(row.as_bytes()).contains(text)) {
                holding.push(name);
            }
        }
        sorted(holding)
    }
}
