mod save;

use std::{collections::HashMap, sync::Arc};

use bson::{Bson, Document, doc};
use carteiro_model::{Locale, Reason, Timestamp, WorkspaceId, profile::Profile, text::Email};
use carteiro_outbox::WORKSPACES;
use carteiro_store::{Result, Transaction, all};
use mongodb::Collection;
pub use save::{Provisioned, SavedWorkspace, WorkspaceDetail, WorkspaceInput, WorkspaceView};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Accounts;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkspaceRecord {
    #[serde(rename = "_id")]
    pub id: WorkspaceId,
    pub name: String,
    pub profile: String,
    pub webhooks_enabled: bool,
    pub plan: Plan,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notify_emails: Vec<Email>,
    /// The language in which those are mailed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notify_locale: Option<Locale>,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    pub profile: Arc<Profile>,
    /// Whether every gate lets it send webhooks.
    pub is_open: bool,
    pub plan: Plan,
}

impl Workspace {
    /// Matches the row with this id, unless it is another workspace's.
    pub fn own(&self, id: impl Into<Bson>) -> Document {
        doc! { "_id": id.into(), "workspaceId": &self.id }
    }
}

/// What the operator allows a workspace of the built-in sources.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// How many live contacts it is expected to sign in each month.
    pub contact_limit: Option<u32>,
    pub custom_domains: bool,
    pub qr_quota: u32,
}

impl Accounts {
    pub(crate) fn workspace_records(&self) -> Collection<WorkspaceRecord> {
        self.store.collection(WORKSPACES)
    }

    pub async fn workspace(&self, id: &WorkspaceId) -> Result<Workspace> {
        Ok(self.find_workspace(id).await?.ok_or_else(|| Reason::not_found("workspace"))?)
    }

    pub async fn find_workspace(&self, id: &WorkspaceId) -> Result<Option<Workspace>> {
        Ok(self.workspaces([id]).await?.remove(id))
    }

    /// As the transaction sees it, for a rule that must hold when that commits.
    pub async fn workspace_in(&self, transaction: &mut Transaction, id: &WorkspaceId) -> Result<Workspace> {
        let record = self.workspace_records().find_one(doc! { "_id": id }).session(transaction.session()).await?;
        Ok(self.opened(&record.ok_or_else(|| Reason::not_found("workspace"))?)?)
    }

    /// Those of `ids` that exist.
    pub async fn workspaces<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a WorkspaceId>,
    ) -> Result<HashMap<WorkspaceId, Workspace>> {
        let filter = doc! { "_id": { "$in": ids.into_iter().cloned().collect::<Vec<_>>() } };
        let records = all(self.workspace_records().find(filter).batch_size(10_000)).await?;
        Ok(records.iter().filter_map(|record| Some((record.id.clone(), self.opened(record).ok()?))).collect())
    }

    pub(crate) fn opened(&self, record: &WorkspaceRecord) -> Result<Workspace, Reason> {
        let profile = self.profiles.get(&record.profile)?.clone();
        Ok(Workspace {
            id: record.id.clone(),
            name: record.name.clone(),
            is_open: self.gates.admit(&record.id, &profile, record.webhooks_enabled),
            plan: record.plan,
            profile,
        })
    }
}
