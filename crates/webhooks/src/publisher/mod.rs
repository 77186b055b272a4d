//! Group commit: each write takes every publication that queued up while the one before it ran.

mod audience;
mod group;
mod keyed;
mod write;

use std::sync::Arc;

use audience::Audience;
use carteiro_accounts::Accounts;
use carteiro_model::{OnField, Reason, Refusal, limits};
use carteiro_outbox::{EventInput, NewEvent, workspaces_of};
use carteiro_store::{
    Error, Result, Store,
    idempotency::{Claim, IdempotencyKey},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    task::JoinSet,
};

use crate::{Webhooks, handoff::Handoff};

/// How much may wait for MongoDB before publishers are told to come back.
const QUEUE_BYTES: usize = 48 * 1024 * 1024;
/// Roughly what an event takes in memory beside its `data`.
const EVENT_OVERHEAD: usize = 512;
/// A group is closed once it has this much, since it is copied several times on its way to MongoDB.
const GROUP_BYTES: usize = 1024 * 1024;
/// Most of a write is waiting, so a group of this many starts beside it. A smaller one would not repay its round trip.
const WORTH_OVERLAPPING: usize = 24;

/// The events of one request, which are accepted or refused together.
pub struct Publication {
    events: Vec<NewEvent>,
    /// One for each event.
    event_claims: Vec<Option<Claim>>,
    claim: Option<Claim>,
    /// Whether a refusal names its event by index.
    is_batch: bool,
}

impl Publication {
    pub fn single(input: EventInput, key: Option<&IdempotencyKey>) -> Result<Self> {
        Self::new(vec![input], key, false)
    }

    pub fn batch(inputs: Vec<EventInput>, key: Option<&IdempotencyKey>) -> Result<Self> {
        Self::check_batch_length(inputs.len())?;
        Self::new(inputs, key, true)
    }

    pub fn check_batch_length(length: usize) -> Result<(), Refusal> {
        if length > limits::BATCH_EVENTS {
            return Err(Reason::TooLarge { limit: format!("{} events", limits::BATCH_EVENTS) }.on("events"));
        }
        Ok(())
    }

    fn new(inputs: Vec<EventInput>, key: Option<&IdempotencyKey>, is_batch: bool) -> Result<Self> {
        let mut this = Self { events: Vec::new(), event_claims: Vec::new(), claim: None, is_batch };
        let mut event_keys = Vec::new();
        for (index, mut input) in inputs.into_iter().enumerate() {
            let typed_key = input.idempotency_key.take();
            let event_key = typed_key.as_deref().map(IdempotencyKey::parse).transpose().on("idempotencyKey");
            let event_key = event_key.map_err(|refusal| this.at(index, refusal))?;
            let event = NewEvent::parse(input).map_err(|refusal| this.at(index, refusal))?;
            this.event_claims
                .push(event_key.map(|key| key.claim(Some(&event.workspace), "event", &event)).transpose()?);
            this.events.push(event);
            event_keys.push(typed_key);
        }
        if let Some(key) = key {
            let workspaces = workspaces_of(&this.events);
            let claim = key.claim(None, "publish", &(is_batch, &this.events, event_keys))?;
            this.claim = Some(claim.about(workspaces.first().filter(|_| workspaces.len() == 1)));
        }
        Ok(this)
    }

    fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.claim.iter().chain(self.event_claims.iter().flatten())
    }

    fn at(&self, index: usize, refusal: Refusal) -> Refusal {
        if self.is_batch { refusal.within(&format!("events[{index}]")) } else { refusal }
    }
}

struct Waiting {
    publication: Publication,
    caller: oneshot::Sender<Result<Vec<String>>>,
    room: OwnedSemaphorePermit,
}

#[derive(Clone)]
struct Destination {
    store: Store,
    accounts: Accounts,
    handoff: Arc<Handoff>,
}

#[derive(Clone)]
pub struct Publisher {
    queue: mpsc::UnboundedSender<Waiting>,
    room: Arc<Semaphore>,
}

impl Publisher {
    /// Its task ends when the last clone is dropped.
    pub fn spawn(webhooks: &Webhooks, accounts: Accounts) -> Self {
        let (queue, queued) = mpsc::unbounded_channel::<Waiting>();
        let to = Destination { store: webhooks.store.clone(), accounts, handoff: webhooks.handoff.clone() };
        tokio::spawn(commit_all(to, queued));
        Self { queue, room: Arc::new(Semaphore::new(QUEUE_BYTES)) }
    }

    /// Returns the ids that receivers will see, once a majority has the events. It is safe to drop this future.
    pub async fn publish(&self, publication: Publication) -> Result<Vec<String>> {
        let size: usize = publication.events.iter().map(|event| event.data.get().len() + EVENT_OVERHEAD).sum();
        let room = self.room.clone().try_acquire_many_owned(size as u32).map_err(|_| Reason::Unavailable)?;
        let (caller, answer) = oneshot::channel();
        // A failed send drops `caller`, which the next line reports.
        let _ = self.queue.send(Waiting { publication, caller, room });
        answer.await.map_err(|_| Error::fault("the publisher has stopped"))?
    }
}

async fn commit_all(to: Destination, mut queued: mpsc::UnboundedReceiver<Waiting>) {
    let (mut audience, mut writes) = (Audience::default(), JoinSet::new());
    let (mut bytes, mut group) = (0, Vec::new());
    loop {
        let mut next = tokio::select! {
            Some(waiting) = queued.recv(), if bytes < GROUP_BYTES => Some(waiting),
            Some(_) = writes.join_next() => None,
            else => return,
        };
        while let Some(waiting) = next {
            bytes += waiting.room.num_permits();
            group.push(waiting);
            next = if bytes < GROUP_BYTES { queued.try_recv().ok() } else { None };
        }
        let is_worth_overlapping = writes.len() == 1 && group.len() >= WORTH_OVERLAPPING;
        if !group.is_empty() && (writes.is_empty() || is_worth_overlapping) {
            // Whoever gave up was told that the outcome is unknown, and will publish again.
            group.retain(|waiting| !waiting.caller.is_closed());
            let accepted = group::check(&to, &mut audience, std::mem::take(&mut group)).await;
            writes.spawn(group::commit(to.clone(), accepted));
            bytes = 0;
        }
    }
}
