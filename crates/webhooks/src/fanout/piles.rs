//! A *pile* is the waiting receipts of one type in one workspace. This finds them, and shares a pump out among them.

use std::{collections::BTreeMap, time::Duration};

use bson::{Bson, doc};
use carteiro_model::{Timestamp, WorkspaceId};
use carteiro_outbox::{RECEIPTS, receipt_order};
use carteiro_store::{Result, Store, all};
use mongodb::options::Hint;
use serde::Deserialize;

pub(super) const BATCH: usize = 100;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const BATCHES_IN_A_PUMP: usize = 20;

pub(super) fn is_due(receipts: usize, oldest: Timestamp, now: Timestamp) -> bool {
    receipts >= BATCH || now.since(oldest) >= LONGEST_WAIT
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct Pile {
    #[serde(rename = "_id")]
    pub name: String,
    pub workspace: WorkspaceId,
    /// When its oldest receipt came.
    pub since: Timestamp,
    /// Counted only as far as a full batch.
    pub size: usize,
}

/// The cost is one index seek and at most a batch of keys for each pile, however large it is.
pub(crate) async fn piles(store: &Store) -> Result<Vec<Pile>> {
    let first_batch = vec![doc! { "$limit": BATCH as i32 }, doc! { "$project": { "_id": 0, "pile": 1 } }];
    let piles = [
        doc! { "$match": { "pile": { "$gt": "" } } },
        doc! { "$sort": receipt_order() },
        doc! { "$group": { "_id": "$pile", "workspace": { "$first": "$workspaceId" }, "since": { "$first": "$receivedAt" } } },
        doc! { "$lookup": { "from": RECEIPTS, "localField": "_id", "foreignField": "pile", "pipeline": first_batch, "as": "size" } },
        doc! { "$set": { "size": { "$size": "$size" } } },
    ];
    all(store.collection::<Bson>(RECEIPTS).aggregate(piles).hint(Hint::Keys(receipt_order())).with_type::<Pile>()).await
}

/// How many batches each pile may make in one pump. Each workspace gets one before any gets a second, starting after
/// the one that was served `last`. Of a workspace's own piles, the oldest goes first.
pub(super) fn share(mut due: Vec<Pile>, last: Option<&WorkspaceId>) -> Vec<(Pile, usize)> {
    due.sort_by_key(|pile| pile.since);
    let mut in_turn = BTreeMap::new();
    for pile in due {
        in_turn.entry((Some(&pile.workspace) <= last, pile.workspace.clone())).or_insert(pile);
    }
    let mut shares: Vec<_> = in_turn.into_values().take(BATCHES_IN_A_PUMP).map(|pile| (pile, 1)).collect();
    let full: Vec<_> = (0..shares.len()).filter(|&at| shares[at].0.size >= BATCH).collect();
    for at in full.into_iter().cycle().take(BATCHES_IN_A_PUMP - shares.len()) {
        shares[at].1 += 1;
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pile(workspace: &str, since: i64, size: usize) -> Pile {
        Pile {
            name: format!("{workspace}{since}"),
            workspace: workspace.parse().unwrap(),
            since: Timestamp::from_millis(since),
            size,
        }
    }

    fn shared(due: Vec<Pile>, last: &str) -> Vec<String> {
        share(due, last.parse().ok().as_ref())
            .iter()
            .map(|(pile, batches)| format!("{}:{batches}", pile.name))
            .collect()
    }

    #[test]
    fn full_piles_split_what_the_others_leave() {
        let due = vec![pile("a", 2, 100), pile("a", 1, 100), pile("b", 9, 3), pile("c", 5, 100)];
        assert_eq!(shared(due, ""), ["a1:10", "b9:1", "c5:9"]);
    }

    #[test]
    fn more_workspaces_than_fit_take_turns() {
        let due: Vec<_> = ('a'..='z').map(|name| pile(&name.to_string(), 0, 100)).collect();
        let (first, second) = (shared(due.clone(), ""), shared(due, "t"));
        assert_eq!((first.len(), first[19].as_str()), (20, "t0:1"));
        assert_eq!((second.len(), second[0].as_str(), second[6].as_str()), (20, "u0:1", "a0:1"));
    }
}
