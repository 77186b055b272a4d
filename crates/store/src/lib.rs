//! Storage for every other crate. Everything that has been acknowledged is in MongoDB. Redis only makes work start
//! sooner, so losing it loses nothing.
//!
//! Every write is majority-committed and every read sees only such writes, whatever the connection string says.
//! The driver's futures must not be dropped midway, so nothing here puts a `timeout` or `select!` around one.

mod abandoned;
pub mod audit;
mod batcher;
mod caching;
mod clock;
mod connections;
pub mod embedded;
mod error;
pub mod idempotency;
mod keyed_semaphore;
pub mod lease;
mod migrations;
mod partition;
mod processes;
mod readiness;
mod records;
mod redis_support;
mod request;
mod retirement;
mod retry_log;
mod schema;
mod sharding;
mod supervisor;
pub mod token;
mod transaction;
mod vault;
mod versions;
pub mod wakeups;
mod writes;

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use abandoned::AbandonedTransactions;
pub use batcher::Batcher;
use bson::doc;
pub use caching::{CACHE_LIFETIME, KEY_CACHE_LIFETIME, Outdated, Unpropagated};
use carteiro_model::WorkspaceId;
pub use clock::Clock;
pub use connections::Pool;
use connections::Pools;
pub use error::{Error, OpenError, Result};
pub use keyed_semaphore::{KeyedPermit, KeyedSemaphore};
pub use migrations::{FORMAT_VERSION, Migration};
use mongodb::{Client, Collection, Database, options::ClientOptions};
pub use partition::Partition;
pub use processes::ProcessMark;
pub use records::{
    Stamp, all, binary, insert_new, insertion, limit_stage, newest_first, replacement, to_bson, unparsed,
};
pub use request::RequestScope;
use request::Requester;
pub use retirement::Purge;
pub use retry_log::{RetryLog, repeat};
pub use schema::{Table, drop_index, ignoring_case};
pub use sharding::Shard;
pub use supervisor::{Supervisor, TaskDied};
pub use transaction::{Transaction, begin, commit};
pub use vault::{EncryptionKey, Sealed, Vault};
use versions::VersionReader;
pub use versions::{Version, Versions};
use wakeups::Wakeups;
pub use writes::{Retry, Write};

#[deprecated = "renamed to `RetryLog`"]
pub type Trouble = RetryLog;

const ALIGN_CLOCK_EVERY: Duration = Duration::from_secs(2);
const LOOK_FOR_ABANDONED_EVERY: Duration = Duration::from_secs(2);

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
pub struct Store {
    shared: Arc<Shared>,
    pool: Pool,
}

struct Shared {
    pools: Pools,
    is_behind_mongos: bool,
    process: Option<ProcessMark>,
    versions: VersionReader,
    redis: Option<redis::Client>,
    wakeups: Wakeups,
    vault: Vault,
    clock: Clock,
    supervisor: Supervisor,
    readiness: Batcher<(), ()>,
    /// The requests that are running or waiting to.
    admitted: KeyedSemaphore<Requester>,
    /// The requests that are searching or listing, or waiting to.
    scanning: KeyedSemaphore<Option<WorkspaceId>>,
}

impl Store {
    /// Connects, and then does [`Store::prepare`].
    pub async fn open(settings: StoreSettings, clock: Clock, tables: Vec<Table>) -> Result<Self, OpenError> {
        let options = connections::mongodb_options(&settings.mongodb_uri).await?;
        Self::connect((options, None), settings, None, clock, tables).await
    }

    /// As [`Store::open`] with no tables, for one of the processes of a Carteiro server. Each of those aborts the
    /// transactions that another has left open. `extra_roots` are PEM certificates to trust beside the system's.
    pub async fn open_for_server(
        settings: StoreSettings,
        extra_roots: Option<&[u8]>,
        clock: Clock,
    ) -> Result<Self, OpenError> {
        let mut options = connections::mongodb_options(&settings.mongodb_uri).await?;
        let process = ProcessMark::new(&options);
        options.driver_info = Some(process.driver_info());
        let store = Self::connect((options, Some(process.clone())), settings, extra_roots, clock, Vec::new()).await?;
        let aborting = keep_aborting(AbandonedTransactions::new(process, &store), Arc::downgrade(&store.shared));
        store.supervisor().spawn("aborting abandoned transactions", aborting);
        Ok(store)
    }

    async fn connect(
        (options, process): (ClientOptions, Option<ProcessMark>),
        settings: StoreSettings,
        extra_roots: Option<&[u8]>,
        clock: Clock,
        tables: Vec<Table>,
    ) -> Result<Self, OpenError> {
        // Two TLS providers may be linked in, and the Redis client panics unless one has been chosen.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();

        let (pools, supervisor) = (Pools::open(&options, extra_roots)?, Supervisor::default());
        let redis = settings.redis_url.map(|url| connections::redis_client(&url, extra_roots));
        let redis = redis.transpose().map_err(OpenError::RedisUrl)?;
        let shared = Shared {
            is_behind_mongos: schema::check_server(pools.database(Pool::General)).await?.is_mongos,
            process,
            versions: VersionReader::new(pools.database(Pool::Sending), clock.clone(), &supervisor),
            wakeups: Wakeups::new(redis.clone(), redis_key(pools.database(Pool::General), "wake"), &supervisor),
            vault: Vault::new(settings.encryption_key, settings.previous_encryption_key),
            readiness: readiness::checker(pools.database(Pool::Publishing), &supervisor),
            admitted: KeyedSemaphore::new(request::running_at_once()),
            scanning: KeyedSemaphore::new(1),
            pools,
            redis,
            clock,
            supervisor,
        };
        let store = Self { shared: shared.into(), pool: Pool::General };
        store.prepare(tables).await?;
        store.clock().align_with(store.database()).await.map_err(OpenError::Unreachable)?;
        store.supervisor().spawn("aligning the clock", keep_clock_aligned(Arc::downgrade(&store.shared)));
        Ok(store)
    }

    /// The same store, through other connections. A session or a transaction works only in the pool that began it.
    pub fn through(&self, pool: Pool) -> Self {
        Self { shared: self.shared.clone(), pool }
    }

    fn database(&self) -> &Database {
        self.shared.pools.database(self.pool)
    }

    /// Creates whatever of `tables` is missing, and runs their migrations. If those take the database to a newer
    /// format, it first waits until the workers of the older release have stopped.
    pub async fn prepare(&self, tables: Vec<Table>) -> Result<(), OpenError> {
        schema::prepare(self, tables).await
    }

    pub fn client(&self) -> &Client {
        self.database().client()
    }

    pub fn collection<T: Send + Sync>(&self, name: &str) -> Collection<T> {
        self.database().collection(name)
    }

    pub fn redis(&self) -> Option<&redis::Client> {
        self.shared.redis.as_ref()
    }

    pub fn redis_key(&self, name: &str) -> String {
        redis_key(self.database(), name)
    }

    pub fn wakeups(&self) -> &Wakeups {
        &self.shared.wakeups
    }

    pub fn vault(&self) -> &Vault {
        &self.shared.vault
    }

    pub fn clock(&self) -> &Clock {
        &self.shared.clock
    }

    pub fn supervisor(&self) -> &Supervisor {
        &self.shared.supervisor
    }

    /// Succeeds when the primary answers.
    pub async fn ping(&self) -> Result<()> {
        self.database().run_command(doc! { "ping": 1 }).await?;
        Ok(())
    }

    /// Succeeds when a write reaches a majority of the replica set within two seconds. It is safe to drop this future.
    pub async fn check_writes(&self) -> Result<()> {
        self.shared.readiness.ask(()).await
    }

    /// Logs a warning, as soon as Redis answers, if it is of a kind that cannot be used.
    pub fn check_redis(&self) {
        if let Some(client) = self.redis().cloned() {
            self.supervisor().spawn("checking Redis", redis_support::warn_if_unsupported(client));
        }
    }
}

/// Ends when the store is dropped.
async fn keep_clock_aligned(shared: Weak<Shared>) {
    loop {
        tokio::time::sleep(ALIGN_CLOCK_EVERY).await;
        let Some(shared) = shared.upgrade() else { return };
        // While MongoDB is down, the last correction stays, and other tasks report the outage.
        let _ = shared.clock.align_with(shared.pools.database(Pool::General)).await;
    }
}

/// Ends when the store is dropped.
async fn keep_aborting(mut abandoned: AbandonedTransactions, shared: Weak<Shared>) {
    let log = RetryLog::new("aborting abandoned transactions");
    // Not through the general pool, which writes that wait for such a transaction could fill.
    while let Some(client) = shared.upgrade().map(|shared| shared.pools.database(Pool::Publishing).client().clone()) {
        log.note(abandoned.abort(&client).await);
        tokio::time::sleep(LOOK_FOR_ABANDONED_EVERY).await;
    }
}

/// Several databases can share one Redis.
fn redis_key(database: &Database, name: &str) -> String {
    format!("{}:{name}", database.name())
}
