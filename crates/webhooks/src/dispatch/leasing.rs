//! The dispatcher's writes: taking leases and starting their endpoint workers, renewing them, and releasing them.
//!
//! Each write is small, since an endpoint that is woken meanwhile waits for it.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, atomic::Ordering},
};

use bson::doc;
use carteiro_model::{EndpointId, Timestamp, WorkerId, WorkspaceId};
use carteiro_store::{Error, Result, all, wakeups::Wake};
use serde::Deserialize;
use tokio::{
    task::{self, JoinError, JoinSet},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

use super::{
    Dispatcher,
    budget::{Grant, Need},
    capacity::Owner,
    endpoint_worker::{EndpointWorker, Unfinished},
};
use crate::{
    endpoints::{FailureRecord, records},
    queue::LeaseHolder,
};

const LEASES_IN_A_WRITE: usize = 100;

type Ended = Result<Option<Unfinished>>;

/// The endpoint workers that are running, and the endpoints of those that have ended.
#[derive(Default)]
pub(super) struct LeasedEndpoints {
    pub tasks: JoinSet<Ended>,
    endpoints: HashMap<task::Id, EndpointId>,
    pub to_release: HashSet<EndpointId>,
}

/// Endpoints to lease, each with a lower bound on when its work is due. Those that had to wait have their socket.
type Next = HashMap<EndpointId, (Timestamp, Option<Grant>)>;

impl Dispatcher {
    pub(super) fn ended(
        &self,
        leased: &mut LeasedEndpoints,
        ended: Result<(task::Id, Ended), JoinError>,
    ) -> Result<()> {
        let (task, outcome) = ended.unwrap_or_else(|panic| (panic.id(), Err(Error::fault(panic))));
        let Some(endpoint) = leased.endpoints.remove(&task) else { return outcome.map(drop) };
        leased.to_release.insert(endpoint);
        let inbox = self.schedule.lock().remove_running(endpoint);
        let unread_from = inbox.and_then(|inbox| self.handoff.close_inbox(endpoint, &inbox));
        // After a failure, the next try waits for the sweep.
        if let Some(Unfinished { due_from, need }) = outcome? {
            self.schedule.lock().add_waiting(endpoint, due_from, need);
        }
        unread_from.inspect(|due_from| self.schedule.lock().add_woken(endpoint, *due_from));
        Ok(())
    }

    /// Starts endpoint workers for some of the endpoints that have work, and releases some of the leases of those that
    /// have ended.
    pub(super) async fn start_and_release(
        self: &Arc<Self>,
        leased: &mut LeasedEndpoints,
        stop: &CancellationToken,
    ) -> Result<()> {
        let next = if stop.is_cancelled() { Next::new() } else { self.choose_next().await? };
        // A release that came later would take away the lease that is about to be taken again.
        next.keys().for_each(|endpoint| _ = leased.to_release.remove(endpoint));
        // When stopping, many small writes could each have to wait for a MongoDB that is down.
        let most = if stop.is_cancelled() { usize::MAX } else { LEASES_IN_A_WRITE };
        let to_release: Vec<_> = leased.to_release.extract_if(|_| true).take(most).collect();
        let (started, released) = tokio::join!(self.start(next, leased, stop), self.leases.release(&to_release));
        started.and(released)
    }

    /// A few woken endpoints are leased straight away, which saves a read. Many take their turn with those that wait.
    async fn choose_next(&self) -> Result<Next> {
        let mut woken = self.schedule.lock().take_woken();
        if woken.len() > LEASES_IN_A_WRITE {
            let needs = self.needs_of(woken.keys().copied().collect()).await?;
            let mut schedule = self.schedule.lock();
            needs.into_iter().for_each(|(endpoint, need)| schedule.add_waiting(endpoint, woken[&endpoint], need));
            woken.clear();
        }
        let mut schedule = self.schedule.lock();
        let granted = schedule.take_granted(&self.budgets, LEASES_IN_A_WRITE).into_iter();
        self.has_waiting.store(schedule.has_waiting(), Ordering::Relaxed);
        let woken = woken.into_iter().map(|(endpoint, due_from)| (endpoint, (due_from, None)));
        Ok(woken.chain(granted.map(|(endpoint, due_from, grant)| (endpoint, (due_from, Some(grant))))).collect())
    }

    async fn needs_of(&self, endpoints: Vec<EndpointId>) -> Result<Vec<(EndpointId, Need)>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Row {
            #[serde(rename = "_id")]
            id: EndpointId,
            workspace_id: WorkspaceId,
            url: String,
            enabled: bool,
            failing: Option<FailureRecord>,
        }
        let rows = records(&self.store).clone_with_type::<Row>();
        let fields = doc! { "workspaceId": 1, "url": 1, "enabled": 1, "failing": 1 };
        let found = all(rows.find(doc! { "_id": { "$in": endpoints } }).projection(fields).batch_size(10_000)).await?;
        let need = |Row { id, workspace_id, url, enabled, failing }| {
            (id, Need::of(Owner::new(id, &workspace_id, &url), enabled, failing.as_ref()))
        };
        Ok(found.into_iter().map(need).collect())
    }

    async fn start(
        self: &Arc<Self>,
        mut next: Next,
        leased: &mut LeasedEndpoints,
        stop: &CancellationToken,
    ) -> Result<()> {
        if next.is_empty() {
            return Ok(());
        }
        let endpoints: Vec<_> = next.keys().copied().collect();
        let asked_at = Instant::now();
        let acquired = self.leases.acquire(&endpoints).await;
        self.cannot_lease.store(acquired.is_err(), Ordering::Relaxed);
        acquired?;
        let found = self.snapshots.read(&endpoints).await?;
        // Their workspace has been deleted, or has a profile that this process was started without.
        leased.to_release.extend(found.without_workspace.iter().map(|it| it.endpoint.id));

        let mut leased_elsewhere: HashMap<WorkerId, (Vec<EndpointId>, Timestamp)> = HashMap::new();
        for snapshot in found.snapshots {
            let endpoint = snapshot.endpoint.id;
            let Some((due_from, grant)) = next.remove(&endpoint) else { continue };
            match snapshot.holder {
                LeaseHolder::ThisWorker(lease) => {
                    let Some(grant) = grant.or_else(|| self.budgets.grant(snapshot.need())) else {
                        self.schedule.lock().add_waiting(endpoint, due_from, snapshot.need());
                        leased.to_release.insert(endpoint);
                        continue;
                    };
                    let inbox = self.handoff.open_inbox(endpoint);
                    inbox.notify(due_from);
                    self.schedule.lock().add_running(endpoint, inbox.clone(), asked_at);
                    let worker = EndpointWorker::new(self.clone(), snapshot, lease, grant, inbox, stop.clone());
                    leased.endpoints.insert(leased.tasks.spawn(worker.run()).id(), endpoint);
                }
                LeaseHolder::Other(holder) => {
                    let (endpoints, earliest) = leased_elsewhere.entry(holder).or_insert((Vec::new(), due_from));
                    endpoints.push(endpoint);
                    *earliest = due_from.min(*earliest);
                }
                LeaseHolder::Nobody => {}
            }
        }
        for (holder, (endpoints, due_from)) in leased_elsewhere {
            self.store.wakeups().pass_to(holder, Wake::queue(endpoints, due_from));
        }
        Ok(())
    }

    /// Each lease is renewed by its own age. Renewing thousands at one moment would keep MongoDB from all else.
    pub(super) async fn renew_leases(&self) -> Result<()> {
        let due = self.schedule.lock().leased_longer_than(self.timing.endpoint_renewal());
        for endpoints in due.chunks(LEASES_IN_A_WRITE) {
            let asked_at = Instant::now();
            self.leases.renew(endpoints).await?;
            self.schedule.lock().note_renewed(endpoints, asked_at);
        }
        Ok(())
    }
}
