//! Who belongs to the workspace, and who has been invited to.

mod forms;

use carteiro_model::{Invitation, Membership, Role, Timestamp, text::Email};
use leptos::prelude::*;

use super::heading;
use crate::{
    components::{
        form::{Action, Hidden, link_button, sheet},
        listing::{badge, cell, pager, table},
        secret::shown_secret,
        time::time,
    },
    desk::desk,
    place::{MEMBER_PAGING, MEMBERS, Place},
    screens::MemberList,
    submission::Intent,
    words::t,
};

fn role_name(role: Role) -> String {
    t!(format!("role-{role}"))
}

pub fn page(MemberList { own, members, invitations }: MemberList) -> AnyView {
    let (desk, here) = (desk(), sheet().place);
    let list = here.keeping(&MEMBER_PAGING);
    let chosen = members.data.iter().find(|member| here.get("member") == Some(&member.id.to_string()));
    let panel = match (here.get("panel"), chosen) {
        (Some("invite"), _) if desk.secret.read().is_none() => Some(forms::invite(own.role, list.clone())),
        (Some("role"), Some(member)) => Some(forms::change_role(own.role, member, list.clone())),
        (Some("remove"), Some(member)) => Some(forms::remove(member, list.clone())),
        (Some("leave"), _) => Some(forms::leave(list.clone())),
        _ => None,
    };
    let mut actions = vec![link_button(list.with("panel", "leave"), t!("leave"), "button", true)];
    if own.role.governs(Role::Member) && here.get("panel") != Some("invite") {
        let inviting = list.with("panel", "invite");
        let invite =
            move || link_button(inviting.clone(), t!("invite"), "button primary", desk.secret.read().is_none());
        actions.push(invite.into_any());
    }

    // The cursor in the URL is that of the list which the URL names.
    let card = |name: &str, title: String, date: String, rows: Vec<AnyView>, next_cursor: Option<String>| {
        let first = Place::at(MEMBERS).with("list", name);
        let pager = pager(
            if here.get("list") == first.get("list") { &here } else { &first },
            &first,
            next_cursor,
            t!("page-next"),
        );
        let columns = vec![title.clone(), t!("field-role"), date, t!("column-actions")];
        view! { <div class="card flush">{table("people", title, columns, rows)} {pager}</div> }.into_any()
    };
    let rows = members.data.into_iter().map(|member| member_row(member, &own, &list)).collect();
    let mut cards = vec![card("", t!("members-title"), t!("column-joined"), rows, members.next_cursor)];
    if !invitations.data.is_empty() {
        let rows = invitations.data.into_iter().map(|invitation| invitation_row(invitation, own.role)).collect();
        cards.push(card("invitations", t!("invitations-title"), t!("column-expires"), rows, invitations.next_cursor));
    }
    view! {
        {heading(t!("members-title"), t!("members-lead"), view! { <div class="actions">{actions}</div> }.into_any())}
        {shown_secret()}
        {panel.into_any()}
        {cards}
    }
    .into_any()
}

fn member_row(member: Membership, own: &Membership, list: &Place) -> AnyView {
    let button =
        |panel, label, class| link_button(list.with("panel", panel).with("member", member.id), label, class, true);
    let (is_own, mut actions) = (member.id == own.id, Vec::new());
    if own.role.governs(member.role) {
        actions.push(button("role", t!("role-change"), "button small"));
        actions.extend((!is_own).then(|| button("remove", t!("member-remove"), "button small warning")));
    }
    row(&member.email, is_own.then(|| t!("member-you")), member.role, (t!("column-joined"), member.created_at), actions)
}

fn invitation_row(Invitation { id, email, role, expires_at, .. }: Invitation, own: Role) -> AnyView {
    let revoke = || {
        view! {
            <Action intent=Intent::RevokeInvitation>
                <Hidden name="id" value=id.to_string() />
                <button class="button small warning">{t!("invitation-revoke")}</button>
            </Action>
        }
        .into_any()
    };
    row(
        &email,
        Some(t!("member-invited")),
        role,
        (t!("column-expires"), expires_at),
        own.governs(role).then(revoke).into_iter().collect(),
    )
}

fn row(
    email: &Email,
    mark: Option<String>,
    role: Role,
    (label, date): (String, Timestamp),
    actions: Vec<AnyView>,
) -> AnyView {
    view! {
        <tr>
            <th scope="row">
                <span class="name">{email.to_string()}</span>
                {mark.map(|mark| badge("quiet", mark))}
            </th>
            {cell(t!("field-role"), "role", role_name(role))}
            {cell(label, "when", time(date))}
            <td class="act"><div class="actions">{actions}</div></td>
        </tr>
    }
    .into_any()
}
