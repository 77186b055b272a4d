//! The audit log: who changed what in a workspace.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{AuditId, Timestamp, choice::choice};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    pub id: AuditId,
    pub at: Timestamp,
    pub actor: Actor,
    pub action: AuditAction,
    /// The id of what was changed.
    pub target: String,
    /// What the target was called then, if it has a name.
    pub target_name: Option<String>,
    /// The names of the fields that changed.
    pub changes: Vec<String>,
    /// Further facts, such as a member's new role. None of them is a secret, a URL or part of a body.
    pub details: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Actor {
    pub kind: ActorKind,
    /// A member's address, a guest's name, or a key's name or else its last characters.
    pub name: String,
}

impl Actor {
    pub fn new(kind: ActorKind, name: &str) -> Self {
        Self { kind, name: name.into() }
    }

    pub fn operator() -> Self {
        Self::new(ActorKind::Operator, "operator")
    }

    pub fn system() -> Self {
        Self::new(ActorKind::System, "system")
    }
}

choice! {
    ActorKind {
        Member = "member",
        Guest = "guest",
        Key = "key",
        Operator = "operator",
        /// Nobody asked for it, as when an endpoint is switched off for failing.
        System = "system",
    }
}

choice! {
    AuditAction {
        EndpointCreated = "endpoint.created",
        EndpointUpdated = "endpoint.updated",
        EndpointDisabled = "endpoint.disabled",
        EndpointDeleted = "endpoint.deleted",
        SecretRotated = "secret.rotated",
        DeliveryRetried = "delivery.retried",
        DeliverySkipped = "delivery.skipped",
        EventRedelivered = "event.redelivered",
        RecoveryStarted = "recovery.started",
        RecoveryCancelled = "recovery.cancelled",
        EventErased = "event.erased",
        SubjectErased = "subject.erased",
        ResponseErased = "response.erased",
        RetentionChanged = "retention.changed",
        KeyCreated = "key.created",
        KeyRevoked = "key.revoked",
        MemberAdded = "member.added",
        MemberUpdated = "member.updated",
        MemberRemoved = "member.removed",
        InvitationCreated = "invitation.created",
        InvitationRevoked = "invitation.revoked",
        WorkspaceCreated = "workspace.created",
        WorkspaceUpdated = "workspace.updated",
        WorkspaceDeleted = "workspace.deleted",
        SettingsOpened = "settings.opened",
        OperatorKeyCreated = "operator_key.created",
        OperatorKeyRevoked = "operator_key.revoked",
        ConsoleLinkCreated = "console_link.created",
        EventTypeSaved = "event_type.saved",
        EventTypeArchived = "event_type.archived",
        EventTypeDeleted = "event_type.deleted",
        OutboxRowRequeued = "outbox_row.requeued",
        OutboxRowDiscarded = "outbox_row.discarded",
        LinkScanned = "link.scanned",
        ReportsDismissed = "reports.dismissed",
    }
}

impl AuditAction {
    /// The others are about members and keys, of which a guest sees nothing.
    pub fn is_about_webhooks(self) -> bool {
        self < Self::KeyCreated
    }

    /// The others are only in the operator's audit log.
    pub fn is_shown_to_workspace(self) -> bool {
        self < Self::WorkspaceCreated
    }
}
