//! What sign-in links and sessions have in common: each is a token that stands for one membership, for a while.

use std::time::Duration;

use bson::{Bson, doc};
use carteiro_model::{Locale, MemberId, Scope, Secret, Timestamp, WorkspaceId};
use carteiro_store::{Result, Table};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Accounts, Caller, Member, token};

/// A pass is kept after it has ended, so that its page can still offer the way back.
const REMEMBERED_FOR: Duration = Duration::from_hours(30 * 24);

pub(crate) fn table(name: &'static str) -> Table {
    Table::new(name).of_workspaces().expiring().index(doc! { "workspaceId": 1, "memberId": 1 })
}

/// What a link hands on to its session.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grant {
    pub workspace_id: WorkspaceId,
    pub member_id: MemberId,
    pub locale: Option<Locale>,
    pub return_url: Option<String>,
}

impl Grant {
    pub fn to(member: &Member) -> Self {
        Self { workspace_id: member.workspace_id.clone(), member_id: member.id, locale: None, return_url: None }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pass {
    #[serde(rename = "_id")]
    hash: Bson,
    workspace_id: WorkspaceId,
    member_id: MemberId,
    locale: Option<Locale>,
    return_url: Option<String>,
    valid_until: Timestamp,
    expires_at: Timestamp,
}

impl Pass {
    pub fn issue(grant: Grant, valid_until: Timestamp) -> (Self, Secret) {
        let (Grant { workspace_id, member_id, locale, return_url }, token) = (grant, token::generate(""));
        let (hash, expires_at) = (token::hash(token.expose()), valid_until + REMEMBERED_FOR);
        (Self { hash, workspace_id, member_id, locale, return_url, valid_until, expires_at }, token)
    }

    pub fn grant(self) -> Grant {
        let Self { workspace_id, member_id, locale, return_url, .. } = self;
        Grant { workspace_id, member_id, locale, return_url }
    }
}

/// The member behind a pass that is still good.
#[derive(Clone, Debug)]
pub struct Bearer {
    pub caller: Caller,
    pub member: Member,
}

/// What a token that was once issued stands for now.
#[derive(Clone, Debug)]
pub struct Presented {
    /// `None` once it has been used or has expired, or the membership has ended.
    pub bearer: Option<Bearer>,
    /// The member's choice, or else the link's.
    pub locale: Option<Locale>,
    pub return_url: Option<String>,
}

impl Accounts {
    pub(crate) fn passes(&self, collection: &str) -> Collection<Pass> {
        self.store.collection(collection)
    }

    pub(crate) async fn presented(&self, collection: &str, token: &str) -> Result<Option<Presented>> {
        let Some(pass) = self.passes(collection).find_one(doc! { "_id": token::hash(token) }).await? else {
            return Ok(None);
        };
        let member = self.members().find_one(doc! { "_id": pass.member_id }).await?;
        let workspace = self.find_workspace(&pass.workspace_id).await?;
        let locale = member.as_ref().and_then(|member| member.chosen_locale).or(pass.locale);
        let bearer = member.zip(workspace).filter(|_| pass.valid_until > self.store.clock().now());
        let bearer = bearer.map(|(member, workspace)| Bearer {
            caller: Caller {
                workspace,
                request: Default::default(),
                member: Some(member.id),
                role: Some(member.role),
                scopes: Scope::ALL.into(),
                is_signed_in: true,
            },
            member,
        });
        Ok(Some(Presented { bearer, locale, return_url: pass.return_url }))
    }
}
