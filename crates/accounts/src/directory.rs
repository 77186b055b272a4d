//! The operator's view across workspaces.

use bson::{Document, doc};
use carteiro_model::{Page, PageRequest, Reason, TimeCursor, Timestamp, WorkspaceId, text::Email};
use carteiro_store::{Result, Transaction, all};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Accounts, Plan, workspaces::WorkspaceRecord};

pub(crate) fn by_age() -> Document {
    doc! { "createdAt": -1, "_id": -1 }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Workspace)]
#[serde(rename_all = "camelCase")]
pub struct ListedWorkspace {
    id: WorkspaceId,
    name: String,
    profile: String,
    webhooks_enabled: bool,
    /// Whether every gate of the server that answered lets it send.
    sending: bool,
    #[serde(flatten)]
    plan: Plan,
    notify_emails: Vec<Email>,
    retention_days: Option<u32>,
    created_at: Timestamp,
}

/// A place in the list. A workspace's id, unlike the others, says nothing of its age.
pub type WorkspaceCursor = TimeCursor<WorkspaceId>;

fn not_found() -> Reason {
    Reason::not_found("workspace")
}

impl Accounts {
    fn listed(&self, record: WorkspaceRecord) -> ListedWorkspace {
        let sending = self.opened(&record).is_ok_and(|workspace| workspace.is_open);
        let WorkspaceRecord {
            id,
            name,
            profile,
            webhooks_enabled,
            plan,
            notify_emails,
            retention_days,
            created_at,
            ..
        } = record;
        ListedWorkspace {
            id,
            name,
            profile,
            webhooks_enabled,
            sending,
            plan,
            notify_emails,
            retention_days,
            created_at,
        }
    }

    pub async fn list_workspaces(&self, page: PageRequest<WorkspaceCursor>) -> Result<Page<ListedWorkspace>> {
        let older = page.before.as_ref().map(|TimeCursor(time, id)| {
            doc! { "$or": [{ "createdAt": { "$lt": *time } }, { "createdAt": *time, "_id": { "$lt": id } }] }
        });
        let records = self.workspace_records();
        let found = all(records.find(older.unwrap_or_default()).sort(by_age()).limit(page.probe())).await?;
        let page = page.page(found, |record| TimeCursor(record.created_at, record.id.clone()));
        Ok(page.map(|record| self.listed(record)))
    }

    pub async fn listed_workspace(&self, id: &WorkspaceId) -> Result<ListedWorkspace> {
        Ok(self.listed(self.workspace_records().find_one(doc! { "_id": id }).await?.ok_or_else(not_found)?))
    }

    /// Once it returns, no key, session or worker finds the workspace. Its data is left for a purge.
    pub async fn retire_workspace(&self, id: &WorkspaceId) -> Result<()> {
        let retire = |mut transaction: Transaction| async move {
            let records = self.workspace_records();
            let removed = records.find_one_and_delete(doc! { "_id": id }).session(transaction.session()).await?;
            transaction.retire(&removed.ok_or_else(not_found)?.id).await
        };
        self.store.transact(retire).await
    }

    /// A workspace and its profile, when this process does not have that profile.
    pub async fn one_with_unknown_profile(&self) -> Result<Option<(WorkspaceId, String)>> {
        let unknown = doc! { "profile": { "$nin": self.profiles.names().collect::<Vec<_>>() } };
        Ok(self.workspace_records().find_one(unknown).await?.map(|record| (record.id, record.profile)))
    }

    pub async fn any_exists(&self, ids: &[&WorkspaceId]) -> Result<bool> {
        Ok(!ids.is_empty() && self.workspace_records().find_one(doc! { "_id": { "$in": ids } }).await?.is_some())
    }

    #[deprecated = "renamed to `unavailable_among`"]
    pub async fn out_of_reach(&self, ids: &[&WorkspaceId]) -> Result<Vec<WorkspaceId>> {
        self.unavailable_among(ids).await
    }

    /// `ids` are workspaces that [`Accounts::workspaces`] left out. This returns those that are not simply unknown:
    /// they are being deleted, or have a profile that this process was started without.
    pub async fn unavailable_among(&self, ids: &[&WorkspaceId]) -> Result<Vec<WorkspaceId>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let stored = all(self.workspace_records().find(doc! { "_id": { "$in": ids } })).await?;
        Ok(stored.into_iter().map(|record| record.id).chain(self.store.retired_among(ids).await?).collect())
    }
}
