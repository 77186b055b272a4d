//! The operator's operations under the names that they had before they took an [`Operator`].

use carteiro_model::{Page, PageRequest, Secret, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::{Result, Transaction, idempotency::IdempotencyKey};

use crate::{
    Accounts, Caller, IssuedKeyInput, ListedWorkspace, NewApiKey, PortalLinkInput, Provisioned, WorkspaceCursor,
    WorkspaceInput,
};

impl Accounts {
    #[deprecated = "use `caller_in`, which checks who is calling"]
    pub async fn operator_in(&self, workspace: &WorkspaceId) -> Result<Caller> {
        self.caller_in(&Operator::of_this_process(), workspace).await
    }

    #[deprecated = "use `all_workspaces`, which checks who is calling"]
    pub async fn list_workspaces(&self, page: PageRequest<WorkspaceCursor>) -> Result<Page<ListedWorkspace>> {
        self.all_workspaces(&Operator::of_this_process(), page).await
    }

    #[deprecated = "use `read_workspace`, which checks who is calling"]
    pub async fn listed_workspace(&self, id: &WorkspaceId) -> Result<ListedWorkspace> {
        self.read_workspace(&Operator::of_this_process(), id).await
    }

    #[deprecated = "use `delete_workspace`, which checks who is calling"]
    pub async fn retire_workspace(&self, id: &WorkspaceId) -> Result<()> {
        self.delete_workspace(&Operator::of_this_process(), id).await
    }

    #[deprecated = "use `add_workspace`, which checks who is calling"]
    pub async fn create_workspace(&self, id: &WorkspaceId, input: &WorkspaceInput) -> Result<Provisioned> {
        self.add_workspace(&Operator::of_this_process(), id, input).await
    }

    #[deprecated = "use `save_workspace`, which checks who is calling"]
    pub async fn write_workspace(
        &self,
        transaction: &mut Transaction,
        id: &WorkspaceId,
        input: &WorkspaceInput,
    ) -> Result<Provisioned> {
        Ok(self.save_workspace(transaction, &Operator::of_this_process(), id, input).await?.with_owner()?)
    }

    #[deprecated = "use `create_api_key_in`, which checks who is calling"]
    pub async fn issue_api_key(
        &self,
        workspace: &WorkspaceId,
        input: IssuedKeyInput,
        idempotency: Option<&IdempotencyKey>,
    ) -> Result<NewApiKey> {
        self.create_api_key_in(&Operator::of_this_process(), workspace, input, idempotency).await
    }

    #[deprecated = "use `create_portal_link`, which checks who is calling"]
    pub async fn portal_link(
        &self,
        workspace: &WorkspaceId,
        input: &PortalLinkInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<Secret> {
        self.create_portal_link(&Operator::of_this_process(), workspace, input, key).await
    }
}
