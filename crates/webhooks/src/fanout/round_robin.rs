use std::{collections::BTreeMap, mem};

use carteiro_model::WorkspaceId;
use carteiro_store::Stamp;

/// MongoDB merges at most 200 index scans into one sorted stream. Past that it would read and sort every row.
const MOST_WORKSPACES: usize = 200;

/// The workspaces that share one page, each with a lower bound on the stamps of its rows.
pub(super) type Selection = BTreeMap<WorkspaceId, Stamp>;

/// Workspaces with rows waiting. In each round, each one gets a place in a page before any gets a second.
#[derive(Default)]
pub(super) struct RoundRobin {
    this_round: Selection,
    next_round: Selection,
}

impl RoundRobin {
    pub fn add(&mut self, workspace: WorkspaceId, lower_bound: Stamp) {
        let round = if self.this_round.contains_key(&workspace) { &mut self.this_round } else { &mut self.next_round };
        insert(round, workspace, lower_bound);
    }

    /// For a workspace whose page filled up before reaching any of its rows.
    pub fn add_passed_over(&mut self, workspace: WorkspaceId, lower_bound: Stamp) {
        insert(&mut self.this_round, workspace, lower_bound);
    }

    pub fn take(&mut self) -> Option<Selection> {
        if self.this_round.is_empty() {
            mem::swap(&mut self.this_round, &mut self.next_round);
        }
        let selection: Selection = std::iter::from_fn(|| self.this_round.pop_first()).take(MOST_WORKSPACES).collect();
        (!selection.is_empty()).then_some(selection)
    }

    pub fn is_empty(&self) -> bool {
        self.this_round.is_empty() && self.next_round.is_empty()
    }
}

fn insert(round: &mut Selection, workspace: WorkspaceId, lower_bound: Stamp) {
    round.entry(workspace).and_modify(|known| *known = lower_bound.min(*known)).or_insert(lower_bound);
}
