use carteiro_model::{MemberId, Reason, Role, Scope, Source, WorkspaceId};
use carteiro_store::{RequestScope, Result};

use crate::{Accounts, Workspace};

/// Someone acting in one workspace, with the role that they have now.
#[derive(Clone, Debug)]
pub struct Caller {
    pub workspace: Workspace,
    /// The request that they are waiting for.
    pub request: RequestScope,
    /// Who is signed in, or made the key. The operator is nobody.
    pub(crate) member: Option<MemberId>,
    /// `None` once the member has been removed.
    pub(crate) role: Option<Role>,
    pub(crate) scopes: Vec<Scope>,
    /// A key is good for nothing unless its creator is an owner or admin, but any member can sign in.
    pub(crate) is_signed_in: bool,
}

impl Caller {
    pub(crate) fn operator(workspace: Workspace) -> Self {
        let (request, role) = (RequestScope::default(), Some(Role::Owner));
        Self { workspace, request, member: None, role, scopes: Scope::ALL.into(), is_signed_in: false }
    }

    /// Waits until the workspace may run one more request, and ties this caller's queries to `request`.
    pub async fn admit(&mut self, request: RequestScope) -> Result<(), Reason> {
        self.request = request;
        self.request.admit(&self.workspace.id).await
    }

    pub fn may_read_webhooks(&self) -> Result<(), Reason> {
        self.require(self.workspace.profile.read_scope)
    }

    /// Deleting stays possible while the gate is closed.
    pub fn may_delete_webhooks(&self) -> Result<(), Reason> {
        self.require(self.workspace.profile.write_scope)
    }

    pub fn may_change_webhooks(&self) -> Result<(), Reason> {
        self.require(self.workspace.profile.write_scope)?;
        if self.workspace.is_open { Ok(()) } else { Err(Reason::WebhooksUnavailable) }
    }

    /// Anyone who is signed in may see who else belongs, and leave.
    pub(crate) fn may_see_members(&self) -> Result<(), Reason> {
        if self.is_signed_in { Ok(()) } else { self.require(Scope::MembersWrite) }
    }

    pub fn has_scope(&self, scope: Scope) -> bool {
        self.scopes.iter().any(|held| held.covers(scope))
    }

    pub fn require(&self, scope: Scope) -> Result<(), Reason> {
        self.require_admin()?;
        if !self.has_scope(scope) {
            return Err(Reason::MissingScope { scope });
        }
        let is_usable = Source::of(scope).is_none_or(|source| source.suits(&self.workspace.profile));
        if is_usable { Ok(()) } else { Err(Reason::SourceNotInProfile) }
    }

    pub(crate) fn require_admin(&self) -> Result<(), Reason> {
        if self.role.is_some_and(Role::manages_webhooks) { Ok(()) } else { Err(Reason::NotAnAdmin) }
    }
}

impl Accounts {
    /// For whoever has already proven to be the operator.
    pub async fn operator_in(&self, workspace: &WorkspaceId) -> Result<Caller> {
        Ok(Caller::operator(self.workspace(workspace).await?))
    }
}
