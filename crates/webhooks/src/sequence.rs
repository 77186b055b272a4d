//! Gives out `sequence` numbers, from the counter that all workspaces share or from a workspace's own.
//!
//! No counter is written in a transaction. A customer's test takes a number too, and would make a page of fan-out
//! conflict. A transaction that aborts after taking numbers leaves a gap in them, which is allowed.

use std::{collections::HashMap, ops::RangeFrom};

use bson::{Document, doc, oid::ObjectId};
use carteiro_accounts::Workspace;
use carteiro_model::{WorkspaceId, profile::SequenceScope};
use carteiro_store::{Error, Result, Store, Table, all};
use mongodb::{
    Collection,
    options::{Hint, ReadConcern, ReturnDocument, UpdateOneModel, WriteConcern},
};
use serde::Deserialize;

use crate::events;

pub(crate) const COUNTERS: &str = "counters";
/// Events are numbered in nearly the order of their ids, so the highest number is among this many of the newest.
const NEWEST_EVENTS: i64 = 2_000;

pub(crate) fn table() -> Table {
    Table::new(COUNTERS).of_workspaces().sharded_by_workspace()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counter {
    workspace_id: Option<WorkspaceId>,
    last: i64,
    /// The first number that the latest page of fan-out took from it, and which page that was.
    page_first: Option<i64>,
    page: Option<ObjectId>,
}

fn counters(store: &Store) -> Collection<Counter> {
    store.collection(COUNTERS)
}

/// The workspace that a counter is for, or `None` for the shared one.
type Scope<'a> = Option<&'a WorkspaceId>;

fn scope_of(workspace: &Workspace) -> Scope<'_> {
    (workspace.profile.sequence_scope == SequenceScope::Workspace).then_some(&workspace.id)
}

fn id_of(scope: Scope<'_>) -> String {
    scope.map_or("sequence".into(), |workspace| format!("sequence/{workspace}"))
}

/// The shared counter has no workspace, which makes its shard key null.
fn filter_of(scope: Scope<'_>) -> Document {
    doc! { "_id": id_of(scope), "workspaceId": scope }
}

/// For numbers that a transaction will use. On a replica set its commit waits until a majority has this write too, but
/// on a sharded cluster the counter may be on another shard.
fn durability_before_commit(store: &Store) -> WriteConcern {
    if store.is_behind_mongos() { WriteConcern::majority() } else { WriteConcern::nodes(1) }
}

/// Takes one number, if the workspace's profile has them, and returns once a majority knows that it is taken.
pub(crate) async fn take_one(store: &Store, workspace: &Workspace) -> Result<Option<i64>> {
    match workspace.profile.is_sequenced() {
        true => take(store, scope_of(workspace), 1, WriteConcern::majority()).await.map(Some),
        false => Ok(None),
    }
}

/// The numbers that have been taken for a page of events.
pub(crate) struct Numbers<'a>(HashMap<Scope<'a>, RangeFrom<i64>>);

impl<'a> Numbers<'a> {
    /// Takes one for each of `workspaces` whose profile has them. The caller's transaction must be open on the primary
    /// already, so that its commit waits until a majority has these writes too.
    pub async fn take(store: &Store, workspaces: &[&'a Workspace]) -> Result<Self> {
        let mut counts: HashMap<Scope<'a>, i64> = HashMap::new();
        for workspace in workspaces.iter().filter(|workspace| workspace.profile.is_sequenced()) {
            *counts.entry(scope_of(workspace)).or_default() += 1;
        }
        let together = if counts.len() > 2 { take_together(store, &counts).await? } else { HashMap::new() };
        let mut numbers = HashMap::new();
        for (scope, count) in counts {
            let first = match together.get(&scope.cloned()) {
                Some(first) => *first,
                None => take(store, scope, count, durability_before_commit(store)).await?,
            };
            numbers.insert(scope, first..);
        }
        Ok(Self(numbers))
    }

    pub fn next_for(&mut self, workspace: &'a Workspace) -> Option<i64> {
        self.0.get_mut(&scope_of(workspace)).filter(|_| workspace.profile.is_sequenced())?.next()
    }
}

/// Takes `count` numbers that nobody else will get, and returns the first.
async fn take(store: &Store, scope: Scope<'_>, count: i64, durability: WriteConcern) -> Result<i64> {
    let (counters, id) = (counters(store), filter_of(scope));
    let raise = |update: Vec<Document>| {
        let raise = counters.find_one_and_update(id.clone(), update);
        raise.return_document(ReturnDocument::After).write_concern(durability.clone())
    };
    let from = |start: i64| doc! { "$add": [{ "$ifNull": ["$last", start] }, count] };
    let mut counter = raise(vec![doc! { "$set": { "last": from(0) } }]).await?;
    if counter.is_none() {
        let first = doc! { "last": from(highest_stored(store, scope).await?), "workspaceId": { "$literal": scope } };
        counter = raise(vec![doc! { "$set": first }]).upsert(true).await?;
    }
    counter.map(|counter| counter.last - count + 1).ok_or_else(|| Error::fault("a sequence counter is missing"))
}

/// Where a new counter starts. A workspace may have had numbers from the shared one, and they must go on rising.
async fn highest_stored(store: &Store, scope: Scope<'_>) -> Result<i64> {
    #[derive(Deserialize)]
    struct Row {
        sequence: Option<i64>,
    }
    let Some(workspace) = scope else { return Ok(0) };
    let events = events::rows(store).clone_with_type::<Row>();
    let newest = events.find(doc! { "workspaceId": workspace }).hint(Hint::Keys(events::workspace_order()));
    let newest = newest.sort(doc! { "_id": -1 }).projection(doc! { "sequence": 1 }).limit(NEWEST_EVENTS);
    Ok(all(newest).await?.into_iter().filter_map(|row| row.sequence).max().unwrap_or(0))
}

/// As [`take`], for any number of counters in two round trips. It leaves out the shared one, those that do not exist
/// yet, and any that another page has taken from in between.
async fn take_together(store: &Store, counts: &HashMap<Scope<'_>, i64>) -> Result<HashMap<Option<WorkspaceId>, i64>> {
    let (counters, page) = (counters(store), ObjectId::new());
    let raise = |(scope, count): (&Scope<'_>, &i64)| {
        let set = doc! { "last": { "$add": ["$last", count] }, "pageFirst": { "$add": ["$last", 1] }, "page": page };
        let update = UpdateOneModel::builder().namespace(counters.namespace()).filter(filter_of(*scope));
        update.update(vec![doc! { "$set": set }]).build()
    };
    let writes: Vec<_> = counts.iter().filter(|(scope, _)| scope.is_some()).map(raise).collect();
    store.client().bulk_write(writes).ordered(false).write_concern(durability_before_commit(store)).await?;
    let ids: Vec<_> = counts.keys().copied().map(id_of).collect();
    let these = store.narrowed(doc! { "_id": { "$in": ids } }, counts.keys().copied().flatten());
    let raised = counters.find(these).read_concern(ReadConcern::local());
    let ours = all(raised.batch_size(10_000)).await?.into_iter().filter(|counter| counter.page == Some(page));
    Ok(ours.filter_map(|counter| Some((counter.workspace_id, counter.page_first?))).collect())
}
