//! Members and invitations.

use carteiro_model::{InvitationId, Locale, MemberId, Role};
use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use {
    super::lists::{page_request, rows},
    crate::{
        outcome::{SecretKind, ShownSecret},
        page_data::Rows,
        queries::PeopleList,
        session::{Session, session},
    },
    carteiro_accounts::InvitationInput,
    carteiro_store::idempotency::IdempotencyKey,
};

use crate::{outcome::Outcome, page_data::MemberList, problem::Problem, queries::MembersQuery};

#[server(input = Json, endpoint = "list_members")]
pub async fn list_members(query: MembersQuery) -> Result<MemberList, Problem> {
    let session = session()?;
    let (accounts, caller, own) = (&session.portal.accounts, &session.caller, session.member()?.clone().view());
    let cursor_of = |list| query.cursor.as_deref().filter(|_| query.list.unwrap_or_default() == list);

    let request = page_request(cursor_of(PeopleList::Members))?;
    let members =
        rows(accounts.memberships(caller, request).await?, accounts.memberships_before(caller, request).await?);
    let request = page_request(cursor_of(PeopleList::Invitations))?;
    let invitations = match own.role.governs(Role::Member) {
        true => rows(accounts.invitations(caller, request).await?, accounts.invitations_before(caller, request).await?),
        false => Rows { rows: Vec::new(), cursors: Default::default() },
    };
    Ok(MemberList { own, members, invitations })
}

#[server(endpoint = "invite_member")]
pub async fn invite_member(email: String, role: Role, locale: Locale, key: String) -> Result<Outcome, Problem> {
    let (Session { portal, caller, .. }, key) = (session()?, IdempotencyKey::parse(&key)?.without_replay());
    let input = InvitationInput { email: Some(email), role: Some(role.to_string()), locale: Some(locale.to_string()) };
    let invited = portal.accounts.invite(&caller, &input, Some(&key)).await?;
    let kind = SecretKind::Invitation { is_mailed: portal.accounts.mailer().is_some() };
    Ok(Outcome::Invited(ShownSecret { value: invited.url, kind }))
}

#[server(endpoint = "revoke_invitation")]
pub async fn revoke_invitation(id: InvitationId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.accounts.revoke_invitation(&caller, id).await?;
    Ok(Outcome::InvitationRevoked)
}

#[server(endpoint = "change_role")]
pub async fn change_role(id: MemberId, role: Role) -> Result<Outcome, Problem> {
    let session = session()?;
    session.portal.accounts.change_role(&session.caller, id, Some(role.as_str())).await?;
    Ok(Outcome::RoleChanged { is_own: session.member()?.id == id })
}

#[server(endpoint = "remove_member")]
pub async fn remove_member(id: MemberId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.accounts.remove_member(&caller, id).await?;
    Ok(Outcome::MemberRemoved)
}

#[server(endpoint = "leave_workspace")]
pub async fn leave_workspace() -> Result<Outcome, Problem> {
    let session = session()?;
    session.portal.accounts.remove_member(&session.caller, session.member()?.id).await?;
    Ok(Outcome::Left(session.locale))
}
