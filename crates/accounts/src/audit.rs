//! The audit log. An entry is stored with the change that it tells of, so neither can exist without the other.

use std::{collections::BTreeMap, time::Duration};

use bson::{Document, doc};
use carteiro_model::{
    Actor, AuditAction, AuditEntry, AuditId, Page, PageRequest, PreviousPage, Timestamp, WorkspaceId, limits,
};
use carteiro_store::{Result, Store, Table, Transaction, insert_new};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Accounts, Caller};

const AUDIT_LOG: &str = "audit_log";
/// As long as the longest retention, whatever the workspace's own. An entry holds nothing of any body.
const KEPT_FOR: Duration = Duration::from_hours(24 * limits::RETENTION_DAYS as u64);

pub(crate) fn table() -> Table {
    Table::new(AUDIT_LOG).of_workspaces().index(doc! { "workspaceId": 1, "_id": 1 }).expiring()
}

fn records(store: &Store) -> Collection<AuditRecord> {
    store.collection(AUDIT_LOG)
}

/// An entry as it is stored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[must_use = "nothing is stored until it is written"]
pub struct AuditRecord {
    #[serde(rename = "_id")]
    pub id: AuditId,
    workspace_id: WorkspaceId,
    actor: Actor,
    action: AuditAction,
    target: String,
    target_name: Option<String>,
    changes: Vec<String>,
    details: BTreeMap<String, String>,
    expires_at: Timestamp,
}

impl AuditRecord {
    pub fn new(
        store: &Store,
        workspace: &WorkspaceId,
        actor: &Actor,
        action: AuditAction,
        target: impl ToString,
    ) -> Self {
        let id: AuditId = store.clock().new_id();
        Self {
            id,
            workspace_id: workspace.clone(),
            actor: actor.clone(),
            action,
            target: target.to_string(),
            target_name: None,
            changes: Vec::new(),
            details: BTreeMap::new(),
            expires_at: id.created_at() + KEPT_FOR,
        }
    }

    pub fn named(self, target_name: &str) -> Self {
        Self { target_name: Some(target_name.into()), ..self }
    }

    pub fn changing<'a>(self, fields: impl IntoIterator<Item = &'a str>) -> Self {
        Self { changes: fields.into_iter().map(str::to_owned).collect(), ..self }
    }

    pub fn with(self, detail: &str, value: impl ToString) -> Self {
        self.with_any(detail, Some(value))
    }

    pub fn with_any(mut self, detail: &str, value: Option<impl ToString>) -> Self {
        self.details.extend(value.map(|value| (detail.to_owned(), value.to_string())));
        self
    }

    pub async fn write(&self, store: &Store, transaction: &mut Transaction) -> Result<()> {
        records(store).insert_one(self).session(transaction.session()).await?;
        Ok(())
    }

    /// For the entries of changes that no transaction may make. It is safe to repeat.
    pub async fn write_all(store: &Store, entries: &[Self]) -> Result<()> {
        insert_new(&records(store), entries).await
    }

    fn view(self) -> AuditEntry {
        let Self { id, actor, action, target, target_name, changes, details, .. } = self;
        AuditEntry { id, at: id.created_at(), actor, action, target, target_name, changes, details }
    }
}

impl Caller {
    /// An entry that says that they did this.
    pub fn did(&self, store: &Store, action: AuditAction, target: impl ToString) -> AuditRecord {
        AuditRecord::new(store, &self.workspace.id, &self.actor, action, target)
    }

    fn visible_entries(&self) -> Result<Document> {
        self.may_read_webhooks()?;
        let mut filter = doc! { "workspaceId": &self.workspace.id };
        if self.require_admin().is_err() {
            let actions: Vec<_> = AuditAction::ALL.iter().copied().filter(|it| it.is_about_webhooks()).collect();
            filter.insert("action", doc! { "$in": actions });
        }
        Ok(filter)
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
