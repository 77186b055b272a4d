//! What is done differently when `MONGODB_URI` leads to a `mongos`. On a replica set, none of it costs anything.

mod setup;

use bson::{Document, doc};
use carteiro_model::WorkspaceId;
pub use setup::Shard;

use crate::{Result, Store};

pub(crate) const BY_WORKSPACE: &str = "workspaceId";

impl Store {
    pub fn is_behind_mongos(&self) -> bool {
        self.shared.is_behind_mongos
    }

    /// Adds the shard key to a filter whose rows are all of `workspaces`, so that only their shards are asked.
    pub fn narrowed<'a>(
        &self,
        mut filter: Document,
        workspaces: impl IntoIterator<Item = &'a WorkspaceId>,
    ) -> Document {
        if self.is_behind_mongos() {
            match Vec::from_iter(workspaces).as_slice() {
                // An upsert needs this form.
                [only] => filter.insert(BY_WORKSPACE, *only),
                several => filter.insert(BY_WORKSPACE, doc! { "$in": several }),
            };
        }
        filter
    }

    /// The options of a `$currentOp` that lists what this process's user is doing. On a replica set, that needs no privilege.
    /// A shard takes the `mongos` for the user, so there it has to list everyone's.
    pub(crate) fn own_operations(&self) -> Document {
        doc! { "allUsers": self.is_behind_mongos() }
    }

    /// Moves every shard's logical clock up to that of the furthest, as far as this pool has heard from them.
    ///
    /// Each shard gives stamps by its own clock, and a `mongos` by another, so theirs do not show which write came first.
    /// With this call before a write and again after it, that write's stamp is above those of all earlier writes and
    /// below those of all later ones, on any shard. MongoDB passes the latest time on with every request and answer, so
    /// any command that reaches all the shards will do.
    pub async fn align_shard_clocks(&self) -> Result<()> {
        if self.is_behind_mongos() {
            self.database().run_command(doc! { "dbStats": 1 }).await?;
        }
        Ok(())
    }
}
