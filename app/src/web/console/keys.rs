//! The operator's keys.

use axum::Extension;
use carteiro_model::{OperatorAccess, Secret};
use carteiro_operator::{OperatorKey, OperatorKeyInput};
use leptos::prelude::*;

use super::{
    forms::{Form, Panel},
    paths::{self, at},
    session::{Answer, Console},
};
use crate::{
    components::{
        expiry::{ExpiryField, expiry_note},
        field::{Choice, FieldGroup, TextField},
        form::Hidden,
        heading::Heading,
        link::LinkButton,
        listing::{Badge, Cell, EmptyList, Table},
        secret::SecretPanel,
        time::Time,
    },
    i18n::t,
    outcome::{SecretKind, ShownSecret},
    problem::Problem,
    server_fns::keys::expiry_after,
};

pub async fn show(Extension(console): Extension<Console>) -> Answer {
    page(&console, &Form::default(), None).await
}

/// `typed` is the form that was refused, and `created` the key that has just been made.
async fn page(console: &Console, typed: &Form, created: Option<Secret>) -> Answer {
    let keys = console.accounts().operators().keys(&console.operator, console.page_request()?).await?;
    console.page(|| {
        let list = console.here().without("panel").without("revoke");
        let to_revoke = keys.data.iter().find(|key| console.parameter("revoke") == Some(&key.id.to_string()));
        let panel = match (created, to_revoke) {
            (Some(value), _) => {
                Some(view! { <SecretPanel secret=ShownSecret { value, kind: SecretKind::ApiKey } then=at(paths::KEYS) /> }.into_any())
            }
            _ if !console.may_change() => None,
            (None, Some(OperatorKey { id, name, .. })) => {
                let (id, title) = (*id, t!("operator-key-revoke-title", name = name));
                let form = view! {
                    <Panel to=at("/console/keys/revoke") title verb=t!("key-revoke-confirm") back=list.clone() danger=true>
                        <Hidden name="id" value=id />
                        <p>{t!("operator-key-revoke-warning")}</p>
                    </Panel>
                };
                Some(form.into_any())
            }
            (None, None) => (console.parameter("panel") == Some("new")).then(|| create_form(typed)),
        };
        let add = (console.may_change() && panel.is_none())
            .then(|| view! { <LinkButton to=at(paths::KEYS).with("panel", "new") label=t!("key-add") class="button primary" /> });
        let row = |OperatorKey { id, name, access, hint, works, created_by, created_at, expires_at }| {
            let revoke = list.clone().with("revoke", id);
            view! {
                <tr>
                    <th scope="row">
                        <span class="name">{name}</span>
                        {(!works).then(|| view! { <Badge tone="bad" label=t!("key-expired") /> })}
                        <code class="aside">{format!("cok_…{hint}")}</code>
                    </th>
                    <Cell column=t!("field-access") class="access">{t!(format!("access-{access}"))}</Cell>
                    <Cell column=t!("column-creator") class="creator">{created_by}</Cell>
                    <Cell column=t!("column-created") class="when"><Time at=created_at />{expiry_note(expires_at)}</Cell>
                    <td class="act">
                        {console.may_change().then(|| view! { <LinkButton to=revoke label=t!("key-revoke") class="button small warning" /> })}
                    </td>
                </tr>
            }
            .into_any()
        };
        let columns = ["column-key", "field-access", "column-creator", "column-created", "column-actions"].map(|id| t!(id)).into();
        let listing = match keys.data.is_empty() {
            true => view! { <EmptyList title=t!("operator-keys-none-title") text=t!("operator-keys-none") /> }.into_any(),
            false => view! { <Table class="keys" label=t!("keys-list") columns rows=keys.data.into_iter().map(row).collect() /> }.into_any(),
        };
        let content = view! {
            <Heading title=t!("operator-keys-title") lead=t!("operator-keys-lead")>{add}</Heading>
            {panel}
            {console.paged_list(t!("keys-list"), listing, keys.next_cursor)}
        };
        (t!("operator-keys-title"), content.into_any())
    })
}

fn create_form(typed: &Form) -> AnyView {
    let (name, days) = (typed.text("name"), typed.hidden("days").unwrap_or(0));
    let chosen = typed.hidden("access").unwrap_or(OperatorAccess::Read);
    let choice = |&access: &OperatorAccess| {
        let (label, description) = (t!(format!("access-{access}")), t!(format!("access-{access}-may")));
        view! { <Choice kind="radio" name="access" value=access.as_str() checked=access == chosen label description /> }
    };
    let choices = OperatorAccess::ALL.iter().map(choice).collect_view();
    view! {
        <Panel to=at("/console/keys/create") title=t!("operator-key-new-title") verb=t!("key-create") back=at(paths::KEYS)>
            <TextField name="name" label=t!("field-name") value=name hint=t!("operator-key-name-hint") required=true />
            <FieldGroup field="access" label=t!("field-access")><div class="choices">{choices}</div></FieldGroup>
            <ExpiryField chosen=days />
        </Panel>
    }
    .into_any()
}

/// A secret cannot go in a URL, so this shows it at once.
pub async fn create(Extension(console): Extension<Console>, form: Form) -> Answer {
    let expires_at = expiry_after(form.hidden("days").unwrap_or(0), console.visit.portal.clock.now());
    let input = OperatorKeyInput {
        name: Some(form.text("name")),
        access: Some(form.text("access")),
        expires_at: expires_at.map(|time| time.to_string()),
    };
    let key = form.idempotency_key()?.without_replay();
    match console.accounts().operators().create_key(&console.operator, &input, Some(&key)).await.map_err(Problem::from)
    {
        Ok(created) => page(&console.showing(at(paths::KEYS), None), &form, Some(created.key)).await,
        Err(problem) => {
            let address = if problem.is_repeat() { at(paths::KEYS) } else { at(paths::KEYS).with("panel", "new") };
            page(&console.showing(address, Some(problem)), &form, None).await
        }
    }
}

pub async fn revoke(Extension(console): Extension<Console>, form: Form) -> Answer {
    match console.accounts().operators().revoke_key(&console.operator, form.hidden("id")?).await {
        Ok(()) => console.done(at(paths::KEYS), "done-key-revoked"),
        Err(error) => page(&console.showing(at(paths::KEYS), Some(error.into())), &form, None).await,
    }
}
