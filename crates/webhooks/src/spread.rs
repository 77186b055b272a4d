//! The step that makes deliveries: an event becomes its body, and a row for each recipient.

use carteiro_model::{
    DeliveryStatus, ErrorCode, Timestamp,
    profile::{EventFacts, Profile},
};
use carteiro_outbox::Subscriber;
use carteiro_store::{Result, Store, insertion};
use mongodb::options::WriteModel;

use crate::{
    deliveries::{self, LogRow, QueueRow, parcels},
    events::{self, EventRow},
    handoff::Handoff,
};

/// The events of one write, and their deliveries.
#[derive(Default)]
pub(crate) struct Spread {
    due_at: Timestamp,
    events: Vec<EventRow>,
    queued: Vec<QueueRow>,
    missed: Vec<LogRow>,
}

impl Spread {
    pub fn at(due_at: Timestamp) -> Self {
        Self { due_at, ..Self::default() }
    }

    /// A recipient that was not on gets a delivery that is already cancelled.
    pub fn add(
        &mut self,
        profile: &Profile,
        facts: EventFacts<'_>,
        recipients: &[&Subscriber],
        was_on: impl Fn(&Subscriber) -> bool,
    ) {
        let event = EventRow::new(profile, facts, recipients.iter().map(|recipient| recipient.id).collect());
        for recipient in recipients {
            let row = QueueRow::automatic(&event, recipient.id, recipient.epoch, self.due_at);
            if was_on(recipient) {
                self.queued.push(row);
            } else {
                self.missed.push(row.finish(DeliveryStatus::Cancelled, Some(ErrorCode::EndpointDisabled), self.due_at));
            }
        }
        self.events.push(event);
    }

    /// Bodies go first, so that no delivery is ever without its own.
    pub fn writes(&mut self, store: &Store) -> Result<Vec<WriteModel>> {
        let (events, queue, log) = (events::rows(store), deliveries::queue(store), deliveries::log(store));
        self.queued = parcels::pack(std::mem::take(&mut self.queued));
        // MongoDB batches only neighbouring inserts into one collection, and is quicker with neighbouring keys.
        self.queued.sort_by_key(|row| row.key);
        let bodies = self.events.iter().map(|row| insertion(&events, row));
        let queued = self.queued.iter().map(|row| insertion(&queue, row));
        bodies.chain(queued).chain(self.missed.iter().map(|row| insertion(&log, row))).collect()
    }

    /// For when the writes have committed.
    pub fn announce(self, handoff: &Handoff) {
        handoff.pass(self.events, self.queued, self.due_at);
    }
}
