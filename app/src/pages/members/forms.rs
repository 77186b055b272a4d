use carteiro_model::{Locale, Membership, Role};
use leptos::prelude::*;

use super::role_name;
use crate::{
    components::{
        field::{Group, TextField, labelled_choice, typed_or},
        form::{Hidden, Panel},
        frame::own_name,
    },
    place::Place,
    submission::Intent,
    viewer::Viewer,
    words::{language, t},
};

/// Each option is its value, its label and its description.
fn radios(name: &'static str, label: String, initial: &str, options: Vec<(&str, String, String)>) -> AnyView {
    let chosen = typed_or(name, vec![initial.into()]);
    let radio = |(value, label, description): (&str, String, String)| {
        labelled_choice("radio", name, value.into(), label.into_any(), description, &chosen)
    };
    let radios: Vec<_> = options.into_iter().map(radio).collect();
    view! {
        <Group name label>
            <div class="choices">{radios}</div>
        </Group>
    }
    .into_any()
}

/// The roles that the reader may grant.
fn roles(own: Role, initial: Role) -> AnyView {
    let grantable = Role::ALL.iter().filter(|role| own.governs(**role));
    let options = grantable.map(|role| (role.as_str(), role_name(*role), t!(format!("role-{role}-may"))));
    radios("role", t!("field-role"), initial.as_str(), options.collect())
}

pub fn invite(own: Role, back: Place) -> AnyView {
    let languages = Locale::ALL.iter().map(|locale| (locale.as_str(), own_name(*locale), String::new())).collect();
    view! {
        <Panel title=t!("invite-title") intent=Intent::Invite verb=t!("invite-confirm") back>
            <TextField name="email" label=t!("field-email") keyboard="email" required=true />
            {roles(own, Role::Member)}
            {radios("locale", t!("invite-language"), language().locale().as_str(), languages)}
        </Panel>
    }
    .into_any()
}

pub fn change_role(own: Role, member: &Membership, back: Place) -> AnyView {
    let (title, id, role) =
        (t!("role-change-title", email = member.email.as_str()), member.id.to_string(), member.role);
    view! {
        <Panel title intent=Intent::ChangeRole verb=t!("form-save") back>
            <Hidden name="id" value=id />
            {roles(own, role)}
        </Panel>
    }
    .into_any()
}

pub fn remove(member: &Membership, back: Place) -> AnyView {
    let (title, id) = (t!("member-remove-title", email = member.email.as_str()), member.id.to_string());
    view! {
        <Panel title intent=Intent::RemoveMember verb=t!("member-remove-confirm") back danger=true>
            <Hidden name="id" value=id />
            <p>{t!("member-remove-warning")}</p>
        </Panel>
    }
    .into_any()
}

pub fn leave(back: Place) -> AnyView {
    let title = t!("leave-title", workspace = expect_context::<Viewer>().workspace_name);
    view! {
        <Panel title intent=Intent::Leave verb=t!("leave-confirm") back danger=true>
            <p>{t!("leave-warning")}</p>
        </Panel>
    }
    .into_any()
}
