use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use carteiro_model::{EndpointId, Timestamp};
use tokio::sync::oneshot;

use crate::queue::Inbox;

/// Which endpoints this process is serving, and which are waiting for it.
#[derive(Default)]
pub(super) struct Schedule {
    running: HashMap<EndpointId, Arc<Inbox>>,
    /// Each with a lower bound on when its work is due.
    waiting: BTreeMap<EndpointId, Timestamp>,
    /// The last one that was taken from `waiting`. The next are taken from there on, so that all get a turn.
    taken_up_to: Option<EndpointId>,
    served: u64,
    idle_watchers: Vec<oneshot::Sender<u64>>,
}

impl Schedule {
    /// Returns whether the endpoint has a worker to notify.
    pub fn notify_running(&self, endpoint: EndpointId, due_from: Timestamp) -> bool {
        self.running.get(&endpoint).inspect(|inbox| inbox.notify(due_from)).is_some()
    }

    pub fn add(&mut self, endpoint: EndpointId, due_from: Timestamp) {
        if !self.notify_running(endpoint, due_from) {
            self.waiting.entry(endpoint).and_modify(|known| *known = due_from.min(*known)).or_insert(due_from);
        }
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn take_waiting(&mut self, most: usize) -> BTreeMap<EndpointId, Timestamp> {
        let from = self.taken_up_to.unwrap_or(EndpointId::MIN);
        let in_turn = self.waiting.range(from..).chain(self.waiting.range(..from));
        let chosen: Vec<_> = in_turn.take(most).map(|(endpoint, _)| *endpoint).collect();
        self.taken_up_to = chosen.last().copied().or(self.taken_up_to);
        chosen.iter().filter_map(|endpoint| self.waiting.remove_entry(endpoint)).collect()
    }

    pub fn add_running(&mut self, endpoint: EndpointId, inbox: Arc<Inbox>) {
        // It may have been woken again while its lease was being taken.
        self.waiting.remove(&endpoint).inspect(|due_from| inbox.notify(*due_from));
        self.running.insert(endpoint, inbox);
        self.served += 1;
    }

    pub fn remove_running(&mut self, endpoint: EndpointId) -> Option<Arc<Inbox>> {
        self.running.remove(&endpoint)
    }

    pub fn when_idle(&mut self) -> oneshot::Receiver<u64> {
        let (watcher, idle) = oneshot::channel();
        self.idle_watchers.push(watcher);
        idle
    }

    pub fn report_if_idle(&mut self) {
        if self.running.is_empty() && self.waiting.is_empty() {
            self.idle_watchers.drain(..).for_each(|watcher| _ = watcher.send(self.served));
        }
    }
}
