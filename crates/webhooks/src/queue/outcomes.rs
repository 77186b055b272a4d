//! Stores what became of deliveries that were in flight, in one bulk write.
//!
//! It uses no transaction, since one that a crash left open would lock its rows against the next holder of the lease.
//! Instead the writes are ordered, and safe to repeat: a finished delivery is inserted into the log, and only then
//! deleted from the queue.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use bson::doc;
use carteiro_model::{Attempt, CapturedResponse, DeliveryStatus, EndpointId, ErrorCode, Timestamp, WorkspaceId};
use carteiro_store::{Result, Retry, Store, Write, all, insertion, to_bson};
use mongodb::options::{DeleteManyModel, DeleteOneModel, ReplaceOneModel, UpdateOneModel, WriteModel};

use super::{Lease, Taken, in_flight::OpenPackedRow, ordered::HeadEnd, single_rows};
use crate::deliveries::{DeliveryKey, Ending, FINISHED, FinishedDelivery, QueuedDelivery, Responses, finished};

/// From this many of one endpoint's rows on, one statement deletes them all.
const DELETED_TOGETHER_FROM: usize = 8;

pub(crate) enum Change {
    Succeeded(Attempt),
    /// It stays in the queue, to be tried at `due_at`. With no `attempt`, it was we who could not send it.
    Retry {
        attempt: Option<Attempt>,
        due_at: Timestamp,
        window_start: Option<Timestamp>,
        exhausted: bool,
    },
    /// It ends with no further attempt.
    Closed(Ending),
}

pub(crate) struct Outcome {
    pub taken: Taken,
    pub change: Change,
    /// What its attempt was answered, if that is kept.
    pub response: Option<CapturedResponse>,
    /// The lease under which the delivery was sent or closed.
    pub lease: Lease,
    pub retention: Duration,
}

impl Outcome {
    pub fn attempt(&self) -> Option<&Attempt> {
        match &self.change {
            Change::Succeeded(attempt) => Some(attempt),
            Change::Retry { attempt, .. } => attempt.as_ref(),
            Change::Closed(_) => None,
        }
    }

    /// Adds its attempt, if it had one, to what a delivery has had so far.
    fn add_to(&self, history: &mut Vec<Attempt>, responses: &mut Responses) {
        if let Some(response) = &self.response {
            responses.add(history.len(), response.clone());
        }
        history.extend(self.attempt());
    }

    /// Whether it can be written without looking at what is stored. A retry out of a packed row cannot: it adds a row
    /// to the queue, which would be sent a second time if another worker had taken the lease.
    fn is_certain(&self) -> bool {
        let adds_a_row = self.taken.packed_in.is_some() && matches!(self.change, Change::Retry { .. });
        self.lease.outlasts(Duration::ZERO) && !adds_a_row
    }
}

/// Outcomes on their way to MongoDB. Their deliveries stay in flight until [`OutcomeWrites::finish`].
pub(crate) struct OutcomeWrites {
    outcomes: Vec<Outcome>,
    /// The packed rows whose last deliveries are among the outcomes.
    emptied: Vec<(WorkspaceId, Arc<OpenPackedRow>)>,
    /// Set once what is stored may not be what the worker read.
    is_in_doubt: bool,
}

/// What is stored for the outcomes' deliveries, when that may not be what the worker read.
struct Stored {
    queued: HashMap<DeliveryKey, QueuedDelivery>,
    finished: HashMap<DeliveryKey, FinishedDelivery>,
    still_leased: HashSet<EndpointId>,
}

/// The parts of the bulk write, in the order in which they are sent.
#[derive(Default)]
struct Writes<'a> {
    inserts: Vec<Write>,
    updates: Vec<WriteModel>,
    deleted_keys: Vec<(&'a WorkspaceId, DeliveryKey)>,
}

impl OutcomeWrites {
    pub fn new(mut outcomes: Vec<Outcome>) -> Self {
        outcomes.sort_by_key(|outcome| outcome.taken.delivery.key);
        let emptied = outcomes.iter().filter_map(|Outcome { taken, lease, .. }| {
            let row = taken.packed_in.as_ref().filter(|row| row.count_outcome())?;
            Some((lease.workspace().clone(), row.clone()))
        });
        let emptied = emptied.collect();
        Self { outcomes, emptied, is_in_doubt: false }
    }

    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// Writes `before`, the outcomes and `after`, in that order. If it fails, call it again.
    pub async fn write(&mut self, store: &Store, before: &[WriteModel], after: &[WriteModel]) -> Result<()> {
        let is_certain = !self.is_in_doubt && self.outcomes.iter().all(Outcome::is_certain);
        if is_certain && self.write_over(store, None, before, after).await.is_ok() {
            return Ok(());
        }
        // A write that failed may have gone through in part, or have met a row that another worker wrote.
        self.is_in_doubt = true;
        let stored = self.read_stored(store).await?;
        self.write_over(store, Some(&stored), before, after).await
    }

    /// Ends the deliveries' flight, once their outcomes have been written.
    pub fn finish(self) {
        for Outcome { mut taken, change, .. } in self.outcomes {
            if let Some(head) = &mut taken.head {
                head.end = match change {
                    Change::Succeeded(_) => HeadEnd::Finished,
                    Change::Closed(_) if !self.is_in_doubt => HeadEnd::Finished,
                    Change::Closed(_) | Change::Retry { .. } => HeadEnd::Changed,
                };
            }
            if let Change::Retry { due_at, .. } = change {
                taken.read_again_at(due_at);
            }
        }
    }

    async fn read_stored(&self, store: &Store) -> Result<Stored> {
        let keys: Vec<_> = self.outcomes.iter().map(|outcome| outcome.taken.delivery.key).collect();
        let leases: Vec<_> = self.outcomes.iter().map(|outcome| &outcome.lease).collect();
        let workspaces: HashSet<_> = leases.iter().map(|lease| lease.workspace()).collect();
        let these = store.narrowed(doc! { "_id": { "$in": keys } }, workspaces);
        let queued = all(single_rows(store).find(these.clone())).await?;
        let finished = all(finished(store).find(these)).await?;
        Ok(Stored {
            queued: queued.into_iter().map(|delivery| (delivery.key, delivery)).collect(),
            finished: finished.into_iter().map(|delivery| (delivery.key, delivery)).collect(),
            still_leased: Lease::still_held(&leases).await?.into_iter().collect(),
        })
    }

    async fn write_over(
        &self,
        store: &Store,
        stored: Option<&Stored>,
        before: &[WriteModel],
        after: &[WriteModel],
    ) -> Result<()> {
        let mut writes = Writes::default();
        let (queue, log, now) = (single_rows(store), finished(store), store.clock().now());
        for outcome @ Outcome { taken, change, lease, retention, .. } in &self.outcomes {
            let (read, key) = (&taken.delivery, taken.delivery.key);
            let in_queue = stored.and_then(|stored| stored.queued.get(&key));
            let in_log = stored.and_then(|stored| stored.finished.get(&key));
            let packed_in = taken.packed_in.as_ref().filter(|_| in_queue.is_none() && in_log.is_none());
            let queued = if stored.is_none() || packed_in.is_some() { Some(read) } else { in_queue };
            let is_leased = stored.is_none_or(|stored| stored.still_leased.contains(&lease.endpoint()));

            match (change, in_log) {
                // A success always counts, whatever has become of the delivery or the lease.
                (Change::Succeeded(_), None) => {
                    let mut delivery = queued.unwrap_or(read).clone().finish(Ending::SUCCEEDED, now, *retention);
                    outcome.add_to(&mut delivery.history, &mut delivery.responses);
                    writes.inserts.push(Write::insert(FINISHED, &delivery)?);
                }
                (Change::Succeeded(_), Some(logged)) if logged.status != DeliveryStatus::Succeeded => {
                    let status = DeliveryStatus::Succeeded;
                    let mut delivery = FinishedDelivery { status, error_code: None, ..logged.clone() };
                    outcome.add_to(&mut delivery.history, &mut delivery.responses);
                    if logged.error_code == Some(ErrorCode::Erased) {
                        delivery.responses = Responses::default();
                    }
                    let replace = ReplaceOneModel::builder()
                        .namespace(log.namespace())
                        .filter(lease.narrowed(doc! { "_id": key }));
                    writes.updates.push(replace.replacement(to_bson(&delivery)?).build().into());
                }
                (_, Some(_)) => {}
                (&Change::Retry { due_at, window_start, exhausted, .. }, None) => {
                    let mut retry = QueuedDelivery { due_at, window_start, exhausted, ..read.clone() };
                    // It may have been deferred since it was read, and the update must not undo that.
                    retry.new_for = None;
                    outcome.add_to(&mut retry.history, &mut retry.responses);
                    match packed_in {
                        Some(_) if is_leased => writes.updates.push(insertion(&queue, &retry)?),
                        Some(packed_row) => packed_row.keep(),
                        None => {
                            // A failure counts only if the delivery has had no other attempt since it was read.
                            let unchanged = doc! { "_id": key, "history": { "$size": read.history.len() as i32 } };
                            let update = UpdateOneModel::builder()
                                .namespace(queue.namespace())
                                .filter(lease.narrowed(unchanged));
                            writes.updates.push(update.update(doc! { "$set": to_bson(&retry)? }).build().into());
                        }
                    }
                    continue;
                }
                (Change::Closed(ending), None) => {
                    let Some(queued) = queued.filter(|it| is_leased && it.history.len() == read.history.len()) else {
                        packed_in.inspect(|packed_row| packed_row.keep());
                        continue;
                    };
                    writes.inserts.push(Write::insert(FINISHED, &queued.clone().finish(*ending, now, *retention))?);
                }
            }
            if packed_in.is_none() {
                writes.deleted_keys.push((lease.workspace(), key));
            }
        }
        let emptied = self.emptied.iter().filter(|(_, row)| !row.must_stay());
        writes.deleted_keys.extend(emptied.map(|(workspace, row)| (workspace, row.key)));
        writes.send(store, before, after).await
    }
}

impl Writes<'_> {
    async fn send(mut self, store: &Store, before: &[WriteModel], after: &[WriteModel]) -> Result<()> {
        let deletions = self.deletions(store);
        let writes = |models: Vec<WriteModel>| Vec::from_iter(models.into_iter().map(Write::from));
        self.inserts.extend(writes(self.updates));
        let steps = [writes(before.into()), self.inserts, writes(deletions), writes(after.into())];
        store.write_in_steps(steps, &mut store.client().start_session().await?, Retry::Caller).await
    }

    /// For a list of ids, MongoDB steps from each row to the next in the index, past those that were deleted in the last
    /// minutes. Between two endpoints' rows, those can be thousands. So a list is only ever one endpoint's.
    fn deletions(&mut self, store: &Store) -> Vec<WriteModel> {
        self.deleted_keys.sort_unstable_by_key(|(_, key)| *key);
        let (queue, mut deletions) = (single_rows(store).namespace(), Vec::new());
        for rows in self.deleted_keys.chunk_by(|(_, a), (_, b)| a.endpoint == b.endpoint) {
            let own = |filter| store.narrowed(filter, [rows[0].0]);
            let keys = rows.iter().map(|(_, key)| *key);
            if rows.len() >= DELETED_TOGETHER_FROM {
                let these = own(doc! { "_id": { "$in": Vec::from_iter(keys) } });
                deletions.push(DeleteManyModel::builder().namespace(queue.clone()).filter(these).build().into());
            } else {
                let delete =
                    |key| DeleteOneModel::builder().namespace(queue.clone()).filter(own(doc! { "_id": key })).build();
                deletions.extend(keys.map(delete).map(WriteModel::from));
            }
        }
        deletions
    }
}
