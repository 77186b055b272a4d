//! Takes deliveries from the queue, closes those that may not be sent, and loads the bodies of the rest.

use std::time::Duration;

use carteiro_model::{DeliveryStatus, ErrorCode};

use super::{EndpointWorker, decide::MOST_IN_FLIGHT};
use crate::{
    deliveries::{AHEAD_OF_BACKLOG, Ending},
    destination::is_test,
    dispatch::{attempt::Ready, capacity::Permit, snapshot::Verdict},
    events::Body,
    leases::LeaseError,
    queue::{Change, Demand, Outcome, Taken},
};

/// How far ahead of its slots a worker reads.
const DELIVERIES_PER_SLOT: usize = 16;
const PAGE_DELIVERIES: usize = 512;
const PAGE_BYTES: u32 = 1024 * 1024;
/// More than this is read apart, so that other endpoints do not wait for it.
const SHARED_READ_BYTES: u32 = 16 * 1024;
/// A delivery whose body was not found waits for as long as it has existed, within these bounds.
const MISSING_BODY_WAIT: (Duration, Duration) = (Duration::from_secs(1), Duration::from_mins(10));

impl EndpointWorker {
    fn page_size(&self) -> usize {
        let a_second = self.snapshot.endpoint.rate_limit.map_or(usize::MAX, |limit| limit as usize);
        (self.slots() * DELIVERIES_PER_SLOT).min(PAGE_DELIVERIES).min(a_second)
    }

    pub(super) async fn read(&mut self) -> Result<(), LeaseError> {
        let demand = Demand { most: self.page_size(), is_failing: self.failures.in_a_row() > 0 };
        let taken = self.queue.take_due(&self.lease, demand).await?;
        let mut taken = self.keep_sendable(taken).await?;
        if self.is_probing()
            && let Some(first) = taken.first()
        {
            self.queue.read_again_from(first.delivery.due_at);
            taken = self.choose_probe(taken).await?;
        }
        let Some(memory) = self.reserve_memory(&mut taken) else { return Ok(()) };
        self.load_bodies(taken, memory).await
    }

    /// Takes what this process has just written, if that and what is ready make no more than a page.
    pub(super) async fn read_inbox(&mut self) -> Result<(), LeaseError> {
        let reserve = |count: usize, bytes: u32| {
            let ready_bytes: u32 = self.ready.iter().map(|ready| ready.taken.delivery.size).sum();
            let fits = self.ready.len() + count <= self.page_size() && ready_bytes + bytes <= PAGE_BYTES;
            if !fits || self.failures.in_a_row() > 0 || self.queue.in_flight() >= MOST_IN_FLIGHT {
                return None;
            }
            self.dispatcher.budgets.spare.bytes.try_take(self.snapshot.owner, bytes as usize)
        };
        let Some((taken, memory)) = self.queue.take_handed(reserve) else { return Ok(()) };
        let taken = self.keep_sendable(taken).await?;
        self.load_bodies(taken, memory).await
    }

    /// Closes those of `taken` that may not be sent, and returns the rest.
    pub(super) async fn keep_sendable(&mut self, taken: Vec<Taken>) -> Result<Vec<Taken>, LeaseError> {
        if taken.iter().any(|taken| matches!(self.snapshot.verdict(taken), Verdict::SnapshotTooOld)) {
            self.refresh().await?;
        }
        Ok(taken.into_iter().filter_map(|taken| self.if_sendable(taken)).collect())
    }

    pub(super) fn if_sendable(&self, taken: Taken) -> Option<Taken> {
        let verdict = self.snapshot.verdict(&taken);
        self.act_on(verdict, taken)
    }

    /// Returns the delivery if it is to be sent.
    fn act_on(&self, verdict: Verdict, taken: Taken) -> Option<Taken> {
        match verdict {
            Verdict::Send => return Some(taken),
            Verdict::SnapshotTooOld => {
                let due_at = taken.delivery.due_at;
                taken.read_again_at(due_at);
            }
            Verdict::Close(ending) => {
                let is_test = is_test(&taken.delivery.event_type, taken.delivery.is_of_example());
                if ending.status == DeliveryStatus::Failed && !is_test {
                    self.failures.note_exhausted(taken.delivery.event_id);
                }
                self.record(taken, Change::Closed(ending));
            }
        }
        None
    }

    fn record(&self, taken: Taken, change: Change) {
        let (lease, retention) = (self.lease.clone(), self.snapshot.workspace.retention);
        self.dispatcher
            .recorder
            .record(Outcome { taken, change, response: None, lease, retention }, self.failures.clone());
    }

    /// Keeps one of `due`, or finds a better one. Probes alternate between the oldest delivery, so that it gets through
    /// its retries, and the newest, which shows whether the endpoint refuses only the old ones.
    async fn choose_probe(&mut self, mut due: Vec<Taken>) -> Result<Vec<Taken>, LeaseError> {
        // While others wait, each worker makes only one probe before it gives way, so counting them would not
        // alternate.
        let newest = if self.is_crowding_others() { rand::random() } else { self.throttle.probes() % 2 == 1 };
        if due[0].delivery.due_at == AHEAD_OF_BACKLOG {
            due.truncate(1);
            Ok(due)
        } else if newest && let Some(head) = self.queue.take_newest_head().await? {
            drop(due);
            self.keep_sendable(vec![head]).await
        } else if self.queue.has_backlog() {
            drop(due);
            let probe = self.queue.take_oldest_or_newest(&self.lease, newest).await?;
            self.keep_sendable(probe.into_iter().collect()).await
        } else {
            due.sort_by_key(|taken| taken.delivery.key);
            Ok(vec![due.swap_remove(if newest { due.len() - 1 } else { 0 })])
        }
    }

    /// Keeps as many of `taken` as there is memory for. With none for even one, they all stay in the queue.
    fn reserve_memory(&mut self, taken: &mut Vec<Taken>) -> Option<Permit> {
        self.granted_memory = None;
        let (owner, spare) = (self.snapshot.owner, self.dispatcher.budgets.spare.bytes.clone());
        if !self.failures.is_serious() {
            let page = self.keep_within(taken, PAGE_BYTES.min(spare.room(owner) as u32 / 2));
            if let Some(memory) = spare.try_take(owner, page as usize) {
                return Some(memory);
            }
        }
        // This budget is only for a body that can be sent at once. One that waited for a slot could hold it for long.
        let one = self.keep_within(taken, 0) as usize;
        let has_free_slot = self.sending.len() < self.slots();
        let memory = has_free_slot.then(|| self.basic_budget().bytes.try_take(owner, one)).flatten();
        if let (None, Some(left_out)) = (&memory, taken.first()) {
            self.queue.leave_from(left_out.delivery.due_at);
            self.lacking_bytes = Some(one);
        }
        memory
    }

    /// Keeps up to a page of `taken`, ending with the first that passes `most` bytes, and returns their size. The rest
    /// stay in the queue.
    fn keep_within(&mut self, taken: &mut Vec<Taken>, most: u32) -> u32 {
        let (page, mut kept, mut bytes) = (taken.len().min(self.page_size()), 0, 0);
        while kept < page && bytes <= most {
            bytes += taken[kept].delivery.size;
            kept += 1;
        }
        if let Some(left_out) = taken.get(kept) {
            self.queue.leave_from(left_out.delivery.due_at);
        }
        taken.truncate(kept);
        bytes
    }

    async fn load_bodies(&mut self, taken: Vec<Taken>, mut memory: Permit) -> Result<(), LeaseError> {
        let events = taken.iter().map(|taken| taken.delivery.event_id).collect();
        let (bodies, workspace) = (&self.dispatcher.handoff.bodies, &self.snapshot.workspace);
        let bodies = match taken.iter().map(|taken| taken.delivery.size).sum::<u32>() <= SHARED_READ_BYTES {
            true => bodies.of_small(events, workspace, &self.dispatcher.body_reads).await?,
            false => bodies.of(events, workspace).await?,
        };
        for taken in taken {
            match bodies.get(&taken.delivery.event_id).cloned() {
                Some(body) if body.is_erased => self.record(taken, Change::Closed(Ending::ERASED)),
                Some(body) => self.make_ready(memory.split(taken.delivery.size as usize), taken, body).await?,
                None => self.postpone(taken),
            }
        }
        Ok(())
    }

    /// Applies what needs the body: the endpoint's channels and filter, and the delivery's template.
    async fn make_ready(&mut self, memory: Permit, taken: Taken, body: Body) -> Result<(), LeaseError> {
        let mut verdict = self.snapshot.verdict_with_body(&taken, &body);
        if matches!(verdict, Verdict::SnapshotTooOld) {
            self.refresh().await?;
            verdict = self.snapshot.verdict_with_body(&taken, &body);
        }
        let Some(taken) = self.act_on(verdict, taken) else { return Ok(()) };
        match self.dispatcher.body_to_send(&taken.delivery, body.bytes, &self.snapshot.workspace.profile).await? {
            Some(bytes) => self.ready.push_back(Ready { taken, body: Body { bytes, ..body }, memory }),
            // It says nothing of the endpoint's health, so it does not count toward switching that off.
            None => self.record(taken, Change::Closed(Ending::failed(Some(ErrorCode::TemplateTooLarge)))),
        }
        Ok(())
    }

    /// A body is written before its deliveries, so one that is not found may yet turn up, as during a restore. The
    /// failure is ours: the delivery stays pending, and the wait is not taken from its retry window.
    fn postpone(&self, taken: Taken) {
        let (delivery, now) = (&taken.delivery, self.dispatcher.store.clock().now());
        tracing::error!(
            delivery.id = %delivery.key.delivery,
            event.id = %delivery.event_id,
            "a delivery's event was not found in the database, and will be looked for again"
        );
        let wait = now.since(delivery.key.delivery.created_at()).clamp(MISSING_BODY_WAIT.0, MISSING_BODY_WAIT.1);
        let window_start = delivery.window_start.map(|start| start + wait);
        self.record(taken, Change::Retry { attempt: None, due_at: now + wait, window_start, exhausted: false });
    }
}
