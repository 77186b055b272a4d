//! What pages and batches have in common: an event becomes its body and a delivery for each recipient.

use std::collections::BTreeSet;

use carteiro_model::{
    DeliveryStatus, EndpointId, ErrorCode, EventId, Timestamp,
    profile::{EventFacts, Profile},
};
use carteiro_outbox::{Entry, Subscriber, Subscribers};
use carteiro_store::{Result, commit, insertion, wakeups::Wake};
use mongodb::{ClientSession, options::WriteModel};

use super::FanOut;
use crate::{
    deliveries::{self, QueueRow},
    events::{self, EventRow},
};

/// A valid event, and who is to get it.
pub(super) struct Wanted<'a> {
    pub entry: Entry,
    pub profile: &'a Profile,
    pub recipients: Vec<&'a Subscriber>,
}

impl<'a> Wanted<'a> {
    /// An endpoint that was created after the entry's stamp is left out. So is one that has been off since then, unless
    /// the profile records what it misses.
    pub fn new(entry: Entry, profile: &'a Profile, subscribers: &'a Subscribers) -> Self {
        let gets_a_delivery = |subscriber: &&Subscriber| match profile.record_while_disabled {
            true => subscriber.existed_at(entry.stamp),
            false => subscriber.was_on_at(entry.stamp),
        };
        let recipients = subscribers.of(&entry.event, profile).filter(gets_a_delivery).collect();
        Self { entry, profile, recipients }
    }

    /// A row that another program wrote has no id yet, and only its stamp to tell its time.
    pub fn id_and_time(&self, fan_out: &FanOut) -> (EventId, Timestamp) {
        match self.entry.id {
            Some(id) => (id, id.created_at()),
            None => (fan_out.store.clock().new_id(), Timestamp::from_millis(i64::from(self.entry.stamp.0.time) * 1000)),
        }
    }
}

/// The events of a transaction, for workers to be told of once it has committed.
#[derive(Default)]
pub(super) struct Written {
    events: Vec<EventRow>,
    /// Those that have something new to send.
    endpoints: BTreeSet<EndpointId>,
    due_at: Timestamp,
}

/// Commits the session's transaction if its work succeeded, and aborts it if not.
pub(super) async fn end<T>(session: &mut ClientSession, outcome: Result<T>) -> Result<T> {
    if outcome.is_ok() {
        commit(session).await?;
    } else {
        // It fails only when the transaction has already ended.
        let _ = session.abort_transaction().await;
    }
    outcome
}

impl FanOut {
    /// Writes the events and their deliveries, and then `rest`, in one round trip.
    pub(super) async fn write_events(
        &self,
        session: &mut ClientSession,
        wanted: &[Wanted<'_>],
        rest: Vec<WriteModel>,
    ) -> Result<Written> {
        let sequenced = wanted.iter().filter(|event| event.profile.is_sequenced()).count() as i64;
        let mut sequences =
            if sequenced > 0 { events::take_sequences(&self.store, session, sequenced).await? } else { 0 }..;
        let (event_rows, queue, log) =
            (events::rows(&self.store), deliveries::queue(&self.store), deliveries::log(&self.store));
        let now = self.store.clock().now();
        let mut written = Written { due_at: now, ..Written::default() };
        let (mut writes, mut queued, mut missed) = (Vec::new(), Vec::new(), Vec::new());
        for event in wanted {
            let row = self.event_row(event, if event.profile.is_sequenced() { sequences.next() } else { None });
            writes.push(insertion(&event_rows, &row)?);
            for recipient in &event.recipients {
                let delivery = QueueRow::automatic(&row, recipient.id, recipient.epoch, now);
                if recipient.was_on_at(event.entry.stamp) {
                    queued.push(insertion(&queue, &delivery)?);
                    written.endpoints.insert(recipient.id);
                } else {
                    let cancelled = delivery.finish(DeliveryStatus::Cancelled, Some(ErrorCode::EndpointDisabled), now);
                    missed.push(insertion(&log, &cancelled)?);
                }
            }
            written.events.push(row);
        }
        // MongoDB batches only neighbouring inserts into the same collection.
        writes.extend(queued.into_iter().chain(missed).chain(rest));
        self.store.client().bulk_write(writes).session(session).await?;
        Ok(written)
    }

    fn event_row(&self, wanted: &Wanted<'_>, sequence: Option<i64>) -> EventRow {
        let (event, (id, time)) = (&wanted.entry.event, wanted.id_and_time(self));
        let facts = EventFacts {
            id,
            event_type: &event.event_type,
            time,
            workspace: &event.workspace,
            sequence,
            environment: event.environment,
            aggregate: event.aggregate.as_ref(),
            data: &event.data,
        };
        EventRow::new(wanted.profile, facts, wanted.recipients.iter().map(|recipient| recipient.id).collect())
    }

    pub(super) fn announce(&self, Written { events, endpoints, due_at }: Written) {
        events.into_iter().for_each(|event| drop(self.bodies.keep(event)));
        if !endpoints.is_empty() {
            self.store.wakeups().announce(Wake::Queue { endpoints: endpoints.into_iter().collect(), floor: due_at });
        }
    }
}
