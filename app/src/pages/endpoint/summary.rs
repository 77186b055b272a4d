use carteiro_model::Endpoint;
use leptos::prelude::*;

use super::context::use_page;
use crate::{
    components::{
        form::{ActionButton, Hidden},
        link::LinkButton,
        listing::{Fact, Names},
        time::Time,
    },
    i18n::t,
    page_data::Rules,
    queries::Panel,
    server_fns::secrets::RevealSecret,
    ui_state::use_action,
};

/// How the endpoint is set up.
#[component]
pub fn Summary(endpoint: Endpoint, rules: Rules) -> impl IntoView {
    let (page, Endpoint { events, environment, max_concurrency, rate_limit, timeout_seconds, headers, created_at, .. }) =
        (use_page(), endpoint);
    let events =
        if events.is_empty() { t!("events-all").into_any() } else { view! { <Names names=events /> }.into_any() };
    let pace = match rate_limit {
        Some(rate) => t!("pace-limited", count = max_concurrency, rate = rate),
        None => t!("pace", count = max_concurrency),
    };
    let seconds = timeout_seconds.unwrap_or(rules.timeout_seconds).min(rules.max_timeout_seconds);
    let delete =
        || view! { <LinkButton to=page.with_panel(Panel::Delete) label=t!("delete") class="button small warning" /> };
    let environment = || view! { <Fact term=t!("field-environment")>{t!(format!("environment-{environment}"))}</Fact> };
    view! {
        <section class="card" aria-labelledby="summary-title">
            <div class="card-head">
                <h2 id="summary-title">{t!("summary-title")}</h2>
                {page.may_change.then(delete)}
            </div>
            <dl class="facts">
                <Fact term=t!("field-events")>{events}</Fact>
                {(rules.environments.len() > 1).then(environment)}
                <Fact term=t!("summary-pace")>{t!("pace-timeout", pace = pace, seconds = seconds)}</Fact>
                {(!headers.is_empty()).then(|| view! { <Fact term=t!("field-headers")><Names names=headers.into_keys().collect() /></Fact> })}
                {page.may_change.then(|| view! { <SecretActions is_readable=rules.secret_readable /> })}
                <Fact term=t!("column-created")><Time at=created_at /></Fact>
            </dl>
        </section>
    }
    .into_any()
}

#[component]
fn SecretActions(is_readable: bool) -> impl IntoView {
    let page = use_page();
    let reveal = is_readable.then(|| {
        view! {
            <ActionButton action={use_action::<RevealSecret>()} label=t!("reveal") class="button small">
                <Hidden name="id" value=page.id />
            </ActionButton>
        }
    });
    view! {
        <Fact term=t!("summary-secret")>
            <div class="actions">
                {reveal}
                <LinkButton to=page.with_panel(Panel::Rotate) label=t!("rotate") class="button small" disabled=!page.is_open />
            </div>
        </Fact>
    }
}
