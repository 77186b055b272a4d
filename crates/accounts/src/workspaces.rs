use std::{collections::HashMap, sync::Arc};

use bson::{Bson, Document, doc};
use carteiro_model::{
    EndpointInput, Locale, OnField, Reason, Refusal, Role, Timestamp, WorkspaceId, limits,
    profile::{DEFAULT_PROFILE, Profile},
    text::{self, Email},
};
use carteiro_outbox::WORKSPACES;
use carteiro_store::{Outdated, Result, Transaction, all};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Accounts, Caller, Member, events::Change};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkspaceRecord {
    #[serde(rename = "_id")]
    pub id: WorkspaceId,
    pub name: String,
    pub profile: String,
    pub webhooks_enabled: bool,
    pub plan: Plan,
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

impl Plan {
    fn parse(input: &WorkspaceInput) -> Result<Self, Refusal> {
        let contact_limit = input.contact_limit.map(|limit| text::number_up_to(limit, u32::MAX));
        let qr_quota = input.qr_quota.map_or(Ok(limits::DEFAULT_QR_QUOTA), u32::try_from);
        Ok(Self {
            contact_limit: contact_limit.transpose().on("contactLimit")?,
            custom_domains: input.custom_domains.unwrap_or(false),
            qr_quota: qr_quota.map_err(|_| Reason::OutOfRange { min: 0, max: u32::MAX }).on("qrQuota")?,
        })
    }
}

/// A workspace's fields, as they are sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkspaceInput {
    #[schema(max_length = 200, example = "Acme")]
    pub name: Option<String>,
    /// Fixed at creation.
    #[schema(example = "shortn")]
    pub profile: Option<String>,
    /// This person becomes an owner, beside any others.
    #[schema(example = "owner@example.com")]
    pub owner_email: Option<String>,
    #[schema(value_type = Option<Locale>)]
    pub owner_locale: Option<String>,
    pub webhooks_enabled: Option<bool>,
    #[schema(minimum = 1)]
    pub contact_limit: Option<i64>,
    pub custom_domains: Option<bool>,
    #[schema(minimum = 0)]
    pub qr_quota: Option<i64>,
    /// On creation only, and returned with their secrets.
    // Not read here: whoever composes a workspace with its endpoints registers them.
    pub endpoints: Option<Vec<EndpointInput>>,
}

/// A workspace as the operator sees it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceView {
    pub id: WorkspaceId,
    pub name: String,
    pub profile: String,
    pub owner_email: Email,
    pub owner_locale: Locale,
    pub webhooks_enabled: bool,
    #[serde(flatten)]
    pub plan: Plan,
    pub created_at: Timestamp,
}

pub struct Provisioned {
    pub workspace: WorkspaceView,
    pub owner: Member,
    /// The operator, acting in it.
    pub caller: Caller,
    pub is_new: bool,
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

    /// Creates the workspace, and refuses an id that is taken. It has no endpoint to hear of that.
    pub async fn create_workspace(&self, id: &WorkspaceId, input: &WorkspaceInput) -> Result<Provisioned> {
        let create = |mut transaction: Transaction| async move {
            if self.workspace_records().find_one(doc! { "_id": id }).session(transaction.session()).await?.is_some() {
                return Err(Reason::Taken.on("id").into());
            }
            self.write_workspace(&mut transaction, id, input).await
        };
        self.store.transact(create).await
    }

    /// Creates or updates the workspace. The named owner joins any that it has.
    pub async fn write_workspace(
        &self,
        transaction: &mut Transaction,
        id: &WorkspaceId,
        input: &WorkspaceInput,
    ) -> Result<Provisioned> {
        let name = text::name(input.name.as_deref()).on("name")?;
        let named_profile =
            input.profile.as_ref().map(|name| self.profiles.get(name.trim())).transpose().on("profile")?;
        let email = Email::parse(input.owner_email.as_deref()).on("ownerEmail")?;
        let locale = input.owner_locale.as_deref().map(Locale::from_tag).transpose().on("ownerLocale")?;
        let plan = Plan::parse(input)?;

        let known = self.workspace_records().find_one(doc! { "_id": id }).session(transaction.session()).await?;
        let is_new = known.is_none();
        if is_new && transaction.is_retired(id).await? {
            return Err(Reason::BeingDeleted.into());
        }
        if is_new {
            transaction.creates(id);
        }
        // Its gate may be closing.
        transaction.outdates(id, Outdated::Settings);
        let (profile, created_at) = match (known, named_profile) {
            (Some(known), Some(named)) if named.name != known.profile => {
                return Err(Reason::ProfileFixed { current: known.profile }.on("profile").into());
            }
            (Some(known), _) => (known.profile, known.created_at),
            (None, named) => (named.map_or(DEFAULT_PROFILE, |named| &named.name).into(), self.store.clock().now()),
        };
        let webhooks_enabled = input.webhooks_enabled.unwrap_or(true);
        let record = WorkspaceRecord { id: id.clone(), name, profile, webhooks_enabled, plan, created_at };
        let records = self.workspace_records();
        records.replace_one(doc! { "_id": id }, &record).upsert(true).session(transaction.session()).await?;
        let caller = Caller::operator(self.opened(&record).on("profile")?);
        let owner = self.write_member(transaction, &caller.workspace, &email, Role::Owner, locale).await?;

        let WorkspaceRecord { id, name, profile, .. } = record;
        let owner_locale = owner.locale.unwrap_or_default();
        let workspace =
            WorkspaceView { id, name, profile, owner_email: email, owner_locale, webhooks_enabled, plan, created_at };
        Ok(Provisioned { workspace, owner, caller, is_new })
    }

    /// For the transaction that creates the workspace, once that has written the endpoints which are to hear of it.
    pub async fn record_creation(&self, transaction: &mut Transaction, workspace: &Workspace) -> Result<()> {
        self.record(transaction, workspace, Change::Created).await
    }
}
