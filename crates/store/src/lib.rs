//! Storage for every other crate. MongoDB holds all truth; Redis makes things happen sooner, and holds nothing that
//! has been acknowledged.
//!
//! Every write is majority-committed and every read sees only such writes, whatever the connection string says.
//! The driver's futures must not be dropped midway, so nothing here puts a `timeout` or `select!` around one.

mod batcher;
mod clock;
pub mod embedded;
mod error;
pub mod idempotency;
mod records;
mod retirement;
mod schema;
mod transaction;
mod trouble;
mod vault;
pub mod wakeups;

use std::{sync::Arc, time::Duration};

pub use batcher::Batcher;
use bson::doc;
pub use clock::Clock;
pub use error::{Error, OpenError, Result};
use mongodb::{
    Client, Collection, Database,
    options::{ClientOptions, ReadConcern, ReadPreference, WriteConcern},
};
pub use records::{Stamp, all, binary, insert_new, insertion, newest_first, to_bson, unparsed};
pub use retirement::Purge;
pub use schema::{FORMAT_VERSION, Table};
pub use transaction::{Transaction, begin, commit};
pub use trouble::{Trouble, repeat};
pub use vault::{EncryptionKey, Sealed, Vault};
use wakeups::Wakeups;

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
}

impl Store {
    /// Connects, checks the stored format and creates whatever of `tables` is missing.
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
        let wakeups = Wakeups::new(redis.clone(), redis_key(&database, "wake"));
        schema::prepare(&database, tables).await?;
        let vault = Vault::new(settings.encryption_key, settings.previous_encryption_key);
        Ok(Self(Arc::new(Connections { database, redis, wakeups, vault, clock })))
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

    /// Succeeds when the primary answers.
    pub async fn ping(&self) -> Result<()> {
        self.0.database.run_command(doc! { "ping": 1 }).await?;
        Ok(())
    }
}

/// Several databases can share one Redis.
fn redis_key(database: &Database, name: &str) -> String {
    format!("{}:{name}", database.name())
}
