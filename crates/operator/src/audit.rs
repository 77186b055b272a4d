//! What operators have changed, in any workspace or outside all of them.

use carteiro_model::{AuditEntry, AuditId, Page, PageRequest, WorkspaceId};
use carteiro_store::{
    Result,
    audit::{AuditRecord, of_operators, records},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Operator, Operators};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperatorAuditEntry {
    #[serde(flatten)]
    pub entry: AuditEntry,
    /// The workspace in which the change was made, if there is one.
    pub workspace_id: Option<WorkspaceId>,
}

impl Operators {
    pub async fn audit_log(&self, operator: &Operator, page: PageRequest<AuditId>) -> Result<Page<OperatorAuditEntry>> {
        operator.may_read()?;
        let found = operator.request.newest_first(&records(&self.store), of_operators(), page, |it| it.id).await?;
        let view = |record: AuditRecord| OperatorAuditEntry {
            workspace_id: record.workspace_id.clone(),
            entry: record.view(),
        };
        Ok(found.map(view))
    }
}
