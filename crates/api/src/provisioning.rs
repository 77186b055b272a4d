//! A workspace, its first endpoints and the event of its creation span three crates, and commit as one.

use carteiro_accounts::{Caller, WorkspaceDetail, WorkspaceInput, WorkspaceView};
use carteiro_model::{CreatedEndpoint, EndpointInput, OnField, Reason, WorkspaceId, text::Email};
use carteiro_operator::Operator;
use carteiro_store::{Error, Result, Transaction, idempotency::IdempotencyKey};
use carteiro_webhooks::named_after_host;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::services::Services;

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Provision)]
pub struct ProvisionDetail {
    #[serde(flatten)]
    pub workspace: WorkspaceDetail,
    /// Only from the request that created them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub endpoints: Option<Vec<CreatedEndpoint>>,
}

/// The [`ProvisionDetail`] of a workspace that was saved with an owner.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Provision {
    #[serde(flatten)]
    pub workspace: WorkspaceView,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub endpoints: Option<Vec<CreatedEndpoint>>,
}

impl Services {
    #[deprecated = "use `save_workspace`, which needs no owner"]
    pub async fn put_workspace(
        &self,
        id: &WorkspaceId,
        input: &WorkspaceInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<(bool, Provision)> {
        let owner = Email::parse(input.owner_email.as_deref()).on("ownerEmail")?;
        let (is_new, ProvisionDetail { workspace, endpoints }) =
            self.save_workspace(&Operator::of_this_process(), id, input, key).await?;
        Ok((is_new, Provision { workspace: workspace.with_owner(owner), endpoints }))
    }

    /// Creates or updates the workspace, and returns whether it is new.
    pub async fn save_workspace(
        &self,
        operator: &Operator,
        id: &WorkspaceId,
        input: &WorkspaceInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<(bool, ProvisionDetail)> {
        operator.may_change()?;
        // The request is safe to repeat as it is. A key is only for getting the secrets of a lost answer.
        let key = key.filter(|_| input.endpoints.as_ref().is_some_and(|endpoints| !endpoints.is_empty()));
        let claim = key.map(|key| key.claim(Some(id), "put workspace", input)).transpose()?;
        let put = |mut transaction: Transaction| async move {
            let written = self.accounts.save_workspace(&mut transaction, operator, id, input).await?;
            let (caller, given) = (&written.caller, input.endpoints.as_deref().unwrap_or_default());
            let mut endpoints = None;
            if written.is_new {
                let created = self.register(&mut transaction, caller, given).await?;
                self.accounts.record_creation(&mut transaction, &caller.workspace).await?;
                endpoints = input.endpoints.as_ref().map(|_| created);
            } else {
                self.check_registered(&mut transaction, caller, given).await?;
            }
            let provision = ProvisionDetail { workspace: written.workspace, endpoints };
            Ok((written.is_new, provision))
        };
        self.store.transact_claimed(claim, put).await
    }

    async fn register(
        &self,
        transaction: &mut Transaction,
        caller: &Caller,
        inputs: &[EndpointInput],
    ) -> Result<Vec<CreatedEndpoint>> {
        let mut created = Vec::new();
        for (index, input) in inputs.iter().enumerate() {
            let written = self.webhooks.write_endpoint(transaction, caller, &named_after_host(input.clone())).await;
            created.push(written.map_err(|error| match error {
                Error::Refused(refusal) => refusal.within(&format!("endpoints[{index}]")).into(),
                other => other,
            })?);
        }
        Ok(created)
    }

    /// Lets a repeat of the creating request through, and refuses any endpoint that would otherwise be dropped unseen.
    async fn check_registered(
        &self,
        transaction: &mut Transaction,
        caller: &Caller,
        inputs: &[EndpointInput],
    ) -> Result<()> {
        for input in inputs {
            if !self.webhooks.is_registered(transaction, caller, input.url.as_deref().unwrap_or_default()).await? {
                return Err(Reason::OnlyAtCreation.on("endpoints").into());
            }
        }
        Ok(())
    }
}
