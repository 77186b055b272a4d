//! Stores outcomes, in one bulk write for all that queued up during the last.
//!
//! It uses no transaction, since one left open by a crash would lock its rows against the next holder. Instead the
//! writes are ordered and repeatable: a finished delivery enters the log, and only then leaves the queue. A parcel
//! goes with the last of its deliveries.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bson::doc;
use carteiro_model::{Attempt, DeliveryStatus, Timestamp};
use carteiro_store::{Result, Store, Trouble, all, insertion, to_bson};
use mongodb::options::{DeleteManyModel, ReplaceOneModel, UpdateOneModel, WriteModel};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, sleep_until, timeout_at},
};

use super::{hand::Ticket, standing::Verdict, vitals::Vitals};
use crate::{
    Meters,
    deliveries::{DeliveryKey, LogRow, QueueRow, log, queue},
    health::Counts,
};

/// The driver takes about 4 KiB of memory for each row of a write.
const BATCH: usize = 750;
/// No receiver waits for an outcome's write, so small ones are spaced out, which leaves MongoDB to the publishers.
const GATHERING: Duration = Duration::from_millis(25);
const WORTH_A_WRITE: usize = 500;
const RETRY_AFTER: Duration = Duration::from_millis(250);

pub(super) enum Change {
    Succeeded(Attempt),
    Failed { attempt: Attempt, window_start: Timestamp, due_at: Timestamp, exhausted: bool },
    Closed(Verdict),
}

pub(super) struct Report {
    /// As the lane read it.
    pub row: QueueRow,
    pub change: Change,
    pub ticket: Ticket,
    pub vitals: Arc<Vitals>,
    /// Until then, no other worker can have touched the row.
    pub lease_ends: Instant,
}

impl Report {
    fn attempt(&self) -> Option<&Attempt> {
        match &self.change {
            Change::Succeeded(attempt) | Change::Failed { attempt, .. } => Some(attempt),
            Change::Closed(_) => None,
        }
    }

    fn measure(&self, meters: &Meters) {
        match &self.change {
            Change::Succeeded(attempt) => meters.succeeded(attempt, self.row.key.delivery.created_at()),
            Change::Failed { attempt, .. } => meters.attempted(attempt),
            Change::Closed((status, _)) => meters.finished(*status),
        }
    }
}

/// Its queue is bounded by the lanes, which stop reading when their hands are full.
pub(super) struct Recorder(mpsc::UnboundedSender<Message>);

#[allow(clippy::large_enum_variant, reason = "nearly every message is a report")]
enum Message {
    Report(Report),
    /// Dropped once the counters of the reports before it have been written.
    Flush(oneshot::Sender<()>),
}

impl Recorder {
    pub fn spawn(store: Store, meters: Arc<Meters>) -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        tokio::spawn(record_all(store, meters, messages));
        Self(sender)
    }

    pub fn record(&self, report: Report) {
        // If the task has died, the delivery stays in the queue and is sent again.
        let _ = self.0.send(Message::Report(report));
    }

    pub async fn flush(&self) {
        let (sender, flushed) = oneshot::channel();
        let _ = self.0.send(Message::Flush(sender));
        let _ = flushed.await;
    }
}

async fn record_all(store: Store, meters: Arc<Meters>, mut messages: mpsc::UnboundedReceiver<Message>) {
    let (trouble, mut counts, mut received) = (Trouble::new("recording outcomes"), Counts::new(), Vec::new());
    loop {
        let next = messages.recv_many(&mut received, BATCH);
        let count = match counts.due_at() {
            Some(due_at) => timeout_at(due_at, next).await.ok(),
            None => Some(next.await),
        };
        if count == Some(0) {
            return;
        }
        let (started, mut batch, mut flushes) = (Instant::now(), Vec::new(), Vec::new());
        for message in received.drain(..) {
            match message {
                Message::Report(report) => batch.push(report),
                Message::Flush(flush) => flushes.push(flush),
            }
        }
        for report in &batch {
            report.attempt().inspect(|attempt| counts.add(report.row.endpoint_id, attempt));
        }
        let is_due = !flushes.is_empty() || counts.due_at().is_some_and(|due_at| due_at <= started);
        let counters = if is_due { counts.take(&store) } else { Vec::new() };
        batch.sort_by_key(|report| report.row.key);
        write_until_stored(&store, &batch, &counters, &trouble).await;
        for report in batch {
            report.measure(&meters);
            if let Change::Failed { due_at, .. } = report.change {
                report.ticket.return_at(due_at);
            }
        }
        if flushes.is_empty() && messages.len() < WORTH_A_WRITE {
            sleep_until(started + GATHERING).await;
        }
    }
}

async fn write_until_stored(store: &Store, batch: &[Report], counters: &[WriteModel], trouble: &Trouble) {
    let vitals = batch.iter().filter_map(|report| report.vitals.take_write(store).transpose());
    let vitals: Vec<_> = vitals.filter_map(|write| trouble.note(write)).collect();
    let emptied: Vec<_> = batch.iter().filter_map(|report| report.ticket.leave_parcel()).collect();
    let (now, around) = (Instant::now(), [&vitals[..], counters]);
    if batch.iter().all(|report| report.lease_ends > now) && write(store, batch, &emptied, around, None).await.is_ok() {
        return;
    }
    // The rows may not be as the lanes read them: a write went through in part, or another worker has had them.
    let with_care = || async { write(store, batch, &emptied, around, Some(Current::read(store, batch).await?)).await };
    while trouble.note(with_care().await).is_none() {
        sleep(RETRY_AFTER).await;
    }
}

/// What is stored now for a batch's deliveries.
struct Current {
    queued: HashMap<DeliveryKey, QueueRow>,
    logged: HashMap<DeliveryKey, LogRow>,
}

impl Current {
    async fn read(store: &Store, batch: &[Report]) -> Result<Self> {
        let these = doc! { "_id": { "$in": batch.iter().map(|report| report.row.key).collect::<Vec<_>>() } };
        let queued = all(queue(store).find(these.clone())).await?.into_iter().map(|row| (row.key, row)).collect();
        let logged = all(log(store).find(these)).await?.into_iter().map(|row| (row.key, row)).collect();
        Ok(Self { queued, logged })
    }
}

/// Failure records go first, so that no crash leaves one behind a success. Counters go last, so that a write which
/// fails midway and is repeated counts once.
async fn write(
    store: &Store,
    batch: &[Report],
    emptied_parcels: &[DeliveryKey],
    [vitals, counters]: [&[WriteModel]; 2],
    current: Option<Current>,
) -> Result<()> {
    let (queue, log, now) = (queue(store), log(store), store.clock().now());
    let (mut writes, mut updates, mut finished) = (vitals.to_vec(), Vec::<WriteModel>::new(), emptied_parcels.to_vec());
    for Report { row, change, ticket, .. } in batch {
        let logged = current.as_ref().and_then(|current| current.logged.get(&row.key));
        let stored = current.as_ref().and_then(|current| current.queued.get(&row.key));
        let is_in_parcel = ticket.is_in_parcel() && stored.is_none() && logged.is_none();
        let queued = if current.is_none() || is_in_parcel { Some(row) } else { stored };
        match (change, logged) {
            (&Change::Failed { attempt, window_start, due_at, exhausted }, _) if is_in_parcel => {
                let (history, window_start) = (vec![attempt], Some(window_start));
                updates.push(insertion(&queue, &QueueRow { history, window_start, due_at, exhausted, ..row.clone() })?);
                continue;
            }
            // A failure counts only if the delivery has had no other attempt since it was read.
            (Change::Failed { attempt, window_start, due_at, exhausted }, _) => {
                let unchanged = doc! { "_id": row.key, "history": { "$size": row.history.len() as i32 } };
                let update = doc! {
                    "$push": { "history": to_bson(attempt)? },
                    "$set": { "windowStart": *window_start, "dueAt": *due_at, "exhausted": *exhausted },
                };
                updates.push(
                    UpdateOneModel::builder()
                        .namespace(queue.namespace())
                        .filter(unchanged)
                        .update(update)
                        .build()
                        .into(),
                );
                continue;
            }
            // A success always counts, whatever has become of the delivery.
            (Change::Succeeded(attempt), None) => {
                let mut row = queued.unwrap_or(row).clone().finish(DeliveryStatus::Succeeded, None, now);
                row.history.push(*attempt);
                writes.push(insertion(&log, &row)?);
            }
            (Change::Succeeded(attempt), Some(logged)) if logged.status != DeliveryStatus::Succeeded => {
                let mut row = LogRow { status: DeliveryStatus::Succeeded, error_code: None, ..logged.clone() };
                row.history.push(*attempt);
                let replace = ReplaceOneModel::builder().namespace(log.namespace()).filter(doc! { "_id": row.key });
                updates.push(replace.replacement(to_bson(&row)?).build().into());
            }
            (Change::Closed((status, error_code)), None) => match queued {
                Some(queued) if queued.history.len() == row.history.len() => {
                    writes.push(insertion(&log, &queued.clone().finish(*status, *error_code, now))?);
                }
                _ => continue,
            },
            (_, Some(_)) => {}
        }
        finished.extend((!is_in_parcel).then_some(row.key));
    }
    writes.append(&mut updates);
    if !finished.is_empty() {
        let filter = doc! { "_id": { "$in": finished } };
        writes.push(DeleteManyModel::builder().namespace(queue.namespace()).filter(filter).build().into());
    }
    writes.extend_from_slice(counters);
    if !writes.is_empty() {
        store.client().bulk_write(writes).await?;
    }
    Ok(())
}
