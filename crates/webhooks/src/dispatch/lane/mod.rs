//! One leased endpoint: reads its due deliveries and keeps as many in flight as it has earned.

mod reading;
mod sending;
mod taking;
mod upkeep;

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering},
};

use carteiro_model::{DeliveryStatus, Timestamp, profile::TEST_EVENT};
use carteiro_store::Result;
use tokio::{
    sync::OwnedSemaphorePermit,
    task::JoinSet,
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use super::{
    Dispatch,
    attempt::{Ready, Target},
    hand::{Hand, Ticket},
    recorder::{Change, Report},
    signal::Signal,
    standing::{Standing, Verdict},
    throttle::Throttle,
    vitals::Vitals,
};
use crate::{
    deliveries::QueueRow,
    endpoints::{Chore, PROBED_FROM},
};

/// A lane reads no more while it has this many deliveries unrecorded.
const FULL_HAND: usize = 1_024;

pub(super) struct Lane {
    dispatch: Arc<Dispatch>,
    standing: Standing,
    /// Made from `standing` when it is first needed.
    target: Option<Arc<Target>>,
    vitals: Arc<Vitals>,
    signal: Arc<Signal>,
    stop: CancellationToken,
    hand: Arc<Hand>,
    ready: VecDeque<Ready>,
    attempts: JoinSet<Result<bool>>,
    throttle: Throttle,
    /// The time from which the queue may hold due deliveries that are not in hand.
    unread_from: Option<Timestamp>,
    /// A delivery that was due by then may have been read already, by this lane or an earlier one, and even sent.
    read_up_to: Timestamp,
    has_backlog: bool,
    /// The average of the last page, which is more than one where it had parcels.
    deliveries_a_row: usize,
    /// Whether an attempt has failed since the lane last considered switching the endpoint off.
    has_new_failure: bool,
    probes: u64,
    next_probe: Instant,
    /// A socket that this lane had to wait for.
    socket: Option<OwnedSemaphorePermit>,
}

impl Lane {
    pub fn new(dispatch: Arc<Dispatch>, standing: Standing, signal: Arc<Signal>, stop: CancellationToken) -> Self {
        Self {
            vitals: Vitals::new(&standing.endpoint, dispatch.worker),
            read_up_to: dispatch.store.clock().now(),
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
            deliveries_a_row: 1,
            has_new_failure: false,
            probes: 0,
            next_probe: Instant::now(),
            socket: None,
        }
    }

    /// Returns only when every outcome is stored and the next holder may send at once, so that the lease can be let go.
    pub async fn run(mut self) -> Result<()> {
        let outcome = self.work().await;
        self.wind_down().await;
        let unpacked = self.unpack_returned().await;
        sleep_until(self.next_start()).await;
        outcome.and(unpacked)
    }

    async fn wind_down(&mut self) {
        self.put_back();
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
            let has_had_its_turn = self.has_new_failure || started.elapsed() > self.dispatch.timing.turn;
            if self.stop.is_cancelled() || (is_crowded && has_had_its_turn) {
                return Ok(());
            }
            self.accept_offered().await?;
            // Read once and before the checks: the recorder can shrink it at any moment, and `wait` must notice that.
            let held = self.hand.len();
            let signalled = self.signal.take_due(self.now());
            self.read_again_from(signalled);
            let is_idle = held == 0 && self.attempts.is_empty() && self.unread_from.is_none();
            // Never while something due is untried: after an outage of ours, the endpoint may well be back.
            let has_new_failure = std::mem::take(&mut self.has_new_failure);
            if (has_new_failure || is_idle) && self.doom().is_some() {
                if !has_new_failure && self.has_untried_events().await? {
                    return Ok(());
                }
                self.switch_off().await?;
            } else if signalled.is_some() || self.can_read() || self.can_send() || self.is_recovering() {
                if !self.step().await? {
                    return Ok(());
                }
                last_busy = Instant::now();
            } else if !is_idle {
                self.wait(held, None).await?;
                last_busy = Instant::now();
            } else if is_crowded || last_busy.elapsed() >= self.dispatch.timing.linger {
                return Ok(());
            } else {
                self.wait(held, Some(last_busy + self.dispatch.timing.linger)).await?;
            }
        }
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
            Some(Chore::Purge) => return self.purge_page().await,
            Some(Chore::Cancel) => return self.cancel_page().await,
            None if !self.standing.workspace.is_open => return Ok(false),
            None if self.standing.endpoint.held_since.is_some() => return self.end_hold().await,
            None if self.can_read() => self.read().await?,
            None => {
                self.send_group().await?;
                self.recover_page().await?;
            }
        }
        Ok(true)
    }

    async fn reread(&mut self) -> Result<bool> {
        let Some(standing) = self.dispatch.standings.of(self.standing.endpoint.id).await? else { return Ok(false) };
        if standing.endpoint.epoch != self.vitals.epoch {
            self.vitals = Vitals::new(&standing.endpoint, self.dispatch.worker);
        }
        (self.standing, self.target) = (standing, None);
        Ok(true)
    }

    /// Waits for whatever could give the lane something to do.
    async fn wait(&mut self, held: usize, until: Option<Instant>) -> Result<()> {
        let next_due = self.signal.next().map(|due_at| Instant::now() + due_at.since(self.now()));
        let next_start = (self.has_free_slot() || self.wants_to_read()).then(|| self.next_start());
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

    /// Ends a delivery with no further attempt.
    fn close(&self, row: QueueRow, ticket: Ticket, verdict: Verdict) {
        if matches!(verdict, (DeliveryStatus::Failed, Some(_))) && row.event_type != TEST_EVENT {
            self.vitals.note_exhausted(row.event_id, &self.standing.workspace.profile);
        }
        let (vitals, lease_ends) = (self.vitals.clone(), self.standing.lease_ends());
        self.dispatch.recorder.record(Report { row, change: Change::Closed(verdict), ticket, vitals, lease_ends });
    }

    fn is_failing(&self) -> bool {
        self.vitals.failures_in_a_row() > 0
    }

    fn is_probing(&self) -> bool {
        self.vitals.failures_in_a_row() >= PROBED_FROM
    }

    fn now(&self) -> Timestamp {
        self.dispatch.store.clock().now()
    }
}
