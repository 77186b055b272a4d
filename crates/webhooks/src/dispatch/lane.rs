//! One leased endpoint: reads its due deliveries and keeps as many in flight as it has earned.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use carteiro_model::{DeliveryStatus, Timestamp};
use carteiro_store::{Error, Result};
use tokio::{
    sync::OwnedSemaphorePermit,
    task::{JoinError, JoinSet},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use super::{
    Dispatch,
    attempt::{Ready, Target, attempt},
    budget::Budget,
    chores,
    due::Request,
    hand::{Hand, Ticket},
    recorder::{Change, Report},
    signal::Signal,
    standing::{Standing, Verdict},
    throttle::Throttle,
};
use crate::{deliveries::QueueRow, endpoints::Chore};

/// How far ahead of its slots a lane reads.
const ROWS_PER_SLOT: usize = 16;
const PAGE_ROWS: usize = 512;
const PAGE_BYTES: u32 = 1024 * 1024;
/// A lane reads no more while it has this many deliveries unrecorded.
const FULL_HAND: usize = 1_024;
/// How long a busy lane keeps its place while other endpoints wait for one.
const TURN: Duration = Duration::from_secs(10);

pub(super) struct Lane {
    dispatch: Arc<Dispatch>,
    standing: Standing,
    /// Made from `standing` when it is first needed.
    target: Option<Arc<Target>>,
    signal: Arc<Signal>,
    stop: CancellationToken,
    hand: Arc<Hand>,
    ready: VecDeque<Ready>,
    attempts: JoinSet<Result<bool>>,
    throttle: Throttle,
    /// The time from which the queue may hold due deliveries that are not in hand.
    unread_from: Option<Timestamp>,
    has_backlog: bool,
    /// A socket that this lane had to wait for.
    socket: Option<OwnedSemaphorePermit>,
}

impl Lane {
    pub fn new(dispatch: Arc<Dispatch>, standing: Standing, signal: Arc<Signal>, stop: CancellationToken) -> Self {
        Self {
            dispatch,
            standing,
            target: None,
            hand: Hand::new(signal.clone()),
            signal,
            stop,
            ready: VecDeque::new(),
            attempts: JoinSet::new(),
            throttle: Throttle::new(Instant::now()),
            unread_from: None,
            has_backlog: false,
            socket: None,
        }
    }

    /// Returns only when every outcome is stored, so that the lease can be let go.
    pub async fn run(mut self) -> Result<()> {
        let outcome = self.work().await;
        self.wind_down().await;
        outcome
    }

    async fn wind_down(&mut self) {
        self.ready.clear();
        self.socket = None;
        while self.attempts.join_next().await.is_some() {}
        self.hand.down_to(0).await;
    }

    async fn work(&mut self) -> Result<()> {
        let started = Instant::now();
        let mut last_busy = started;
        loop {
            while let Some(ended) = self.attempts.try_join_next() {
                self.note(ended)?;
            }
            let is_crowded = self.dispatch.crowded.load(Ordering::Relaxed);
            if self.stop.is_cancelled() || (is_crowded && started.elapsed() > TURN) {
                return Ok(());
            }
            // Read once and before the checks: the recorder can shrink it at any moment, and `wait` must notice that.
            let held = self.hand.len();
            let signalled = self.signal.take_due(self.now());
            self.unread_from = self.unread_from.into_iter().chain(signalled).min();
            if signalled.is_some() || self.can_read() || self.can_send() {
                if !self.step().await? {
                    return Ok(());
                }
                last_busy = Instant::now();
            } else if held > 0 || !self.attempts.is_empty() {
                self.wait(held, None).await?;
                last_busy = Instant::now();
            } else if is_crowded || last_busy.elapsed() >= self.dispatch.timing.linger {
                return Ok(());
            } else {
                self.wait(held, Some(last_busy + self.dispatch.timing.linger)).await?;
            }
        }
    }

    fn can_read(&self) -> bool {
        self.unread_from.is_some() && self.ready.is_empty() && self.hand.len() < FULL_HAND
    }

    fn has_free_slot(&self) -> bool {
        !self.ready.is_empty() && self.attempts.len() < self.throttle.slots(self.standing.endpoint.max_concurrency)
    }

    fn can_send(&self) -> bool {
        self.has_free_slot() && self.throttle.next_start() <= Instant::now()
    }

    /// Does the next thing that a fresh reading allows. Returns whether the lane should go on.
    async fn step(&mut self) -> Result<bool> {
        if !self.standing.is_fresh() && !self.reread().await? {
            return Ok(false);
        }
        let is_leased = self.standing.holder() == Some(self.dispatch.worker)
            && self.standing.lease_ends() > Instant::now() + self.dispatch.timing.lease_needed();
        match self.standing.endpoint.chore {
            _ if !is_leased => return Ok(false),
            Some(Chore::Purge) => {
                self.wind_down().await;
                self.unread_from = Some(Timestamp::EPOCH);
                return chores::purge_page(&self.dispatch.store, self.standing.endpoint.id).await;
            }
            Some(Chore::Cancel) => return self.cancel_page().await,
            None if !self.standing.workspace.is_open => return Ok(false),
            None if self.can_read() => self.read().await?,
            None => self.send_group().await?,
        }
        Ok(true)
    }

    async fn reread(&mut self) -> Result<bool> {
        let Some(standing) = self.dispatch.standings.of(self.standing.endpoint.id).await? else { return Ok(false) };
        (self.standing, self.target) = (standing, None);
        Ok(true)
    }

    async fn read(&mut self) -> Result<()> {
        let request = Request {
            endpoint: self.standing.endpoint.id,
            floor: self.unread_from.unwrap_or_default(),
            except: self.hand.keys(),
            limit: (self.throttle.slots(self.standing.endpoint.max_concurrency) * ROWS_PER_SLOT).min(PAGE_ROWS),
        };
        let due = self.dispatch.due.read(request, self.has_backlog).await?;
        self.unread_from = due.rest_from;
        let (mut rows, mut bytes, now) = (Vec::new(), 0, self.now());
        for row in due.rows {
            if bytes >= PAGE_BYTES {
                self.unread_from = Some(row.due_at);
                break;
            }
            let ticket = self.hand.take(row.key);
            match self.standing.verdict(&row, now) {
                Some(verdict) => self.close(row, ticket, verdict),
                None => {
                    bytes += row.size;
                    rows.push((row, ticket));
                }
            }
        }
        self.has_backlog = self.unread_from.is_some();

        let mut memory = self.budget().bytes(bytes).await;
        let bodies = self.dispatch.bodies.of(rows.iter().map(|(row, _)| row.event_id).collect()).await?;
        for (row, ticket) in rows {
            let Some(body) = bodies.get(&row.event_id).cloned() else {
                tracing::error!(delivery.id = %row.key.delivery, "a delivery's event is missing from the database");
                self.close(row, ticket, (DeliveryStatus::Failed, None));
                continue;
            };
            self.ready.push_back(Ready { _memory: memory.split(row.size as usize), row, body, ticket });
        }
        Ok(())
    }

    /// Fills the free slots. Nothing is awaited between the reading of the endpoint and the last start.
    async fn send_group(&mut self) -> Result<()> {
        while self.can_send() {
            let Some(socket) = self.socket.take().or_else(|| self.budget().free_socket()) else {
                self.socket = self.stop.run_until_cancelled(self.budget().socket()).await;
                break;
            };
            let Some(ready) = self.ready.pop_front() else { break };
            let now = self.now();
            if let Some(verdict) = self.standing.verdict(&ready.row, now) {
                self.close(ready.row, ready.ticket, verdict);
                continue;
            }
            let target = match &self.target {
                Some(target) => target.clone(),
                None => self.target.insert(Target::new(&self.standing, self.dispatch.store.vault())?.into()).clone(),
            };
            let endpoint = &self.standing.endpoint;
            self.throttle.started(Instant::now(), endpoint.rate_limit);
            self.attempts.spawn(attempt(self.dispatch.clone(), target, ready, endpoint.open_time(now), socket));
        }
        Ok(())
    }

    async fn cancel_page(&mut self) -> Result<bool> {
        self.ready.clear();
        self.unread_from = Some(Timestamp::EPOCH);
        self.hand.down_to(FULL_HAND - 1).await;
        let in_hand = self.hand.keys();
        let rows = chores::switched_off_rows(&self.dispatch.store, &self.standing.endpoint, &in_hand).await?;
        if rows.is_empty() && in_hand.is_empty() {
            chores::finish_cancelling(&self.dispatch.store, &self.standing.endpoint).await?;
            return self.reread().await;
        }
        if rows.is_empty() {
            // An attempt that was already under way may still fail, and then its delivery is cancelled too.
            self.wind_down().await;
        }
        for row in rows {
            if let Some(verdict) = self.standing.verdict(&row, self.now()) {
                let ticket = self.hand.take(row.key);
                self.close(row, ticket, verdict);
            }
        }
        Ok(true)
    }

    /// Waits for whatever could give the lane something to do.
    async fn wait(&mut self, held: usize, until: Option<Instant>) -> Result<()> {
        let next_due = self.signal.next().map(|due_at| Instant::now() + due_at.since(self.now()));
        let next_start = self.has_free_slot().then(|| self.throttle.next_start());
        let until = [until, next_due, next_start].into_iter().flatten().min();
        tokio::select! {
            biased;
            Some(ended) = self.attempts.join_next() => return self.note(ended),
            () = self.signal.raised.notified() => {}
            () = self.hand.down_to(held.saturating_sub(1)), if held > 0 => {}
            () = async { sleep_until(until.unwrap_or_else(Instant::now)).await }, if until.is_some() => {}
            () = self.stop.cancelled() => {}
        }
        Ok(())
    }

    fn note(&mut self, ended: Result<Result<bool>, JoinError>) -> Result<()> {
        self.throttle.note(ended.map_err(Error::fault)??, self.standing.endpoint.max_concurrency);
        Ok(())
    }

    fn close(&self, row: QueueRow, ticket: Ticket, verdict: Verdict) {
        let lease_ends = self.standing.lease_ends();
        self.dispatch.recorder.record(Report { row, change: Change::Closed(verdict), ticket, lease_ends });
    }

    fn budget(&self) -> &Budget {
        if self.throttle.is_failing() { &self.dispatch.budgets.failing } else { &self.dispatch.budgets.healthy }
    }

    fn now(&self) -> Timestamp {
        self.dispatch.store.clock().now()
    }
}
