//! Storage for every other crate. Everything that has been acknowledged is in MongoDB. Redis only makes work start
//! sooner, so losing it loses nothing.
//!
//! Every write is majority-committed and every read sees only such writes, whatever the connection string says.
//! The driver's futures must not be dropped midway, so nothing here puts a `timeout` or `select!` around one.

mod batcher;
mod caching;
mod clock;
pub mod embedded;
mod error;
pub mod idempotency;
pub mod lease;
mod migrations;
mod records;
mod retirement;
mod retry_log;
mod schema;
mod supervisor;
mod transaction;
mod vault;
pub mod wakeups;

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

pub use batcher::Batcher;
use bson::doc;
pub use caching::{CACHE_LIFETIME, Outdated, Unpropagated};
pub use clock::Clock;
pub use error::{Error, OpenError, Result};
pub use migrations::{FORMAT_VERSION, Migration};
use mongodb::{
    Client, Collection, Database,
    options::{ClientOptions, ReadConcern, ReadPreference, WriteConcern},
};
pub use records::{Stamp, all, binary, insert_new, insertion, newest_first, to_bson, unparsed};
pub use retirement::Purge;
pub use retry_log::{RetryLog, repeat};
pub use schema::Table;
pub use supervisor::{Supervisor, TaskDied};
pub use transaction::{Transaction, begin, commit};
pub use vault::{EncryptionKey, Sealed, Vault};
use wakeups::Wakeups;

#[deprecated = "renamed to `RetryLog`"]
pub type Trouble = RetryLog;

const ALIGN_CLOCK_EVERY: Duration = Duration::from_secs(2);
const DEFAULT_DATABASE: &str = "carteiro";
/// Short enough that a request is refused within ten seconds when MongoDB is down.
const SERVER_SELECTION: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct StoreSettings {
    pub mongodb_uri: String,
    /// Without it, other processes find new work by their sweep alone.
    pub redis_url: Option<String>,
    pub encryption_key: Option<EncryptionKey>,
    /// Opens what it encrypted, and encrypts nothing new.
    pub previous_encryption_key: Option<EncryptionKey>,
}

#[derive(Clone)]
pub struct Store(Arc<Connections>);

struct Connections {
    database: Database,
    redis: Option<redis::Client>,
    wakeups: Wakeups,
    vault: Vault,
    clock: Clock,
    supervisor: Supervisor,
}

impl Store {
    /// Connects, and then does [`Store::prepare`].
    pub async fn open(settings: StoreSettings, clock: Clock, tables: Vec<Table>) -> Result<Self, OpenError> {
        // Two TLS providers may be linked in, and the Redis client panics unless one has been chosen.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();

        let mut options = ClientOptions::parse(&settings.mongodb_uri).await.map_err(OpenError::MongoUri)?;
        options.write_concern = Some(WriteConcern::majority());
        options.read_concern = Some(ReadConcern::majority());
        options.selection_criteria = Some(ReadPreference::Primary.into());
        options.app_name.get_or_insert_with(|| "carteiro".into());
        options.server_selection_timeout.get_or_insert(SERVER_SELECTION);
        options.max_pool_size.get_or_insert(64);
        let name = options.default_database.clone().unwrap_or_else(|| DEFAULT_DATABASE.into());
        let database = Client::with_options(options).map_err(OpenError::MongoUri)?.database(&name);

        let redis = settings.redis_url.map(redis::Client::open).transpose().map_err(OpenError::RedisUrl)?;
        let supervisor = Supervisor::default();
        let wakeups = Wakeups::new(redis.clone(), redis_key(&database, "wake"), &supervisor);
        let vault = Vault::new(settings.encryption_key, settings.previous_encryption_key);
        let store = Self(Arc::new(Connections { database, redis, wakeups, vault, clock, supervisor }));
        store.prepare(tables).await?;
        store.clock().align_with(&store.0.database).await.map_err(OpenError::Unreachable)?;
        store.supervisor().spawn("aligning the clock", keep_clock_aligned(Arc::downgrade(&store.0)));
        Ok(store)
    }

    /// Creates whatever of `tables` is missing, and runs their migrations. If those take the database to a newer
    /// format, it first waits until the workers of the older release have stopped.
    pub async fn prepare(&self, tables: Vec<Table>) -> Result<(), OpenError> {
        schema::prepare(self, tables).await
    }

    pub fn client(&self) -> &Client {
        self.0.database.client()
    }

    pub fn collection<T: Send + Sync>(&self, name: &str) -> Collection<T> {
        self.0.database.collection(name)
    }

    pub fn redis(&self) -> Option<&redis::Client> {
        self.0.redis.as_ref()
    }

    pub fn redis_key(&self, name: &str) -> String {
        redis_key(&self.0.database, name)
    }

    pub fn wakeups(&self) -> &Wakeups {
        &self.0.wakeups
    }

    pub fn vault(&self) -> &Vault {
        &self.0.vault
    }

    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    pub fn supervisor(&self) -> &Supervisor {
        &self.0.supervisor
    }

    /// Succeeds when the primary answers.
    pub async fn ping(&self) -> Result<()> {
        self.0.database.run_command(doc! { "ping": 1 }).await?;
        Ok(())
    }
}

/// Ends when the store is dropped.
async fn keep_clock_aligned(connections: Weak<Connections>) {
    loop {
        tokio::time::sleep(ALIGN_CLOCK_EVERY).await;
        let Some(connections) = connections.upgrade() else { return };
        // While MongoDB is down, the last correction stays, and other tasks report the outage.
        let _ = connections.clock.align_with(&connections.database).await;
    }
}

/// Several databases can share one Redis.
fn redis_key(database: &Database, name: &str) -> String {
    format!("{}:{name}", database.name())
}
