//! The workspace's API keys.

use carteiro_model::{ApiKey, Scope, Timestamp};
use leptos::prelude::*;

use crate::{
    address::{Address, Section},
    components::{
        expiry::{ExpiryField, expiry_note},
        field::{Choice, FieldGroup, TextField},
        form::{FormPanel, Hidden},
        heading::Heading,
        link::{AddButton, LinkButton},
        listing::{Badge, Cell, EmptyList, ListStart, Names, Pager, Table},
        loading::load_page,
        time::Time,
    },
    i18n::t,
    page_data::{KeyList, Rows},
    queries::{KeysQuery, Panel},
    server_fns::keys::{CreateKey, RevokeKey, list_keys},
    ui_state::{refused_input, use_action, use_query},
};

const LIST: &str = "key-list";

#[component]
pub fn KeysPage() -> impl IntoView {
    load_page(use_query(), list_keys, |query, list| view! { <Content query list /> }.into_any())
}

#[component]
fn Content(query: KeysQuery, list: KeyList) -> impl IntoView {
    let KeyList { keys: Rows { rows: keys, cursors }, scopes, now } = list;
    let (is_adding, back) = (query.panel == Some(Panel::New), query.list().address());
    let adding = KeysQuery { panel: Some(Panel::New), ..query.list() }.address();
    let add = (!is_adding).then(|| view! { <AddButton to=adding label=t!("key-add") /> });
    let panel = match keys.iter().find(|key| query.revoke == Some(key.id)) {
        Some(key) => view! { <RevokeForm api_key=key.clone() back /> }.into_any(),
        None => is_adding.then(|| view! { <CreateForm scopes back /> }).into_any(),
    };
    let listing = if keys.is_empty() {
        let (title, text) = if query.cursor.is_some() {
            (t!("keys-title"), t!("list-end"))
        } else {
            (t!("keys-none-title"), t!("keys-none"))
        };
        view! { <EmptyList title text /> }.into_any()
    } else {
        let columns = vec![
            t!("column-key"),
            t!("field-scopes"),
            t!("column-creator"),
            t!("column-created"),
            t!("column-actions"),
        ];
        let row = |api_key: ApiKey| {
            let revoking = KeysQuery { revoke: Some(api_key.id), ..query.list() }.address();
            view! { <Row api_key revoking now /> }.into_any()
        };
        view! { <Table class="keys" label=t!("keys-title") columns rows=keys.into_iter().map(row).collect() /> }
            .into_any()
    };
    view! {
        <Heading title=t!("keys-title") lead=t!("keys-lead")>{add}</Heading>
        {panel}
        <div class="card flush">
            <ListStart id=LIST title=t!("keys-list") />
            {listing}
            <Pager cursors first=Section::ApiKeys.address() list=LIST />
        </div>
    }
}

#[component]
fn CreateForm(scopes: Vec<Scope>, back: Address) -> impl IntoView {
    let (name, chosen, days) = refused_input::<CreateKey>().map(|it| (it.name, it.scopes, it.days)).unwrap_or_default();
    let checkbox = |scope: Scope| {
        let (description, checked) =
            (t!(format!("scope-{}", scope.as_str().replace(':', "-"))), chosen.contains(&scope.to_string()));
        view! { <Choice kind="checkbox" name="scopes[]" value=scope.as_str() checked description /> }
    };
    let scopes = scopes.into_iter().map(checkbox).collect_view();
    view! {
        <FormPanel action={use_action::<CreateKey>()} title=t!("key-new-title") verb=t!("key-create") back>
            <TextField name="name" label=t!("field-name") value=name.unwrap_or_default() hint=t!("key-name-hint") />
            <FieldGroup field="scopes" label=t!("field-scopes")>
                <div class="choices">{scopes}</div>
            </FieldGroup>
            <ExpiryField chosen=days />
        </FormPanel>
    }
}

#[component]
fn RevokeForm(api_key: ApiKey, back: Address) -> impl IntoView {
    let title = t!("key-revoke-title", hint = &api_key.hint);
    view! {
        <FormPanel action={use_action::<RevokeKey>()} title verb=t!("key-revoke-confirm") back danger=true>
            <Hidden name="id" value=api_key.id />
            <p>{t!("key-revoke-warning")}</p>
        </FormPanel>
    }
}

#[component]
fn Row(api_key: ApiKey, revoking: Address, now: Timestamp) -> impl IntoView {
    let ApiKey { name, hint, scopes, creator_email, works, created_at, expires_at, .. } = api_key;
    let has_expired = expires_at.is_some_and(|end| end <= now);
    view! {
        <tr>
            <th scope="row">
                <span class="name">{name.unwrap_or_else(|| t!("key-unnamed"))}</span>
                {(!works).then(|| view! { <Badge tone="bad" label=if has_expired { t!("key-expired") } else { t!("key-not-working") } /> })}
                <code class="aside">{format!("ck_…{hint}")}</code>
            </th>
            <Cell column=t!("field-scopes") class="scopes"><Names names=scopes.iter().map(Scope::to_string).collect() /></Cell>
            <Cell column=t!("column-creator") class="creator">
                <span>{creator_email.to_string()}</span>
                {(!works && !has_expired).then(|| view! { <span class="aside">{t!("key-orphaned")}</span> })}
            </Cell>
            <Cell column=t!("column-created") class="when"><Time at=created_at />{expiry_note(expires_at)}</Cell>
            <td class="act"><LinkButton to=revoking label=t!("key-revoke") class="button small warning" /></td>
        </tr>
    }
}
