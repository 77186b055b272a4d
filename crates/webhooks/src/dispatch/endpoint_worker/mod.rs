//! Serves one leased endpoint: reads its due deliveries, and sends as many at once as it has slots for.
//!
//! The loop is in [`EndpointWorker::work`]. It gathers its state, asks [`decide`] what to do, and does it. `decide`
//! picks the first of these that applies:
//!
//! 1. Stop, if its lease has been recalled. Give way, which is to stop and wait in the schedule, if there is no memory for
//!    one body. Also give way if others are waiting for this one's room, and it has just failed or has been served for
//!    ten seconds.
//! 2. Disable the endpoint, if its profile says so: after days of failure, after some deliveries in a row have run out
//!    of retries, or on a 410 answer.
//! 3. Check its snapshot, if that may be out of date and there is work to do or a wake-up has come.
//! 4. Fit the lease to the endpoint's timeout, do a page of cleanup, or end a hold.
//! 5. Send what is ready, or read more. A recovery, if one is running, gets every second step.
//! 6. Wait, or stop if the endpoint has been idle for half a minute. A failing one stops as soon as it is idle.
//!
//! It also gives way when the budget has no socket for its first request.
//!
//! A delivery is *in flight* from when it is read until its outcome is stored. Reading it puts it in `ready`, with its
//! body. [`EndpointWorker::send`] moves it to `sending` when a slot is free, and [`AttemptContext::run`] takes it from
//! there.

mod cleanup;
mod decide;
#[cfg(test)]
mod decide_tests;
mod reading;
mod slots;

use std::{cmp::Ordering, collections::VecDeque, mem, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use carteiro_model::Timestamp;
use carteiro_store::{Error, Result, Versions};
use decide::{Action, Endpoint, Misfit, Process, Recent, State, Work, decide};
use futures_util::FutureExt;
use slots::Activity;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, sleep_until},
};

use super::{
    Dispatcher,
    attempt::{AttemptContext, Ready},
    budget::{Grant, Need},
    capacity::Permit,
    failure_state::FailureState,
    holds,
    snapshot::EndpointSnapshot,
    throttle::Throttle,
    workspace_rate::Reservation,
};
use crate::{
    endpoints::Cleanup,
    leases::{Lease, LeaseError},
    queue::{Inbox, Reader},
};

pub(super) struct EndpointWorker {
    dispatcher: Arc<Dispatcher>,
    snapshot: EndpointSnapshot,
    lease: Lease,
    /// Made from the snapshot when it is first needed, since that decrypts the endpoint's secrets.
    attempt_context: Option<Arc<AttemptContext>>,
    /// How many attempts in a row have failed, and since when. The recorder stores it with their outcomes.
    failures: Arc<FailureState>,
    /// Keeps the number of slots, and when the endpoint's rate limit next lets an attempt start.
    throttle: Throttle,
    /// Its share of the workspace's rate limit, if that has one.
    reservation: Option<Reservation>,
    /// Reads this endpoint's due deliveries, from MongoDB or from its inbox.
    queue: Reader,
    /// Deliveries that are waiting for a slot, and those that have one.
    ready: VecDeque<Ready>,
    sending: JoinSet<Result<bool>>,
    /// Each attempt at a [blocking](crate::queue::Taken::is_blocking) delivery holds a clone, which counts them.
    blocking: Arc<()>,
    /// The socket of its first request or, while it is idle, its right to stay in memory.
    permit: Option<(Activity, Permit)>,
    /// Memory that the endpoint waited for, kept until its first read.
    granted_memory: Option<Permit>,
    /// The size of the next body, while there is no memory for it. It tries again when an attempt ends.
    lacking_bytes: Option<usize>,
    /// What the loop remembers of its last steps, for `decide`.
    recent: Recent,
}

/// The work of an endpoint whose worker gave way, and what it needs to go on.
pub(super) struct Unfinished {
    pub due_from: Timestamp,
    pub need: Need,
}

#[derive(PartialEq)]
enum Exit {
    Stopped,
    GaveWay,
}

impl EndpointWorker {
    pub fn new(
        dispatcher: Arc<Dispatcher>,
        snapshot: EndpointSnapshot,
        lease: Lease,
        Grant { is_failing, socket, memory }: Grant,
        inbox: Arc<Inbox>,
    ) -> Self {
        let mut queue = Reader::new(dispatcher.store.clone(), dispatcher.due.clone(), inbox);
        queue.follow(&snapshot.endpoint);
        Self {
            failures: FailureState::new(&snapshot.endpoint, snapshot.workspace.profile.clone()),
            throttle: Throttle::new(Instant::now()),
            reservation: None,
            queue,
            dispatcher,
            snapshot,
            lease,
            attempt_context: None,
            ready: VecDeque::new(),
            sending: JoinSet::new(),
            blocking: Arc::default(),
            permit: Some((Activity::Working { is_failing }, socket)),
            granted_memory: Some(memory),
            lacking_bytes: None,
            recent: Recent::default(),
        }
    }

    /// Returns only when every outcome is stored and the next holder may send at once, so the lease can be released.
    pub async fn run(mut self: Box<Self>) -> Result<Option<Unfinished>> {
        // A panic is handled as any other failure of ours. One endpoint's data must not be able to stop the process.
        let worked = AssertUnwindSafe(self.work()).catch_unwind().await;
        let worked = worked.unwrap_or_else(|_| Err(Error::fault("an endpoint worker panicked").into()));
        Box::pin(self.finish(worked)).await
    }

    async fn finish(mut self: Box<Self>, worked: Result<Exit, LeaseError>) -> Result<Option<Unfinished>> {
        self.finish_attempts().await;
        (self.permit, self.granted_memory) = (None, None);
        let unfinished = self.queue.unread_from().map(|due_from| Unfinished { due_from, need: self.need() });
        let next_start = self.own_next_start();
        let unpacked = self.queue.unpack_partly_sent_rows(&self.lease).await;
        sleep_until(next_start).await;
        match worked.and_then(|exit| unpacked.map(|()| exit)) {
            Ok(exit) => Ok(unfinished.filter(|_| exit == Exit::GaveWay)),
            Err(LeaseError::Lost) => Ok(None),
            Err(LeaseError::Failed(error)) => {
                // Our failure must not use up the endpoint's retry windows, so a hold stops its service time. If this
                // write fails because MongoDB is down, uptime stops, which has the same effect.
                let _ = holds::begin(&self.dispatcher.store, &[self.lease.endpoint()], self.snapshot.uptime()).await;
                Err(error)
            }
        }
    }

    async fn work(&mut self) -> Result<Exit, LeaseError> {
        let (started, mut last_busy, mut previous) = (Instant::now(), Instant::now(), None);
        let changes = |snapshot: &EndpointSnapshot| (snapshot.workspace.cancellations, snapshot.endpoint.revision);
        let mut known_changes = changes(&self.snapshot);
        loop {
            // An erasure, a skip or the cancelling of a recovery may have ended deliveries that were read ahead. So may
            // a change to the endpoint's filter.
            if mem::replace(&mut known_changes, changes(&self.snapshot)) != known_changes {
                self.put_back_ready();
                self.queue.forget_ordered();
            }
            while let Some(ended) = self.sending.try_join_next() {
                self.attempt_ended(ended)?;
            }
            (self.recent.running_for, self.recent.idle_for) = (started.elapsed(), last_busy.elapsed());
            let state = self.state(previous);
            let action = decide(&state, &self.dispatcher.timing);
            self.note_decided(action);
            // Each query is boxed, or thousands of idle endpoint workers would each carry the size of the largest.
            match action {
                Action::Stop => return Ok(Exit::Stopped),
                Action::GiveWay => return Ok(Exit::GaveWay),
                _ if !self.hold_permit(state.is_idle() && matches!(action, Action::Wait(_))) => {
                    return Ok(Exit::GaveWay);
                }
                // These two fill `ready`: from MongoDB, or with the rows that the handoff left in the inbox.
                Action::Read => Box::pin(self.read()).await?,
                Action::ReadInbox => Box::pin(self.read_inbox()).await?,
                Action::Send if self.must_reserve() => Box::pin(self.reserve()).await?,
                Action::Send => self.send()?,
                Action::Wait(longest) => self.wait(state.work.in_flight, longest).await?,
                Action::Refresh => Box::pin(self.check_snapshot()).await?,
                // The rest are not steps of an ordinary delivery.
                Action::ResizeLease => Box::pin(self.lease.extend(self.lease_extension())).await?,
                Action::Clean(Cleanup::Cancel) => Box::pin(self.cancel_page()).await?,
                Action::Clean(Cleanup::Purge) => Box::pin(self.purge_page()).await?,
                Action::EndHold => Box::pin(self.end_hold()).await?,
                // The time to disable it came while nothing was being sent. If it has due deliveries or its workspace
                // has outbox rows, stop instead. The next endpoint worker sends those, and disables it if one fails.
                Action::DisableUnlessEventsWait if Box::pin(self.has_waiting_events()).await? => {
                    return Ok(Exit::Stopped);
                }
                Action::Disable | Action::DisableUnlessEventsWait => Box::pin(self.disable()).await?,
                Action::Recover => Box::pin(self.recover_page()).await?,
            }
            if !state.is_idle() {
                last_busy = Instant::now();
            }
            previous = Some(action);
        }
    }

    /// Fills the free slots.
    fn send(&mut self) -> Result<()> {
        while !self.ready.is_empty() && self.sending.len() < self.slots() && self.may_start() {
            let is_first = self.sending.is_empty();
            let socket = if is_first { None } else { self.further_socket() };
            if !is_first && socket.is_none() {
                self.throttle.shrink_to(self.sending.len());
                break;
            }
            let Some(Ready { taken, body, memory }) = self.ready.pop_front() else { break };
            // `taken` is the delivery. The endpoint may have changed since it was read, so this asks `route` again.
            let Some(taken) = self.if_sendable(taken) else { continue };
            let context = match self.attempt_context.clone() {
                Some(context) => context,
                None => AttemptContext::new(
                    self.dispatcher.clone(),
                    &self.snapshot,
                    self.failures.clone(),
                    self.lease.clone(),
                )?,
            };
            self.attempt_context = Some(context.clone());
            self.throttle.started(Instant::now(), self.snapshot.endpoint.rate_limit, self.is_probing());
            self.reservation.iter_mut().for_each(|reservation| reservation.started(Instant::now()));
            let blocking = taken.is_blocking().then(|| self.blocking.clone());
            self.sending.spawn(context.run(Ready { taken, body, memory }, self.snapshot.service_time(), socket).map(
                move |ended| {
                    drop(blocking);
                    ended
                },
            ));
        }
        Ok(())
    }

    fn state(&mut self, previous: Option<Action>) -> State {
        // The recorder lowers this count from another task, each time it stores an outcome. `wait` returns once the
        // count is below the one read here, so an outcome that is stored while we are deciding is not missed.
        let in_flight = self.queue.in_flight();
        self.recent.was_woken |= self.queue.check_inbox();
        let (dispatcher, snapshot) = (&self.dispatcher, &self.snapshot);
        State {
            process: Process {
                is_stopping: self.lease.recalled().is_cancelled(),
                is_crowded: self.is_crowding_others(),
                cannot_record: dispatcher.recorder.is_failing(),
            },
            endpoint: Endpoint {
                // A new snapshot is good for one action however long it took to read, or a slow MongoDB would stop us.
                is_fresh: previous == Some(Action::Refresh)
                    || dispatcher.store.known_versions().is_some_and(|it| self.is_current(&it)),
                lease_outlasts_a_request: self.lease.outlasts(dispatcher.timing.lease_needed(snapshot.timeout())),
                lease_misfit: match self.lease.extension().cmp(&self.lease_extension()) {
                    Ordering::Less => Some(Misfit::TooShort),
                    Ordering::Equal => None,
                    Ordering::Greater => Some(Misfit::TooLong),
                },
                gate_is_open: snapshot.workspace.is_open,
                is_on_hold: snapshot.endpoint.held_since.is_some(),
                cleanup: snapshot.endpoint.cleanup,
                failures_in_a_row: self.failures.in_a_row(),
                is_failing: self.failures.is_serious(),
                must_be_disabled: self.disable_reason().is_some(),
            },
            work: Work {
                has_unread: self.queue.has_unread(),
                has_rows_in_inbox: self.queue.has_rows_in_inbox(),
                is_recovering: dispatcher.recovering.lock().contains(&snapshot.endpoint.id),
                lacks_memory: self.lacking_bytes.is_some(),
                in_flight,
                ready: self.ready.len(),
                sending: self.sending.len(),
                blocking: self.blocking_attempts(),
                slots: self.slots(),
                next_start_in: self.next_start().saturating_duration_since(Instant::now()),
            },
            recent: self.recent,
        }
    }

    /// Updates what `decide` is told of the last step. A wake-up is handled once a fresh snapshot has been acted on.
    fn note_decided(&mut self, action: Action) {
        self.recent.has_new_failure = false;
        if !matches!(action, Action::Refresh | Action::ResizeLease) {
            self.recent.was_woken = false;
            self.recent.recovery_went_last = action == Action::Recover;
        }
    }

    fn is_current(&self, versions: &Versions) -> bool {
        self.snapshot.is_current(versions) && !self.dispatcher.snapshots.is_outdated(&self.snapshot)
    }

    async fn check_snapshot(&mut self) -> Result<(), LeaseError> {
        let versions = self.dispatcher.store.versions().await?;
        if self.is_current(&versions) { Ok(()) } else { self.refresh().await }
    }

    /// Takes a new snapshot. The lease counts as lost if the endpoint or its workspace is gone.
    async fn refresh(&mut self) -> Result<(), LeaseError> {
        let snapshot = self.dispatcher.snapshots.of(self.lease.endpoint()).await?.ok_or(LeaseError::Lost)?;
        if snapshot.endpoint.epoch != self.failures.epoch {
            self.failures = FailureState::new(&snapshot.endpoint, snapshot.workspace.profile.clone());
        }
        self.queue.follow(&snapshot.endpoint);
        self.reservation.take_if(|reservation| Some(reservation.rate) != snapshot.workspace.rate_limit);
        (self.snapshot, self.attempt_context) = (snapshot, None);
        Ok(())
    }

    fn lease_extension(&self) -> Duration {
        self.dispatcher.timing.lease_for(self.snapshot.timeout()).saturating_sub(self.dispatcher.leases.length)
    }

    async fn wait(&mut self, in_flight: usize, longest: Option<Duration>) -> Result<()> {
        // Thousands can be idle at once, and each would keep room for several deliveries.
        if in_flight == 0 {
            self.ready.shrink_to_fit();
        }
        tokio::select! {
            biased;
            Some(ended) = self.sending.join_next() => return self.attempt_ended(ended),
            () = self.queue.changed(in_flight) => {}
            () = async { sleep(longest.unwrap_or_default()).await }, if longest.is_some() => {}
            () = self.lease.recalled().cancelled() => {}
        }
        Ok(())
    }

    /// Returns when nothing is in flight.
    async fn finish_attempts(&mut self) {
        self.put_back_ready();
        while self.sending.join_next().await.is_some() {}
        self.queue.in_flight_down_to(0).await;
    }

    fn put_back_ready(&mut self) {
        if let Some(earliest) = mem::take(&mut self.ready).iter().map(|ready| ready.taken.delivery.due_at).min() {
            self.queue.read_again_from(earliest);
        }
    }
}
