mod change;
mod of_operator;
mod retention;
mod save;

use std::{collections::HashMap, sync::Arc, time::Duration};

use bson::{Bson, Document, doc};
use carteiro_model::{AuditId, Locale, Reason, Timestamp, WorkspaceId, profile::Profile, text::Email};
use carteiro_outbox::WORKSPACES;
use carteiro_store::{Result, Store, Transaction, all};
pub use change::WorkspaceChange;
use mongodb::Collection;
pub use retention::RetentionChange;
pub(crate) use retention::{by_retention, has_new_retention};
pub use save::{Provisioned, SavedWorkspace, WorkspaceDetail, WorkspaceInput, WorkspaceView};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Accounts;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkspaceRecord {
    #[serde(rename = "_id")]
    pub id: WorkspaceId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    pub name: String,
    pub profile: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_limit: Option<u32>,
    pub webhooks_enabled: bool,
    pub plan: Plan,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notify_emails: Vec<Email>,
    /// The language in which those are mailed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notify_locale: Option<Locale>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention_days: Option<u32>,
    /// The retention by which its finished deliveries expire, in milliseconds. `None` stands for the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_retention: Option<i64>,
    /// The latest change to `retention_days`, until that has been applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention_change: Option<AuditId>,
    #[serde(default)]
    pub cancellations: i64,
    pub created_at: Timestamp,
    /// `None` until it has been changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
}

pub(crate) fn by_uid() -> Document {
    doc! { "profile": 1, "uid": 1 }
}

/// Matches the workspace of `profile` that has `name` as its id or as its uid.
pub(crate) fn named(profile: &str, name: &str) -> Document {
    doc! { "$or": [{ "profile": profile, "_id": name }, { "profile": profile, "uid": name }] }
}

pub(crate) fn by_profile() -> Document {
    doc! { "profile": 1, "_id": 1 }
}

impl WorkspaceRecord {
    /// By the names that the fields have in a request. A change of retention has an entry of its own in the audit log.
    fn changes_from(&self, before: &Self) -> Vec<&'static str> {
        let fields = [
            ("name", self.name != before.name),
            ("uid", self.uid != before.uid),
            ("metadata", self.metadata != before.metadata),
            ("rateLimit", self.rate_limit != before.rate_limit),
            ("webhooksEnabled", self.webhooks_enabled != before.webhooks_enabled),
            ("notifyEmails", self.notify_emails != before.notify_emails),
            ("contactLimit", self.plan.contact_limit != before.plan.contact_limit),
            ("customDomains", self.plan.custom_domains != before.plan.custom_domains),
            ("qrQuota", self.plan.qr_quota != before.plan.qr_quota),
        ];
        fields.into_iter().filter_map(|(name, has_changed)| has_changed.then_some(name)).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub uid: Option<String>,
    pub name: String,
    pub profile: Arc<Profile>,
    /// Attempts a second, to all of its endpoints together.
    pub rate_limit: Option<u32>,
    /// Whether every gate lets it send webhooks.
    pub is_open: bool,
    pub plan: Plan,
    /// How long its finished deliveries and its events are kept.
    pub retention: Duration,
    /// It rises when bodies are erased or deliveries are cancelled behind a worker's back. Whoever sees it rise drops
    /// what they have cached or read ahead.
    pub cancellations: i64,
}

impl Workspace {
    /// Returns once no worker will start a request from what it had read before.
    pub async fn note_cancellations(store: &Store, workspace: &WorkspaceId) -> Result<()> {
        let records = store.collection::<WorkspaceRecord>(WORKSPACES);
        records.update_one(doc! { "_id": workspace }, doc! { "$inc": { "cancellations": 1_i64 } }).await?;
        store.propagate(workspace).await
    }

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

    /// The name of the profile of each of `ids` that exists. Unlike [`Accounts::workspaces`], it has those whose profile
    /// this process lacks.
    pub async fn profile_names(&self, ids: &[&WorkspaceId]) -> Result<HashMap<WorkspaceId, String>> {
        let records = all(self.workspace_records().find(doc! { "_id": { "$in": ids } })).await?;
        Ok(records.into_iter().map(|record| (record.id, record.profile)).collect())
    }

    /// The names of the profiles that some workspace has.
    pub async fn profiles_in_use(&self) -> Result<Vec<String>> {
        let names = self.workspace_records().distinct("profile", doc! {}).await?;
        Ok(names.iter().filter_map(Bson::as_str).map(str::to_owned).collect())
    }

    pub(crate) fn opened(&self, record: &WorkspaceRecord) -> Result<Workspace, Reason> {
        let profile = self.profiles.of_workspace(&record.profile)?.clone();
        Ok(Workspace {
            id: record.id.clone(),
            uid: record.uid.clone(),
            name: record.name.clone(),
            rate_limit: record.rate_limit,
            is_open: self.gates.admit(&record.id, &profile, record.webhooks_enabled),
            plan: record.plan,
            retention: record.retention_days.map_or(profile.retention, |days| Duration::from_hours(24) * days),
            cancellations: record.cancellations,
            profile,
        })
    }
}
