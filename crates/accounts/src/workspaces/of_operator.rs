//! The operator's own endpoints are in a workspace like any other, so that one engine and one Settings serve both. It
//! is in no list, and is stored only once it is needed.

use bson::doc;
use carteiro_model::{Timestamp, WorkspaceId, profile::operator_profile};
use carteiro_operator::Operator;
use carteiro_store::{Result, to_bson};

use super::{Plan, Workspace, WorkspaceRecord};
use crate::Accounts;

fn record() -> WorkspaceRecord {
    WorkspaceRecord {
        id: WorkspaceId::of_operator(),
        uid: None,
        name: "Carteiro".into(),
        metadata: None,
        rate_limit: None,
        updated_at: None,
        profile: operator_profile().name.clone(),
        webhooks_enabled: true,
        plan: Plan { contact_limit: None, custom_domains: false, qr_quota: 0 },
        notify_emails: Vec::new(),
        notify_locale: None,
        retention_days: None,
        applied_retention: None,
        retention_change: None,
        cancellations: 0,
        created_at: Timestamp::EPOCH,
    }
}

impl Accounts {
    /// A customer's workspace, or the operator's own.
    pub(crate) async fn workspace_for(&self, operator: &Operator, id: &WorkspaceId) -> Result<Workspace> {
        if !id.is_operators() {
            return self.workspace(id).await;
        }
        if let Some(workspace) = self.find_workspace(id).await? {
            return Ok(workspace);
        }
        if operator.may_change().is_ok() {
            let insert = doc! { "$setOnInsert": to_bson(&record())? };
            self.workspace_records().update_one(doc! { "_id": id }, insert).upsert(true).await?;
        }
        Ok(self.opened(&record())?)
    }
}
