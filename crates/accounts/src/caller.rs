use carteiro_model::{Actor, GuestAccess, MemberId, Reason, Role, Scope, Source, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::{RequestScope, Result};

use crate::{Accounts, Workspace};

/// Someone acting in one workspace, with the role that they have now.
#[derive(Clone, Debug)]
pub struct Caller {
    pub workspace: Workspace,
    /// The request that they are waiting for.
    pub request: RequestScope,
    /// Who is signed in, or made the key. The operator and guests are nobody.
    pub(crate) member: Option<MemberId>,
    /// `None` for a guest, and once the member has been removed.
    pub(crate) role: Option<Role>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) kind: CallerKind,
    pub(crate) actor: Actor,
    /// It is the operator, or a guest who came from the console.
    pub(crate) is_from_operator: bool,
    pub(crate) feature_flags: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CallerKind {
    Operator(GuestAccess),
    /// It is good for nothing unless its creator is an owner or admin.
    Key,
    /// One who is signed in, whatever their role.
    Member,
    /// They have no role and no scope, so they are refused all that does not name them.
    Guest(GuestAccess),
}

impl Caller {
    pub(crate) fn operator(operator: &Operator, workspace: Workspace) -> Self {
        Self {
            workspace,
            request: operator.request.clone(),
            member: None,
            role: Some(Role::Owner),
            scopes: Scope::ALL.into(),
            kind: CallerKind::Operator(access_of(operator)),
            actor: operator.actor().clone(),
            is_from_operator: true,
            feature_flags: Vec::new(),
        }
    }

    /// The flags whose event types they see. `None` for the operator, who sees all.
    pub fn feature_flags(&self) -> Option<&[String]> {
        (!self.is_from_operator).then_some(&self.feature_flags)
    }

    /// Waits until the workspace may run one more request, and ties this caller's queries to `request`.
    pub async fn admit(&mut self, request: RequestScope) -> Result<(), Reason> {
        self.request = request;
        self.request.admit(&self.workspace.id).await
    }

    pub fn may_read_webhooks(&self) -> Result<(), Reason> {
        self.require_for_webhooks(self.workspace.profile.read_scope, GuestAccess::Read)
    }

    /// Whoever has a signing secret can forge deliveries, so a guest who may only read does not get it.
    pub fn may_read_secrets(&self) -> Result<(), Reason> {
        self.require_for_webhooks(self.workspace.profile.read_scope, GuestAccess::Write)
    }

    /// Deleting stays possible while the gate is closed.
    pub fn may_delete_webhooks(&self) -> Result<(), Reason> {
        self.require_for_webhooks(self.workspace.profile.write_scope, GuestAccess::Write)
    }

    pub fn may_change_webhooks(&self) -> Result<(), Reason> {
        self.may_delete_webhooks()?;
        if self.workspace.is_open { Ok(()) } else { Err(Reason::WebhooksUnavailable) }
    }

    fn require_for_webhooks(&self, scope: Scope, needed: GuestAccess) -> Result<(), Reason> {
        match self.kind {
            CallerKind::Guest(access) | CallerKind::Operator(access) if access < needed => Err(Reason::ReadOnly),
            CallerKind::Guest(_) => Ok(()),
            _ => self.require(scope),
        }
    }

    /// Any member who is signed in may see who else belongs, and leave.
    pub fn may_see_members(&self) -> Result<(), Reason> {
        if self.kind != CallerKind::Member {
            self.require(Scope::MembersWrite)?;
        }
        self.require_switch("members", self.workspace.profile.portal.members)
    }

    pub(crate) fn may_manage_members(&self) -> Result<(), Reason> {
        self.may_see_members()?;
        self.require(Scope::MembersWrite)
    }

    pub fn may_manage_keys(&self) -> Result<(), Reason> {
        self.require_admin()?;
        self.require_switch("api_keys", self.workspace.profile.portal.api_keys)
    }

    /// What a profile turns off, it takes from its customers. The operator still manages it for them.
    fn require_switch(&self, key: &str, is_on: bool) -> Result<(), Reason> {
        if is_on || matches!(self.kind, CallerKind::Operator(_)) {
            Ok(())
        } else {
            Err(Reason::TurnedOff { key: key.into() })
        }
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

/// What the operator may do inside a workspace.
pub(crate) fn access_of(operator: &Operator) -> GuestAccess {
    if operator.may_change().is_ok() { GuestAccess::Write } else { GuestAccess::Read }
}

impl Accounts {
    /// The operator, acting in one workspace. It waits until that may run one more request.
    pub async fn caller_in(&self, operator: &Operator, workspace: &WorkspaceId) -> Result<Caller> {
        operator.may_read()?;
        operator.request.admit(workspace).await?;
        Ok(Caller::operator(operator, self.workspace_for(operator, workspace).await?))
    }
}
