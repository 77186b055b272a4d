//! The form that creates an endpoint, or edits one.

use carteiro_model::{Endpoint, Environment, limits};
use leptos::prelude::*;

use crate::{
    components::{
        field::{Group, TextField, choice, refusal_of, typed_or},
        form::{Panel, sheet},
    },
    place::Place,
    screens::{Choices, EventChoice},
    submission::Intent,
    words::t,
};

const BLANK_HEADERS: usize = 2;

pub fn endpoint_form(endpoint: Option<&Endpoint>, choices: &Choices, back: Place) -> AnyView {
    let (title, intent, verb) = match endpoint {
        Some(_) => (t!("form-edit-title"), Intent::Edit, t!("form-save")),
        None => (t!("form-new-title"), Intent::Create, t!("form-create")),
    };
    let (name, url) = endpoint.map(|endpoint| (endpoint.name.clone(), endpoint.url.clone())).unwrap_or_default();
    let (endpoint, mut choices) = (endpoint.cloned(), choices.clone());
    // With no box of its own, a type that has left the catalog would be dropped by any edit.
    for name in endpoint.iter().flat_map(|endpoint| &endpoint.events) {
        if choices.events.iter().all(|event| event.name != *name) {
            choices.events.push(EventChoice { name: name.clone(), description: t!("event-dropped"), batched: false });
        }
    }
    view! {
        <Panel title intent verb back is_allowed=sheet().is_open>
            <TextField name="name" label=t!("field-name") value=name required=true />
            <TextField
                name="url"
                label=t!("field-url")
                value=url
                hint=t!("field-url-hint")
                keyboard="url"
                placeholder="https://example.com/webhooks"
                required=true
            />
            {(endpoint.is_none() && choices.environments.len() > 1).then(|| environments(&choices.environments))}
            {events(&choices, endpoint.as_ref().map(|endpoint| endpoint.events.clone()).unwrap_or_default())}
            {advanced(endpoint.as_ref())}
        </Panel>
    }
    .into_any()
}

fn environments(all: &[Environment]) -> AnyView {
    let chosen = typed_or("environment", vec![Environment::default().to_string()]);
    let radio =
        |one: &Environment| choice("radio", "environment", one.to_string(), t!(format!("environment-{one}")), &chosen);
    let radios: Vec<_> = all.iter().map(radio).collect();
    view! {
        <Group name="environment" label=t!("field-environment") hint=t!("field-environment-hint")>
            <div class="choices">{radios}</div>
        </Group>
    }
    .into_any()
}

fn events(choices: &Choices, subscribed: Vec<String>) -> AnyView {
    let chosen = typed_or("events", subscribed);
    let subject = |event: &EventChoice| event.name.split('.').next().unwrap_or_default().to_owned();
    let mut subjects: Vec<String> = Vec::new();
    for subject in choices.events.iter().map(subject) {
        if !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }
    let checkbox = |event: &EventChoice| {
        let description = if event.batched {
            t!("event-batched", description = &event.description)
        } else {
            event.description.clone()
        };
        choice("checkbox", "events", event.name.clone(), description, &chosen)
    };
    let group = |name: String| {
        let boxes: Vec<_> = choices.events.iter().filter(|event| subject(event) == name).map(checkbox).collect();
        view! { <fieldset class="subject"><legend>{name}</legend>{boxes}</fieldset> }
    };
    let groups = subjects.into_iter().map(group).collect_view();
    let hint = if choices.none_means_all { t!("field-events-optional") } else { t!("field-events-hint") };
    view! {
        <Group name="events" label=t!("field-events") hint>
            <div class="subjects">{groups}</div>
        </Group>
    }
    .into_any()
}

fn advanced(endpoint: Option<&Endpoint>) -> AnyView {
    let concurrency = endpoint.map_or(limits::DEFAULT_CONCURRENCY, |endpoint| endpoint.max_concurrency);
    let rate_limit = endpoint.and_then(|endpoint| endpoint.rate_limit).map(|rate| rate.to_string());
    let stored: Vec<_> = endpoint.into_iter().flat_map(|endpoint| endpoint.headers.keys().cloned()).collect();
    let is_used = rate_limit.is_some() || !stored.is_empty() || concurrency != limits::DEFAULT_CONCURRENCY;
    // It opens to show a refusal, and never closes by itself.
    let refusals = ["maxConcurrency", "rateLimit", "headers", "secret"].map(refusal_of);
    let is_refused = move || refusals.iter().any(|refusal| refusal.read().is_some());
    let details = NodeRef::<leptos::html::Details>::new();
    Effect::new(move || {
        if let Some(details) = details.get().filter(|_| is_refused()) {
            details.set_open(true);
        }
    });
    view! {
        <details class="advanced" node_ref=details open=is_used || is_refused()>
            <summary>{t!("form-advanced")}</summary>
            <div class="stack">
                <div class="pair">
                    <TextField name="maxConcurrency" label=t!("field-concurrency") value=concurrency.to_string() hint=t!("field-concurrency-hint", max = limits::CONCURRENCY) keyboard="numeric" />
                    <TextField name="rateLimit" label=t!("field-rate-limit") value=rate_limit.unwrap_or_default() hint=t!("field-rate-limit-hint") keyboard="numeric" />
                </div>
                {headers(stored)}
                {endpoint.is_none().then(own_secret)}
            </div>
        </details>
    }
    .into_any()
}

pub fn own_secret() -> AnyView {
    view! { <TextField name="secret" label=t!("field-secret") hint=t!("field-secret-hint") placeholder="whsec_…" /> }
        .into_any()
}

fn headers(stored: Vec<String>) -> AnyView {
    let rows = (stored.len() + BLANK_HEADERS).min(limits::CUSTOM_HEADERS);
    let hint = if stored.is_empty() { t!("field-headers-hint") } else { t!("field-headers-stored-hint") };
    let (names, values) = (typed_or("headerName", stored.clone()), typed_or("headerValue", Vec::new()));
    let row = |at: usize| {
        let name = names.get(at).cloned().unwrap_or_default();
        let placeholder = if stored.contains(&name) { t!("header-kept") } else { t!("header-value") };
        view! {
            <div class="pair">
                <input name="headerName" value=name aria-label=t!("header-name-label", number = at + 1) placeholder=t!("header-name") autocomplete="off" spellcheck="false" />
                <input name="headerValue" value=values.get(at).cloned() aria-label=t!("header-value-label", number = at + 1) placeholder=placeholder autocomplete="off" spellcheck="false" />
            </div>
        }
    };
    let rows = (0..rows).map(row).collect_view();
    view! { <Group name="headers" label=t!("field-headers") hint>{rows}</Group> }.into_any()
}
