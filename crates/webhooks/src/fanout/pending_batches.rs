//! Finds the receipts that are waiting to be batched, and decides whose are batched next.

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use bson::{Bson, doc};
use carteiro_model::{Timestamp, WorkspaceId};
use carteiro_outbox::{RECEIPTS, receipt_order};
use carteiro_store::{Partition, Result, Store, all, limit_stage};
use mongodb::options::Hint;
use serde::Deserialize;

pub(super) const BATCH: usize = 100;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const BATCHES_IN_A_FLUSH: usize = 20;

pub(super) fn is_due(receipts: usize, oldest: Timestamp, now: Timestamp) -> bool {
    receipts >= BATCH || now.since(oldest) >= LONGEST_WAIT
}

/// The waiting receipts of one type and environment in one workspace. There may be enough for several batches.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct PendingBatch {
    #[serde(rename = "_id")]
    pub key: String,
    pub workspace: WorkspaceId,
    /// When its oldest receipt came.
    pub since: Timestamp,
    /// Counted only as far as a full batch.
    pub size: usize,
}

/// The cost is one index seek and at most a batch of keys for each of them, however large it is.
pub(crate) async fn pending_batches(
    store: &Store,
    partitions: &RangeInclusive<Partition>,
    most: Option<usize>,
) -> Result<Vec<PendingBatch>> {
    let first_batch = vec![doc! { "$limit": BATCH as i32 }, doc! { "$project": { "_id": 0, "pile": 1 } }];
    let pipeline = [
        doc! { "$match": { "pile": { "$gt": "" } } },
        doc! { "$sort": receipt_order() },
        doc! { "$group": { "_id": "$pile", "workspace": { "$first": "$workspaceId" }, "since": { "$first": "$receivedAt" } } },
        Partition::stage("$workspace", partitions),
        doc! { "$lookup": { "from": RECEIPTS, "localField": "_id", "foreignField": "pile", "pipeline": first_batch, "as": "size" } },
        doc! { "$set": { "size": { "$size": "$size" } } },
    ];
    let pipeline = pipeline.into_iter().chain(limit_stage(most));
    all(store
        .collection::<Bson>(RECEIPTS)
        .aggregate(pipeline)
        .hint(Hint::Keys(receipt_order()))
        .with_type::<PendingBatch>())
    .await
}

/// How many batches each may make in one flush. Each workspace gets one before any gets a second, starting after
/// the one that was served `last`. Of a workspace's own, the oldest goes first.
pub(super) fn share(mut due: Vec<PendingBatch>, last: Option<&WorkspaceId>) -> Vec<(PendingBatch, usize)> {
    due.sort_by_key(|pending| pending.since);
    let mut in_turn = BTreeMap::new();
    for pending in due {
        in_turn.entry((Some(&pending.workspace) <= last, pending.workspace.clone())).or_insert(pending);
    }
    let mut shares: Vec<_> = in_turn.into_values().take(BATCHES_IN_A_FLUSH).map(|pending| (pending, 1)).collect();
    let full: Vec<_> = (0..shares.len()).filter(|&at| shares[at].0.size >= BATCH).collect();
    for at in full.into_iter().cycle().take(BATCHES_IN_A_FLUSH - shares.len()) {
        shares[at].1 += 1;
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pending(workspace: &str, since: i64, size: usize) -> PendingBatch {
        PendingBatch {
            key: format!("{workspace}{since}"),
            workspace: workspace.parse().unwrap(),
            since: Timestamp::from_millis(since),
            size,
        }
    }

    fn shared(due: Vec<PendingBatch>, last: &str) -> Vec<String> {
        share(due, last.parse().ok().as_ref())
            .iter()
            .map(|(pending, batches)| format!("{}:{batches}", pending.key))
            .collect()
    }

    #[test]
    fn full_ones_split_what_the_others_leave() {
        let due = vec![pending("a", 2, 100), pending("a", 1, 100), pending("b", 9, 3), pending("c", 5, 100)];
        assert_eq!(shared(due, ""), ["a1:10", "b9:1", "c5:9"]);
    }

    #[test]
    fn more_workspaces_than_fit_take_turns() {
        let due: Vec<_> = ('a'..='z').map(|name| pending(&name.to_string(), 0, 100)).collect();
        let (first, second) = (shared(due.clone(), ""), shared(due, "t"));
        assert_eq!((first.len(), first[19].as_str()), (20, "t0:1"));
        assert_eq!((second.len(), second[0].as_str(), second[6].as_str()), (20, "u0:1", "a0:1"));
    }
}
