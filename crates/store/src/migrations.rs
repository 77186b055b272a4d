//! The version of the stored format, and how a database in an older one is brought up to date at start-up.
//!
//! An upgrade has three steps, and the document `format` in `meta` says how far it has got. So a process that is killed
//! midway loses nothing, and several that start together can all take the same steps.
//!
//! 1. Wait until no worker of the older release holds a lease, and raise the version. From then on, that release
//!    refuses to start.
//! 2. Wait a little longer, in case one of its workers was running but held no lease at that moment.
//! 3. Run each [`Migration`] that has not been run, in order.

use std::time::Duration;

use bson::{Document, doc};
use futures_util::future::BoxFuture;
use mongodb::{Collection, options::ReturnDocument};
use serde::Deserialize;
use tokio::time::{Instant, sleep};

use crate::{Error, OpenError, Result, Store, lease};

/// Raised, with a migration, whenever an older release could misread what this one writes.
pub const FORMAT_VERSION: i32 = 2;

pub(crate) const META: &str = "meta";

/// A worker of format 1 tries to take the lease on fan-out once a second. If nobody has for this long, none is running,
/// except those whose global gate is closed, which send nothing.
const QUIET_PERIOD: Duration = Duration::from_secs(3);
const CHECK_EVERY: Duration = Duration::from_millis(250);
const REMIND_EVERY: Duration = Duration::from_secs(10);

/// One change to stored data. It is listed with the [`Table`](crate::Table) that it changes.
#[derive(Clone, Copy)]
pub struct Migration {
    /// Its place among the migrations of all crates. It is stored, so it never changes.
    pub number: i32,
    pub description: &'static str,
    /// It must change only the rows that still need it. It can be cut short and run again, and it can run while another
    /// process has already finished it and is serving.
    pub run: fn(Store) -> BoxFuture<'static, Result<()>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Format {
    version: i32,
    /// Set between the first two steps.
    #[serde(default)]
    older_workers_may_run: bool,
    /// The numbers of those that have finished.
    #[serde(default)]
    migrations: Vec<i32>,
}

fn meta(store: &Store) -> Collection<Format> {
    store.collection(META)
}

async fn update_format(store: &Store, update: Document) -> Result<()> {
    meta(store).update_one(doc! { "_id": "format" }, update).await?;
    Ok(())
}

impl Format {
    /// Gives a new database the current version, and refuses one in a newer format.
    pub async fn read(store: &Store) -> Result<Self, OpenError> {
        let format = meta(store)
            .find_one_and_update(doc! { "_id": "format" }, doc! { "$setOnInsert": { "version": FORMAT_VERSION } })
            .upsert(true)
            .return_document(ReturnDocument::After)
            .await?;
        match format.ok_or_else(|| OpenError::Unreachable(Error::fault("the format version was not stored")))? {
            Self { version, .. } if version > FORMAT_VERSION => {
                Err(OpenError::NewerFormat { stored: version, supported: FORMAT_VERSION })
            }
            format => Ok(format),
        }
    }

    /// Those of `migrations` that have yet to run, in order.
    pub fn pending(&self, mut migrations: Vec<Migration>) -> Vec<Migration> {
        migrations.retain(|migration| !self.migrations.contains(&migration.number));
        migrations.sort_by_key(|migration| migration.number);
        migrations
    }
}

/// Takes the first two steps. Workers hold their leases in the collections that are `leased`.
pub(crate) async fn raise_version(store: &Store, leased: &[&str]) -> Result<(), OpenError> {
    let (mut quiet_since, mut remind_at) = (Instant::now(), Instant::now());
    loop {
        // In this order, so that a worker of this release is not taken for an older one: none starts until the format
        // says that the wait is over.
        let is_held = is_any_lease_held(store, leased).await.map_err(OpenError::Unreachable)?;
        let format = Format::read(store).await?;
        if format.version == FORMAT_VERSION && !format.older_workers_may_run {
            return Ok(());
        }
        if is_held {
            quiet_since = Instant::now();
            if Instant::now() >= remind_at {
                remind_at = Instant::now() + REMIND_EVERY;
                tracing::warn!(
                    "waiting to upgrade the database to format {FORMAT_VERSION}: workers of an older release are still \
                     running on it, and the two releases cannot share its work; stop them, and this process will go on"
                );
            }
        } else if format.version < FORMAT_VERSION {
            let still_older = doc! { "_id": "format", "version": format.version };
            let raise = doc! { "$set": { "version": FORMAT_VERSION, "olderWorkersMayRun": true } };
            meta(store).update_one(still_older, raise).await?;
            tracing::info!(from = format.version, to = FORMAT_VERSION, "upgrading the database's format");
            quiet_since = Instant::now();
        } else if format.older_workers_may_run && quiet_since.elapsed() >= QUIET_PERIOD {
            store.expect_older_processes().await.map_err(OpenError::Unreachable)?;
            let done = doc! { "$unset": { "olderWorkersMayRun": "" } };
            return update_format(store, done).await.map_err(OpenError::Unreachable);
        }
        sleep(CHECK_EVERY).await;
    }
}

async fn is_any_lease_held(store: &Store, leased: &[&str]) -> Result<bool> {
    for name in leased {
        if store.collection::<Document>(name).find_one(lease::is_held()).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes the third step.
pub(crate) async fn run(store: &Store, pending: Vec<Migration>) -> Result<(), OpenError> {
    for Migration { number, description, run } in pending {
        let failed = |cause: Error| {
            let what =
                format!("its upgrade stopped at \"{description}\" ({cause}); start Carteiro again to go on from there");
            OpenError::Unreachable(Error::fault(what))
        };
        tracing::debug!(number, description, "running a migration");
        run(store.clone()).await.map_err(failed)?;
        update_format(store, doc! { "$addToSet": { "migrations": number } }).await.map_err(failed)?;
    }
    Ok(())
}
