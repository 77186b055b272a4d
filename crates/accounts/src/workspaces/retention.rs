//! Finds the workspaces whose retention has changed, so that the engine can apply it to what they have stored.

use bson::{Document, doc};
use carteiro_model::{AuditId, RETENTION};
use carteiro_store::{Result, all};

use super::{Workspace, WorkspaceRecord};
use crate::Accounts;

pub(crate) fn by_retention() -> Document {
    doc! { "retentionChange": 1 }
}

pub(crate) fn has_new_retention() -> Document {
    doc! { "retentionChange": { "$exists": true } }
}

/// A workspace whose finished deliveries may still expire by an earlier retention.
pub struct RetentionChange {
    pub workspace: Workspace,
    change: Option<AuditId>,
}

impl Accounts {
    /// Those whose own `retentionDays` has been changed.
    pub async fn retention_changes(&self) -> Result<Vec<RetentionChange>> {
        self.changes_among(has_new_retention()).await
    }

    /// Those whose profile has been given another `retention`. It looks at every workspace.
    pub async fn retention_changes_by_profile(&self) -> Result<Vec<RetentionChange>> {
        let differs = self.profiles.iter().map(|profile| {
            let mut current = vec![Some(profile.retention.as_millis() as i64)];
            current.extend((profile.retention == RETENTION).then_some(None));
            doc! { "profile": &profile.name, "appliedRetention": { "$nin": current } }
        });
        let differs: Vec<_> = differs.collect();
        self.changes_among(doc! { "_id": { "$gt": "" }, "retentionDays": null, "$or": differs }).await
    }

    async fn changes_among(&self, filter: Document) -> Result<Vec<RetentionChange>> {
        let records = all(self.workspace_records().find(filter)).await?;
        let change = |record: &WorkspaceRecord| {
            Some(RetentionChange { workspace: self.opened(record).ok()?, change: record.retention_change })
        };
        Ok(records.iter().filter_map(change).collect())
    }

    /// It leaves the workspace as it is if its retention has been changed again meanwhile.
    pub async fn note_applied(&self, RetentionChange { workspace, change }: RetentionChange) -> Result<()> {
        let (id, millis) = (workspace.id, workspace.retention.as_millis() as i64);
        let applied = doc! { "$set": { "appliedRetention": millis }, "$unset": { "retentionChange": "" } };
        self.workspace_records().update_one(doc! { "_id": id, "retentionChange": change }, applied).await?;
        Ok(())
    }
}
