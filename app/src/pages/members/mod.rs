//! Who belongs to the workspace, and who has been invited to.

mod forms;

use carteiro_model::{Invitation, Membership, Role, Timestamp, text::Email};
use forms::{InviteForm, LeaveForm, RemoveForm, RoleForm};
use leptos::prelude::*;

use crate::{
    components::{
        form::{ActionButton, Hidden},
        heading::Heading,
        link::{AddButton, LinkButton},
        listing::{Badge, Cell, ListStart, Pager, Table},
        loading::load_page,
        time::Time,
    },
    i18n::t,
    page_data::{Cursors, MemberList},
    queries::{MembersQuery, Panel, PeopleList},
    server_fns::members::{RevokeInvitation, list_members},
    ui_state::{use_action, use_query},
};

#[component]
pub fn MembersPage() -> impl IntoView {
    load_page(use_query(), list_members, |query, list| view! { <Content query list /> }.into_any())
}

#[component]
fn Content(query: MembersQuery, list: MemberList) -> impl IntoView {
    let MemberList { own, members, invitations } = list;
    let with_panel = |panel| query.with_panel(panel, None).address();
    let (back, inviting, leaving) = (with_panel(None), with_panel(Some(Panel::Invite)), with_panel(Some(Panel::Leave)));
    let may_invite = own.role.governs(Role::Member);
    let chosen = members.rows.iter().find(|member| query.member == Some(member.id) && own.role.governs(member.role));
    let panel = match (query.panel, chosen.cloned()) {
        (Some(Panel::Invite), _) if may_invite => view! { <InviteForm own=own.role back /> }.into_any(),
        (Some(Panel::Role), Some(member)) => view! { <RoleForm own=own.role member back /> }.into_any(),
        (Some(Panel::Remove), Some(member)) => view! { <RemoveForm member back /> }.into_any(),
        (Some(Panel::Leave), _) => view! { <LeaveForm back /> }.into_any(),
        _ => ().into_any(),
    };
    let invite = (may_invite && query.panel != Some(Panel::Invite))
        .then(|| view! { <AddButton to=inviting label=t!("invite") /> });
    let member_row = |member| view! { <MemberRow member own=own.clone() query=query.clone() /> }.into_any();
    let invitation_row = |invitation| view! { <InvitationRow invitation own=own.role /> }.into_any();
    let has_invitations = !invitations.rows.is_empty() || invitations.cursors.previous.is_some();
    let invitations = has_invitations.then(|| {
        let rows = invitations.rows.into_iter().map(invitation_row).collect();
        view! { <People list=PeopleList::Invitations rows cursors=invitations.cursors /> }
    });
    let rows = members.rows.into_iter().map(member_row).collect();
    view! {
        <Heading title=t!("members-title") lead=t!("members-lead")>
            <LinkButton to=leaving label=t!("leave") />
            {invite}
        </Heading>
        {panel}
        <People list=PeopleList::Members rows cursors=members.cursors />
        {invitations}
    }
}

#[component]
fn People(list: PeopleList, rows: Vec<AnyView>, cursors: Cursors) -> impl IntoView {
    let (id, title, date) = match list {
        PeopleList::Members => ("member-list", t!("members-title"), t!("column-joined")),
        PeopleList::Invitations => ("invitation-list", t!("invitations-title"), t!("column-expires")),
    };
    let columns = vec![title.clone(), t!("field-role"), date, t!("column-actions")];
    view! {
        <div class="card flush">
            <ListStart id title=title.clone() />
            <Table class="people" label=title columns rows />
            <Pager cursors first=MembersQuery { list: Some(list), ..MembersQuery::default() }.address() list=id />
        </div>
    }
    .into_any()
}

#[component]
fn MemberRow(member: Membership, own: Membership, query: MembersQuery) -> impl IntoView {
    let button = |panel, label, class| view! { <LinkButton to=query.with_panel(Some(panel), Some(member.id)).address() label class /> };
    let (is_own, is_governed) = (member.id == own.id, own.role.governs(member.role));
    let change = is_governed.then(|| button(Panel::Role, t!("role-change"), "button small"));
    let remove = (is_governed && !is_own).then(|| button(Panel::Remove, t!("member-remove"), "button small warning"));
    let Membership { email, role, created_at: at, .. } = member;
    view! { <Row email badge=is_own.then(|| t!("member-you")) role date_column=t!("column-joined") at>{change}{remove}</Row> }
}

#[component]
fn InvitationRow(invitation: Invitation, own: Role) -> impl IntoView {
    let Invitation { id, email, role, expires_at: at, .. } = invitation;
    let revoke = own.governs(role).then(|| {
        view! {
            <ActionButton action={use_action::<RevokeInvitation>()} label=t!("invitation-revoke") class="button small warning">
                <Hidden name="id" value=id />
            </ActionButton>
        }
    });
    view! { <Row email badge=Some(t!("member-invited")) role date_column=t!("column-expires") at>{revoke}</Row> }
}

/// Its children are its buttons.
#[component]
fn Row(
    email: Email,
    badge: Option<String>,
    role: Role,
    date_column: String,
    at: Timestamp,
    children: Children,
) -> impl IntoView {
    view! {
        <tr>
            <th scope="row">
                <span class="name">{email.to_string()}</span>
                {badge.map(|label| view! { <Badge tone="quiet" label /> })}
            </th>
            <Cell column=t!("field-role") class="role">{t!(format!("role-{role}"))}</Cell>
            <Cell column=date_column class="when"><Time at /></Cell>
            <td class="act"><div class="actions">{children()}</div></td>
        </tr>
    }
    .into_any()
}
