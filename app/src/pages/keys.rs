//! The workspace's API keys.

use carteiro_model::{ApiKey, Page, Scope};
use leptos::prelude::*;

use super::heading;
use crate::{
    components::{
        field::{Group, TextField, choice, typed_or},
        form::{Hidden, Panel, link_button, sheet},
        listing::{badge, blank, cell, names, pager, table},
        secret::shown_secret,
        time::time,
    },
    desk::desk,
    place::{PAGING, Place},
    screens::KeyList,
    submission::Intent,
    words::t,
};

pub fn page(KeyList { keys: Page { data, next_cursor }, scopes }: KeyList) -> AnyView {
    let (desk, here) = (desk(), sheet().place);
    let list = here.keeping(&PAGING);
    let (is_adding, adding) = (here.get("panel") == Some("new"), list.with("panel", "new"));
    let add = move || link_button(adding.clone(), t!("key-add"), "button primary", desk.secret.read().is_none());
    let doomed = data.iter().find(|key| here.get("revoke") == Some(&key.id.to_string()));
    let panel = match doomed {
        Some(key) => revoke_form(key, list.clone()),
        None => (is_adding && desk.secret.read().is_none()).then(|| create_form(&scopes, list.clone())).into_any(),
    };
    let rows = if data.is_empty() {
        blank(t!("keys-none-title"), t!("keys-none"), ().into_any())
    } else {
        let columns = vec![
            t!("column-key"),
            t!("field-scopes"),
            t!("column-creator"),
            t!("column-created"),
            t!("column-actions"),
        ];
        table("keys", t!("keys-title"), columns, data.into_iter().map(|key| row(key, &list)).collect())
    };
    view! {
        {heading(t!("keys-title"), t!("keys-lead"), (!is_adding).then_some(add).into_any())}
        {shown_secret()}
        {panel}
        <div class="card flush">{rows} {pager(&here, &here.keeping(&[]), next_cursor, t!("page-next"))}</div>
    }
    .into_any()
}

fn create_form(scopes: &[Scope], back: Place) -> AnyView {
    let chosen = typed_or("scopes", Vec::new());
    let checkbox = |scope: &Scope| {
        let description = t!(format!("scope-{}", scope.as_str().replace(':', "-")));
        choice("checkbox", "scopes", scope.to_string(), description, &chosen)
    };
    let scopes: Vec<_> = scopes.iter().map(checkbox).collect();
    view! {
        <Panel title=t!("key-new-title") intent=Intent::CreateKey verb=t!("key-create") back>
            <TextField name="name" label=t!("field-name") hint=t!("key-name-hint") />
            <Group name="scopes" label=t!("field-scopes")>
                <div class="choices">{scopes}</div>
            </Group>
        </Panel>
    }
    .into_any()
}

fn revoke_form(key: &ApiKey, back: Place) -> AnyView {
    let (title, id) = (t!("key-revoke-title", hint = &key.hint), key.id.to_string());
    view! {
        <Panel title intent=Intent::RevokeKey verb=t!("key-revoke-confirm") back danger=true>
            <Hidden name="id" value=id />
            <p>{t!("key-revoke-warning")}</p>
        </Panel>
    }
    .into_any()
}

fn row(key: ApiKey, list: &Place) -> AnyView {
    let creator = view! {
        <span>{key.creator_email.to_string()}</span>
        {(!key.works).then(|| view! { <span class="aside">{t!("key-orphaned")}</span> })}
    };
    view! {
        <tr>
            <th scope="row">
                <span class="name">{key.name.unwrap_or_else(|| t!("key-unnamed"))}</span>
                {(!key.works).then(|| badge("bad", t!("key-not-working")))}
                <code class="aside">{format!("ck_…{}", key.hint)}</code>
            </th>
            {cell(t!("field-scopes"), "scopes", names(key.scopes.iter().map(Scope::to_string)))}
            {cell(t!("column-creator"), "creator", creator)}
            {cell(t!("column-created"), "when", time(key.created_at))}
            <td class="act">{link_button(list.with("revoke", key.id), t!("key-revoke"), "button small warning", true)}</td>
        </tr>
    }
    .into_any()
}
