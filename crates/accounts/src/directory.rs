//! The operator's view across workspaces.

use std::collections::BTreeMap;

use bson::{Document, doc};
use carteiro_model::{
    AuditAction, Page, PageRequest, Reason, Search, TimeCursor, Timestamp, Walk, WorkspaceId, metadata,
    profile::Profile, text::Email,
};
use carteiro_operator::Operator;
use carteiro_store::{Result, Transaction, all, ignoring_case};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Accounts, Plan,
    workspaces::{WorkspaceRecord, named},
};

pub(crate) fn by_age() -> Document {
    doc! { "createdAt": -1, "_id": -1 }
}

pub(crate) fn by_name() -> Document {
    doc! { "name": 1 }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Workspace)]
#[serde(rename_all = "camelCase")]
pub struct ListedWorkspace {
    pub id: WorkspaceId,
    pub uid: Option<String>,
    pub name: String,
    pub profile: String,
    pub metadata: BTreeMap<String, String>,
    pub rate_limit: Option<u32>,
    pub webhooks_enabled: bool,
    /// Whether every gate of the server that answered lets it send.
    pub sending: bool,
    #[serde(flatten)]
    pub plan: Plan,
    pub notify_emails: Vec<Email>,
    pub retention_days: Option<u32>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// A place in the list. A workspace's id, unlike the others, says nothing of its age.
pub type WorkspaceCursor = TimeCursor<WorkspaceId>;

fn of_customers() -> Document {
    doc! { "profile": { "$ne": WorkspaceId::OPERATOR } }
}

fn not_found() -> Reason {
    Reason::not_found("workspace")
}

impl Accounts {
    fn listed(&self, record: WorkspaceRecord) -> ListedWorkspace {
        ListedWorkspace {
            sending: self.opened(&record).is_ok_and(|workspace| workspace.is_open),
            id: record.id,
            uid: record.uid,
            name: record.name,
            profile: record.profile,
            metadata: metadata::from_stored(record.metadata.as_deref()),
            rate_limit: record.rate_limit,
            webhooks_enabled: record.webhooks_enabled,
            plan: record.plan,
            notify_emails: record.notify_emails,
            retention_days: record.retention_days,
            created_at: record.created_at,
            updated_at: record.updated_at.unwrap_or(record.created_at),
        }
    }

    /// The workspace of `profile` that has `name` as its id or as its uid. It checks no caller.
    pub async fn workspace_named(&self, profile: &Profile, name: &str) -> Result<Option<ListedWorkspace>> {
        Ok(self.workspace_records().find_one(named(&profile.name, name)).await?.map(|record| self.listed(record)))
    }

    pub async fn walk_workspaces(
        &self,
        operator: &Operator,
        profile: &Profile,
        walk: &Walk<WorkspaceId>,
    ) -> Result<Page<ListedWorkspace>> {
        operator.may_read()?;
        let (mut filter, order) = walk.by_key(WorkspaceId::clone);
        filter.insert("profile", &profile.name);
        let found = all(self.workspace_records().find(filter).sort(order).limit(walk.limit as i64 + 1)).await?;
        Ok(walk.page(found, |record| record.id.clone()).map(|record| self.listed(record)))
    }

    pub async fn is_in_use(&self, profile: &Profile) -> Result<bool> {
        Ok(self.workspace_records().find_one(doc! { "profile": &profile.name }).await?.is_some())
    }

    pub async fn all_workspaces(
        &self,
        operator: &Operator,
        page: PageRequest<WorkspaceCursor>,
    ) -> Result<Page<ListedWorkspace>> {
        operator.may_read()?;
        let older = page.before.as_ref().map(|TimeCursor(time, id)| {
            doc! { "$or": [{ "createdAt": { "$lt": *time } }, { "createdAt": *time, "_id": { "$lt": id } }] }
        });
        let (records, filter) =
            (self.workspace_records(), doc! { "$and": [older.unwrap_or_default(), of_customers()] });
        let found = all(records.find(filter).sort(by_age()).limit(page.probe())).await?;
        let page = page.page(found, |record| TimeCursor(record.created_at, record.id.clone()));
        Ok(page.map(|record| self.listed(record)))
    }

    /// Up to `most` workspaces whose id or name begins with `search`, whose uid it is, or that have a member with that
    /// address. Each of these is a range of an index.
    pub async fn search_workspaces(
        &self,
        operator: &Operator,
        search: &Search,
        most: usize,
    ) -> Result<Vec<ListedWorkspace>> {
        operator.may_read()?;
        let (records, text, limit) = (self.workspace_records(), search.as_id(), most as i64);
        let mut theirs = Vec::new();
        if let Ok(email) = Email::parse(Some(text)) {
            let members = all(self.members().find(doc! { "email": email.as_str() }).limit(limit)).await?;
            theirs.extend(members.into_iter().map(|member| member.workspace_id));
        }
        // U+FFFF sorts after every other character of a name.
        let begins = doc! { "$gte": text, "$lt": format!("{text}\u{ffff}") };
        let mut found: Vec<WorkspaceRecord> = Vec::new();
        for query in [
            records.find(doc! { "profile": { "$in": Vec::from_iter(self.profiles.names()) }, "uid": text }),
            records.find(doc! { "_id": &begins }).sort(doc! { "_id": 1 }),
            records.find(doc! { "name": &begins }).sort(by_name()).collation(ignoring_case()),
            records.find(doc! { "_id": { "$in": theirs } }),
        ] {
            for record in all(query.limit(limit)).await? {
                if !record.id.is_operators() && found.iter().all(|known| known.id != record.id) {
                    found.push(record);
                }
            }
        }
        Ok(found.into_iter().take(most).map(|record| self.listed(record)).collect())
    }

    pub async fn read_workspace(&self, operator: &Operator, id: &WorkspaceId) -> Result<ListedWorkspace> {
        operator.may_read()?;
        Ok(self.listed(self.workspace_records().find_one(doc! { "_id": id }).await?.ok_or_else(not_found)?))
    }

    /// Once it returns, no key, session or worker finds the workspace. Its data is left for a purge.
    pub async fn delete_workspace(&self, operator: &Operator, id: &WorkspaceId) -> Result<()> {
        operator.may_change()?;
        let retire = |mut transaction: Transaction| async move {
            let records = self.workspace_records();
            let removed = records.find_one_and_delete(doc! { "_id": id }).session(transaction.session()).await?;
            transaction.retire(&removed.ok_or_else(not_found)?.id).await?;
            // Outside the workspace, so that the purge leaves it.
            operator.did(&self.store, AuditAction::WorkspaceDeleted, id).write(&self.store, &mut transaction).await
        };
        self.store.transact(retire).await
    }

    /// A workspace and its profile, when this process does not have that profile.
    pub async fn one_with_unknown_profile(&self) -> Result<Option<(WorkspaceId, String)>> {
        let known: Vec<_> = self.profiles.names().chain([WorkspaceId::OPERATOR]).collect();
        let unknown = doc! { "profile": { "$nin": known } };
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
