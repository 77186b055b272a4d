//! Turns the outbox's rows into deliveries, one transaction a page, taking workspaces in turn. Between
//! pages, it gathers the receipts of batched types into batches.
//!
//! One worker leads at a time, but only to spare the others from conflicts: the transaction is what makes each event
//! fan out once.

mod leader;
mod page;
mod piles;
mod pump;
mod strays;
mod turns;
mod wanted;

use std::{mem, sync::Arc};

use bson::{Bson, RawDocumentBuf, doc};
use carteiro_accounts::Accounts;
use carteiro_model::{WorkerId, WorkspaceId};
use carteiro_outbox::{OUTBOX, outbox_order};
use carteiro_store::{Result, Stamp, Store, Trouble, wakeups::Wake};
use leader::Leadership;
pub(crate) use leader::table;
use parking_lot::Mutex;
pub(crate) use piles::piles;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;
use turns::Turns;

use crate::{Timing, handoff::Handoff};

pub(crate) struct FanOut {
    store: Store,
    accounts: Accounts,
    handoff: Arc<Handoff>,
    worker: WorkerId,
    timing: Timing,
    turns: Mutex<Turns>,
    woken: Notify,
    stray_trouble: Trouble,
}

/// What one leader's loop keeps between its steps.
struct Pace {
    sweep_at: Instant,
    /// Each sweep sets it, and it stays set for as long as receipts are due.
    is_pumping: bool,
    last_pumped: Option<WorkspaceId>,
}

impl Pace {
    fn new() -> Self {
        Self { sweep_at: Instant::now(), is_pumping: false, last_pumped: None }
    }
}

impl FanOut {
    pub fn new(store: Store, accounts: Accounts, handoff: Arc<Handoff>, worker: WorkerId, timing: Timing) -> Self {
        let stray_trouble = Trouble::new("setting aside rows that name no workspace");
        Self { store, accounts, handoff, worker, timing, turns: Mutex::default(), woken: Notify::new(), stray_trouble }
    }

    pub fn wake(&self, workspaces: Vec<WorkspaceId>, floor: Stamp) {
        let mut turns = self.turns.lock();
        workspaces.into_iter().for_each(|workspace| turns.add(workspace, floor));
        self.woken.notify_one();
    }

    pub async fn run(&self, stop: &CancellationToken) {
        // As the leader it would hold every workspace's events, though other workers may have their gates open.
        if !self.accounts.is_enabled() {
            return;
        }
        let trouble = Trouble::new("fan-out");
        let mut leadership = Leadership::new(&self.store, self.worker, self.timing);
        let mut pace = Pace::new();
        while !stop.is_cancelled() {
            match trouble.note(self.step(&mut leadership, &mut pace).await) {
                Some(true) => {}
                Some(false) => tokio::select! {
                    () = stop.cancelled() => {}
                    () = self.woken.notified() => {}
                    () = sleep_until(pace.sweep_at) => {}
                },
                // The turn that failed is forgotten, and the next sweep finds its rows again.
                None => drop(stop.run_until_cancelled(sleep(self.timing.sweep / 4)).await),
            }
        }
        trouble.note(leadership.resign().await);
    }

    /// Fans out everything that no closed gate holds.
    pub async fn drain(&self) -> Result<()> {
        let mut leadership = Leadership::new(&self.store, self.worker, self.timing);
        let mut pace = Pace::new();
        while self.step(&mut leadership, &mut pace).await? {}
        // For the receipts of the last pages.
        pace.is_pumping = true;
        while self.step(&mut leadership, &mut pace).await? {}
        leadership.resign().await
    }

    /// Sweeps if that is due, and does one page and one pump. Returns whether there is more to do.
    async fn step(&self, leadership: &mut Leadership, pace: &mut Pace) -> Result<bool> {
        let started = Instant::now();
        if let Some(leader) = leadership.other_leader().await? {
            pace.sweep_at = started + self.timing.sweep;
            while let Some(turn) = self.next_turn() {
                let floor = turn.values().copied().min().unwrap_or(Stamp::ZERO);
                self.store.wakeups().pass_to(leader, Wake::Outbox { workspaces: turn.into_keys().collect(), floor });
            }
            return Ok(false);
        }
        if started >= pace.sweep_at {
            self.sweep().await?;
            pace.sweep_at = self.timing.next_sweep(started);
            pace.is_pumping = true;
        }
        if let Some(turn) = self.next_turn() {
            self.page(leadership.session().await?, turn).await?;
        }
        // Taken first, so that a pump which keeps failing holds up pages only once a sweep.
        if mem::take(&mut pace.is_pumping) {
            pace.is_pumping = self.pump(leadership.session().await?, &mut pace.last_pumped).await?;
        }
        Ok(pace.is_pumping || !self.turns.lock().is_empty())
    }

    fn next_turn(&self) -> Option<turns::Turn> {
        self.turns.lock().take()
    }

    async fn sweep(&self) -> Result<()> {
        let mut has_strays = false;
        for oldest in oldest_rows(&self.store).await? {
            match oldest.workspace() {
                Some(workspace) => self.turns.lock().add(workspace, oldest.stamp().unwrap_or(Stamp::ZERO)),
                None => has_strays = true,
            }
        }
        if has_strays {
            // Not even a failure to move them may hold up the rest.
            self.stray_trouble.note(strays::set_aside_page(&self.store).await);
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

/// Finds each workspace that has rows, at the cost of one index seek apiece.
pub(crate) async fn oldest_rows(store: &Store) -> Result<Vec<Oldest>> {
    let oldest = [
        doc! { "$sort": outbox_order() },
        doc! { "$group": { "_id": "$workspaceId", "stamp": { "$first": "$stamp" } } },
    ];
    let mut cursor = store.collection::<Bson>(OUTBOX).aggregate(oldest).batch_size(10_000).await?;
    let mut found = Vec::new();
    while cursor.advance().await? {
        found.push(Oldest(cursor.current().to_owned()));
    }
    Ok(found)
}
