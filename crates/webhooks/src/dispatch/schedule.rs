//! Which endpoints this process is serving, and which are waiting for it. One that waits holds no lease, no socket and
//! no body.

use std::{cmp::Reverse, collections::HashMap, mem, sync::Arc, time::Duration};

use carteiro_model::{EndpointId, Timestamp};
use tokio::{sync::oneshot, time::Instant};

use super::budget::{Budgets, Grant, Need};
use crate::queue::Inbox;

/// How often to look whether there is room for the endpoints that are waiting.
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// Each endpoint that is not running comes with a lower bound on when its work is due.
#[derive(Default)]
pub(super) struct Schedule {
    running: HashMap<EndpointId, Running>,
    /// A wake-up names only the endpoint, so what these need is not known yet.
    woken: HashMap<EndpointId, Timestamp>,
    waiting: HashMap<EndpointId, Waiting>,
    /// `None` means at once.
    look_at: Option<Instant>,
    served: u64,
    idle_watchers: Vec<oneshot::Sender<u64>>,
}

struct Running {
    inbox: Arc<Inbox>,
    /// When its lease was taken, or last renewed.
    leased_at: Instant,
}

struct Waiting {
    due_from: Timestamp,
    since: Instant,
    need: Need,
}

impl Schedule {
    /// Returns whether the endpoint has a worker to notify.
    pub fn notify_running(&self, endpoint: EndpointId, due_from: Timestamp) -> bool {
        self.running.get(&endpoint).inspect(|running| running.inbox.notify(due_from)).is_some()
    }

    /// Returns whether the endpoint is waiting for room.
    pub fn notify_waiting(&mut self, endpoint: EndpointId, due_from: Timestamp) -> bool {
        self.waiting.get_mut(&endpoint).map(|waiting| waiting.due_from = waiting.due_from.min(due_from)).is_some()
    }

    pub fn add_woken(&mut self, endpoint: EndpointId, due_from: Timestamp) {
        if !self.notify_running(endpoint, due_from) && !self.notify_waiting(endpoint, due_from) {
            self.woken.entry(endpoint).and_modify(|known| *known = due_from.min(*known)).or_insert(due_from);
        }
    }

    pub fn take_woken(&mut self) -> HashMap<EndpointId, Timestamp> {
        mem::take(&mut self.woken)
    }

    pub fn add_waiting(&mut self, endpoint: EndpointId, due_from: Timestamp, need: Need) {
        let due_from = self.woken.remove(&endpoint).map_or(due_from, |woken| woken.min(due_from));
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
    /// least come first, and among them those that have waited longest.
    pub fn take_granted(&mut self, budgets: &Budgets, most: usize) -> Vec<(EndpointId, Timestamp, Grant)> {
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
            Some((endpoint, self.waiting.remove(&endpoint)?.due_from, grant))
        });
        let granted: Vec<_> = granted.take(most).collect();
        // With very many waiting, looking must still take only a small share of the time.
        self.look_at =
            (granted.len() < most).then(|| started + (started.elapsed() * 20).clamp(LOOK_EVERY, LOOK_EVERY * 10));
        granted
    }

    pub fn running_count(&self) -> usize {
        self.running.len()
    }

    pub fn add_running(&mut self, endpoint: EndpointId, inbox: Arc<Inbox>, leased_at: Instant) {
        // It may have been woken or found again while its lease was being taken.
        self.woken.remove(&endpoint).inspect(|due_from| inbox.notify(*due_from));
        self.waiting.remove(&endpoint).inspect(|waiting| inbox.notify(waiting.due_from));
        self.running.insert(endpoint, Running { inbox, leased_at });
        self.served += 1;
    }

    pub fn leased_longer_than(&self, age: Duration) -> Vec<EndpointId> {
        let now = Instant::now();
        self.running
            .iter()
            .filter(|(_, running)| now - running.leased_at > age)
            .map(|(endpoint, _)| *endpoint)
            .collect()
    }

    pub fn note_renewed(&mut self, endpoints: &[EndpointId], at: Instant) {
        for endpoint in endpoints {
            self.running.entry(*endpoint).and_modify(|running| running.leased_at = at);
        }
    }

    pub fn remove_running(&mut self, endpoint: EndpointId) -> Option<Arc<Inbox>> {
        self.running.remove(&endpoint).map(|running| running.inbox)
    }

    pub fn when_idle(&mut self) -> oneshot::Receiver<u64> {
        let (watcher, idle) = oneshot::channel();
        self.idle_watchers.push(watcher);
        idle
    }

    pub fn report_if_idle(&mut self) {
        if self.running.is_empty() && self.woken.is_empty() && self.waiting.is_empty() {
            self.idle_watchers.drain(..).for_each(|watcher| _ = watcher.send(self.served));
        }
    }
}
