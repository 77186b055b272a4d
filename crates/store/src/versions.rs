//! Lets a process keep what it has read of a workspace and its endpoints until one of them changes.
//!
//! One row has a *version* for each [`Partition`] of workspaces, and whoever changes a workspace or an endpoint then
//! raises it. A process that is using its caches reads that row again at least every [`CACHE_LIFETIME`], which is one
//! read however many workspaces it has cached. The change waits that long [before it answers](crate::Unpropagated).

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bson::{Document, doc};
use carteiro_model::{Timestamp, WorkspaceId};
use mongodb::{Collection, Database};
use parking_lot::RwLock;
use serde::Deserialize;
use tokio::time::Instant;

use crate::{Batcher, CACHE_LIFETIME, Clock, Partition, Result, Store, Supervisor, migrations::META};

/// Nothing is kept for longer. A process can die after making a change, and before it has raised the version.
const LONGEST_USE: Duration = Duration::from_secs(30);
/// At this age the row is read again in the background, so that a steady load never waits for it.
const READ_AGAIN_AFTER: Duration = Duration::from_millis(30);
/// An API process of format 1 raises no version. For this long after an upgrade, every read of the row outdates
/// everything.
const OLDER_PROCESSES_RUN_FOR: Duration = Duration::from_hours(1);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    /// By the partition's number.
    partitions: HashMap<String, i64>,
    unreliable_until: Option<Timestamp>,
}

fn the_row() -> Document {
    doc! { "_id": "versions" }
}

/// Just before a read began, by both clocks. Only the second goes on while the machine is suspended.
#[derive(Clone, Copy, Debug)]
struct AskedAt(Instant, Timestamp);

impl AskedAt {
    fn now(clock: &Clock) -> Self {
        Self(Instant::now(), clock.now())
    }

    fn since(self, earlier: Self) -> Duration {
        (self.0 - earlier.0).max(self.1.since(earlier.1))
    }
}

/// The versions of all partitions, as one read found them.
pub struct Versions {
    asked_at: AskedAt,
    numbers: [i64; Partition::COUNT],
    longest_use: Duration,
}

/// It is taken before something is read, and is kept with it.
#[derive(Clone, Copy, Debug)]
pub struct Version {
    partition: Partition,
    number: i64,
    asked_at: AskedAt,
}

impl Versions {
    /// For what is read of `workspace` after these versions were.
    pub fn of(&self, workspace: &WorkspaceId) -> Version {
        let partition = Partition::of_workspace(workspace);
        Version { partition, number: self.numbers[partition.index()], asked_at: self.asked_at }
    }

    /// Whether what was read under `version` has every change that had been acknowledged when these were asked for.
    pub fn is_current(&self, version: Version) -> bool {
        version.number >= self.numbers[version.partition.index()]
            && self.asked_at.since(version.asked_at) <= self.longest_use
    }
}

pub(crate) struct VersionReader {
    latest: Arc<Latest>,
    batcher: Batcher<(), Arc<Versions>>,
}

struct Latest {
    rows: Collection<Row>,
    clock: Clock,
    versions: RwLock<Option<Arc<Versions>>>,
    is_asked_for: AtomicBool,
}

impl Latest {
    fn with_age(&self) -> Option<(Arc<Versions>, Duration)> {
        let versions = self.versions.read().clone()?;
        let age = AskedAt::now(&self.clock).since(versions.asked_at);
        Some((versions, age))
    }

    async fn read(&self) -> Result<Arc<Versions>> {
        if let Some((versions, _)) = self.with_age().filter(|(_, age)| *age < READ_AGAIN_AFTER) {
            return Ok(versions);
        }
        let asked_at = AskedAt::now(&self.clock);
        let Row { partitions, unreliable_until } = self.rows.find_one(the_row()).await?.unwrap_or_default();
        let mut numbers = [0; Partition::COUNT];
        for (name, number) in partitions {
            name.parse::<u8>().into_iter().for_each(|partition| numbers[usize::from(partition)] = number);
        }
        let longest_use = if Some(asked_at.1) < unreliable_until { Duration::ZERO } else { LONGEST_USE };
        Ok(self.versions.write().insert(Versions { asked_at, numbers, longest_use }.into()).clone())
    }
}

impl VersionReader {
    pub fn new(database: &Database, clock: Clock, supervisor: &Supervisor) -> Self {
        let rows = database.collection(META);
        let latest = Arc::new(Latest { rows, clock, versions: RwLock::default(), is_asked_for: false.into() });
        let shared = latest.clone();
        let (batcher, task) = Batcher::new(usize::MAX, move |asked: Vec<()>| {
            let latest = shared.clone();
            async move {
                let versions = latest.read().await;
                latest.is_asked_for.store(false, Ordering::Relaxed);
                Ok(vec![versions?; asked.len()])
            }
        });
        supervisor.spawn("reading versions", task);
        Self { latest, batcher }
    }
}

impl Store {
    /// Versions that have every change which has been acknowledged by now, if that takes no read.
    pub fn known_versions(&self) -> Option<Arc<Versions>> {
        let VersionReader { latest, batcher } = &self.shared.versions;
        let (versions, age) = latest.with_age().filter(|(_, age)| *age < CACHE_LIFETIME)?;
        if age >= READ_AGAIN_AFTER && !latest.is_asked_for.swap(true, Ordering::Relaxed) {
            batcher.ask_without_waiting(());
        }
        Some(versions)
    }

    /// Versions that have every change which was acknowledged before this call.
    pub async fn versions(&self) -> Result<Arc<Versions>> {
        match self.known_versions() {
            Some(versions) => Ok(versions),
            None => self.shared.versions.batcher.ask(()).await,
        }
    }

    /// For after a change to `workspace` or to one of its endpoints has committed.
    pub async fn raise_version(&self, workspace: &WorkspaceId) -> Result<()> {
        let field = format!("partitions.{}", Partition::of_workspace(workspace).0);
        self.collection::<Row>(META).update_one(the_row(), doc! { "$inc": { field: 1_i64 } }).upsert(true).await?;
        Ok(())
    }

    pub(crate) async fn expect_older_processes(&self) -> Result<()> {
        let until = doc! { "$set": { "unreliableUntil": self.clock().now() + OLDER_PROCESSES_RUN_FOR } };
        self.collection::<Row>(META).update_one(the_row(), until).upsert(true).await?;
        Ok(())
    }
}
