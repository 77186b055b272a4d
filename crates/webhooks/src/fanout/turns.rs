use std::{collections::BTreeMap, mem};

use carteiro_model::WorkspaceId;
use carteiro_store::Stamp;

/// MongoDB merges at most 200 index scans into one sorted stream. Past that it would read and sort every row.
const MOST_WORKSPACES: usize = 200;

/// The workspaces that share one page, each with a lower bound on the stamps of its rows.
pub(super) type Turn = BTreeMap<WorkspaceId, Stamp>;

/// Workspaces with rows waiting. In each round, each one gets a place in a page before any gets a second.
#[derive(Default)]
pub(super) struct Turns {
    this_round: Turn,
    next_round: Turn,
}

impl Turns {
    pub fn add(&mut self, workspace: WorkspaceId, floor: Stamp) {
        let round = if self.this_round.contains_key(&workspace) { &mut self.this_round } else { &mut self.next_round };
        lower(round, workspace, floor);
    }

    /// For a workspace whose page filled up before reaching any of its rows.
    pub fn add_passed_over(&mut self, workspace: WorkspaceId, floor: Stamp) {
        lower(&mut self.this_round, workspace, floor);
    }

    pub fn take(&mut self) -> Option<Turn> {
        if self.this_round.is_empty() {
            mem::swap(&mut self.this_round, &mut self.next_round);
        }
        let turn: Turn = std::iter::from_fn(|| self.this_round.pop_first()).take(MOST_WORKSPACES).collect();
        (!turn.is_empty()).then_some(turn)
    }

    pub fn is_empty(&self) -> bool {
        self.this_round.is_empty() && self.next_round.is_empty()
    }
}

fn lower(round: &mut Turn, workspace: WorkspaceId, floor: Stamp) {
    round.entry(workspace).and_modify(|known| *known = floor.min(*known)).or_insert(floor);
}
