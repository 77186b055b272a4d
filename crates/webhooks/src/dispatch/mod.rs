//! Sends what is due. The [`Dispatcher`] schedules endpoints, not deliveries: it leases each endpoint that has work,
//! and runs an [`EndpointWorker`] for it until it has none.
//!
//! An endpoint gets here through [`Dispatcher::wake`] or through the sweep in `sweep.rs`. Both add it to the
//! [`Schedule`], which lists the endpoints that are waiting to be served and those that are being served.
//! [`Dispatcher::run`] then takes its lease and starts its endpoint worker, once the [`Budgets`] have room for it.
//!
//! Endpoint workers share their round trips. Leases, snapshots, pages of the queue and outcomes each go to MongoDB
//! together with whatever else has queued up, so a thousand quiet endpoints cost little more than one busy one.

mod attempt;
mod budget;
mod capacity;
mod endpoint_worker;
mod failure_state;
mod holds;
mod host_pacing;
mod leasing;
pub(crate) mod live_workers;
mod recorder;
mod schedule;
mod snapshot;
mod sweep;
mod throttle;
pub(crate) mod uptime;
pub(crate) mod workspace_rate;

use std::{
    collections::HashSet,
    sync::{Arc, atomic::AtomicBool},
};

use budget::Budgets;
use carteiro_model::{EndpointId, Timestamp, WorkerId, WorkspaceId};
use carteiro_store::{
    KeyedSemaphore, Store,
    wakeups::{Origin, Wake},
};
use leasing::LeasedEndpoints;
use parking_lot::Mutex;
use recorder::Recorder;
use schedule::Schedule;
use snapshot::Snapshots;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Metrics, Timing, Worker,
    destination::Clients,
    periodic::{FirstError, NamedTask, Periodic},
    queue::{DueReads, Handoff, Leases},
};

/// A page of a recovery is heavy work for MongoDB, and a workspace can have one running for each of its endpoints.
const RECOVERY_PAGES_AT_ONCE: usize = 2;

pub(crate) struct Dispatcher {
    pub store: Store,
    pub worker: WorkerId,
    pub sweep: Periodic,
    timing: Timing,
    clients: Clients,
    handoff: Arc<Handoff>,
    leases: Leases,
    snapshots: Snapshots,
    /// Reads due deliveries for many endpoints in one query.
    due: Arc<DueReads>,
    recorder: Recorder,
    budgets: Budgets,
    metrics: Arc<Metrics>,
    /// Keeps the first error of any background task, so that a test which waits for the worker can fail with it.
    first_error: FirstError,
    /// The endpoints that had a running recovery at the last sweep.
    recovering: Mutex<HashSet<EndpointId>>,
    recovery_pages: KeyedSemaphore<WorkspaceId>,
    schedule: Mutex<Schedule>,
    schedule_changed: Notify,
    /// Set while endpoints are waiting for room, which asks the endpoint workers that have their share to give way.
    has_waiting: AtomicBool,
    /// Set when the last write that was to take leases failed.
    cannot_lease: AtomicBool,
}

impl Dispatcher {
    /// Also returns the tasks that make the shared round trips. They must run for as long as it does.
    pub fn new(worker: &Worker, worker_id: WorkerId, first_error: &FirstError) -> (Arc<Self>, Vec<NamedTask>) {
        let Worker { webhooks, accounts, sender, metrics, timing } = worker;
        let store = webhooks.store.clone();
        let leases = Leases { store: store.clone(), worker: worker_id, length: timing.lease };
        let (snapshots, read_snapshots) = Snapshots::new(leases.clone(), accounts.clone());
        let (due, read_due) = DueReads::new(store.clone());
        let (recorder, record) = Recorder::new(store.clone(), metrics.clone());
        let tasks: Vec<NamedTask> = vec![
            ("reading endpoints", Box::pin(read_snapshots)),
            ("reading the queue", Box::pin(read_due)),
            ("recording outcomes", Box::pin(record)),
        ];
        let dispatcher = Self {
            clients: Clients::new(store.clone(), sender.clone()),
            store,
            worker: worker_id,
            sweep: Periodic::new("sweeping the queue", first_error),
            timing: *timing,
            handoff: webhooks.handoff.clone(),
            leases,
            snapshots,
            due: due.into(),
            recorder,
            budgets: Budgets::new(timing.max_endpoints()),
            metrics: metrics.clone(),
            first_error: first_error.clone(),
            recovering: Mutex::default(),
            recovery_pages: KeyedSemaphore::new(RECOVERY_PAGES_AT_ONCE),
            schedule: Mutex::default(),
            schedule_changed: Notify::new(),
            has_waiting: AtomicBool::new(false),
            cannot_lease: AtomicBool::new(false),
        };
        (dispatcher.into(), tasks)
    }

    /// Receives a wake-up: `endpoints` have deliveries that are due at `due_from` or later. The queue is read from that
    /// time on, since its index keeps the entries of deleted rows for a while, and walking over them is slow.
    pub fn wake(&self, mut endpoints: Vec<EndpointId>, due_from: Timestamp, origin: Origin) {
        let mut schedule = self.schedule.lock();
        match origin {
            // Redis, or another worker, chose this worker for them.
            Origin::Assigned => {
                endpoints.into_iter().for_each(|endpoint| schedule.add_woken(endpoint, due_from));
                self.schedule_changed.notify_one();
            }
            // This process published them. Serving them all here would leave other workers idle, so it offers them
            // through Redis, in a few parts. Redis gives each part to one worker, maybe this one, as `Assigned`.
            Origin::Here => {
                endpoints.retain(|endpoint| !schedule.notify_running(*endpoint, due_from));
                drop(schedule);
                for part in endpoints.chunks(endpoints.len().div_ceil(8).max(1)) {
                    self.store.wakeups().share(Wake::queue(part.into(), due_from));
                }
            }
        }
    }

    /// Waits until no endpoint is being served or is waiting to be. Returns how many have been served so far.
    pub async fn idle(&self) -> u64 {
        let idle = self.schedule.lock().when_idle();
        self.schedule_changed.notify_one();
        idle.await.unwrap_or_default()
    }

    /// Runs endpoint workers until `stop`, and then until their attempts have finished and been recorded.
    pub async fn run(self: &Arc<Self>, stop: &CancellationToken) {
        let ended = CancellationToken::new();
        let serve = async {
            let _ends_renewal = ended.drop_guard_ref();
            self.serve(stop).await;
        };
        // Beside the loop, since renewing thousands of leases would keep it from starting an endpoint worker.
        let renew = async {
            let log = self.first_error.log_for("renewing leases");
            while ended.run_until_cancelled(sleep(self.timing.lease / 100)).await.is_some() {
                log.note(self.renew_leases().await);
            }
        };
        tokio::join!(serve, renew);
        self.recorder.flush().await;
    }

    async fn serve(self: &Arc<Self>, stop: &CancellationToken) {
        // Each of these two logs the errors that are passed to its `note`, without repeating them. The loop goes on.
        let (leasing, sending) = (self.first_error.log_for("leasing endpoints"), self.first_error.log_for("sending"));
        let mut leased = LeasedEndpoints::default();
        while !(stop.is_cancelled() && leased.tasks.is_empty() && leased.to_release.is_empty()) {
            let next_look = self.schedule.lock().next_look().filter(|_| !stop.is_cancelled());
            tokio::select! {
                Some(ended) = leased.tasks.join_next_with_id() => drop(sending.note(self.ended(&mut leased, ended))),
                () = self.schedule_changed.notified() => {}
                () = async { sleep_until(next_look.unwrap_or_else(Instant::now)).await }, if next_look.is_some() => {}
                () = async {}, if !leased.to_release.is_empty() => {}
                () = stop.cancelled(), if leased.tasks.is_empty() => {}
            }
            while let Some(ended) = leased.tasks.try_join_next_with_id() {
                sending.note(self.ended(&mut leased, ended));
            }
            leasing.note(self.start_and_release(&mut leased, stop).await);
            if leased.to_release.is_empty() {
                self.schedule.lock().report_if_idle();
            }
        }
    }
}
