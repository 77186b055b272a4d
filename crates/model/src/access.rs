//! Who someone is in a workspace, and what a key may do there.

use serde::{Deserialize, Serialize};

use crate::{ApiKeyId, InvitationId, MemberId, Timestamp, choice::choice, text::Email};

choice! {
    /// Ordered by power.
    Role {
        Member = "member",
        Admin = "admin",
        Owner = "owner",
    }
}

impl Role {
    pub fn parse(text: Option<&str>) -> Result<Self, crate::Reason> {
        text.ok_or(crate::Reason::Required)?.parse()
    }

    pub fn manages_webhooks(self) -> bool {
        self >= Self::Admin
    }

    /// Whether it may grant the `other` role, and change or remove those who have that one.
    pub fn governs(self, other: Self) -> bool {
        self >= Self::Admin && self >= other
    }
}

choice! {
    /// What a guest may do with a workspace's webhooks.
    GuestAccess {
        Read = "read",
        Write = "write",
    }
}

choice! {
    /// What one of the operator's keys may do.
    OperatorAccess {
        /// Any GET, but for secrets.
        Read = "read",
        Publish = "publish",
        Full = "full",
    }
}

choice! {
    Scope {
        WebhooksRead = "webhooks:read",
        WebhooksWrite = "webhooks:write",
        WebhooksManage = "webhooks:manage",
        MembersWrite = "members:write",
        LinksRead = "links:read",
        LinksWrite = "links:write",
        ContactsWrite = "contacts:write",
    }
}

impl Scope {
    pub fn covers(self, needed: Self) -> bool {
        self == needed || (self == Self::WebhooksManage && matches!(needed, Self::WebhooksRead | Self::WebhooksWrite))
    }
}

/// A member as their workspace sees them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Membership {
    pub id: MemberId,
    pub email: Email,
    pub role: Role,
    pub created_at: Timestamp,
}

/// One that has not been accepted yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Invitation {
    pub id: InvitationId,
    pub email: Email,
    pub role: Role,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

/// A key as its workspace sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ApiKey {
    pub id: ApiKeyId,
    pub name: Option<String>,
    /// Its last four characters.
    pub hint: String,
    pub scopes: Vec<Scope>,
    pub creator_email: Email,
    /// Whether it has not expired, and its creator is still an owner or admin.
    pub works: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

choice! {
    #[derive(Default)]
    Locale {
        #[default]
        English = "en",
        Portuguese = "pt",
        Spanish = "es",
    }
}

impl Locale {
    /// Reads a language tag such as `pt-BR`, ignoring its region.
    pub fn from_tag(tag: &str) -> Result<Self, crate::Reason> {
        tag.split(['-', '_']).next().unwrap_or_default().parse()
    }
}
