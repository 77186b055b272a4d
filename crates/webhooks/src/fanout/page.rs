//! One page of fan-out: its rows leave the outbox in the transaction that creates their events and deliveries, or
//! their receipts when their type is batched.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use bson::{RawDocumentBuf, doc};
use carteiro_model::{EventId, Reason, Refusal, WorkspaceId, profile::Profile};
use carteiro_outbox::{Entry, OUTBOX, RECEIPTS, Receipt, ReceiptRow, Registered, SetAsideRow, outbox_order};
use carteiro_store::{Result, Stamp, all, begin, insertion, wakeups::Wake};
use mongodb::{
    ClientSession,
    options::{Hint, WriteModel},
};
use serde::Deserialize;

use super::{
    FanOut,
    round_robin::Selection,
    write::{RoutedEvent, commit_or_abort},
};
use crate::{
    events,
    operator_events::record_set_aside,
    queue::Written,
    workspace_cache::{CachedWorkspace, CachedWorkspaces},
};

const ROWS: usize = 1_000;
const BYTES: usize = 4 * 1024 * 1024;
/// A page ends with the event that passes this. An event has at most a hundred deliveries, and is never split.
const DELIVERIES: usize = 2_000;
/// It also ends after this long, so that one workspace's heavy filters do not hold up the others for a whole page.
const ROUTING_TIME: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Committed {
    written: Written,
    /// For the operator's events about rows that were set aside.
    wake: Option<Wake>,
    /// The workspaces that had rows in it.
    served: HashSet<String>,
    /// Where to go on from, when the page filled up.
    rest_from: Option<Stamp>,
}

impl FanOut {
    pub(super) async fn page(&self, mut selection: Selection) -> Result<()> {
        let workspaces = self.workspaces.get(selection.keys()).await?;
        let missing: Vec<_> = selection.keys().filter(|id| !workspaces.contains_key(id)).collect();
        let unavailable = self.accounts.unavailable_among(&missing).await?;
        // Rows stay where they are if their gate is closed, or if this process cannot serve their workspace. Those of a
        // workspace that does not exist are read, to be set aside.
        selection.retain(|id, _| workspaces.get(id).map_or(!unavailable.contains(id), |it| it.workspace.is_open));
        if selection.is_empty() {
            return Ok(());
        }
        let mut outcome = self.transact(&selection, &workspaces, false).await;
        if outcome.as_ref().is_err_and(|error| error.is_duplicate_key() || error.is_transient()) {
            outcome = self.transact(&selection, &workspaces, true).await;
        }
        let Committed { written, wake, served, rest_from } = outcome?;

        written.announce(&self.handoff);
        wake.into_iter().for_each(|wake| self.store.wakeups().announce(wake));
        if let Some(lower_bound) = rest_from {
            let mut waiting = self.waiting.lock();
            for workspace in selection.into_keys() {
                match served.contains(workspace.as_str()) {
                    true => waiting.add(workspace, lower_bound),
                    false => waiting.add_passed_over(workspace, lower_bound),
                }
            }
        }
        Ok(())
    }

    async fn transact(
        &self,
        selection: &Selection,
        workspaces: &CachedWorkspaces,
        look_for_repeats: bool,
    ) -> Result<Committed> {
        let session = &mut self.store.client().start_session().await?;
        begin(session).await?;
        let outcome = self.write(session, selection, workspaces, look_for_repeats).await;
        commit_or_abort(session, outcome).await
    }

    async fn write(
        &self,
        session: &mut ClientSession,
        selection: &Selection,
        earlier: &CachedWorkspaces,
        look_for_repeats: bool,
    ) -> Result<Committed> {
        let ids: Vec<_> = selection.keys().cloned().collect();
        // A row that no wake-up announced can be below the bound. It must get its `sequence` or its position before
        // later rows do, so such workspaces are read from the start.
        let is_numbered = has_numbered(earlier);
        let lower_bound =
            selection.values().copied().min().filter(|lower_bound| *lower_bound != Stamp::ZERO && !is_numbered);
        let (mut rows, mut is_full) = self.read(session, &ids, lower_bound).await?;
        if rows.is_empty() {
            return Ok(Committed::default());
        }
        // A change that was acknowledged before one of these rows was written must count for it. If that has created or
        // deleted a workspace, or given it an order, the rows are left for the next sweep.
        let workspaces = &self.workspaces.get(earlier.keys()).await?;
        let unknown: Vec<_> = ids.iter().filter(|id| !earlier.contains_key(id)).collect();
        if workspaces.len() < earlier.len()
            || (has_numbered(workspaces) && !is_numbered)
            || self.accounts.any_exists(&unknown).await?
        {
            return Ok(Committed::default());
        }
        let repeats = if look_for_repeats { self.already_fanned_out(&rows).await? } else { HashSet::new() };
        let registered = self.event_types.look_up(types_in(&rows, workspaces)).await?.compiled().await?;

        let mut page = Committed::default();
        let (mut routed, mut writes, mut taken, mut owed) = (Vec::new(), Vec::new(), 0, 0);
        let (started, mut set_aside) = (Instant::now(), Vec::new());
        while taken < rows.len() && owed < DELIVERIES && (taken == 0 || started.elapsed() < ROUTING_TIME) {
            let row = &rows[taken];
            taken += 1;
            page.served.extend(row.get_str("workspaceId").ok().map(str::to_owned));
            match check_and_route(row, workspaces, &registered, &repeats) {
                Ok(event) if !event.is_stored() => {}
                Ok(event) if event.is_batched() && event.entry.is_erased => {}
                Ok(event) if event.is_batched() => writes.push(self.receipt(event)?),
                Ok(event) => {
                    owed += event.recipients.len();
                    routed.push(event);
                }
                Err(refusal) => {
                    let (row, insertion) = SetAsideRow::with_insertion(&self.store, row, &refusal)?;
                    set_aside.push(row);
                    writes.push(insertion);
                }
            }
        }
        is_full |= taken < rows.len();
        rows.truncate(taken);
        page.rest_from =
            rows.last().filter(|_| is_full).map(|row| row.get_timestamp("stamp").map_or(Stamp::ZERO, Stamp));

        if !set_aside.is_empty() {
            page.wake = record_set_aside(&self.store, session, &set_aside).await?;
        }
        writes.extend(self.store.removals(OUTBOX, &rows, session).await?);
        page.written = self.write_events(session, &routed, writes).await?;
        Ok(page)
    }

    fn receipt(&self, routed: RoutedEvent<'_>) -> Result<WriteModel> {
        let ((id, time), Entry { event, stamp, search_keys, .. }) =
            (routed.id_and_time(self.store.clock()), routed.entry);
        let receipt = Receipt { id, entry_id: routed.workspace.profile.show_event_id(id), time, event };
        let mut row = ReceiptRow::new(receipt, time.min(self.store.clock().now()), stamp);
        row.search_keys.extend(search_keys);
        insertion(&self.store.collection(RECEIPTS), &row)
    }

    /// The oldest rows of `workspaces`, and whether there may be more. Only each workspace's own are in a true order, since
    /// two workspaces may be on different shards.
    async fn read(
        &self,
        session: &mut ClientSession,
        workspaces: &[WorkspaceId],
        lower_bound: Option<Stamp>,
    ) -> Result<(Vec<RawDocumentBuf>, bool)> {
        let mut filter = doc! { "workspaceId": { "$in": workspaces } };
        if let Some(Stamp(lower_bound)) = lower_bound {
            filter.insert("stamp", doc! { "$gte": lower_bound });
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

fn has_numbered(workspaces: &CachedWorkspaces) -> bool {
    workspaces.iter().any(|(id, it)| it.workspace.profile.is_sequenced() || it.subscribers.has_ordering(id))
}

/// The types of those rows that other programs have written, and that have therefore not been checked.
fn types_in<'a>(rows: &'a [RawDocumentBuf], workspaces: &'a CachedWorkspaces) -> Vec<(&'a Profile, &'a str)> {
    let with_profile = |row: &'a RawDocumentBuf| {
        let name = Entry::type_to_look_up(row)?;
        Some((&*workspaces.get(&row.get_str("workspaceId").ok()?.parse().ok()?)?.workspace.profile, name))
    };
    rows.iter().filter_map(with_profile).collect()
}

fn check_and_route<'a>(
    row: &RawDocumentBuf,
    workspaces: &'a CachedWorkspaces,
    registered: &Registered,
    repeats: &HashSet<EventId>,
) -> Result<RoutedEvent<'a>, Refusal> {
    let entry = Entry::read(row)?;
    if entry.id.is_some_and(|id| repeats.contains(&id)) {
        return Err(Reason::Taken.on("_id"));
    }
    let cached =
        workspaces.get(&entry.event.workspace).ok_or_else(|| Reason::not_found("workspace").on("workspaceId"))?;
    let CachedWorkspace { workspace, subscribers, .. } = &**cached;
    entry.check_among(&workspace.profile, registered)?;
    if entry.is_erased || workspace.profile.is_batched(&entry.event.event_type) {
        return Ok(RoutedEvent::unfiltered(entry, workspace, subscribers));
    }
    let stamp = entry.stamp;
    Ok(RoutedEvent::new(entry, stamp, workspace, subscribers))
}
