//! Takes events in over REST. Requests are committed in groups: each write takes every request that arrived while the
//! one before it ran. A lone request does not wait, and under load many share one round trip.
//!
//! A [`Publication`] is the events of one request, each with its workspace, type and data. The REST handler checks the
//! caller's key, parses the JSON into one, calls [`Publisher::publish`], and answers 202 with the ids. That call sends
//! a [`Request`] to a task that runs [`Writer::commit_all`].

mod group;
mod independent;
mod keyed;
mod publication;
mod recipients;
mod validation;
mod write;

use std::{mem, sync::Arc};

use carteiro_accounts::Accounts;
use carteiro_model::{Reason, Refusal};
use carteiro_outbox::EventTypes;
use carteiro_store::{Error, Pool, Result, Stamp, Store};
use group::Accepted;
pub use independent::IndependentEvent;
use parking_lot::Mutex;
pub use publication::Publication;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    task::{JoinError, JoinSet, spawn_blocking},
};

use crate::{
    Webhooks,
    queue::Handoff,
    workspace_cache::{Rules, WorkspaceCache},
};

/// How much may wait for MongoDB before callers are told to try again later.
const WAITING_BYTES: usize = 48 * 1024 * 1024;
/// Roughly what an event takes in memory beside its `data`.
const EVENT_OVERHEAD: usize = 512;
/// A group is closed once it has this much, since it is copied several times on its way to MongoDB.
const GROUP_BYTES: usize = 1024 * 1024;
/// A second write starts beside the first once this many requests are waiting. Most of a write's time is spent waiting
/// for MongoDB, so two at once are quicker, but a smaller group is not worth a round trip of its own.
const WORTH_OVERLAPPING: usize = 32;

/// The id that receivers will see. Only an event of an independent publication can be refused by itself.
pub type EventAnswer = Result<String, Refusal>;

/// A publication whose caller is waiting for its answer.
struct Request {
    publication: Publication,
    caller: oneshot::Sender<Result<Vec<EventAnswer>>>,
    memory: OwnedSemaphorePermit,
}

/// What it takes to check a group and write it.
#[derive(Clone)]
struct Writer {
    store: Store,
    workspaces: Arc<WorkspaceCache>,
    event_types: EventTypes,
    handoff: Arc<Handoff>,
    /// The stamp of its latest write. Those of the outbox rows that it writes next will be higher.
    written_up_to: Arc<Mutex<Stamp>>,
}

#[derive(Clone)]
pub struct Publisher {
    requests: mpsc::UnboundedSender<Request>,
    /// Those that fill a group by themselves have a task of their own, so that the others do not wait for their writes.
    large_requests: mpsc::UnboundedSender<Request>,
    memory: Arc<Semaphore>,
    accounts: Accounts,
}

impl Publisher {
    /// Its tasks belong to the store's supervisor, and end when the last clone of the publisher is dropped.
    pub fn spawn(webhooks: &Webhooks, accounts: Accounts) -> Self {
        let (store, accounts) = (webhooks.store.through(Pool::Publishing), accounts.through(Pool::Publishing));
        let event_types = webhooks.event_types.through(Pool::Publishing);
        let workspaces = WorkspaceCache::new(store.clone(), accounts.clone(), Rules::Present).into();
        let (handoff, written_up_to) = (webhooks.handoff.clone(), Mutex::new(Stamp::ZERO).into());
        let writer = Writer { store, workspaces, event_types, handoff, written_up_to };
        let spawn = |name| {
            let (requests, received) = mpsc::unbounded_channel();
            writer.store.supervisor().spawn(name, writer.clone().commit_all(received));
            requests
        };
        let (requests, large_requests) = (spawn("publishing"), spawn("publishing large batches"));
        Self { requests, large_requests, memory: Arc::new(Semaphore::new(WAITING_BYTES)), accounts }
    }

    /// Returns the ids that receivers will see, once a majority has the events. It is safe to drop this future.
    pub async fn publish(&self, publication: Publication) -> Result<Vec<String>> {
        Ok(self.publish_traced(publication).await?.into_iter().collect::<Result<_, _>>()?)
    }

    async fn publish_traced(&self, mut publication: Publication) -> Result<Vec<EventAnswer>> {
        let spans = publication.start_spans();
        let outcome = self.commit(publication).await;
        for (index, span) in spans.into_iter().enumerate() {
            match outcome.as_ref().map(|answers| answers.get(index)) {
                Ok(Some(Ok(id))) => span.end(Ok(id)),
                Ok(Some(Err(refusal))) | Err(Error::Refused(refusal)) => span.end(Err(&refusal.reason)),
                _ => span.end(Err(&Reason::Unavailable)),
            }
        }
        outcome
    }

    async fn commit(&self, publication: Publication) -> Result<Vec<EventAnswer>> {
        let size: usize = publication.events.iter().map(|event| event.size() + EVENT_OVERHEAD).sum();
        let memory = self.memory.clone().try_acquire_many_owned(size as u32).map_err(|_| Reason::Unavailable)?;
        let (caller, answer) = oneshot::channel();
        let requests = if size < GROUP_BYTES { &self.requests } else { &self.large_requests };
        // A failed send drops `caller`, which the next line reports.
        let _ = requests.send(Request { publication, caller, memory });
        answer.await.map_err(|_| Error::fault("the publisher did not answer"))?
    }
}

impl Writer {
    async fn commit_all(self, mut requests: mpsc::UnboundedReceiver<Request>) {
        let (mut writes, mut alone) = (JoinSet::new(), JoinSet::new());
        let (mut bytes, mut group) = (0, Vec::new());
        loop {
            let mut next = None;
            tokio::select! {
                Some(request) = requests.recv(), if bytes < GROUP_BYTES => next = Some(request),
                Some(ended) = writes.join_next() => {
                    // Requests whose idempotency keys conflicted with others are written again, each by itself.
                    for retry in unless_panicked(ended).into_iter().flatten() {
                        alone.spawn(keyed::commit_alone(self.clone(), retry));
                    }
                },
                Some(ended) = alone.join_next() => { unless_panicked(ended); },
                else => return,
            };
            while let Some(request) = next {
                bytes += request.memory.num_permits();
                group.push(request);
                next = if bytes < GROUP_BYTES { requests.try_recv().ok() } else { None };
            }
            let is_worth_overlapping = writes.len() == 1 && group.len() >= WORTH_OVERLAPPING;
            if !group.is_empty() && (writes.is_empty() || is_worth_overlapping) {
                // A request whose handler has timed out or been dropped got no 202, so it need not be stored.
                group.retain(|request| !request.caller.is_closed());
                // `check` refuses unknown workspaces and types. `commit`, in `write.rs`, stores the rest and answers
                // them.
                let accepted = self.check(mem::take(&mut group)).await;
                let (quick, slow): (Vec<_>, Vec<_>) = accepted.into_iter().partition(Accepted::is_quick);
                slow.into_iter().for_each(|slow| _ = alone.spawn(self.clone().prepare_and_commit_alone(slow)));
                let writer = self.clone();
                writes.spawn(async { writer.commit(quick.into_iter().filter_map(Accepted::prepared).collect()).await });
                bytes = 0;
            }
        }
    }

    /// For a request that would keep its group waiting.
    async fn prepare_and_commit_alone(self, accepted: Accepted) {
        // A panic drops the request, which its caller reports.
        let Ok(Some(accepted)) = spawn_blocking(|| accepted.prepared()).await else { return };
        for retry in self.clone().commit(vec![accepted]).await {
            keyed::commit_alone(self.clone(), retry).await;
        }
    }
}

impl Accepted {
    fn is_quick(&self) -> bool {
        self.is_quick_to_validate() && self.is_quick_to_route()
    }

    /// The two steps that may parse its data: a schema's check, and routing. `None` if it has been refused.
    fn prepared(self) -> Option<Self> {
        self.validated().map(Self::routed)
    }
}

/// A write that panics fails the requests of its group, and the process goes on.
fn unless_panicked<T>(ended: Result<T, JoinError>) -> Option<T> {
    ended.inspect_err(|error| tracing::error!(%error, "a write of published events failed")).ok()
}
