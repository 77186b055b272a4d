//! Who someone is in a workspace, and what a key may do there.

use serde::{Deserialize, Serialize};

use crate::{ApiKeyId, Timestamp, choice::choice, text::Email};

choice! {
    /// Ordered by power.
    Role {
        Member = "member",
        Admin = "admin",
        Owner = "owner",
    }
}

impl Role {
    pub fn manages_webhooks(self) -> bool {
        self >= Self::Admin
    }
}

choice! {
    Scope {
        WebhooksRead = "webhooks:read",
        WebhooksWrite = "webhooks:write",
        WebhooksManage = "webhooks:manage",
    }
}

impl Scope {
    pub fn covers(self, needed: Self) -> bool {
        self == needed || (self == Self::WebhooksManage && matches!(needed, Self::WebhooksRead | Self::WebhooksWrite))
    }
}

/// A key as its workspace sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiKey {
    pub id: ApiKeyId,
    pub name: Option<String>,
    /// Its last four characters.
    pub hint: String,
    pub scopes: Vec<Scope>,
    pub creator_email: Email,
    /// Whether its creator is still an owner or admin.
    pub works: bool,
    pub created_at: Timestamp,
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
