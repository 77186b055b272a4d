//! Creating and updating a workspace.

use std::collections::BTreeMap;

use bson::doc;
use carteiro_model::{
    AuditAction, EndpointInput, Locale, OnField, Reason, Refusal, Role, Timestamp, WorkspaceId, limits,
    metadata::{self, Metadata},
    text::{self, Email, present},
};
use carteiro_operator::Operator;
use carteiro_store::{Error, Outdated, Result, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Plan, Workspace, WorkspaceRecord, named};
use crate::{Accounts, Caller, Member, events::Change};

/// A workspace's fields, as they are sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkspaceInput {
    #[schema(max_length = 200, example = "Acme")]
    pub name: Option<String>,
    /// Fixed at creation. Without it, a new workspace gets `CARTEIRO_DEFAULT_PROFILE`.
    #[schema(example = "standard")]
    pub profile: Option<String>,
    /// This person becomes an owner, beside any others. A workspace that only guests sign in to needs none.
    #[schema(example = "owner@example.com")]
    pub owner_email: Option<String>,
    /// The language of mail to the owner, and to `notifyEmails`.
    #[schema(value_type = Option<Locale>)]
    pub owner_locale: Option<String>,
    /// They are mailed, beside the owners, when an endpoint is switched off.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_items = 20, example = json!(["on-call@example.com"]))]
    pub notify_emails: Option<Vec<String>>,
    /// A second name for it, which can change: up to 256 of `A-Za-z0-9_.-`. No other workspace of its profile may have
    /// that as its id or its uid. If this or one of the next two is left out it stays as it is, and `null` clears it.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub uid: Option<Option<String>>,
    /// For your own use, up to 4 KiB.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub metadata: Option<Option<Metadata>>,
    /// Attempts a second, to all of its endpoints together.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<u32>, minimum = 1, maximum = 100000)]
    pub rate_limit: Option<Option<i64>>,
    pub webhooks_enabled: Option<bool>,
    /// How long finished deliveries and events are kept. Without it, the profile's `retention` applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 365)]
    pub retention_days: Option<i64>,
    #[schema(minimum = 1)]
    pub contact_limit: Option<i64>,
    pub custom_domains: Option<bool>,
    #[schema(minimum = 0)]
    pub qr_quota: Option<i64>,
    /// On creation only, and returned with their secrets.
    // Not read here: whoever composes a workspace with its endpoints registers them.
    pub endpoints: Option<Vec<EndpointInput>>,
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

impl WorkspaceInput {
    /// The fields that stay as they are when they are left out.
    fn apply_optional(&self, record: &mut WorkspaceRecord) -> Result<(), Refusal> {
        if let Some(uid) = &self.uid {
            record.uid = uid.as_deref().map(text::uid).transpose().on("uid")?;
        }
        if let Some(given) = &self.metadata {
            record.metadata = metadata::to_stored(given.as_ref()).on("metadata")?;
        }
        if let Some(rate) = self.rate_limit {
            record.rate_limit =
                rate.map(|rate| text::number_up_to(rate, limits::RATE_LIMIT)).transpose().on("rateLimit")?;
        }
        Ok(())
    }

    fn parse_notify_emails(&self) -> Result<Vec<Email>, Refusal> {
        let (given, mut emails) = (self.notify_emails.as_deref().unwrap_or_default(), Vec::new());
        if given.len() > limits::NOTIFY_EMAILS {
            return Err(Reason::TooMany { max: limits::NOTIFY_EMAILS }.on("notifyEmails"));
        }
        for (index, text) in given.iter().enumerate() {
            let email = Email::parse(Some(text)).on(&format!("notifyEmails[{index}]"))?;
            if !emails.contains(&email) {
                emails.push(email);
            }
        }
        Ok(emails)
    }
}

/// A workspace as the operator has just saved it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceDetail {
    pub id: WorkspaceId,
    pub name: String,
    pub profile: String,
    pub owner_email: Option<Email>,
    pub owner_locale: Locale,
    // An answer that an earlier release stored under an idempotency key has none.
    #[serde(default)]
    #[schema(required)]
    pub notify_emails: Vec<Email>,
    pub uid: Option<String>,
    #[serde(default)]
    #[schema(required)]
    pub metadata: BTreeMap<String, String>,
    pub rate_limit: Option<u32>,
    pub webhooks_enabled: bool,
    pub retention_days: Option<u32>,
    #[serde(flatten)]
    pub plan: Plan,
    pub created_at: Timestamp,
}

pub struct SavedWorkspace {
    pub workspace: WorkspaceDetail,
    /// The one whom the input named, if it named one.
    pub owner: Option<Member>,
    /// The operator, acting in it.
    pub caller: Caller,
    pub is_new: bool,
}

/// The [`WorkspaceDetail`] of a workspace that was saved with an owner.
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

impl WorkspaceDetail {
    pub fn with_owner(self, owner_email: Email) -> WorkspaceView {
        let Self { id, name, profile, owner_locale, webhooks_enabled, plan, created_at, .. } = self;
        WorkspaceView { id, name, profile, owner_email, owner_locale, webhooks_enabled, plan, created_at }
    }
}

/// A [`SavedWorkspace`] that has an owner.
pub struct Provisioned {
    pub workspace: WorkspaceView,
    pub owner: Member,
    /// The operator, acting in it.
    pub caller: Caller,
    pub is_new: bool,
}

impl SavedWorkspace {
    pub(crate) fn with_owner(self) -> Result<Provisioned, Refusal> {
        let Self { workspace, owner, caller, is_new } = self;
        let owner = owner.ok_or(Reason::Required).on("ownerEmail")?;
        Ok(Provisioned { workspace: workspace.with_owner(owner.email.clone()), owner, caller, is_new })
    }
}

impl Accounts {
    /// Creates the workspace with the owner whom `input` must name, and refuses an id that is taken. It has no endpoint
    /// to hear of that.
    pub async fn add_workspace(
        &self,
        operator: &Operator,
        id: &WorkspaceId,
        input: &WorkspaceInput,
    ) -> Result<Provisioned> {
        let create = |mut transaction: Transaction| async move {
            Ok(self.write_new(&mut transaction, operator, id, input).await?.with_owner()?)
        };
        self.store.transact(create).await
    }

    pub(super) async fn write_new(
        &self,
        transaction: &mut Transaction,
        operator: &Operator,
        id: &WorkspaceId,
        input: &WorkspaceInput,
    ) -> Result<SavedWorkspace> {
        if self.workspace_records().find_one(doc! { "_id": id }).session(transaction.session()).await?.is_some() {
            return Err(Reason::Taken.on("id").into());
        }
        self.save_workspace(transaction, operator, id, input).await
    }

    /// Creates or updates the workspace. The named owner joins any that it has.
    pub async fn save_workspace(
        &self,
        transaction: &mut Transaction,
        operator: &Operator,
        id: &WorkspaceId,
        input: &WorkspaceInput,
    ) -> Result<SavedWorkspace> {
        operator.may_change()?;
        let name = text::name(input.name.as_deref()).on("name")?;
        let named_profile =
            input.profile.as_ref().map(|name| self.profiles.get(name.trim())).transpose().on("profile")?;
        let owner_email = input.owner_email.as_deref().map(|it| Email::parse(Some(it))).transpose().on("ownerEmail")?;
        let locale = input.owner_locale.as_deref().map(Locale::from_tag).transpose().on("ownerLocale")?;
        let (plan, notify_emails) = (Plan::parse(input)?, input.parse_notify_emails()?);
        let retention_days = input.retention_days.map(|days| text::number_up_to(days, limits::RETENTION_DAYS));
        let retention_days = retention_days.transpose().on("retentionDays")?;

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
        let (profile, created_at) = match (&known, named_profile) {
            (Some(known), Some(named)) if named.name != known.profile => {
                return Err(Reason::ProfileFixed { current: known.profile.clone() }.on("profile").into());
            }
            (Some(known), _) => (known.profile.clone(), known.created_at),
            (None, named) => {
                (named.map_or(self.profiles.default_name(), |named| &named.name).into(), self.store.clock().now())
            }
        };
        let webhooks_enabled = input.webhooks_enabled.unwrap_or(true);
        let notify_locale = locale.filter(|_| !notify_emails.is_empty());
        let known = known.as_ref();
        let mut retention_change = known.and_then(|known| known.retention_change);
        if retention_days != known.and_then(|known| known.retention_days) {
            let entry = operator.did_in(&self.store, id, AuditAction::RetentionChanged, id);
            let entry = entry.named(&name).changing(["retentionDays"]).with_any("retentionDays", retention_days);
            entry.write(&self.store, transaction).await?;
            retention_change = Some(entry.id);
        }
        let mut record = WorkspaceRecord {
            id: id.clone(),
            uid: known.and_then(|known| known.uid.clone()),
            metadata: known.and_then(|known| known.metadata.clone()),
            rate_limit: known.and_then(|known| known.rate_limit),
            updated_at: known.and_then(|known| known.updated_at),
            name,
            profile,
            webhooks_enabled,
            plan,
            notify_emails,
            notify_locale,
            retention_days,
            applied_retention: known.and_then(|known| known.applied_retention),
            retention_change,
            cancellations: known.map_or(0, |known| known.cancellations),
            created_at,
        };
        input.apply_optional(&mut record)?;
        let changes = known.map(|known| record.changes_from(known));
        if changes.as_ref().is_some_and(|changes| !changes.is_empty()) {
            record.updated_at = Some(self.store.clock().now());
        }
        self.write_record(transaction, &record, known).await?;
        // An application may save a workspace at each sign-in, and mostly changes nothing.
        if changes.as_ref().is_none_or(|changes| !changes.is_empty()) {
            let action = if is_new { AuditAction::WorkspaceCreated } else { AuditAction::WorkspaceUpdated };
            let entry = operator.did_in(&self.store, id, action, id).named(&record.name);
            entry.changing(changes.unwrap_or_default()).write(&self.store, transaction).await?;
        }
        let caller = Caller::operator(operator, self.opened(&record).on("profile")?);
        let owner = match &owner_email {
            Some(email) => Some(
                self.write_member(transaction, operator.actor(), &caller.workspace, email, Role::Owner, locale).await?,
            ),
            None => None,
        };

        let WorkspaceRecord { id, uid, name, profile, metadata, rate_limit, notify_emails, .. } = record;
        let owner_locale = owner.as_ref().map_or(locale, |owner| owner.locale).unwrap_or_default();
        let workspace = WorkspaceDetail {
            id,
            name,
            profile,
            owner_email,
            owner_locale,
            notify_emails,
            uid,
            metadata: metadata::from_stored(metadata.as_deref()),
            rate_limit,
            webhooks_enabled,
            retention_days,
            plan,
            created_at,
        };
        Ok(SavedWorkspace { workspace, owner, caller, is_new })
    }

    /// Refuses it if its id or its uid would then name two workspaces of its profile.
    async fn write_record(
        &self,
        transaction: &mut Transaction,
        record: &WorkspaceRecord,
        known: Option<&WorkspaceRecord>,
    ) -> Result<()> {
        let (records, WorkspaceRecord { id, uid, profile, .. }) = (self.workspace_records(), record);
        let new_uid = uid.as_deref().filter(|_| known.is_none_or(|known| known.uid != *uid));
        for (field, name) in [("id", known.is_none().then_some(id.as_str())), ("uid", new_uid)] {
            let Some(name) = name else { continue };
            let other = records.find_one(named(profile, name)).session(transaction.session()).await?;
            if other.is_some_and(|other| other.id != *id) {
                return Err(Reason::Taken.on(field).into());
            }
        }
        let write = records.replace_one(doc! { "_id": id }, record).upsert(true).session(transaction.session());
        match write.await.map_err(Error::from) {
            Err(error) if error.is_duplicate_key() && new_uid.is_some() => Err(Reason::Taken.on("uid").into()),
            outcome => outcome.map(drop),
        }
    }

    /// For the transaction that creates the workspace, once that has written the endpoints which are to hear of it.
    pub async fn record_creation(&self, transaction: &mut Transaction, workspace: &Workspace) -> Result<()> {
        self.record(transaction, workspace, Change::Created).await
    }
}
