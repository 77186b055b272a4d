//! A workspace's audit log.

use bson::{Document, doc};
use carteiro_model::{AuditAction, AuditEntry, AuditId, Page, PageRequest, PreviousPage};
use carteiro_store::{
    Result, Store,
    audit::{AuditRecord, records},
};

use crate::{Accounts, Caller};

impl Caller {
    /// An entry that says that they did this.
    pub fn did(&self, store: &Store, action: AuditAction, target: impl ToString) -> AuditRecord {
        AuditRecord::new(store, &self.workspace.id, &self.actor, action, target).by_operator(self.is_from_operator)
    }

    fn visible_entries(&self) -> Result<Document> {
        self.may_read_webhooks()?;
        let is_shown = if self.require_admin().is_ok() {
            AuditAction::is_shown_to_workspace
        } else {
            AuditAction::is_about_webhooks
        };
        let actions: Vec<_> = AuditAction::ALL.iter().copied().filter(|action| is_shown(*action)).collect();
        Ok(doc! { "workspaceId": &self.workspace.id, "action": { "$in": actions } })
    }
}

impl Accounts {
    pub async fn audit_log(&self, caller: &Caller, page: PageRequest<AuditId>) -> Result<Page<AuditEntry>> {
        let (records, visible) = (records(&self.store), caller.visible_entries()?);
        Ok(caller.request.newest_first(&records, visible, page, |record| record.id).await?.map(AuditRecord::view))
    }

    pub async fn audit_log_before(&self, caller: &Caller, page: PageRequest<AuditId>) -> Result<Option<PreviousPage>> {
        caller.request.previous_page(&records(&self.store), caller.visible_entries()?, page).await
    }
}
