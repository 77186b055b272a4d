//! Removes the events that are past their workspace's retention, once their deliveries are too.
//!
//! A TTL index cannot do this: a closed gate can keep a delivery pending for any length of time.

use std::collections::HashSet;

use bson::doc;
use carteiro_accounts::{Accounts, Workspace};
use carteiro_model::{EventId, WorkspaceId};
use carteiro_store::{Result, Store, all};
use mongodb::options::Hint;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::{
    deliveries::finished,
    events::{Routed, not_just_requested, rows, workspace_order},
    queue::lookup::OfEvents,
};

const PAGE: i64 = 500;
const WORKSPACES_AT_ONCE: usize = 1_000;

#[derive(Deserialize)]
struct Oldest {
    #[serde(rename = "_id")]
    workspace: WorkspaceId,
    event: EventId,
}

/// It leaves alone a workspace whose profile this process lacks, since it cannot know its retention.
pub(crate) async fn remove_old_events(store: &Store, accounts: &Accounts, stop: &CancellationToken) -> Result<()> {
    // This costs one index seek for each workspace.
    let firsts = [
        doc! { "$sort": workspace_order() },
        doc! { "$group": { "_id": "$workspaceId", "event": { "$first": "$_id" } } },
    ];
    let oldest = all(rows(store).aggregate(firsts).with_type::<Oldest>().batch_size(10_000)).await?;
    for part in oldest.chunks(WORKSPACES_AT_ONCE) {
        let workspaces = accounts.workspaces(Vec::from_iter(part.iter().map(|it| &it.workspace))).await?;
        for Oldest { workspace: id, event } in part {
            if workspaces.get(id).is_some_and(|it| event.created_at() < store.clock().now() - it.retention) {
                remove_from(store, accounts, id, stop).await?;
            }
        }
    }
    Ok(())
}

pub(super) async fn remove_from(
    store: &Store,
    accounts: &Accounts,
    id: &WorkspaceId,
    stop: &CancellationToken,
) -> Result<()> {
    let mut next = Some(EventId::MIN);
    while let Some(after) = next.filter(|_| !stop.is_cancelled()) {
        // It is read again for each page, in case its retention has just been lengthened.
        let Some(workspace) = accounts.find_workspace(id).await? else { break };
        next = remove_page(store, &workspace, after).await?;
    }
    Ok(())
}

/// Looks at one page of the old events that follow `after`, and returns where the next page starts.
async fn remove_page(store: &Store, workspace: &Workspace, after: EventId) -> Result<Option<EventId>> {
    let (events, now) = (rows(store).clone_with_type::<Routed>(), store.clock().now());
    let kept_from = now - workspace.retention;
    let old = doc! { "workspaceId": &workspace.id, "_id": { "$gt": after, "$lt": EventId::first_at(kept_from) } };
    let old = events.find(old).hint(Hint::Keys(workspace_order())).sort(doc! { "_id": 1 });
    let old = all(old.projection(doc! { "endpoints": 1 }).limit(PAGE)).await?;
    let Some(last) = old.last() else { return Ok(None) };

    let mut deliveries = OfEvents::default();
    old.iter().for_each(|event| deliveries.add(event.id, &event.endpoints));
    let (listed, deliveries) = (deliveries.still_listed(store).await?, deliveries.statuses(store).await?);
    let retained = deliveries.iter().filter(|delivery| delivery.finished_at.is_none_or(|at| at > kept_from));
    let needed: HashSet<_> = retained.map(|delivery| delivery.event_id).chain(listed).collect();

    // Their TTL index has removed nearly all of these. One that was under way when the retention changed is still here.
    let expired: Vec<_> = deliveries.iter().filter(|it| !needed.contains(&it.event_id)).map(|it| it.key).collect();
    finished(store).delete_many(doc! { "_id": { "$in": expired } }).await?;
    let mut unreferenced = not_just_requested(now);
    let ids: Vec<_> = old.iter().map(|event| event.id).filter(|id| !needed.contains(id)).collect();
    unreferenced.insert("_id", doc! { "$in": ids });
    events.delete_many(unreferenced).await?;
    Ok(Some(last.id))
}
