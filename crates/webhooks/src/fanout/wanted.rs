//! What pages and batches have in common: who gets an event, and writing it inside the leader's transaction.

use carteiro_model::{EventId, Timestamp, profile::Profile};
use carteiro_outbox::{Entry, Subscriber, Subscribers};
use carteiro_store::{Result, commit};
use mongodb::{ClientSession, options::WriteModel};

use super::FanOut;
use crate::{events, spread::Spread};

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
    ) -> Result<Spread> {
        let sequenced = wanted.iter().filter(|event| event.profile.is_sequenced()).count() as i64;
        let mut sequences =
            if sequenced > 0 { events::take_sequences(&self.store, session, sequenced).await? } else { 0 }..;
        let mut spread = Spread::at(self.store.clock().now());
        for event in wanted {
            let (Wanted { entry, profile, recipients }, (id, time)) = (event, event.id_and_time(self));
            let facts = entry.event.facts(id, time, if profile.is_sequenced() { sequences.next() } else { None });
            spread.add(profile, facts, recipients, |recipient| recipient.was_on_at(entry.stamp));
        }
        self.store.client().bulk_write(spread.writes(&self.store)?.into_iter().chain(rest)).session(session).await?;
        Ok(spread)
    }
}
