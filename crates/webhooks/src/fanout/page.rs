//! One page of fan-out: its rows leave the outbox in the transaction that creates their events and deliveries, or
//! their receipts when their type is batched.

use std::collections::{HashMap, HashSet};

use bson::{RawDocumentBuf, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{EventId, Reason, Refusal, WorkspaceId};
use carteiro_outbox::{Entry, OUTBOX, RECEIPTS, Receipt, ReceiptRow, SetAsideRow, Subscribers, outbox_order};
use carteiro_store::{Result, Stamp, all, begin, insertion};
use mongodb::{
    ClientSession,
    options::{Hint, WriteModel},
};
use serde::Deserialize;

use super::{
    FanOut,
    turns::Turn,
    wanted::{Wanted, end},
};
use crate::{events, spread::Spread};

const ROWS: usize = 1_000;
const BYTES: usize = 4 * 1024 * 1024;
/// An event has at most a hundred, so none is ever split between pages.
const DELIVERIES: usize = 2_000;

#[derive(Default)]
struct Committed {
    written: Spread,
    /// The workspaces that had rows in it.
    served: HashSet<String>,
    /// Where to go on from, when the page filled up.
    rest_from: Option<Stamp>,
}

impl FanOut {
    pub(super) async fn page(&self, session: &mut ClientSession, mut turn: Turn) -> Result<()> {
        let workspaces = self.accounts.workspaces(turn.keys()).await?;
        let missing: Vec<_> = turn.keys().filter(|id| !workspaces.contains_key(id)).collect();
        let out_of_reach = self.accounts.out_of_reach(&missing).await?;
        // A closed gate leaves its rows where they are. Those of an unknown workspace are read, to be set aside.
        turn.retain(|id, _| workspaces.get(id).map_or(!out_of_reach.contains(id), |workspace| workspace.is_open));
        if turn.is_empty() {
            return Ok(());
        }
        let mut outcome = self.transact(session, &turn, &workspaces, false).await;
        if outcome.as_ref().is_err_and(|error| error.is_duplicate_key() || error.is_transient()) {
            outcome = self.transact(session, &turn, &workspaces, true).await;
        }
        let Committed { written, served, rest_from } = outcome?;

        written.announce(&self.handoff);
        if let Some(floor) = rest_from {
            let mut turns = self.turns.lock();
            for workspace in turn.into_keys() {
                match served.contains(workspace.as_str()) {
                    true => turns.add(workspace, floor),
                    false => turns.add_passed_over(workspace, floor),
                }
            }
        }
        Ok(())
    }

    async fn transact(
        &self,
        session: &mut ClientSession,
        turn: &Turn,
        workspaces: &HashMap<WorkspaceId, Workspace>,
        look_for_repeats: bool,
    ) -> Result<Committed> {
        begin(session).await?;
        let outcome = self.write(session, turn, workspaces, look_for_repeats).await;
        end(session, outcome).await
    }

    async fn write(
        &self,
        session: &mut ClientSession,
        turn: &Turn,
        workspaces: &HashMap<WorkspaceId, Workspace>,
        look_for_repeats: bool,
    ) -> Result<Committed> {
        let ids: Vec<_> = turn.keys().cloned().collect();
        // `sequence` must not pass over a row that no wake-up announced, so its profiles are read from the start.
        let is_sequenced = workspaces.values().any(|workspace| workspace.profile.is_sequenced());
        let floor = turn.values().copied().min().filter(|floor| *floor != Stamp::ZERO && !is_sequenced);
        let (mut rows, mut is_full) = self.read(session, &ids, floor).await?;
        if rows.is_empty() {
            return Ok(Committed::default());
        }
        let subscribers = Subscribers::read(&self.store, session, &ids).await?;
        let repeats = if look_for_repeats { self.already_fanned_out(&rows).await? } else { HashSet::new() };

        let mut page = Committed::default();
        let (mut wanted, mut writes, mut taken, mut owed) = (Vec::new(), Vec::new(), 0, 0);
        while taken < rows.len() && owed < DELIVERIES {
            let row = &rows[taken];
            taken += 1;
            page.served.extend(row.get_str("workspaceId").ok().map(str::to_owned));
            match judge(row, workspaces, &subscribers, &repeats) {
                Ok(event) if event.recipients.is_empty() => {}
                Ok(event) if event.profile.is_batched(&event.entry.event.event_type) => {
                    writes.push(self.receipt(event)?)
                }
                Ok(event) => {
                    owed += event.recipients.len();
                    wanted.push(event);
                }
                Err(refusal) => writes.push(SetAsideRow::insertion(&self.store, row, &refusal)?),
            }
        }
        is_full |= taken < rows.len();
        rows.truncate(taken);
        page.rest_from =
            rows.last().filter(|_| is_full).map(|row| row.get_timestamp("stamp").map_or(Stamp::ZERO, Stamp));

        writes.push(self.store.removal(OUTBOX, &rows, session).await?);
        page.written = self.write_events(session, &wanted, writes).await?;
        Ok(page)
    }

    fn receipt(&self, wanted: Wanted<'_>) -> Result<WriteModel> {
        let ((id, time), Entry { event, stamp, .. }) = (wanted.id_and_time(self), wanted.entry);
        let receipt = Receipt { id, entry_id: wanted.profile.show_event_id(id), time, event };
        insertion(
            &self.store.collection(RECEIPTS),
            &ReceiptRow::new(receipt, time.min(self.store.clock().now()), stamp),
        )
    }

    /// The oldest rows of `workspaces`, and whether there may be more.
    async fn read(
        &self,
        session: &mut ClientSession,
        workspaces: &[WorkspaceId],
        floor: Option<Stamp>,
    ) -> Result<(Vec<RawDocumentBuf>, bool)> {
        let mut filter = doc! { "workspaceId": { "$in": workspaces } };
        if let Some(Stamp(floor)) = floor {
            filter.insert("stamp", doc! { "$gte": floor });
        }
        let outbox = self.store.collection::<RawDocumentBuf>(OUTBOX);
        let query = outbox.find(filter).hint(Hint::Keys(outbox_order())).sort(doc! { "stamp": 1 });
        // A negative limit asks for a single batch, which MongoDB caps at 16 MiB.
        let mut cursor = query.limit(-(ROWS as i64)).batch_size(ROWS as u32).session(&mut *session).await?;
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while bytes < BYTES && cursor.advance(session).await? {
            bytes += cursor.current().as_bytes().len();
            rows.push(cursor.current().to_owned());
        }
        let is_full = rows.len() == ROWS || bytes >= BYTES;
        Ok((rows, is_full))
    }

    /// Ids that are in use, as when a copy of an old row has been put back.
    async fn already_fanned_out(&self, rows: &[RawDocumentBuf]) -> Result<HashSet<EventId>> {
        let ids: Vec<_> = rows.iter().filter_map(|row| Entry::read(row).ok()?.id).collect();
        #[derive(Deserialize)]
        struct Known {
            _id: EventId,
        }
        let mut known = HashSet::new();
        for rows in [events::rows(&self.store).clone_with_type::<Known>(), self.store.collection(RECEIPTS)] {
            let found = all(rows.find(doc! { "_id": { "$in": &ids } }).projection(doc! { "_id": 1 })).await?;
            known.extend(found.into_iter().map(|row| row._id));
        }
        Ok(known)
    }
}

fn judge<'a>(
    row: &RawDocumentBuf,
    workspaces: &'a HashMap<WorkspaceId, Workspace>,
    subscribers: &'a Subscribers,
    repeats: &HashSet<EventId>,
) -> Result<Wanted<'a>, Refusal> {
    let entry = Entry::read(row)?;
    if entry.id.is_some_and(|id| repeats.contains(&id)) {
        return Err(Reason::Taken.on("_id"));
    }
    let workspace = workspaces.get(&entry.event.workspace);
    let profile = &workspace.ok_or_else(|| Reason::not_found("workspace").on("workspaceId"))?.profile;
    entry.check(profile)?;
    Ok(Wanted::new(entry, profile, subscribers))
}
