//! Turns the outbox's rows into deliveries, a page at a time, taking workspaces in turn. Between pages, it turns the
//! receipts of batched types into batches.
//!
//! Each worker takes the workspaces of its own partitions, but only to spare the others from conflicts. Each page is one
//! transaction, and that is what makes each event fan out once.

mod bad_workspace_ids;
mod flush;
mod page;
mod pending_batches;
mod positions;
mod round_robin;
mod write;

use std::{mem, ops::RangeInclusive, sync::Arc};

use bson::{Bson, RawDocumentBuf, doc};
use carteiro_accounts::Accounts;
use carteiro_model::WorkspaceId;
use carteiro_outbox::{EventTypes, OUTBOX, outbox_order};
use carteiro_store::{Partition, Pool, Result, RetryLog, Stamp, Store, limit_stage};
use parking_lot::Mutex;
pub(crate) use pending_batches::pending_batches;
use round_robin::RoundRobin;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    Timing, Worker,
    leases::Leases,
    periodic::{FirstError, Periodic},
    queue::Handoff,
    workspace_cache::{Rules, WorkspaceCache},
};

pub(crate) struct FanOut {
    pub periodic: Periodic,
    store: Store,
    accounts: Accounts,
    event_types: EventTypes,
    handoff: Arc<Handoff>,
    leases: Arc<Leases>,
    workspaces: WorkspaceCache,
    timing: Timing,
    waiting: Mutex<RoundRobin>,
    bad_ids_log: RetryLog,
}

/// What the loop keeps between its steps.
struct Progress {
    sweep_at: Instant,
    /// Each sweep sets it, and it stays set for as long as batches are due.
    is_flushing: bool,
    last_flushed: Option<WorkspaceId>,
}

impl FanOut {
    pub fn new(owner: &Worker, leases: Arc<Leases>, first_error: &FirstError) -> Self {
        let (store, accounts) = (owner.webhooks.store.clone(), owner.accounts.clone());
        Self {
            periodic: Periodic::new("fan-out", first_error),
            workspaces: WorkspaceCache::new(store.clone(), accounts.clone(), Rules::PresentAndFormer),
            store,
            accounts,
            event_types: owner.webhooks.event_types.through(Pool::Sending),
            handoff: owner.webhooks.handoff.clone(),
            leases,
            timing: owner.timing,
            waiting: Mutex::default(),
            bad_ids_log: RetryLog::new("setting aside rows that name no workspace"),
        }
    }

    /// `workspaces` have new rows, whose stamps are `lower_bound` or later.
    pub fn wake(&self, workspaces: Vec<WorkspaceId>, lower_bound: Stamp) {
        let mut waiting = self.waiting.lock();
        workspaces.into_iter().for_each(|workspace| waiting.add(workspace, lower_bound));
        self.periodic.wake();
    }

    pub async fn run(&self, stop: &CancellationToken) {
        let mut progress = Progress { sweep_at: Instant::now(), is_flushing: false, last_flushed: None };
        while !stop.is_cancelled() {
            let pass = self.periodic.begin_pass();
            if pass.was_requested() {
                progress.sweep_at = Instant::now();
            }
            let mut has_more = Some(true);
            while has_more == Some(true) && !stop.is_cancelled() {
                has_more = self.periodic.errors.note(self.step(&mut progress).await);
            }
            drop(pass);
            match has_more {
                Some(_) => self.periodic.wait(progress.sweep_at, stop).await,
                // The workspaces of the page that failed are forgotten, and the next sweep finds their rows again.
                None => drop(stop.run_until_cancelled(sleep(self.timing.sweep / 4)).await),
            }
        }
    }

    /// Sweeps if that is due, and does one page and one flush. Returns whether there is more to do.
    async fn step(&self, progress: &mut Progress) -> Result<bool> {
        let started = Instant::now();
        let Some(partitions) = self.leases.range().filter(|_| self.accounts.is_enabled()) else {
            progress.sweep_at = started + self.timing.sweep;
            *self.waiting.lock() = RoundRobin::default();
            return Ok(false);
        };
        if started >= progress.sweep_at {
            self.sweep(&partitions).await?;
            progress.sweep_at = self.timing.next_sweep(started);
            progress.is_flushing = true;
        }
        let selection = self.waiting.lock().take();
        if let Some(mut selection) = selection {
            selection.retain(|workspace, _| self.has(workspace));
            self.page(selection).await?;
        }
        // Cleared first, so that a flush which keeps failing holds up pages only once a sweep.
        if mem::take(&mut progress.is_flushing) {
            progress.is_flushing = self.flush(&partitions, &mut progress.last_flushed).await?;
        }
        Ok(progress.is_flushing || !self.waiting.lock().is_empty())
    }

    fn has(&self, workspace: &WorkspaceId) -> bool {
        self.leases.has(Partition::of_workspace(workspace))
    }

    /// Finds the rows that no wake-up announced, such as those that other programs insert.
    async fn sweep(&self, partitions: &RangeInclusive<Partition>) -> Result<()> {
        let mut has_bad_ids = false;
        for oldest in oldest_rows(&self.store, partitions, None).await? {
            match oldest.workspace() {
                Some(workspace) => self.waiting.lock().add(workspace, oldest.stamp().unwrap_or(Stamp::ZERO)),
                None => has_bad_ids = true,
            }
        }
        if has_bad_ids {
            // If this fails, the other rows must still be fanned out.
            self.bad_ids_log.note(bad_workspace_ids::set_aside_page(&self.store).await);
        }
        Ok(())
    }
}

/// A workspace's first row. Other programs write the outbox too, so either value may be anything.
pub(crate) struct Oldest(RawDocumentBuf);

impl Oldest {
    pub fn workspace(&self) -> Option<WorkspaceId> {
        self.0.get_str("_id").ok()?.to_owned().try_into().ok()
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.0.get_timestamp("stamp").ok().map(Stamp)
    }
}

/// Finds each workspace of `partitions` that has rows, or only the first `most`. It costs one index seek for each
/// workspace that has any, since other programs write the rows, and so the index cannot be by partition.
pub(crate) async fn oldest_rows(
    store: &Store,
    partitions: &RangeInclusive<Partition>,
    most: Option<usize>,
) -> Result<Vec<Oldest>> {
    let oldest = [
        doc! { "$sort": outbox_order() },
        doc! { "$group": { "_id": "$workspaceId", "stamp": { "$first": "$stamp" } } },
        Partition::stage("$_id", partitions),
    ];
    let oldest = oldest.into_iter().chain(limit_stage(most));
    let mut cursor = store.collection::<Bson>(OUTBOX).aggregate(oldest).batch_size(10_000).await?;
    let mut found = Vec::new();
    while cursor.advance().await? {
        found.push(Oldest(cursor.current().to_owned()));
    }
    Ok(found)
}
