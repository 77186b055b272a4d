//! Where a published event goes. Most become their deliveries at once, which spares them the outbox's insert, read and
//! delete. The outbox takes those that must wait: for a gate, for a `sequence`, for a batch, or for their turn.

use std::collections::BTreeSet;

use carteiro_model::WorkspaceId;
use carteiro_outbox::{NewEvent, OUTBOX, Row};
use carteiro_store::{Result, Stamp, insertion, wakeups::Wake};
use mongodb::ClientSession;

use super::{Destination, group::Plan};
use crate::spread::Spread;

/// How many deliveries one write may hold beyond the first of each event, since every publisher waits for it.
pub(super) const EXTRA_DELIVERIES: usize = 2_000;

/// What to tell the workers once it has committed.
pub(super) struct Written {
    spread: Spread,
    waiting: BTreeSet<WorkspaceId>,
    floor: Option<Stamp>,
}

impl Destination {
    /// One round trip, with `room` for extra deliveries. An event with no recipient is not stored.
    pub(super) async fn write(
        &self,
        session: &mut ClientSession,
        events: &[(&Plan, &NewEvent)],
        mut room: usize,
    ) -> Result<Written> {
        let store = &self.store;
        let mut written = Written { spread: Spread::at(store.clock().now()), waiting: BTreeSet::new(), floor: None };
        let (outbox, mut rows) = (store.collection(OUTBOX), Vec::new());
        for &(Plan { id, reading, .. }, event) in events {
            let profile = &reading.workspace.profile;
            let recipients: Vec<_> = reading.subscribers.of(event, profile).collect();
            let Some(extra) = recipients.len().checked_sub(1) else { continue };
            let must_wait =
                !reading.workspace.is_open || profile.is_sequenced() || profile.is_batched(&event.event_type);
            if must_wait || extra > room {
                rows.push(insertion(&outbox, &Row::new(*id, event))?);
                written.waiting.insert(event.workspace.clone());
                written.floor = written.floor.into_iter().chain([reading.floor]).min();
            } else {
                room -= extra;
                written.spread.add(profile, event.facts(*id, id.created_at(), None), &recipients, |it| it.enabled);
            }
        }
        rows.append(&mut written.spread.writes(store)?);
        if !rows.is_empty() {
            store.client().bulk_write(rows).session(session).await?;
        }
        Ok(written)
    }

    pub(super) fn announce(&self, Written { spread, waiting, floor }: Written) {
        spread.announce(&self.handoff);
        if let Some(floor) = floor {
            self.store.wakeups().announce(Wake::Outbox { workspaces: waiting.into_iter().collect(), floor });
        }
    }
}
