use carteiro_model::{Endpoint, Ordering};
use leptos::prelude::*;

use super::context::use_page;
use crate::{
    components::{
        form::{ActionButton, Hidden},
        link::LinkButton,
        listing::{Fact, Names},
        time::{Time, sentence_at},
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
    let optional = optional_facts(&endpoint, rules.egress_addresses);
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
                {optional}
                <Fact term=t!("summary-pace")>{t!("pace-timeout", pace = pace, seconds = seconds)}</Fact>
                {(!headers.is_empty()).then(|| view! { <Fact term=t!("field-headers")><Names names=headers.into_keys().collect() /></Fact> })}
                {page.may_change.then(|| view! { <SecretActions is_readable=rules.secret_readable /> })}
                <Fact term=t!("column-created")><Time at=created_at /></Fact>
            </dl>
        </section>
    }
    .into_any()
}

/// Only what is in use.
fn optional_facts(endpoint: &Endpoint, egress_addresses: Vec<String>) -> Vec<AnyView> {
    let Endpoint { uid, channels, filter, template, ordering, auth, tls, metadata, .. } = endpoint;
    let names = |names: Vec<String>| (!names.is_empty()).then(|| view! { <Names names /> }.into_any());
    let facts = [
        ("field-channels", names(channels.clone())),
        ("field-filter", names(filter.iter().map(|filter| filter.as_str().into()).collect())),
        ("field-template", template.as_ref().map(|_| t!("summary-template").into_any())),
        ("field-ordering", (*ordering != Ordering::None).then(|| t!(format!("ordering-{ordering}")).into_any())),
        ("field-auth", auth.as_ref().map(|auth| t!(format!("auth-{}", auth.kind)).into_any())),
        ("field-certificate", tls.and_then(|tls| tls.certificate_expires_at).map(|at| sentence_at("valid-until", at))),
        ("field-ca", tls.and_then(|tls| tls.ca_expires_at).map(|at| sentence_at("valid-until", at))),
        ("summary-egress", names(egress_addresses)),
        ("field-uid", names(uid.iter().cloned().collect())),
        ("field-metadata", names(metadata.iter().map(|(name, value)| format!("{name}: {value}")).collect())),
    ];
    let fact = |(term, value): (&str, Option<AnyView>)| {
        value.map(|value| view! { <Fact term=t!(term)>{value}</Fact> }.into_any())
    };
    facts.into_iter().filter_map(fact).collect()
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
