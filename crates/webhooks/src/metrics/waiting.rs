//! Since when work has been waiting. It is split by why it waits, so that one customer's dead endpoint or a closed gate
//! is not taken for a delay of our own.

use std::collections::BTreeMap;

use bson::doc;
use carteiro_accounts::Accounts;
use carteiro_model::{EndpointId, Ordering, Timestamp, WorkspaceId};
use carteiro_store::{Partition, Result, Store, all};
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    deliveries::AHEAD_OF_BACKLOG,
    endpoints::records,
    fanout::{oldest_rows, pending_batches},
    queue::lookup,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitReason {
    /// Nothing keeps it from being done.
    Ready,
    /// By its endpoint's rate limit or ordering.
    Limited,
    Failing,
    /// By a closed gate.
    Held,
}

impl WaitReason {
    pub const ALL: [Self; 4] = [Self::Ready, Self::Limited, Self::Failing, Self::Held];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Limited => "limited",
            Self::Failing => "failing",
            Self::Held => "held",
        }
    }
}

/// The ids of what is waiting, each with the time since when.
type ByReason<Id> = BTreeMap<WaitReason, Vec<(Id, Timestamp)>>;

pub(crate) struct Waiting {
    /// By workspace.
    pub outbox: ByReason<String>,
    /// By the key of their batch.
    pub receipts: ByReason<String>,
    pub deliveries: ByReason<EndpointId>,
    /// Whether the limit left some out.
    pub is_partial: bool,
}

impl Waiting {
    /// It costs an index seek for each workspace and endpoint that has work, or for the first `most` of them.
    pub async fn read(store: &Store, accounts: &Accounts, most: Option<usize>) -> Result<Self> {
        let (rows, batches) =
            (oldest_rows(store, &Partition::ALL, most).await?, pending_batches(store, &Partition::ALL, most).await?);
        let (earliest, now) = (lookup::earliest_due(store, &Partition::ALL, most).await?, store.clock().now());
        let is_partial = most.is_some_and(|most| rows.len().max(batches.len()).max(earliest.len()) >= most);
        let rows = rows.into_iter().filter_map(|row| row.workspace().zip(row.stamp()));
        let rows = rows.map(|(id, stamp)| (id.to_string(), id, Timestamp::from_millis(i64::from(stamp.0.time) * 1000)));
        let batches = batches.into_iter().map(|batch| (batch.key, batch.workspace, batch.since));
        let due = earliest.into_iter().filter(|(_, due_at)| *due_at <= now).collect();
        Ok(Self {
            outbox: by_gate(accounts, rows.collect()).await?,
            receipts: by_gate(accounts, batches.collect()).await?,
            deliveries: by_endpoint(store, accounts, due).await?,
            is_partial,
        })
    }

    /// Since when the oldest work of any kind has waited for this reason.
    pub fn oldest(&self, reason: WaitReason) -> Option<Timestamp> {
        fn of<Id>(waiting: &ByReason<Id>, reason: WaitReason) -> Option<Timestamp> {
            waiting.get(&reason)?.iter().map(|(_, since)| *since).min()
        }
        [of(&self.outbox, reason), of(&self.receipts, reason), of(&self.deliveries, reason)].into_iter().flatten().min()
    }
}

/// Each group of rows is its name, its workspace and the time of its oldest.
async fn by_gate(accounts: &Accounts, groups: Vec<(String, WorkspaceId, Timestamp)>) -> Result<ByReason<String>> {
    let workspaces = accounts.workspaces(Vec::from_iter(groups.iter().map(|(_, workspace, _)| workspace))).await?;
    let mut waiting = ByReason::from([WaitReason::Ready, WaitReason::Held].map(|reason| (reason, Vec::new())));
    for (name, workspace, since) in groups {
        let is_open = workspaces.get(&workspace).is_none_or(|workspace| workspace.is_open);
        waiting.entry(if is_open { WaitReason::Ready } else { WaitReason::Held }).or_default().push((name, since));
    }
    Ok(waiting)
}

async fn by_endpoint(
    store: &Store,
    accounts: &Accounts,
    due: BTreeMap<EndpointId, Timestamp>,
) -> Result<ByReason<EndpointId>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Endpoint {
        #[serde(rename = "_id")]
        id: EndpointId,
        workspace_id: WorkspaceId,
        failing: Option<IgnoredAny>,
        rate_limit: Option<u32>,
        #[serde(default)]
        ordering: Ordering,
    }
    let (endpoints, these) = (records(store).clone_with_type::<Endpoint>(), Vec::from_iter(due.keys()));
    let fields = doc! { "workspaceId": 1, "failing": 1, "rateLimit": 1, "ordering": 1 };
    let endpoints = all(endpoints.find(doc! { "_id": { "$in": these } }).projection(fields)).await?;
    let workspaces = accounts.workspaces(Vec::from_iter(endpoints.iter().map(|it| &it.workspace_id))).await?;
    let (mut waiting, now) = (ByReason::from(WaitReason::ALL.map(|reason| (reason, Vec::new()))), store.clock().now());
    for endpoint in endpoints {
        let reason = match workspaces.get(&endpoint.workspace_id) {
            Some(workspace) if !workspace.is_open => WaitReason::Held,
            _ if endpoint.failing.is_some() => WaitReason::Failing,
            _ if endpoint.rate_limit.is_some() || endpoint.ordering != Ordering::None => WaitReason::Limited,
            _ => WaitReason::Ready,
        };
        let mut since = due.get(&endpoint.id).copied().unwrap_or(now);
        if since == AHEAD_OF_BACKLOG {
            // It has been due since it was made.
            since = lookup::first_at_once(store, endpoint.id).await?.unwrap_or(now);
        }
        waiting.entry(reason).or_default().push((endpoint.id, since));
    }
    Ok(waiting)
}
