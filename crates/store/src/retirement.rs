//! A deleted workspace is *retired* at once, and then purged in pages. Its id stays taken until that has ended.

use std::time::Duration;

use bson::{Document, doc, oid::ObjectId};
use carteiro_model::{Timestamp, WorkspaceId};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Outdated, Result, Store, Table, Transaction, all, schema, transaction::LOCKS, unparsed};

pub(crate) const RETIRED: &str = "retired_workspaces";
const PAGE: i64 = 1_000;
/// Longer than a request may take, so that one which began before the deletion has written all that it will.
const LATE_WRITES: Duration = Duration::from_secs(15);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "_id")]
    workspace: WorkspaceId,
    /// Tells this deletion from a later one under the same id.
    #[serde(rename = "ticket")]
    deletion: ObjectId,
    retired_at: Timestamp,
}

/// One pass over a retired workspace. Any number of workers can make one at the same time.
pub struct Purge {
    store: Store,
    pub workspace: WorkspaceId,
    deletion: ObjectId,
    /// Whether the requests that began before the deletion have all ended, so that no more rows can appear.
    pub is_settled: bool,
}

impl Store {
    fn retired(&self) -> Collection<Record> {
        self.collection(RETIRED)
    }

    /// A pass for each retired workspace.
    pub async fn purges(&self) -> Result<Vec<Purge>> {
        let now = self.clock().now();
        let purge = |Record { workspace, deletion, retired_at }| Purge {
            store: self.clone(),
            workspace,
            deletion,
            is_settled: now.since(retired_at) >= LATE_WRITES,
        };
        Ok(all(self.retired().find(doc! {})).await?.into_iter().map(purge).collect())
    }

    pub async fn retired_among(&self, ids: &[&WorkspaceId]) -> Result<Vec<WorkspaceId>> {
        let found = all(self.retired().find(doc! { "_id": { "$in": ids } })).await?;
        Ok(found.into_iter().map(|record| record.workspace).collect())
    }
}

impl Transaction {
    pub async fn retire(&mut self, workspace: &WorkspaceId) -> Result<()> {
        let record =
            Record { workspace: workspace.clone(), deletion: ObjectId::new(), retired_at: self.store.clock().now() };
        self.store.retired().insert_one(record).session(self.session()).await?;
        self.outdates(workspace, Outdated::Settings);
        Ok(())
    }

    pub async fn is_retired(&mut self, workspace: &WorkspaceId) -> Result<bool> {
        Ok(self.store.retired().find_one(doc! { "_id": workspace }).session(self.session()).await?.is_some())
    }
}

impl Purge {
    pub fn store(&self) -> &Store {
        &self.store
    }

    fn own_record(&self) -> Document {
        doc! { "_id": &self.workspace, "ticket": self.deletion }
    }

    #[deprecated = "renamed to `unless_finished`"]
    pub async fn vet<Row>(&self, rows: Vec<Row>) -> Result<Vec<Row>> {
        self.unless_finished(rows).await
    }

    /// Call this between reading `rows` and removing them. It returns none of them if another worker has finished the
    /// purge meanwhile, since they may then belong to a new workspace with the same id.
    pub async fn unless_finished<Row>(&self, rows: Vec<Row>) -> Result<Vec<Row>> {
        let is_current = !rows.is_empty() && self.store.retired().find_one(self.own_record()).await?.is_some();
        Ok(if is_current { rows } else { Vec::new() })
    }

    /// Removes a page from the store's own collections, and from each of `tables` that is marked
    /// [`Table::of_workspaces`]. Returns whether it found anything.
    pub async fn remove_pages(&self, tables: Vec<Table>) -> Result<bool> {
        // `0` is the character after `/`.
        let locks = doc! { "_id": { "$gt": format!("{}/", self.workspace), "$lt": format!("{}0", self.workspace) } };
        let mut found = self.remove_page(LOCKS, locks).await?;
        for table in tables.into_iter().chain(schema::own_tables()).filter(|table| table.is_of_workspaces) {
            found |= self.remove_page(table.name, doc! { "workspaceId": &self.workspace }).await?;
        }
        Ok(found)
    }

    async fn remove_page(&self, collection: &str, filter: Document) -> Result<bool> {
        let (rows, mut session) = (self.store.collection(collection), self.store.client().start_session().await?);
        // As an expression, the workspace comes after the id, even from an index that has it first.
        let fields = doc! { "_id": 1, "workspaceId": { "$ifNull": ["$workspaceId", null] } };
        let page = unparsed(rows.find(filter).projection(fields).limit(PAGE), &mut session).await?;
        let page = self.unless_finished(page).await?;
        if !page.is_empty() {
            let deletions = self.store.removals(collection, &page, &mut session).await?;
            self.store.client().bulk_write(deletions).await?;
        }
        Ok(!page.is_empty())
    }

    /// Frees the id.
    pub async fn finish(self) -> Result<()> {
        self.store.wakeups().forget_all().await?;
        if self.store.retired().delete_one(self.own_record()).await?.deleted_count > 0 {
            tracing::info!(workspace.id = %self.workspace, "workspace purged");
        }
        Ok(())
    }
}
