//! Changing some of a workspace's fields, and creating one that has only those.

use bson::doc;
use carteiro_model::{Reason, WorkspaceId, metadata::Metadata, profile::Profile};
use carteiro_operator::Operator;
use carteiro_store::{
    Result, Transaction,
    idempotency::{Claim, IdempotencyKey},
};

use super::{WorkspaceInput, WorkspaceRecord};
use crate::{Accounts, Caller};

/// What is `None` stays as it is. The fields are those of [`WorkspaceInput`].
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct WorkspaceChange {
    pub name: Option<String>,
    pub uid: Option<Option<String>>,
    pub metadata: Option<Option<Metadata>>,
    pub rate_limit: Option<Option<i64>>,
}

impl WorkspaceChange {
    fn over(&self, rest: WorkspaceInput) -> WorkspaceInput {
        let Self { name, uid, metadata, rate_limit } = self.clone();
        WorkspaceInput { name: name.or(rest.name), uid, metadata, rate_limit, ..rest }
    }

    fn of_new(&self, profile: &Profile) -> WorkspaceInput {
        self.over(WorkspaceInput { profile: Some(profile.name.clone()), ..WorkspaceInput::default() })
    }
}

impl WorkspaceRecord {
    /// Saving this would change nothing.
    fn into_input(self) -> WorkspaceInput {
        WorkspaceInput {
            name: Some(self.name),
            owner_locale: self.notify_locale.map(|locale| locale.to_string()),
            notify_emails: Some(self.notify_emails.iter().map(ToString::to_string).collect()),
            webhooks_enabled: Some(self.webhooks_enabled),
            retention_days: self.retention_days.map(Into::into),
            contact_limit: self.plan.contact_limit.map(Into::into),
            custom_domains: Some(self.plan.custom_domains),
            qr_quota: Some(self.plan.qr_quota.into()),
            ..WorkspaceInput::default()
        }
    }
}

impl Accounts {
    pub async fn change_workspace(
        &self,
        operator: &Operator,
        id: &WorkspaceId,
        change: &WorkspaceChange,
    ) -> Result<()> {
        let save = |mut transaction: Transaction| async move {
            let known = self.workspace_records().find_one(doc! { "_id": id }).session(transaction.session()).await?;
            let input = change.over(known.ok_or_else(|| Reason::not_found("workspace"))?.into_input());
            self.save_workspace(&mut transaction, operator, id, &input).await.map(drop)
        };
        self.store.transact(save).await
    }

    /// Creates a workspace that has no owner, and refuses an id that is taken. Returns `id`, or for a repeat the id of
    /// the first request.
    pub async fn add_ownerless_workspace(
        &self,
        operator: &Operator,
        (profile, id): (&Profile, &WorkspaceId),
        fields: &WorkspaceChange,
        key: Option<&IdempotencyKey>,
    ) -> Result<WorkspaceId> {
        let claim = key.map(|key| key.claim(None, "create workspace", fields).map(Claim::plain)).transpose()?;
        let create = |mut transaction: Transaction| async move {
            Ok(self.write_new(&mut transaction, operator, id, &fields.of_new(profile)).await?.workspace.id)
        };
        self.store.transact_claimed(claim.map(|claim| claim.about(Some(id))), create).await
    }

    /// Refuses what saving it would, and stores nothing. Returns the operator in it, for checking its endpoints too.
    pub async fn check_workspace(
        &self,
        operator: &Operator,
        (profile, id): (&Profile, &WorkspaceId),
        fields: &WorkspaceChange,
    ) -> Result<Caller> {
        let mut transaction = self.store.transaction().await?;
        let saved = self.save_workspace(&mut transaction, operator, id, &fields.of_new(profile)).await;
        // It fails only when the transaction has already ended.
        let _ = transaction.session().abort_transaction().await;
        Ok(saved?.caller)
    }
}
