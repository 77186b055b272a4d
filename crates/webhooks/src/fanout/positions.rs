//! Gives each event that has an ordered recipient its *position*, from a counter of its workspace.
//!
//! Unlike those of `sequence`, these counters are written in the page's transaction. A worker reads on from the last
//! position that it has seen, so no lower one may commit later, even while the workspace passes from one worker to another.

use std::collections::{BTreeMap, BTreeSet};

use bson::doc;
use carteiro_model::WorkspaceId;
use carteiro_store::{Result, Store};
use mongodb::{
    ClientSession, Collection,
    options::{UpdateOneModel, WriteModel},
};
use serde::Deserialize;

use crate::sequence::COUNTERS;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counter {
    workspace_id: WorkspaceId,
    last: i64,
}

fn counters(store: &Store) -> Collection<Counter> {
    store.collection(COUNTERS)
}

fn id_of(workspace: &WorkspaceId) -> String {
    format!("position/{workspace}")
}

/// The last position of each of some workspaces.
#[derive(Default)]
pub(super) struct Positions(BTreeMap<WorkspaceId, i64>);

impl Positions {
    pub async fn read(store: &Store, session: &mut ClientSession, workspaces: BTreeSet<&WorkspaceId>) -> Result<Self> {
        let mut positions = Self::default();
        if !workspaces.is_empty() {
            let these = doc! { "_id": { "$in": Vec::from_iter(workspaces.iter().copied().map(id_of)) } };
            let these = store.narrowed(these, workspaces);
            let mut cursor = counters(store).find(these).batch_size(10_000).session(&mut *session).await?;
            while let Some(Counter { workspace_id, last }) = cursor.next(session).await.transpose()? {
                positions.0.insert(workspace_id, last);
            }
        }
        Ok(positions)
    }

    pub fn next_for(&mut self, workspace: &WorkspaceId) -> i64 {
        let last = self.0.entry(workspace.clone()).or_default();
        *last += 1;
        *last
    }

    pub fn writes(self, store: &Store) -> impl Iterator<Item = WriteModel> {
        self.0.into_iter().map(|(workspace, last)| {
            let update = UpdateOneModel::builder().namespace(counters(store).namespace()).upsert(true);
            let set = doc! { "$set": { "last": last, "workspaceId": &workspace } };
            update.filter(store.narrowed(doc! { "_id": id_of(&workspace) }, [&workspace])).update(set).build().into()
        })
    }
}
