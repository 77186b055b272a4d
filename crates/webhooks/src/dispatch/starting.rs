//! Starts endpoint workers for the endpoints that have work, and deals with those that end.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering},
};

use carteiro_model::EndpointId;
use carteiro_store::{Error, Result};
use tokio::task::{self, JoinError, JoinSet};

use super::{
    Dispatcher,
    budget::Grant,
    endpoint_worker::{EndpointWorker, Unfinished},
    snapshot::EndpointSnapshot,
};

/// Each read is small, since an endpoint that is woken meanwhile waits for it.
const WOKEN_IN_A_READ: usize = 500;
const GRANTED_IN_A_READ: usize = 100;

type Ended = Result<Option<Unfinished>>;

#[derive(Default)]
pub(super) struct EndpointWorkers {
    pub tasks: JoinSet<Ended>,
    endpoints: HashMap<task::Id, EndpointId>,
}

impl Dispatcher {
    pub(super) fn ended(
        &self,
        workers: &mut EndpointWorkers,
        ended: Result<(task::Id, Ended), JoinError>,
    ) -> Result<()> {
        let (task, outcome) = ended.unwrap_or_else(|panic| (panic.id(), Err(Error::fault(panic))));
        let Some(endpoint) = workers.endpoints.remove(&task) else { return outcome.map(drop) };
        let mut schedule = self.schedule.lock();
        let unread_from = schedule.remove(endpoint, self.store.clock().now());
        // After a failure, the next try waits for the sweep.
        if let Some(Unfinished { due_from, need }) = outcome? {
            schedule.add_waiting(endpoint, due_from, need);
        }
        unread_from.into_iter().for_each(|due_from| schedule.wake(endpoint, due_from));
        Ok(())
    }

    /// Starts endpoint workers for some of the endpoints that have work. Those that had to wait have their socket.
    pub(super) async fn start_some(self: &Arc<Self>, workers: &mut EndpointWorkers) -> Result<()> {
        let mut next: HashMap<EndpointId, Option<Grant>> = {
            let mut schedule = self.schedule.lock();
            let granted = schedule.take_granted(&self.budgets, GRANTED_IN_A_READ).into_iter();
            self.has_waiting.store(schedule.has_waiting(), Ordering::Relaxed);
            let woken = schedule.take_woken(WOKEN_IN_A_READ).into_iter().map(|endpoint| (endpoint, None));
            woken.chain(granted.map(|(endpoint, grant)| (endpoint, Some(grant)))).collect()
        };
        if next.is_empty() {
            return Ok(());
        }
        let found = self.snapshots.read(&Vec::from_iter(next.keys().copied())).await.map(|found| {
            for snapshot in found.snapshots {
                let grant = next.remove(&snapshot.endpoint.id).flatten();
                self.start(snapshot, grant, workers);
            }
        });
        // Their workspace has been deleted, or has a profile that this process was started without, or the read failed.
        let now = self.store.clock().now();
        next.into_keys().for_each(|endpoint| _ = self.schedule.lock().remove(endpoint, now));
        found
    }

    fn start(self: &Arc<Self>, snapshot: EndpointSnapshot, grant: Option<Grant>, workers: &mut EndpointWorkers) {
        let (endpoint, now) = (snapshot.endpoint.id, self.store.clock().now());
        // If it has just gone to another worker, or has just come to this one, a sweep is about to find it.
        let Some(lease) = self.leases.take(endpoint, &snapshot.workspace.id, snapshot.asked_at.0) else {
            self.schedule.lock().remove(endpoint, now);
            return;
        };
        let (grant, mut schedule) = (grant.or_else(|| self.budgets.grant(snapshot.need())), self.schedule.lock());
        let Some(grant) = grant else {
            let due_from = schedule.remove(endpoint, now).unwrap_or(now);
            schedule.add_waiting(endpoint, due_from, snapshot.need());
            return self.has_waiting.store(true, Ordering::Relaxed);
        };
        let inbox = schedule.start(endpoint, lease.since());
        drop(schedule);
        let worker = Box::new(EndpointWorker::new(self.clone(), snapshot, lease, grant, inbox));
        workers.endpoints.insert(workers.tasks.spawn(worker.run()).id(), endpoint);
    }
}
