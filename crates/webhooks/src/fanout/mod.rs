//! Turns the outbox's rows into deliveries, one transaction a page, taking workspaces in turn.
//!
//! One worker leads at a time, but only to spare the others from conflicts: the transaction is what makes each event
//! fan out once.

mod leader;
mod page;
mod set_aside;
mod turns;

use std::sync::Arc;

use bson::{Bson, doc};
use carteiro_accounts::Accounts;
use carteiro_model::{WorkerId, WorkspaceId};
use carteiro_outbox::{OUTBOX, outbox_order};
use carteiro_store::{Result, Stamp, Store, Trouble, all, wakeups::Wake};
use leader::Leadership;
pub(crate) use leader::table;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;
use turns::Turns;

use crate::{Timing, events::Bodies};

pub(crate) struct FanOut {
    store: Store,
    accounts: Accounts,
    bodies: Arc<Bodies>,
    worker: WorkerId,
    timing: Timing,
    turns: Mutex<Turns>,
    woken: Notify,
}

impl FanOut {
    pub fn new(store: Store, accounts: Accounts, bodies: Arc<Bodies>, worker: WorkerId, timing: Timing) -> Self {
        Self { store, accounts, bodies, worker, timing, turns: Mutex::default(), woken: Notify::new() }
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
        let mut sweep_at = Instant::now();
        while !stop.is_cancelled() {
            match trouble.note(self.step(&mut leadership, &mut sweep_at).await) {
                Some(true) => {}
                Some(false) => tokio::select! {
                    () = stop.cancelled() => {}
                    () = self.woken.notified() => {}
                    () = sleep_until(sweep_at) => {}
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
        let mut sweep_at = Instant::now();
        while self.step(&mut leadership, &mut sweep_at).await? {}
        leadership.resign().await
    }

    /// Sweeps if that is due, and does one page. Returns whether there is more to do.
    async fn step(&self, leadership: &mut Leadership, sweep_at: &mut Instant) -> Result<bool> {
        let started = Instant::now();
        if let Some(leader) = leadership.other_leader().await? {
            *sweep_at = started + self.timing.sweep;
            while let Some(turn) = self.next_turn() {
                let floor = turn.values().copied().min().unwrap_or(Stamp::ZERO);
                self.store.wakeups().pass_to(leader, Wake::Outbox { workspaces: turn.into_keys().collect(), floor });
            }
            return Ok(false);
        }
        if started >= *sweep_at {
            self.sweep().await?;
            *sweep_at = self.timing.next_sweep(started);
        }
        if let Some(turn) = self.next_turn() {
            self.page(leadership.session().await?, turn).await?;
        }
        Ok(!self.turns.lock().is_empty())
    }

    fn next_turn(&self) -> Option<turns::Turn> {
        self.turns.lock().take()
    }

    async fn sweep(&self) -> Result<()> {
        for oldest in oldest_rows(&self.store).await? {
            match oldest.workspace() {
                Some(workspace) => self.turns.lock().add(workspace, oldest.stamp().unwrap_or(Stamp::ZERO)),
                None => set_aside::rows_without_workspace(&self.store, &oldest._id).await?,
            }
        }
        Ok(())
    }
}

/// A workspace's first row. Other programs write the outbox too, so either value may be anything.
#[derive(Deserialize)]
pub(crate) struct Oldest {
    _id: Bson,
    stamp: Bson,
}

impl Oldest {
    pub fn workspace(&self) -> Option<WorkspaceId> {
        self._id.as_str()?.to_owned().try_into().ok()
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.stamp.as_timestamp().map(Stamp)
    }
}

/// Finds each workspace that has rows, at the cost of one index seek apiece.
pub(crate) async fn oldest_rows(store: &Store) -> Result<Vec<Oldest>> {
    let oldest = [
        doc! { "$sort": outbox_order() },
        doc! { "$group": { "_id": "$workspaceId", "stamp": { "$first": "$stamp" } } },
    ];
    all(store.collection::<Bson>(OUTBOX).aggregate(oldest).with_type::<Oldest>()).await
}
