use carteiro_model::{Actor, ActorKind, AuditAction, OperatorAccess, OperatorKeyId, Reason, WorkspaceId};
use carteiro_store::{RequestScope, Store, audit::AuditRecord};

use crate::ConsoleSessionId;

/// What a key or a session is good for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grant {
    Access(OperatorAccess),
    /// Only `CARTEIRO_METRICS_KEY` has this one.
    Metrics,
}

/// What an operation needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Permission {
    Measure,
    Publish,
    Read,
    /// Reading a secret needs it too.
    Change,
}

#[derive(Clone, Debug)]
pub struct Operator {
    /// The request that they are waiting for.
    pub request: RequestScope,
    grant: Grant,
    actor: Actor,
    /// The stored key that they have, or that their console link was made with.
    pub(crate) key: Option<OperatorKeyId>,
    pub(crate) session: Option<ConsoleSessionId>,
}

impl Operator {
    /// For a caller who has shown one of the keys in this process's environment.
    pub fn with_environment_key(grant: Grant) -> Self {
        Self { request: RequestScope::default(), grant, actor: Actor::operator(), key: None, session: None }
    }

    /// For a command. Whoever runs it has the database's own credentials.
    pub fn of_this_process() -> Self {
        Self::with_environment_key(Grant::Access(OperatorAccess::Full))
    }

    pub(crate) fn named(name: &str, access: OperatorAccess, key: Option<OperatorKeyId>) -> Self {
        Self { actor: Actor::new(ActorKind::Operator, name), key, ..Self::with_environment_key(Grant::Access(access)) }
    }

    pub fn require(&self, permission: Permission) -> Result<(), Reason> {
        use OperatorAccess::{Full, Publish, Read};
        match (self.grant, permission) {
            (Grant::Access(Full), _)
            | (Grant::Access(Read), Permission::Read | Permission::Measure)
            | (Grant::Access(Publish), Permission::Publish)
            | (Grant::Metrics, Permission::Measure) => Ok(()),
            (Grant::Access(Read), _) => Err(Reason::ReadOnly),
            _ => Err(Reason::NotTheOperator),
        }
    }

    pub fn may_read(&self) -> Result<(), Reason> {
        self.require(Permission::Read)
    }

    pub fn may_change(&self) -> Result<(), Reason> {
        self.require(Permission::Change)
    }

    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// Theirs, if they are using the console.
    pub fn session(&self) -> Option<&ConsoleSessionId> {
        self.session.as_ref()
    }

    /// An entry of the audit log that says that they did this.
    pub fn did(&self, store: &Store, action: AuditAction, target: impl ToString) -> AuditRecord {
        AuditRecord::outside_workspaces(store, &self.actor, action, target)
    }

    /// The same, for what they did to one workspace or to something of its own.
    pub fn did_in(
        &self,
        store: &Store,
        workspace: &WorkspaceId,
        action: AuditAction,
        target: impl ToString,
    ) -> AuditRecord {
        AuditRecord::new(store, workspace, &self.actor, action, target)
    }
}
