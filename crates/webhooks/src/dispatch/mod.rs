//! Sends what is due. It schedules endpoints, not deliveries: a worker leases an endpoint and runs a *lane* for it.
//!
//! Lanes share their round trips. Leases, readings of endpoints, pages of the queue and outcomes each go to MongoDB
//! in batches of whatever has queued up, so a thousand quiet endpoints cost little more than one busy one.

mod attempt;
mod budget;
mod chores;
mod due;
mod hand;
mod lane;
pub(crate) mod leases;
mod recorder;
mod signal;
mod standing;
mod sweep;
mod throttle;
mod vitals;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use budget::Budgets;
use carteiro_accounts::Accounts;
use carteiro_model::{EndpointId, Timestamp, WorkerId};
use carteiro_net::Sender;
use carteiro_store::{
    Error, Result, Store, Trouble,
    wakeups::{Origin, Wake},
};
use due::DueReader;
use lane::Lane;
use parking_lot::Mutex;
use recorder::Recorder;
use signal::Signal;
use standing::Standings;
use tokio::{
    sync::Notify,
    task::{self, JoinError, JoinSet},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use crate::{Meters, Timing, deliveries::QueueRow, events::Bodies};

const CLAIMS_AT_ONCE: usize = 500;

pub(crate) struct Dispatch {
    store: Store,
    worker: WorkerId,
    timing: Timing,
    sender: Sender,
    bodies: Arc<Bodies>,
    standings: Standings,
    due: DueReader,
    recorder: Recorder,
    budgets: Budgets,
    meters: Arc<Meters>,
    /// The endpoints that had a running recovery at the last sweep.
    recovering: Mutex<HashSet<EndpointId>>,
    board: Mutex<Board>,
    board_changed: Notify,
    /// Set while endpoints are waiting for a lane, which asks the running ones to make room.
    crowded: AtomicBool,
}

#[derive(Default)]
struct Board {
    /// One for each running lane.
    signals: HashMap<EndpointId, Arc<Signal>>,
    /// Endpoints with work and no lane, and a lower bound on when that work is due.
    wanted: BTreeMap<EndpointId, Timestamp>,
    /// Where the last claim stopped, so that endpoints wait in turn.
    claimed_up_to: Option<EndpointId>,
}

impl Board {
    fn signal(&self, endpoint: EndpointId, floor: Timestamp) -> bool {
        self.signals.get(&endpoint).inspect(|signal| signal.raise(floor)).is_some()
    }

    fn want(&mut self, endpoint: EndpointId, floor: Timestamp) {
        if !self.signal(endpoint, floor) {
            self.wanted.entry(endpoint).and_modify(|known| *known = floor.min(*known)).or_insert(floor);
        }
    }

    fn take_wanted(&mut self, most: usize) -> BTreeMap<EndpointId, Timestamp> {
        let from = self.claimed_up_to.unwrap_or(EndpointId::MIN);
        let in_turn = self.wanted.range(from..).chain(self.wanted.range(..from));
        let chosen: Vec<_> = in_turn.take(most).map(|(endpoint, _)| *endpoint).collect();
        self.claimed_up_to = chosen.last().copied().or(self.claimed_up_to);
        chosen.iter().filter_map(|endpoint| self.wanted.remove_entry(endpoint)).collect()
    }
}

/// The running lanes, and the leases of those that have ended.
#[derive(Default)]
struct Lanes {
    tasks: JoinSet<Result<()>>,
    endpoints: HashMap<task::Id, EndpointId>,
    to_release: Vec<EndpointId>,
}

impl Dispatch {
    pub fn new(
        store: Store,
        accounts: Accounts,
        sender: Sender,
        bodies: Arc<Bodies>,
        meters: Arc<Meters>,
        worker: WorkerId,
        timing: Timing,
    ) -> Arc<Self> {
        Arc::new(Self {
            standings: Standings::new(store.clone(), accounts),
            due: DueReader::new(store.clone()),
            recorder: Recorder::spawn(store.clone(), meters.clone()),
            meters,
            recovering: Mutex::default(),
            budgets: Budgets::new(timing.lanes),
            board: Mutex::default(),
            board_changed: Notify::new(),
            crowded: AtomicBool::new(false),
            store,
            worker,
            timing,
            sender,
            bodies,
        })
    }

    pub fn wake(&self, mut endpoints: Vec<EndpointId>, floor: Timestamp, origin: Origin) {
        let mut board = self.board.lock();
        endpoints.retain(|endpoint| !board.signal(*endpoint, floor));
        if origin == Origin::Assigned && !endpoints.is_empty() {
            endpoints.into_iter().for_each(|endpoint| board.want(endpoint, floor));
            self.board_changed.notify_one();
            return;
        }
        drop(board);
        // In a few parts, so that the endpoints of one event can go to different workers.
        for part in endpoints.chunks(endpoints.len().div_ceil(8).max(1)) {
            self.store.wakeups().share(Wake::Queue { endpoints: part.into(), floor });
        }
    }

    /// Gives running lanes their new rows, and returns the endpoints that have no lane here.
    pub fn offer(&self, rows: BTreeMap<EndpointId, Vec<QueueRow>>) -> Vec<EndpointId> {
        let (board, mut without_lane) = (self.board.lock(), Vec::new());
        for (endpoint, rows) in rows {
            match board.signals.get(&endpoint) {
                Some(signal) => signal.offer(rows),
                None => without_lane.push(endpoint),
            }
        }
        without_lane
    }

    /// Runs lanes until `stop`, and then until their attempts have finished and been recorded.
    pub async fn run(self: &Arc<Self>, stop: &CancellationToken) {
        let (trouble, lane_trouble) = (Trouble::new("leasing endpoints"), Trouble::new("sending"));
        let mut lanes = Lanes::default();
        let mut renew_at = Instant::now() + self.timing.renewal();
        while !(stop.is_cancelled() && lanes.tasks.is_empty()) {
            tokio::select! {
                Some(ended) = lanes.tasks.join_next_with_id() => drop(lane_trouble.note(self.retire(&mut lanes, ended))),
                () = self.board_changed.notified() => {}
                () = sleep_until(renew_at) => {}
                () = stop.cancelled(), if lanes.tasks.is_empty() => {}
            }
            while let Some(ended) = lanes.tasks.try_join_next_with_id() {
                lane_trouble.note(self.retire(&mut lanes, ended));
            }
            if Instant::now() >= renew_at {
                renew_at = Instant::now() + self.timing.renewal();
                trouble.note(leases::renew(self, lanes.endpoints.values().copied().collect()).await);
            }
            trouble.note(self.tend(&mut lanes, stop).await);
        }
        self.recorder.flush().await;
    }

    /// Sweeps, and sends what that finds. Returns whether it found anything.
    pub async fn drain_once(self: &Arc<Self>) -> Result<bool> {
        let (mut lanes, never) = (Lanes::default(), CancellationToken::new());
        self.sweep(true).await?;
        self.tend(&mut lanes, &never).await?;
        let (found, mut outcome) = (!lanes.tasks.is_empty(), Ok(()));
        while let Some(ended) = lanes.tasks.join_next_with_id().await {
            outcome = outcome.and(self.retire(&mut lanes, ended));
        }
        self.recorder.flush().await;
        leases::release(self, lanes.to_release).await?;
        outcome.map(|()| found)
    }

    fn retire(&self, lanes: &mut Lanes, ended: Result<(task::Id, Result<()>), JoinError>) -> Result<()> {
        let (task, outcome) = ended.unwrap_or_else(|panic| (panic.id(), Err(Error::fault(panic))));
        let Some(endpoint) = lanes.endpoints.remove(&task) else { return outcome };
        lanes.to_release.push(endpoint);
        let mut board = self.board.lock();
        let missed = board.signals.remove(&endpoint).and_then(|signal| {
            signal.decline(&signal.take_offered());
            signal.take_due(self.store.clock().now())
        });
        // After a failure, the sweep sets the pace of new tries.
        if let Some(floor) = missed.filter(|_| outcome.is_ok()) {
            board.want(endpoint, floor);
        }
        outcome
    }

    /// Lets go of ended lanes' endpoints, and starts lanes for wanted ones.
    async fn tend(self: &Arc<Self>, lanes: &mut Lanes, stop: &CancellationToken) -> Result<()> {
        leases::release(self, std::mem::take(&mut lanes.to_release)).await?;
        let room = self.timing.lanes - lanes.tasks.len();
        let wanted = {
            let mut board = self.board.lock();
            let wanted = board.take_wanted(if stop.is_cancelled() { 0 } else { room.min(CLAIMS_AT_ONCE) });
            self.crowded.store(room == 0 && !board.wanted.is_empty(), Ordering::Relaxed);
            if !wanted.is_empty() && !board.wanted.is_empty() {
                self.board_changed.notify_one();
            }
            wanted
        };
        let mut elsewhere: HashMap<WorkerId, Vec<EndpointId>> = HashMap::new();
        for standing in leases::claim(self, wanted.keys().copied().collect()).await? {
            let endpoint = standing.endpoint.id;
            match standing.holder() {
                Some(holder) if holder == self.worker => {
                    let signal = Arc::new(Signal::default());
                    let mut board = self.board.lock();
                    let later = board.wanted.remove(&endpoint);
                    wanted.get(&endpoint).into_iter().chain(&later).for_each(|floor| signal.raise(*floor));
                    board.signals.insert(endpoint, signal.clone());
                    let lane = Lane::new(self.clone(), standing, signal, stop.clone());
                    lanes.endpoints.insert(lanes.tasks.spawn(lane.run()).id(), endpoint);
                }
                Some(holder) => elsewhere.entry(holder).or_default().push(endpoint),
                None => {}
            }
        }
        for (holder, endpoints) in elsewhere {
            let floor = endpoints.iter().filter_map(|endpoint| wanted.get(endpoint)).min().copied().unwrap_or_default();
            self.store.wakeups().pass_to(holder, Wake::Queue { endpoints, floor });
        }
        Ok(())
    }
}
