//! Where a published event goes. Most get their deliveries in the write that acknowledges them, which spares them the
//! outbox's insert, read and delete. The outbox takes those that must wait.

use std::collections::BTreeSet;

use carteiro_model::WorkspaceId;
use carteiro_outbox::{NewEvent, OUTBOX, Row, stamp_lower_bound};
use carteiro_store::{Result, Retry, Stamp, Write, wakeups::Wake};
use mongodb::ClientSession;

use super::{
    GROUP_BYTES, Writer,
    group::{Accepted, Checked},
    keyed::{self, Conflicted},
    recipients::Routed,
};
use crate::{
    events::EventRow,
    queue::{DeliveryWrites, Written},
};

/// An event with ten recipients has nine *extra* deliveries. One write holds at most this many, since the whole group
/// waits for it. Events that do not fit go to the outbox.
pub(super) const EXTRA_DELIVERIES: usize = 2_000;
/// Events with over this many recipients are *wide*, and one write holds only a few of them. Their deliveries are to so
/// many endpoints that they seldom share a packed row, which makes each far dearer.
const WIDE: usize = 32;
const WIDE_EVENTS: usize = 3;

/// What to tell the workers once the write has committed.
#[must_use = "without `announce`, the events wait for the next sweep"]
pub(super) struct Published {
    deliveries: Written,
    /// The workspaces that got rows in the outbox.
    in_outbox: BTreeSet<WorkspaceId>,
    /// A stamp from before those rows, so that fan-out need not read the outbox from its start.
    read_outbox_from: Stamp,
}

impl Writer {
    /// Writes and answers the requests with idempotency keys and those without, side by side. Both kinds go through
    /// [`Writer::write`]. Returns the requests whose keys conflicted, to be tried again one by one.
    pub(super) async fn commit(self, group: Vec<Accepted>) -> Vec<Conflicted> {
        let (plain, with_keys) = group.into_iter().partition(|it| !it.request.publication.has_key());
        let ((), conflicted) = tokio::join!(self.commit_plain(plain), keyed::commit(&self, with_keys));
        conflicted
    }

    /// With no key to remember, no transaction is needed. If the write fails midway, every caller gets an error,
    /// although some of the events may still be delivered.
    async fn commit_plain(&self, group: Vec<Accepted>) {
        let events: Vec<_> = group.iter().flat_map(Accepted::events).collect();
        let outcome = self.write_in_parts(&events).await;
        for mut accepted in group {
            // The answer spells each id as receivers will see it, which depends on the profile.
            let ids = accepted.checked.drain(..).map(|checked| Ok(checked.shown_id)).collect();
            accepted.answer(outcome.clone().map(|()| ids));
        }
    }

    /// Only a large batch has more than one part. Written whole, it would keep a core and MongoDB's journal from every
    /// other event for a tenth of a second.
    async fn write_in_parts(&self, events: &[(&Checked, &NewEvent)]) -> Result<()> {
        let bytes: usize = events.iter().map(|(_, event)| event.data.get().len()).sum();
        let mut session = self.store.client().start_session().await?;
        for part in events.chunks(events.len().div_ceil((bytes / GROUP_BYTES).max(1)).max(1)) {
            self.write((&mut session, Retry::Driver), part, EXTRA_DELIVERIES, Vec::new()).await?.announce(self);
        }
        Ok(())
    }

    /// One round trip, which makes the writes of `also` too. Each event comes with its new id, its recipients and its cached workspace.
    pub(super) async fn write(
        &self,
        (session, retry): (&mut ClientSession, Retry),
        events: &[(&Checked, &NewEvent)],
        mut extra_deliveries: usize,
        mut also: Vec<Write>,
    ) -> Result<Published> {
        let mut writes = DeliveryWrites::new(&self.store);
        let (mut in_outbox, read_outbox_from) = (BTreeSet::new(), *self.written_up_to.lock());
        let mut wide_events = 0;
        for &(Checked { id, cached, search_keys, traceparent, routed, .. }, event) in events {
            let (profile, Routed { recipients, must_wait }) = (&cached.workspace.profile, routed);
            if recipients.is_empty() && !profile.keep_unrouted {
                continue;
            }
            let extra = recipients.len().saturating_sub(1);
            wide_events += usize::from(recipients.len() > WIDE);
            let has_no_room = extra > extra_deliveries || (recipients.len() > WIDE && wide_events > WIDE_EVENTS);
            if *must_wait || has_no_room {
                let row = Row::new(*id, event).found_by(search_keys).in_trace(traceparent.as_deref());
                also.push(Write::insert(OUTBOX, &row)?);
                in_outbox.insert(event.workspace.clone());
            } else {
                extra_deliveries -= extra;
                let (sequence, position) = (None, None);
                // This renders the body in the profile's format, from the event's id, type, time and data.
                let mut row = EventRow::published(&cached.workspace, event, (*id, id.created_at()), sequence);
                row.traceparent.clone_from(traceparent);
                writes.add_event(row.found_by(search_keys), position, recipients, &cached.workspace);
            }
        }
        let deliveries = writes.write(session, retry, also).await?;
        let mut written_up_to = self.written_up_to.lock();
        *written_up_to = stamp_lower_bound(session).max(*written_up_to);
        Ok(Published { deliveries, in_outbox, read_outbox_from })
    }
}

impl Published {
    pub fn announce(self, writer: &Writer) {
        self.deliveries.announce(&writer.handoff);
        if !self.in_outbox.is_empty() {
            writer.store.wakeups().announce(Wake::outbox(self.in_outbox.into_iter().collect(), self.read_outbox_from));
        }
    }
}
