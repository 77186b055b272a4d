//! Gathers the outcomes of all of a process's endpoints, and stores them in bulk.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use carteiro_model::{DeliveryStatus, EndpointId, profile::Profile};
use carteiro_store::{RetryLog, Store};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, sleep_until, timeout_at},
};

use super::failure_state::FailureState;
use crate::{
    Metrics,
    destination::is_test,
    leases::Leases,
    log::health::HourlyCounts,
    operator_events::Exhausted,
    queue::{Change, Outcome, OutcomeWrites},
};

/// The driver takes about 4 KiB of memory for each row of a write.
const LARGEST_WRITE: usize = 750;
/// No receiver waits for an outcome's write, so small ones are this far apart. That leaves MongoDB to the publishers.
const SMALL_WRITES_EVERY: Duration = Duration::from_millis(25);
/// The same, while an ordered endpoint can send its next delivery only once an outcome is stored.
const AWAITED_WRITES_EVERY: Duration = Duration::from_millis(2);
const SMALL_WRITE: usize = 500;
const RETRY_AFTER: Duration = Duration::from_millis(250);

pub(super) struct Recorder {
    /// Bounded by the endpoint workers, which stop reading when they have too many deliveries in flight.
    messages: mpsc::UnboundedSender<Message>,
    is_failing: Arc<AtomicBool>,
}

#[allow(clippy::large_enum_variant, reason = "nearly every message is an outcome")]
enum Message {
    Outcome(Outcome, Arc<FailureState>),
    /// The sender is dropped once the outcomes before it have no counter left to write: any at all, or this endpoint's.
    Flush(Option<EndpointId>, oneshot::Sender<()>),
}

impl Recorder {
    /// Also returns the task that makes the writes.
    pub fn new(store: Store, leases: Arc<Leases>, metrics: Arc<Metrics>) -> (Self, impl Future<Output = ()> + Send) {
        let ((messages, received), is_failing) = (mpsc::unbounded_channel(), Arc::<AtomicBool>::default());
        (Self { messages, is_failing: is_failing.clone() }, record_all(store, leases, metrics, received, is_failing))
    }

    /// Whether its last write failed. No outcome is stored, and so no retry is made, until that write succeeds.
    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::Relaxed)
    }

    pub fn record(&self, outcome: Outcome, failures: Arc<FailureState>) {
        // It fails only if the task has died. The process then exits, and the delivery is still in the queue.
        let _ = self.messages.send(Message::Outcome(outcome, failures));
    }

    pub async fn flush(&self) {
        self.wait_for_counters(None).await;
    }

    /// After this, no counter of the endpoint's earlier attempts is written.
    pub async fn forget_counters(&self, endpoint: EndpointId) {
        self.wait_for_counters(Some(endpoint)).await;
    }

    async fn wait_for_counters(&self, of: Option<EndpointId>) {
        let (sender, flushed) = oneshot::channel();
        let _ = self.messages.send(Message::Flush(of, sender));
        let _ = flushed.await;
    }
}

async fn record_all(
    store: Store,
    leases: Arc<Leases>,
    metrics: Arc<Metrics>,
    mut messages: mpsc::UnboundedReceiver<Message>,
    is_failing: Arc<AtomicBool>,
) {
    let (log, mut counts, mut received) = (RetryLog::new("recording outcomes"), HourlyCounts::new(), Vec::new());
    let mut flushes = Vec::new();
    loop {
        let next = messages.recv_many(&mut received, LARGEST_WRITE);
        let count = match counts.due_at().map(|due_at| if flushes.is_empty() { due_at } else { Instant::now() }) {
            Some(due_at) => timeout_at(due_at, next).await.ok(),
            None => Some(next.await),
        };
        if count == Some(0) {
            return;
        }
        let (started, mut outcomes, mut failure_records) = (Instant::now(), vec![], vec![]);
        let mut exhausted = HashMap::new();
        for message in received.drain(..) {
            match message {
                Message::Outcome(outcome, failures) => {
                    outcome.attempt().inspect(|attempt| counts.add(outcome.lease.endpoint(), attempt));
                    let write = failures.take_write(&store, &outcome.lease).transpose();
                    failure_records.extend(write.and_then(|write| log.note(write)));
                    if let Some(delivery) = as_exhausted(&outcome, &failures.profile) {
                        let (.., deliveries) = exhausted.entry(outcome.lease.endpoint()).or_insert((
                            failures,
                            outcome.lease.clone(),
                            Vec::new(),
                        ));
                        deliveries.push(delivery);
                    }
                    outcomes.push(outcome);
                }
                Message::Flush(Some(endpoint), _) => counts.forget(endpoint),
                Message::Flush(None, flush) => flushes.push(flush),
            }
        }
        for (failures, lease, deliveries) in exhausted.into_values() {
            failure_records.extend(log.note(failures.exhausted_write(&store, &lease, deliveries)));
        }
        let are_counts_due = !flushes.is_empty() || counts.due_at().is_some_and(|due_at| due_at <= started);
        let counters = if are_counts_due { counts.take(&store) } else { Vec::new() };

        // Failure records go first, so that no crash leaves one behind a success. Counters go last, so that a write
        // which fails midway and is repeated counts once.
        let mut writes = OutcomeWrites::new(outcomes);
        loop {
            leases.renew_if_ending().await;
            let failure_records = Vec::from_iter(failure_records.iter().map(|update| update.to_write(&store)));
            if log.note(writes.write(&store, &failure_records, &counters).await).is_some() {
                break;
            }
            is_failing.store(true, Ordering::Relaxed);
            sleep(RETRY_AFTER).await;
        }
        is_failing.store(false, Ordering::Relaxed);
        writes.outcomes().iter().for_each(|outcome| measure(outcome, &metrics));
        let is_awaited = writes.outcomes().iter().any(|outcome| outcome.taken.is_awaited());
        writes.finish();
        // They hold leases, which another worker may be waiting for.
        drop(failure_records);
        if counts.due_at().is_none() {
            flushes.clear();
        }
        if flushes.is_empty() && messages.len() < SMALL_WRITE {
            sleep_until(started + if is_awaited { AWAITED_WRITES_EVERY } else { SMALL_WRITES_EVERY }).await;
        }
    }
}

fn as_exhausted(Outcome { taken, change, .. }: &Outcome, profile: &Profile) -> Option<Exhausted> {
    let (Change::Closed(ending), delivery) = (change, &taken.delivery) else { return None };
    (ending.status == DeliveryStatus::Failed && !is_test(&delivery.event_type, delivery.is_of_example())).then(|| {
        Exhausted {
            count: 1,
            delivery_id: delivery.key.delivery,
            event_id: profile.show_event_id(delivery.event_id),
            event_type: delivery.event_type.clone(),
            error_code: ending.error_code,
        }
    })
}

fn measure(outcome: &Outcome, metrics: &Metrics) {
    match &outcome.change {
        Change::Succeeded(attempt) => metrics.succeeded(attempt, outcome.taken.delivery.key.delivery.created_at()),
        Change::Retry { attempt, .. } => attempt.iter().for_each(|attempt| metrics.attempted(attempt)),
        Change::Closed(ending) => metrics.finished(ending.status),
    }
}
