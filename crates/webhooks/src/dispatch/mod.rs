//! Sends what is due. The [`Dispatcher`] schedules endpoints, not deliveries: it leases each endpoint that has work,
//! and runs an [`EndpointWorker`] for it until it has none.
//!
//! An endpoint gets here through [`Dispatcher::wake`] or through the sweep in `sweep.rs`. Both add it to the
//! [`Schedule`], which lists the endpoints that are waiting to be served and those that are being served.
//! [`Dispatcher::run`] then takes its lease and starts its endpoint worker.
//!
//! Endpoint workers share their round trips. Leases, snapshots, pages of the queue and outcomes each go to MongoDB
//! together with whatever else has queued up, so a thousand quiet endpoints cost little more than one busy one.

mod attempt;
mod budget;
mod endpoint_worker;
mod failure_state;
mod holds;
mod recorder;
mod schedule;
mod snapshot;
mod sweep;
mod throttle;
pub(crate) mod uptime;

use std::{
    collections::{HashMap, HashSet},
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use budget::Budgets;
use carteiro_model::{EndpointId, Timestamp, WorkerId};
use carteiro_net::Sender;
use carteiro_store::{
    Error, Result, Store,
    wakeups::{Origin, Wake},
};
use endpoint_worker::EndpointWorker;
use parking_lot::Mutex;
use recorder::Recorder;
use schedule::Schedule;
use snapshot::Snapshots;
use tokio::{
    sync::Notify,
    task::{self, JoinError, JoinSet},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Metrics, Timing, Worker,
    periodic::{FirstError, NamedTask, Periodic},
    queue::{DueReads, Handoff, LeaseHolder, Leases},
};

const LEASES_IN_A_WRITE: usize = 500;

pub(crate) struct Dispatcher {
    pub store: Store,
    pub worker: WorkerId,
    pub sweep: Periodic,
    timing: Timing,
    sender: Sender,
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
    schedule: Mutex<Schedule>,
    schedule_changed: Notify,
    /// Set while endpoints are waiting for their turn, which asks the endpoint workers to make room.
    is_crowded: AtomicBool,
    /// Set when the last write that was to take leases failed.
    cannot_lease: AtomicBool,
}

/// The endpoint workers that are running, and the endpoints of those that have ended.
#[derive(Default)]
struct LeasedEndpoints {
    tasks: JoinSet<Result<()>>,
    endpoints: HashMap<task::Id, EndpointId>,
    to_release: Vec<EndpointId>,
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
            store,
            worker: worker_id,
            sweep: Periodic::new("sweeping the queue", first_error),
            timing: *timing,
            sender: sender.clone(),
            handoff: webhooks.handoff.clone(),
            leases,
            snapshots,
            due: due.into(),
            recorder,
            budgets: Budgets::new(timing.max_endpoints()),
            metrics: metrics.clone(),
            first_error: first_error.clone(),
            recovering: Mutex::default(),
            schedule: Mutex::default(),
            schedule_changed: Notify::new(),
            is_crowded: AtomicBool::new(false),
            cannot_lease: AtomicBool::new(false),
        };
        (dispatcher.into(), tasks)
    }

    /// Receives a wake-up: `endpoints` have deliveries that are due at `due_from` or later. The queue is read from that
    /// time on, since its index keeps the entries of deleted rows for a while, and walking over them is slow.
    pub fn wake(&self, mut endpoints: Vec<EndpointId>, due_from: Timestamp, origin: Origin) {
        let schedule = self.schedule.lock();
        endpoints.retain(|endpoint| !schedule.notify_running(*endpoint, due_from));
        drop(schedule);
        match origin {
            // Redis, or another worker, chose this worker for them.
            Origin::Assigned => endpoints.into_iter().for_each(|endpoint| self.add_to_schedule(endpoint, due_from)),
            // This process published them. Serving them all here would leave other workers idle, so it offers them
            // through Redis, in a few parts. Redis gives each part to one worker, maybe this one, as `Assigned`.
            Origin::Here => {
                for part in endpoints.chunks(endpoints.len().div_ceil(8).max(1)) {
                    self.store.wakeups().share(Wake::queue(part.into(), due_from));
                }
            }
        }
    }

    fn add_to_schedule(&self, endpoint: EndpointId, due_from: Timestamp) {
        self.schedule.lock().add(endpoint, due_from);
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
        let (leasing, sending) = (self.first_error.log_for("leasing endpoints"), self.first_error.log_for("sending"));
        let mut leased = LeasedEndpoints::default();
        let mut renew_at = Instant::now() + self.timing.renewal();
        while !(stop.is_cancelled() && leased.tasks.is_empty()) {
            tokio::select! {
                Some(ended) = leased.tasks.join_next_with_id() => drop(sending.note(self.ended(&mut leased, ended))),
                () = self.schedule_changed.notified() => {}
                () = sleep_until(renew_at) => {}
                () = stop.cancelled(), if leased.tasks.is_empty() => {}
            }
            while let Some(ended) = leased.tasks.try_join_next_with_id() {
                sending.note(self.ended(&mut leased, ended));
            }
            if Instant::now() >= renew_at {
                renew_at = Instant::now() + self.timing.renewal();
                leasing.note(self.leases.renew(&Vec::from_iter(leased.endpoints.values().copied())).await);
            }
            leasing.note(self.release_and_start(&mut leased, stop).await);
            self.schedule.lock().report_if_idle();
        }
        self.recorder.flush().await;
    }

    fn ended(&self, leased: &mut LeasedEndpoints, ended: Result<(task::Id, Result<()>), JoinError>) -> Result<()> {
        let (task, outcome) = ended.unwrap_or_else(|panic| (panic.id(), Err(Error::fault(panic))));
        let Some(endpoint) = leased.endpoints.remove(&task) else { return outcome };
        leased.to_release.push(endpoint);
        let inbox = self.schedule.lock().remove_running(endpoint);
        let unread_from = inbox.and_then(|inbox| self.handoff.close_inbox(endpoint, &inbox));
        // After a failure, the next try waits for the sweep.
        if let Some(due_from) = unread_from.filter(|_| outcome.is_ok()) {
            self.schedule.lock().add(endpoint, due_from);
        }
        outcome
    }

    /// Releases the leases of the endpoint workers that have ended, and starts new ones for the endpoints that are
    /// waiting.
    async fn release_and_start(self: &Arc<Self>, leased: &mut LeasedEndpoints, stop: &CancellationToken) -> Result<()> {
        self.leases.release(&mem::take(&mut leased.to_release)).await?;
        let room = self.timing.max_endpoints() - leased.tasks.len();
        let next = {
            let mut schedule = self.schedule.lock();
            let next = schedule.take_waiting(if stop.is_cancelled() { 0 } else { room.min(LEASES_IN_A_WRITE) });
            self.is_crowded.store(room == 0 && schedule.has_waiting(), Ordering::Relaxed);
            if !next.is_empty() && schedule.has_waiting() {
                self.schedule_changed.notify_one();
            }
            next
        };
        if next.is_empty() {
            return Ok(());
        }

        let endpoints: Vec<_> = next.keys().copied().collect();
        let acquired = self.leases.acquire(&endpoints).await;
        self.cannot_lease.store(acquired.is_err(), Ordering::Relaxed);
        acquired?;
        let found = self.snapshots.read(&endpoints).await?;
        // Their workspace has been deleted, or has a profile that this process was started without.
        self.leases.release(&Vec::from_iter(found.without_workspace.iter().map(|it| it.endpoint.id))).await?;
        let mut leased_elsewhere: HashMap<WorkerId, Vec<EndpointId>> = HashMap::new();
        for snapshot in found.snapshots {
            let endpoint = snapshot.endpoint.id;
            match snapshot.holder {
                LeaseHolder::ThisWorker(lease) => {
                    let inbox = self.handoff.open_inbox(endpoint);
                    inbox.notify(next[&endpoint]);
                    self.schedule.lock().add_running(endpoint, inbox.clone());
                    let endpoint_worker = EndpointWorker::new(self.clone(), snapshot, lease, inbox, stop.clone());
                    leased.endpoints.insert(leased.tasks.spawn(endpoint_worker.run()).id(), endpoint);
                }
                LeaseHolder::Other(holder) => leased_elsewhere.entry(holder).or_default().push(endpoint),
                LeaseHolder::Nobody => {}
            }
        }
        for (holder, endpoints) in leased_elsewhere {
            let due_from = endpoints.iter().map(|endpoint| next[endpoint]).min().unwrap_or_default();
            self.store.wakeups().pass_to(holder, Wake::queue(endpoints, due_from));
        }
        Ok(())
    }
}
