use carteiro_model::{Locale, Membership, Role};
use leptos::prelude::*;

use crate::{
    address::Address,
    components::{
        field::{Choice, FieldGroup, TextField},
        form::{FormPanel, Hidden},
    },
    i18n::{language, own_name, t},
    server_fns::members::{ChangeRole, InviteMember, LeaveWorkspace, RemoveMember},
    ui_state::{refused_input, use_action},
    viewer::use_viewer,
};

/// The roles that someone whose role is `own` may grant.
#[component]
fn Roles(own: Role, chosen: Role) -> impl IntoView {
    let radio = move |&role: &Role| {
        let (label, description) = (t!(format!("role-{role}")), t!(format!("role-{role}-may")));
        view! { <Choice kind="radio" name="role" value=role.as_str() checked=role == chosen label description /> }
    };
    view! {
        <FieldGroup field="role" label=t!("field-role")>
            <div class="choices">{Role::ALL.iter().filter(|role| own.governs(**role)).map(radio).collect_view()}</div>
        </FieldGroup>
    }
    .into_any()
}

#[component]
pub fn InviteForm(own: Role, back: Address) -> impl IntoView {
    let typed = refused_input::<InviteMember>().map(|refused| (refused.email, refused.role, refused.locale));
    let (email, role, chosen) = typed.unwrap_or((String::new(), Role::Member, language().locale()));
    let radio = move |&locale: &Locale| {
        view! { <Choice kind="radio" name="locale" value=locale.as_str() checked=locale == chosen label=own_name(locale) /> }
    };
    view! {
        <FormPanel action={use_action::<InviteMember>()} title=t!("invite-title") verb=t!("invite-confirm") back>
            <TextField name="email" label=t!("field-email") value=email keyboard="email" required=true />
            <Roles own chosen=role />
            <FieldGroup field="locale" label=t!("invite-language")>
                <div class="choices">{Locale::ALL.iter().map(radio).collect_view()}</div>
            </FieldGroup>
        </FormPanel>
    }
}

#[component]
pub fn RoleForm(own: Role, member: Membership, back: Address) -> impl IntoView {
    let title = t!("role-change-title", email = member.email.as_str());
    let chosen = refused_input::<ChangeRole>().map_or(member.role, |refused| refused.role);
    let warning = match member.role {
        Role::Member => None,
        Role::Admin => Some(t!("role-demote-admin")),
        Role::Owner => Some(t!("role-demote-owner")),
    };
    view! {
        <FormPanel action={use_action::<ChangeRole>()} title verb=t!("form-save") back>
            <Hidden name="id" value=member.id />
            <Roles own chosen />
            {warning.map(|warning| view! { <p class="banner warn">{warning}</p> })}
        </FormPanel>
    }
}

#[component]
pub fn RemoveForm(member: Membership, back: Address) -> impl IntoView {
    let title = t!("member-remove-title", email = member.email.as_str());
    view! {
        <FormPanel action={use_action::<RemoveMember>()} title verb=t!("member-remove-confirm") back danger=true>
            <Hidden name="id" value=member.id />
            <p>{t!("member-remove-warning")}</p>
        </FormPanel>
    }
}

#[component]
pub fn LeaveForm(back: Address) -> impl IntoView {
    let title = t!("leave-title", workspace = &use_viewer().workspace_name);
    view! {
        <FormPanel action={use_action::<LeaveWorkspace>()} title verb=t!("leave-confirm") back danger=true>
            <p>{t!("leave-warning")}</p>
        </FormPanel>
    }
}
