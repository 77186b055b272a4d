//! Sends what is due. The [`Dispatcher`] schedules endpoints, not deliveries: it runs an [`EndpointWorker`] for each
//! endpoint of its worker's partitions that has work.
//!
//! An endpoint gets here with the rows that this process has just written, through [`Dispatcher::wake`], or through the
//! sweep in `sweep.rs`. Each adds it to the [`Schedule`], which lists the endpoints that are waiting to be served and
//! those that are being served. [`Dispatcher::run`] then reads it and starts its endpoint worker, once the [`Budgets`]
//! have room for it. That worker stays for a while after its last delivery, so the next one needs no read at all.
//!
//! Endpoint workers share their round trips. Snapshots, pages of the queue, bodies and outcomes each go to MongoDB
//! together with whatever else has queued up, so a thousand quiet endpoints need no more of them than one busy one.

mod attempt;
mod budget;
mod capacity;
mod endpoint_worker;
mod failure_state;
mod holds;
mod host_pacing;
mod recorder;
mod schedule;
mod snapshot;
mod snapshots;
mod starting;
mod sweep;
mod throttle;
pub(crate) mod uptime;
pub(crate) mod workspace_rate;

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, atomic::AtomicBool},
};

use budget::Budgets;
use carteiro_model::{EndpointId, Timestamp, WorkspaceId};
use carteiro_store::{KeyedSemaphore, Store};
use parking_lot::Mutex;
use recorder::Recorder;
use schedule::Schedule;
use snapshots::Snapshots;
use starting::EndpointWorkers;
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Metrics, Timing, Worker,
    destination::Clients,
    events::BodyReads,
    leases::Leases,
    periodic::{FirstError, NamedTask, Periodic},
    queue::{DueReads, HandedRows, Handoff, Inboxes},
};

/// A page of a recovery is heavy work for MongoDB, and a workspace can have one running for each of its endpoints.
const RECOVERY_PAGES_AT_ONCE: usize = 2;

pub(crate) struct Dispatcher {
    pub sweep: Periodic,
    store: Store,
    timing: Timing,
    clients: Clients,
    handoff: Arc<Handoff>,
    leases: Arc<Leases>,
    snapshots: Snapshots,
    /// Reads due deliveries for many endpoints in one query.
    due: Arc<DueReads>,
    body_reads: BodyReads,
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
}

impl Dispatcher {
    /// Also returns the tasks that make the shared round trips. They must run for as long as it does.
    pub fn new(worker: &Worker, leases: Arc<Leases>, first_error: &FirstError) -> (Arc<Self>, Vec<NamedTask>) {
        let Worker { webhooks, accounts, sender, metrics, timing } = worker;
        let store = webhooks.store.clone();
        let (snapshots, read_snapshots) = Snapshots::new(store.clone(), accounts.clone());
        let (due, read_due) = DueReads::new(store.clone());
        let (body_reads, read_bodies) = BodyReads::new(store.clone());
        let (recorder, record) = Recorder::new(store.clone(), leases.clone(), metrics.clone());
        let tasks: Vec<NamedTask> = vec![
            ("reading endpoints", Box::pin(read_snapshots)),
            ("reading the queue", Box::pin(read_due)),
            ("reading bodies", Box::pin(read_bodies)),
            ("recording outcomes", Box::pin(record)),
        ];
        let dispatcher = Arc::new(Self {
            clients: Clients::new(store.clone(), sender.clone()),
            store,
            sweep: Periodic::new("sweeping the queue", first_error),
            timing: *timing,
            handoff: webhooks.handoff.clone(),
            leases,
            snapshots,
            due: due.into(),
            body_reads,
            recorder,
            budgets: Budgets::new(timing.max_endpoints()),
            metrics: metrics.clone(),
            first_error: first_error.clone(),
            recovering: Mutex::default(),
            recovery_pages: KeyedSemaphore::new(RECOVERY_PAGES_AT_ONCE),
            schedule: Mutex::default(),
            schedule_changed: Notify::new(),
            has_waiting: AtomicBool::new(false),
        });
        dispatcher.handoff.connect(&dispatcher);
        (dispatcher, tasks)
    }

    /// Receives a wake-up: `endpoints` have deliveries that are due at `due_from` or later. The queue is read from that
    /// time on, since its index keeps the entries of deleted rows for a while, and walking over them is slow.
    pub fn wake(&self, endpoints: Vec<EndpointId>, due_from: Timestamp) {
        let mut schedule = self.schedule.lock();
        endpoints.into_iter().filter(|it| self.leases.has_endpoint(*it)).for_each(|it| schedule.wake(it, due_from));
        self.schedule_changed.notify_one();
    }

    /// Waits until no endpoint is being served or is waiting to be. Returns how many have been served so far.
    pub async fn idle(&self) -> u64 {
        let idle = self.schedule.lock().when_idle();
        self.schedule_changed.notify_one();
        idle.await.unwrap_or_default()
    }

    /// Runs endpoint workers until `stop`, and then until their attempts have finished and been recorded.
    pub async fn run(self: &Arc<Self>, stop: &CancellationToken) {
        // Each of these two logs the errors that are passed to its `note`, without repeating them. The loop goes on.
        let (starting, sending) =
            (self.first_error.log_for("starting on endpoints"), self.first_error.log_for("sending"));
        let mut workers = EndpointWorkers::default();
        while !(stop.is_cancelled() && workers.tasks.is_empty()) {
            let (has_woken, next_look) = match self.schedule.lock() {
                _ if stop.is_cancelled() => (false, None),
                schedule => (schedule.has_woken(), schedule.next_look()),
            };
            tokio::select! {
                Some(ended) = workers.tasks.join_next_with_id() => drop(sending.note(self.ended(&mut workers, ended))),
                () = self.schedule_changed.notified() => {}
                () = async {}, if has_woken => {}
                () = async { sleep_until(next_look.unwrap_or_else(Instant::now)).await }, if next_look.is_some() => {}
                () = stop.cancelled(), if workers.tasks.is_empty() => {}
            }
            while let Some(ended) = workers.tasks.try_join_next_with_id() {
                sending.note(self.ended(&mut workers, ended));
            }
            if !stop.is_cancelled() {
                starting.note(self.start_some(&mut workers).await);
            }
            self.schedule.lock().report_if_idle();
        }
        self.recorder.flush().await;
    }
}

impl Inboxes for Dispatcher {
    fn hand_over(&self, rows: BTreeMap<EndpointId, HandedRows>) -> Vec<EndpointId> {
        let (mut schedule, mut others) = (self.schedule.lock(), Vec::new());
        for (endpoint, rows) in rows {
            if self.leases.has_endpoint(endpoint) {
                self.snapshots.note_workspace(endpoint, rows.workspace());
                schedule.hand_over(endpoint, rows);
            } else {
                others.push(endpoint);
            }
        }
        if schedule.has_woken() {
            self.schedule_changed.notify_one();
        }
        others
    }
}
