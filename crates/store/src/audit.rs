//! The audit log. An entry is stored with the change that it tells of, so neither can exist without the other.

use std::{collections::BTreeMap, time::Duration};

use bson::{Document, doc};
use carteiro_model::{Actor, ActorKind, AuditAction, AuditEntry, AuditId, Timestamp, WorkspaceId, limits};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Result, Store, Table, Transaction, insert_new};

const AUDIT_LOG: &str = "audit_log";
/// As long as the longest retention, whatever the workspace's own. An entry holds nothing of any body.
const KEPT_FOR: Duration = Duration::from_hours(24 * limits::RETENTION_DAYS as u64);

pub fn table() -> Table {
    let table = Table::new(AUDIT_LOG).of_workspaces().index(doc! { "workspaceId": 1, "_id": 1 }).expiring();
    table.partial(doc! { "byOperator": 1, "_id": 1 }, of_operators())
}

/// Matches what operators have changed, in a workspace or outside any.
pub fn of_operators() -> Document {
    doc! { "byOperator": true }
}

pub fn records(store: &Store) -> Collection<AuditRecord> {
    store.collection(AUDIT_LOG)
}

/// An entry as it is stored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[must_use = "nothing is stored until it is written"]
pub struct AuditRecord {
    #[serde(rename = "_id")]
    pub id: AuditId,
    /// The entry is purged with this workspace.
    pub workspace_id: Option<WorkspaceId>,
    actor: Actor,
    /// Also true for a guest who came from the console.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    by_operator: bool,
    pub action: AuditAction,
    target: String,
    target_name: Option<String>,
    pub changes: Vec<String>,
    pub details: BTreeMap<String, String>,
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
        Self { workspace_id: Some(workspace.clone()), ..Self::outside_workspaces(store, actor, action, target) }
    }

    pub fn outside_workspaces(store: &Store, actor: &Actor, action: AuditAction, target: impl ToString) -> Self {
        let id: AuditId = store.clock().new_id();
        Self {
            id,
            workspace_id: None,
            actor: actor.clone(),
            by_operator: actor.kind == ActorKind::Operator,
            action,
            target: target.to_string(),
            target_name: None,
            changes: Vec::new(),
            details: BTreeMap::new(),
            expires_at: id.created_at() + KEPT_FOR,
        }
    }

    pub fn by_operator(self, by_operator: bool) -> Self {
        Self { by_operator, ..self }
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

    pub fn view(self) -> AuditEntry {
        let Self { id, actor, action, target, target_name, changes, details, .. } = self;
        AuditEntry { id, at: id.created_at(), actor, action, target, target_name, changes, details }
    }
}
