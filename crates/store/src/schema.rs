//! The collections, indexes and migrations that each crate asks for.

use std::time::Duration;

use bson::{Document, doc};
use futures_util::future::join_all;
use mongodb::{
    Collection, Database, IndexModel,
    options::{Collation, CollationStrength, IndexOptions},
};

use crate::{
    Error, Migration, OpenError, Store, idempotency,
    migrations::{self, Format},
    retirement,
    sharding::BY_WORKSPACE,
    transaction,
};

const MONGODB_8_WIRE_VERSION: i32 = 25;
const INDEX_NOT_FOUND: i32 = 27;
const NAMESPACE_EXISTS: i32 = 48;

/// A collection and its indexes.
pub struct Table {
    pub(crate) name: &'static str,
    indexes: Vec<IndexModel>,
    pub(crate) is_of_workspaces: bool,
    is_leased: bool,
    /// The field whose hash chooses a row's shard.
    pub(crate) shard_key: Option<&'static str>,
    migrations: Vec<Migration>,
}

impl Table {
    pub fn new(name: &'static str) -> Self {
        let (indexes, migrations) = Default::default();
        Self { name, indexes, is_of_workspaces: false, is_leased: false, shard_key: None, migrations }
    }

    /// Its rows have a `workspaceId`, and go when that workspace is purged. It gets an index for that if it has none.
    pub fn of_workspaces(self) -> Self {
        Self { is_of_workspaces: true, ..self }
    }

    /// Workers take [leases](crate::lease) on its rows, which tells an upgrade whether any worker is running.
    pub fn leased(self) -> Self {
        Self { is_leased: true, ..self }
    }

    /// [`Store::shard`] spreads its rows by their `workspaceId`. Any unique index must begin with that field, an upsert
    /// must name it, and a query that events pass through must be [narrowed](Store::narrowed) to it.
    pub fn sharded_by_workspace(self) -> Self {
        Self { shard_key: Some(BY_WORKSPACE), ..self }
    }

    /// For rows whose ids must be unique among all workspaces, since MongoDB checks that only within a shard.
    pub(crate) fn sharded_by_id(self) -> Self {
        Self { shard_key: Some("_id"), ..self }
    }

    pub fn migration(mut self, migration: Migration) -> Self {
        self.migrations.push(migration);
        self
    }

    pub fn index(self, keys: Document) -> Self {
        self.with(keys, IndexOptions::default())
    }

    pub fn unique(self, keys: Document) -> Self {
        self.with(keys, IndexOptions::builder().unique(true).build())
    }

    /// No two of the rows that match `filter` may have the same `keys`.
    pub fn unique_among(self, keys: Document, filter: Document) -> Self {
        self.with(keys, IndexOptions::builder().unique(true).partial_filter_expression(filter).build())
    }

    /// An index that costs nothing for rows outside `filter`.
    pub fn partial(self, keys: Document, filter: Document) -> Self {
        self.with(keys, IndexOptions::builder().partial_filter_expression(filter).build())
    }

    /// An index for queries that ask for [`ignoring_case`].
    pub fn index_ignoring_case(self, keys: Document) -> Self {
        self.with(keys, IndexOptions::builder().collation(ignoring_case()).build())
    }

    /// MongoDB removes a row some time after its `expiresAt`, so reads must check that field too.
    pub fn expiring(self) -> Self {
        self.with(doc! { "expiresAt": 1 }, IndexOptions::builder().expire_after(Duration::ZERO).build())
    }

    fn with(mut self, keys: Document, options: IndexOptions) -> Self {
        self.indexes.push(IndexModel::builder().keys(keys).options(options).build());
        self
    }

    /// Safe to run from several processes at once. Transactions cannot create collections, so all are made here.
    async fn create(mut self, database: &Database) -> crate::Result<()> {
        let finds_workspaces = |index: &IndexModel| {
            index.keys.keys().next().is_some_and(|first| first == "workspaceId")
                && index.options.as_ref().is_none_or(|options| options.partial_filter_expression.is_none())
        };
        if self.is_of_workspaces && !self.indexes.iter().any(finds_workspaces) {
            self = self.index(doc! { "workspaceId": 1 });
        }
        if !self.indexes.is_empty() {
            database.collection::<Document>(self.name).create_indexes(self.indexes).await?;
            return Ok(());
        }
        match database.create_collection(self.name).await.map_err(Error::from) {
            Err(error) if error.code() == Some(NAMESPACE_EXISTS) => Ok(()),
            outcome => outcome,
        }
    }
}

/// It succeeds if there is no such index.
pub async fn drop_index<Row: Send + Sync>(rows: &Collection<Row>, name: &str) -> crate::Result<()> {
    match rows.drop_index(name).await.map_err(Error::from) {
        Err(error) if error.code() == Some(INDEX_NOT_FOUND) => Ok(()),
        outcome => outcome,
    }
}

/// Compares texts without regard to letter case or accents.
pub fn ignoring_case() -> Collation {
    Collation::builder().locale("en").strength(CollationStrength::Primary).build()
}

pub(crate) fn own_tables() -> [Table; 3] {
    [idempotency::table(), Table::new(transaction::LOCKS), Table::new(retirement::RETIRED)]
}

pub(crate) async fn prepare(store: &Store, mut tables: Vec<Table>) -> Result<(), OpenError> {
    let database = store.database();
    tables.extend(own_tables());
    let migrations = tables.iter().flat_map(|table| table.migrations.clone()).collect();
    let pending = Format::read(store).await?.pending(migrations);
    // A program that opens only the outbox has nothing to migrate, and leaves the version as it is.
    if !pending.is_empty() {
        let leased: Vec<_> = tables.iter().filter(|table| table.is_leased).map(|table| table.name).collect();
        migrations::raise_version(store, &leased).await?;
    }
    let outcomes = join_all(tables.into_iter().map(|table| table.create(database))).await;
    outcomes.into_iter().collect::<Result<(), _>>().map_err(OpenError::Unreachable)?;
    migrations::run(store, pending).await
}

pub(crate) struct Server {
    pub is_mongos: bool,
}

pub(crate) async fn check_server(database: &Database) -> Result<Server, OpenError> {
    let hello = database.run_command(doc! { "hello": 1 }).await?;
    let is_mongos = hello.get_str("msg").ok() == Some("isdbgrid");
    if !hello.contains_key("setName") && !is_mongos {
        return Err(OpenError::Standalone);
    }
    if hello.get_i32("maxWireVersion").unwrap_or(0) < MONGODB_8_WIRE_VERSION {
        return Err(OpenError::OldServer);
    }
    Ok(Server { is_mongos })
}
