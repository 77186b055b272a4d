//! One page of fan-out: its rows leave the outbox in the transaction that creates their events and deliveries.

use std::collections::{BTreeSet, HashMap, HashSet};

use bson::{RawDocumentBuf, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{
    EndpointId, EventId, Reason, Refusal, Timestamp, WorkspaceId,
    profile::{EventFacts, Profile},
};
use carteiro_outbox::{Entry, OUTBOX, Subscriber, Subscribers, outbox_order};
use carteiro_store::{Error, Result, Stamp, all, begin, commit, insertion, wakeups::Wake};
use mongodb::{ClientSession, options::Hint};
use serde_json::value::RawValue;

use super::{FanOut, set_aside, turns::Turn};
use crate::{
    deliveries::{self, QueueRow},
    events::{self, EventRow},
};

const ROWS: usize = 1_000;
const BYTES: usize = 4 * 1024 * 1024;
/// An event has at most a hundred, so none is ever split between pages.
const DELIVERIES: usize = 2_000;

/// A valid row that someone is to get.
struct Wanted<'a> {
    entry: Entry,
    profile: &'a Profile,
    recipients: Vec<&'a Subscriber>,
}

#[derive(Default)]
struct Committed {
    events: Vec<EventRow>,
    due_at: Timestamp,
    /// The workspaces that had rows in it.
    served: HashSet<String>,
    /// Where to go on from, when the page filled up.
    rest_from: Option<Stamp>,
}

impl FanOut {
    pub(super) async fn page(&self, session: &mut ClientSession, mut turn: Turn) -> Result<()> {
        let workspaces = self.accounts.workspaces(turn.keys()).await?;
        // A closed gate leaves its rows where they are. Those of an unknown workspace are read, to be set aside.
        turn.retain(|id, _| workspaces.get(id).is_none_or(|workspace| workspace.is_open));
        if turn.is_empty() {
            return Ok(());
        }
        let mut outcome = self.transact(session, &turn, &workspaces, false).await;
        if outcome.as_ref().is_err_and(|error| error.is_duplicate_key() || error.is_transient()) {
            outcome = self.transact(session, &turn, &workspaces, true).await;
        }
        let Committed { events, due_at, served, rest_from } = outcome?;

        let endpoints: BTreeSet<EndpointId> = events.iter().flat_map(|event| &event.endpoints).copied().collect();
        events.into_iter().for_each(|event| drop(self.bodies.keep(event)));
        if !endpoints.is_empty() {
            self.store.wakeups().announce(Wake::Queue { endpoints: endpoints.into_iter().collect(), floor: due_at });
        }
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
        match self.write(session, turn, workspaces, look_for_repeats).await {
            Ok(page) => commit(session).await.map(|()| page),
            Err(error) => {
                // It fails only when the transaction has already ended.
                let _ = session.abort_transaction().await;
                Err(error)
            }
        }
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

        let mut page = Committed { due_at: self.store.clock().now(), ..Committed::default() };
        let (mut wanted, mut writes, mut taken, mut owed) = (Vec::new(), Vec::new(), 0, 0);
        while taken < rows.len() && owed < DELIVERIES {
            let row = &rows[taken];
            taken += 1;
            page.served.extend(row.get_str("workspaceId").ok().map(str::to_owned));
            match judge(row, workspaces, &subscribers, &repeats) {
                Ok(event) if event.recipients.is_empty() => {}
                Ok(event) => {
                    owed += event.recipients.len();
                    wanted.push(event);
                }
                Err(refusal) => writes.push(set_aside::copy(&self.store, row, &refusal)?),
            }
        }
        is_full |= taken < rows.len();
        rows.truncate(taken);
        page.rest_from =
            rows.last().filter(|_| is_full).map(|row| row.get_timestamp("stamp").map_or(Stamp::ZERO, Stamp));

        let sequenced = wanted.iter().filter(|event| event.profile.is_sequenced()).count() as i64;
        let mut sequences =
            if sequenced > 0 { events::take_sequences(&self.store, session, sequenced).await? } else { 0 }..;
        let (event_rows, queue) = (events::rows(&self.store), deliveries::queue(&self.store));
        let mut queued = Vec::with_capacity(owed);
        for event in &wanted {
            let row = self.event_row(event, if event.profile.is_sequenced() { sequences.next() } else { None })?;
            writes.push(insertion(&event_rows, &row)?);
            for recipient in &event.recipients {
                queued.push(insertion(&queue, &QueueRow::automatic(&row, recipient.id, recipient.epoch, page.due_at))?);
            }
            page.events.push(row);
        }
        // MongoDB batches only neighbouring inserts into the same collection.
        writes.append(&mut queued);
        writes.push(set_aside::removal(&self.store, &rows)?);
        self.store.client().bulk_write(writes).session(session).await?;
        Ok(page)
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
        let known = all(events::rows(&self.store).find(doc! { "_id": { "$in": ids } })).await?;
        Ok(known.into_iter().map(|event| event.id).collect())
    }

    fn event_row(&self, wanted: &Wanted<'_>, sequence: Option<i64>) -> Result<EventRow> {
        let Wanted { entry: Entry { id, stamp, event }, profile, recipients } = wanted;
        let time = id.map_or(Timestamp::from_millis(i64::from(stamp.0.time) * 1000), EventId::created_at);
        let id = id.unwrap_or_else(|| self.store.clock().new_id());
        let is_batched = profile.event_type(&event.event_type).is_ok_and(|event_type| event_type.batched);
        let batch = is_batched.then(|| batch_of_one(&profile.show_event_id(id), time, &event.data)).transpose()?;
        let facts = EventFacts {
            id,
            event_type: &event.event_type,
            time,
            workspace: &event.workspace,
            sequence,
            environment: event.environment,
            aggregate: event.aggregate.as_ref(),
            data: batch.as_deref().unwrap_or(&event.data),
        };
        Ok(EventRow::new(profile, facts, recipients.iter().map(|recipient| recipient.id).collect()))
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
    entry.event.check(profile)?;
    let recipients =
        subscribers.of(&entry.event, profile).filter(|subscriber| subscriber.stamp < entry.stamp).collect();
    Ok(Wanted { entry, profile, recipients })
}

/// The `data` of a batched type. Its entry has `id` and `timestamp`, and then the members of `data` as they came.
fn batch_of_one(id: &str, time: Timestamp, data: &RawValue) -> Result<Box<RawValue>> {
    let members = data.get().strip_prefix('{').unwrap_or("}");
    let comma = if members.trim_start().starts_with('}') { "" } else { "," };
    RawValue::from_string(format!(r#"{{"count":1,"events":[{{"id":"{id}","timestamp":"{time}"{comma}{members}]}}"#))
        .map_err(Error::fault)
}
