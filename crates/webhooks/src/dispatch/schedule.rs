//! Which endpoints this process is serving, and which are waiting for it. One that waits holds no socket and no body.

use std::{cmp::Reverse, collections::HashMap, sync::Arc, time::Duration};

use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::Partition;
use tokio::{sync::oneshot, time::Instant};

use super::budget::{Budgets, Grant, Need};
use crate::queue::{HandedRows, Inbox};

/// How often to look whether there is room for the endpoints that are waiting.
const LOOK_EVERY: Duration = Duration::from_millis(25);

#[derive(Default)]
pub(super) struct Schedule {
    /// Those that have an endpoint worker, or will have one once they have been read.
    inboxes: HashMap<EndpointId, Arc<Inbox>>,
    /// Those among them that have yet to be read, oldest first.
    woken: Vec<EndpointId>,
    waiting: HashMap<EndpointId, Waiting>,
    /// For each partition, the latest due time that an endpoint worker which has since ended had read up to.
    read_up_to: HashMap<Partition, Timestamp>,
    /// `None` means at once.
    look_at: Option<Instant>,
    served: u64,
    idle_watchers: Vec<oneshot::Sender<u64>>,
}

struct Waiting {
    /// A lower bound on when its work is due.
    due_from: Timestamp,
    since: Instant,
    need: Need,
}

impl Schedule {
    /// Returns whether the endpoint has a worker to notify.
    pub fn notify_running(&self, endpoint: EndpointId, due_from: Timestamp) -> bool {
        self.inboxes.get(&endpoint).inspect(|inbox| inbox.notify(due_from)).is_some()
    }

    /// Returns whether the endpoint is waiting for room.
    pub fn notify_waiting(&mut self, endpoint: EndpointId, due_from: Timestamp) -> bool {
        self.waiting.get_mut(&endpoint).map(|waiting| waiting.due_from = waiting.due_from.min(due_from)).is_some()
    }

    pub fn is_running(&self, endpoint: EndpointId) -> bool {
        self.inboxes.contains_key(&endpoint)
    }

    pub fn wake(&mut self, endpoint: EndpointId, due_from: Timestamp) {
        if !self.notify_waiting(endpoint, due_from) {
            self.inbox_of_woken(endpoint).notify(due_from);
        }
    }

    /// One that is waiting for room reads its rows when it has some.
    pub fn hand_over(&mut self, endpoint: EndpointId, rows: HandedRows) {
        if !rows.due_from().is_some_and(|due_from| self.notify_waiting(endpoint, due_from)) {
            self.inbox_of_woken(endpoint).hand_over(rows);
        }
    }

    fn inbox_of_woken(&mut self, endpoint: EndpointId) -> &Inbox {
        self.inboxes.entry(endpoint).or_insert_with(|| {
            self.woken.push(endpoint);
            Arc::default()
        })
    }

    pub fn has_woken(&self) -> bool {
        !self.woken.is_empty()
    }

    /// Each must then be [started](Schedule::start) or [removed](Schedule::remove).
    pub fn take_woken(&mut self, most: usize) -> Vec<EndpointId> {
        self.woken.drain(..most.min(self.woken.len())).collect()
    }

    pub fn add_waiting(&mut self, endpoint: EndpointId, due_from: Timestamp, need: Need) {
        if !self.notify_running(endpoint, due_from) {
            let waiting = self.waiting.entry(endpoint).or_insert(Waiting { due_from, since: Instant::now(), need });
            (waiting.due_from, waiting.need) = (waiting.due_from.min(due_from), need);
        }
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// When [`Schedule::take_granted`] is next worth calling, if any endpoint is waiting.
    pub fn next_look(&self) -> Option<Instant> {
        self.has_waiting().then(|| self.look_at.unwrap_or_else(Instant::now))
    }

    /// Takes up to `most` of the waiting endpoints that there is room for. Those whose workspaces and hosts hold the
    /// least come first, and among them those that have waited longest. Each must then be started or removed.
    pub fn take_granted(&mut self, budgets: &Budgets, most: usize) -> Vec<(EndpointId, Grant)> {
        if self.next_look().is_none_or(|look_at| look_at > Instant::now()) {
            return Vec::new();
        }
        let started = Instant::now();
        let with_room = self.waiting.iter().filter_map(|(endpoint, Waiting { since, need, .. })| {
            let room = budgets.room_for(*need, started);
            (room > 0).then_some((Reverse(room), *since, *endpoint, *need))
        });
        let mut with_room: Vec<_> = with_room.collect();
        with_room.sort_unstable_by_key(|&(room, since, ..)| (room, since));
        let granted = with_room.into_iter().filter_map(|(.., endpoint, need)| {
            let grant = budgets.grant(need)?;
            let due_from = self.waiting.remove(&endpoint)?.due_from;
            self.inboxes.entry(endpoint).or_default().notify(due_from);
            Some((endpoint, grant))
        });
        let granted: Vec<_> = granted.take(most).collect();
        // With very many waiting, looking must still take only a small share of the time.
        self.look_at =
            (granted.len() < most).then(|| started + (started.elapsed() * 20).clamp(LOOK_EVERY, LOOK_EVERY * 10));
        granted
    }

    /// The inbox for the endpoint's worker. No other process can have read the endpoint's rows after `leased_since`.
    pub fn start(&mut self, endpoint: EndpointId, leased_since: Timestamp) -> Arc<Inbox> {
        let (inbox, read_up_to) =
            (self.inboxes.entry(endpoint).or_default(), self.read_up_to.get(&Partition::of_endpoint(endpoint)));
        inbox.note_read_up_to(read_up_to.map_or(leased_since, |read_up_to| leased_since.max(*read_up_to)));
        self.served += 1;
        inbox.clone()
    }

    /// Returns a lower bound on the deliveries that are due by `now`, that its inbox was told of, and that nobody has read.
    pub fn remove(&mut self, endpoint: EndpointId, now: Timestamp) -> Option<Timestamp> {
        let inbox = self.inboxes.remove(&endpoint)?;
        let known = self.read_up_to.entry(Partition::of_endpoint(endpoint)).or_insert(Timestamp::EPOCH);
        *known = inbox.read_up_to().max(*known);
        inbox.close(now)
    }

    pub fn when_idle(&mut self) -> oneshot::Receiver<u64> {
        let (watcher, idle) = oneshot::channel();
        self.idle_watchers.push(watcher);
        idle
    }

    pub fn report_if_idle(&mut self) {
        if self.inboxes.is_empty() && self.waiting.is_empty() {
            self.idle_watchers.drain(..).for_each(|watcher| _ = watcher.send(self.served));
        }
    }
}
