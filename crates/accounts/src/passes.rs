//! What sign-in links, sessions and guests' tokens have in common. Each is a *pass*: a token that stands for one member
//! or one guest of one workspace, for a while.

use std::{sync::Arc, time::Duration};

use bson::{Bson, doc};
use carteiro_model::{
    Actor, ActorKind, GuestAccess, Locale, MemberId, Scope, Secret, Timestamp, WorkspaceId, profile::Profile,
};
use carteiro_operator::ConsoleSessionId;
use carteiro_store::{Result, Table};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{AccountTag, Accounts, Caller, Member, Workspace, caller::CallerKind, token};

/// A pass is kept after it has ended, so that its page can still offer the way back.
const REMEMBERED_FOR: Duration = Duration::from_hours(30 * 24);

pub(crate) fn table(name: &'static str) -> Table {
    Table::new(name).of_workspaces().expiring().index(doc! { "workspaceId": 1, "memberId": 1 })
}

/// Someone whom the operator's application vouches for, and who has no membership.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guest {
    pub name: String,
    pub access: GuestAccess,
    /// They see the event types that have one of these, beside those that have none.
    #[serde(default, rename = "featureFlags", skip_serializing_if = "Vec::is_empty")]
    pub feature_flags: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pass {
    #[serde(rename = "_id")]
    pub hash: Bson,
    workspace_id: WorkspaceId,
    /// It has either this or a `guest`.
    pub member_id: Option<MemberId>,
    guest: Option<Guest>,
    pub locale: Option<Locale>,
    pub return_url: Option<String>,
    /// The page of Settings that a link leads to, if not the first.
    pub page: Option<String>,
    /// For a guest who came from the console. The pass is good only while that session is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub console_session: Option<ConsoleSessionId>,
    /// Whether it is a link that someone asked to be mailed.
    #[serde(default)]
    pub mailed: bool,
    /// Neither it nor a session that it leads to lasts beyond this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ends_by: Option<Timestamp>,
    valid_until: Timestamp,
    expires_at: Timestamp,
}

impl Pass {
    /// It has no token until it is issued.
    fn in_workspace(workspace: &WorkspaceId) -> Self {
        Self {
            hash: Bson::Null,
            workspace_id: workspace.clone(),
            member_id: None,
            guest: None,
            locale: None,
            return_url: None,
            page: None,
            console_session: None,
            mailed: false,
            ends_by: None,
            valid_until: Timestamp::EPOCH,
            expires_at: Timestamp::EPOCH,
        }
    }

    pub fn for_member(member: &Member) -> Self {
        Self { member_id: Some(member.id), ..Self::in_workspace(&member.workspace_id) }
    }

    pub fn for_guest(workspace: &WorkspaceId, guest: Guest) -> Self {
        Self { guest: Some(guest), ..Self::in_workspace(workspace) }
    }

    /// The same pass under a new token, which it also returns.
    pub fn issue(self, valid_until: Timestamp) -> (Self, Secret) {
        self.issue_with("", valid_until)
    }

    pub fn issue_with(self, prefix: &str, valid_until: Timestamp) -> (Self, Secret) {
        let (token, valid_until) = (token::generate(prefix), valid_until.min(self.ends_by.unwrap_or(valid_until)));
        let (hash, expires_at) = (token::hash(token.expose()), valid_until + REMEMBERED_FOR);
        (Self { hash, valid_until, expires_at, ..self }, token)
    }

    pub fn account(&self) -> AccountTag {
        let person = match (&self.guest, self.member_id) {
            (Some(Guest { name, access, .. }), _) => format!("{access} {name}"),
            (None, member) => member.iter().map(MemberId::to_string).collect(),
        };
        AccountTag::new(&self.workspace_id, &person)
    }
}

#[derive(Clone, Debug)]
pub enum Person {
    Member(Member),
    Guest(Guest),
}

impl Person {
    /// A member goes by their address.
    pub fn name(&self) -> &str {
        match self {
            Self::Member(member) => member.email.as_str(),
            Self::Guest(guest) => &guest.name,
        }
    }

    pub fn member(&self) -> Option<&Member> {
        match self {
            Self::Member(member) => Some(member),
            Self::Guest(_) => None,
        }
    }

    fn caller_in(&self, workspace: Workspace, is_from_operator: bool) -> Caller {
        let (kind, scopes, actor) = match self {
            Self::Member(member) => (CallerKind::Member, Scope::ALL.into(), member.actor()),
            Self::Guest(Guest { name, access, .. }) => {
                (CallerKind::Guest(*access), Vec::new(), Actor::new(ActorKind::Guest, name))
            }
        };
        let (member, role) = self.member().map(|member| (member.id, member.role)).unzip();
        let feature_flags = if let Self::Guest(guest) = self { guest.feature_flags.clone() } else { Vec::new() };
        let request = Default::default();
        Caller { workspace, request, member, role, scopes, kind, actor, is_from_operator, feature_flags }
    }
}

/// Whoever is behind a pass that is still good.
#[derive(Clone, Debug)]
pub struct Holder {
    pub caller: Caller,
    pub person: Person,
}

/// Why a pass is no longer good.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PassEnded {
    /// It has been used or signed out of, or its time has passed.
    Expired,
    /// Its membership has ended, or its workspace has been deleted. Signing in again would not help.
    NoAccess,
}

/// What a token that was once issued stands for now.
#[derive(Clone, Debug)]
pub struct PassDetail {
    pub holder: Result<Holder, PassEnded>,
    pub account: AccountTag,
    pub is_for_guest: bool,
    pub is_from_console: bool,
    /// That of its workspace, unless that has been deleted.
    pub profile: Option<Arc<Profile>>,
    /// The person's choice, or else the link's.
    pub locale: Option<Locale>,
    pub return_url: Option<String>,
    /// The page of Settings that was asked for before signing in.
    pub page: Option<String>,
}

/// The member behind a pass that is still good.
#[derive(Clone, Debug)]
pub struct Bearer {
    pub caller: Caller,
    pub member: Member,
}

/// The part of a [`PassDetail`] that knows nothing of guests.
#[derive(Clone, Debug)]
pub struct Presented {
    /// `None` once it has been used or has expired, or the membership has ended.
    pub bearer: Option<Bearer>,
    /// The member's choice, or else the link's.
    pub locale: Option<Locale>,
    pub return_url: Option<String>,
}

impl From<PassDetail> for Presented {
    fn from(PassDetail { holder, locale, return_url, .. }: PassDetail) -> Self {
        let bearer = |Holder { caller, person }| Some(Bearer { caller, member: person.member()?.clone() });
        Self { bearer: holder.ok().and_then(bearer), locale, return_url }
    }
}

impl Accounts {
    pub(crate) fn passes(&self, collection: &str) -> Collection<Pass> {
        self.store.collection(collection)
    }

    pub(crate) async fn pass_detail(&self, collection: &str, token: &str) -> Result<Option<PassDetail>> {
        let Some(pass) = self.passes(collection).find_one(doc! { "_id": token::hash(token) }).await? else {
            return Ok(None);
        };
        let person = match pass.member_id {
            Some(id) => self.members().find_one(doc! { "_id": id }).await?.map(Person::Member),
            None => pass.guest.clone().map(Person::Guest),
        };
        let workspace = self.find_workspace(&pass.workspace_id).await?;
        let mut has_ended = pass.valid_until <= self.store.clock().now();
        if let Some(session) = &pass.console_session {
            has_ended |= !self.operators.is_signed_in(session).await?;
        }
        let is_from_console = pass.console_session.is_some();
        Ok(Some(PassDetail {
            is_from_console,
            account: pass.account(),
            is_for_guest: pass.guest.is_some(),
            profile: workspace.as_ref().map(|workspace| workspace.profile.clone()),
            locale: person.as_ref().and_then(|person| person.member()?.chosen_locale).or(pass.locale),
            holder: match person.zip(workspace) {
                None => Err(PassEnded::NoAccess),
                Some(_) if has_ended => Err(PassEnded::Expired),
                Some((person, workspace)) => {
                    Ok(Holder { caller: person.caller_in(workspace, is_from_console), person })
                }
            },
            return_url: pass.return_url,
            page: pass.page,
        }))
    }
}
