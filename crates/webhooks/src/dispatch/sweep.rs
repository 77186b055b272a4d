//! Finds the work that no wake-up announced: retries that have come due, and whatever a crash or Redis lost. Each
//! worker sweeps only its own partitions.

use std::{collections::HashMap, ops::RangeInclusive, time::Duration};

use bson::{Document, doc};
use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::{Partition, Result, all};
use serde::Deserialize;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Dispatcher, holds, snapshot::EndpointSnapshot};
use crate::{
    endpoints::{Cleanup, EndpointRecord, has_cleanup, is_failing, records},
    maintenance,
    queue::{self, lookup},
    replay,
};

/// How often a sweep also looks at endpoints that have nothing due, for their gates and their failure records.
const FULL_SWEEP_EVERY: Duration = Duration::from_secs(60);
const PAGE: usize = 1_000;

impl Dispatcher {
    pub async fn sweep_until(&self, stop: &CancellationToken) {
        let mut full_sweep_at = Instant::now();
        while !stop.is_cancelled() {
            let (pass, started) = (self.sweep.begin_pass(), Instant::now());
            let is_full = started >= full_sweep_at || pass.was_requested();
            if self.sweep.errors.note(self.sweep_once(is_full).await).is_some() && is_full {
                full_sweep_at = started + FULL_SWEEP_EVERY;
                self.budgets.hosts.forget_unused();
                self.clients.forget_unused();
            }
            drop(pass);
            self.sweep.wait(self.timing.next_sweep(started), stop).await;
        }
    }

    async fn sweep_once(&self, is_full: bool) -> Result<()> {
        // A worker that cannot renew its lease counts as down.
        let is_up = self.leases.is_renewed();
        if let Some(partitions) = self.leases.range() {
            self.sweep_range(&partitions, is_full).await?;
        }
        if is_up { self.snapshots.uptime().heartbeat().await } else { Ok(()) }
    }

    async fn sweep_range(&self, partitions: &RangeInclusive<Partition>, is_full: bool) -> Result<()> {
        if self.leases.has(Partition::FIRST) {
            queue::upgrade::catch_up(&self.store).await?;
        }
        let uptime = self.snapshots.uptime().now().await?;
        let mut due_times = self.due_times(partitions, is_full).await?;
        let now = self.store.clock().now();
        due_times.retain(|endpoint, due_at| (*due_at <= now || is_full) && self.leases.has_endpoint(*endpoint));
        let served_here: Vec<_> = {
            let schedule = self.schedule.lock();
            let is_served =
                |endpoint: &_, due_at: &mut _| *due_at <= now && schedule.notify_running(*endpoint, *due_at);
            due_times.extract_if(is_served).map(|(endpoint, _)| endpoint).collect()
        };
        // There can be thousands that are waiting for room, so those are read again only by a full sweep, or when a
        // person has asked for something. That is due from the earliest time.
        let is_waiting = |endpoint: &_, due_at: &mut _| {
            !is_full && *due_at > Timestamp::EPOCH && self.schedule.lock().notify_waiting(*endpoint, *due_at)
        };
        due_times.extract_if(is_waiting).for_each(drop);
        if self.recorder.is_failing() {
            holds::begin(&self.store, &served_here, uptime).await?;
            self.snapshots.outdate_all();
        }

        let endpoints = Vec::from_iter(due_times.keys().copied());
        for page in endpoints.chunks(PAGE) {
            let found = self.snapshots.read(page).await?;
            let closed = found.snapshots.iter().filter(|it| !it.workspace.is_open).map(|it| &it.endpoint);
            let is_idle = |endpoint: &&EndpointRecord| !self.schedule.lock().is_running(endpoint.id);
            let to_hold = closed.chain(&found.without_workspace).filter(|it| it.held_since.is_none()).filter(is_idle);
            holds::begin(&self.store, &Vec::from_iter(to_hold.map(|endpoint| endpoint.id)), uptime).await?;

            let deleted =
                found.without_workspace.iter().filter(|it| it.cleanup == Some(Cleanup::Purge) && !it.is_released);
            let to_release = Vec::from_iter(deleted.filter(is_idle).map(|endpoint| endpoint.id));
            for endpoint in &to_release {
                self.recorder.forget_counters(*endpoint).await;
            }
            maintenance::release(&self.store, &to_release).await?;

            found.without_workspace.iter().for_each(|it| _ = due_times.remove(&it.id));
            for snapshot in found.snapshots {
                let Some(due_at) = due_times.remove(&snapshot.endpoint.id) else { continue };
                if needs_a_worker(&snapshot, due_at <= now) {
                    self.schedule.lock().add_waiting(snapshot.endpoint.id, due_at.min(now), snapshot.need());
                    self.schedule_changed.notify_one();
                }
            }
        }

        // These endpoints were not found. A page of fan-out can commit just after its endpoint was purged.
        for endpoint in due_times.into_keys() {
            maintenance::purge_page(&self.store, endpoint).await?;
        }
        Ok(())
    }

    /// Each endpoint that may need attention, and when its first work is due.
    async fn due_times(
        &self,
        partitions: &RangeInclusive<Partition>,
        is_full: bool,
    ) -> Result<HashMap<EndpointId, Timestamp>> {
        let mut due_times = lookup::earliest_due(&self.store, partitions, None).await?;
        if is_full {
            let not_yet = self.store.clock().now() + FULL_SWEEP_EVERY;
            for endpoint in self.endpoints_that(is_failing()).await? {
                due_times.entry(endpoint).or_insert(not_yet);
            }
        }
        let recovering = replay::endpoints_recovering(&self.store).await?;
        self.recovering.lock().clone_from(&recovering);
        for endpoint in self.endpoints_that(has_cleanup()).await?.into_iter().chain(recovering) {
            due_times.insert(endpoint, Timestamp::EPOCH);
        }
        Ok(due_times)
    }

    async fn endpoints_that(&self, filter: Document) -> Result<Vec<EndpointId>> {
        #[derive(Deserialize)]
        struct IdOnly {
            _id: EndpointId,
        }
        let endpoints = records(&self.store).clone_with_type::<IdOnly>();
        Ok(all(endpoints.find(filter).projection(doc! { "_id": 1 })).await?.into_iter().map(|row| row._id).collect())
    }
}

fn needs_a_worker(snapshot: &EndpointSnapshot, has_due_work: bool) -> bool {
    let EndpointSnapshot { endpoint, workspace, .. } = snapshot;
    let must_be_disabled = endpoint.failing.as_ref().is_some_and(|it| snapshot.disable_reason(it).is_some());
    let can_go_on = workspace.is_open && (has_due_work || endpoint.held_since.is_some());
    endpoint.cleanup.is_some() || must_be_disabled || can_go_on
}
