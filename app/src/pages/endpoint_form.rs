//! The forms that create an endpoint, and edit one.

use carteiro_model::{Endpoint, Environment, Reason, Secret, limits};
use leptos::{html::Details, prelude::*};

use crate::{
    address::Address,
    components::{
        field::{Choice, FieldGroup, Input, Notes, TextField},
        form::{FormPanel, Hidden},
        type_picker::{TypePicker, unlisted},
    },
    endpoint_fields::{EndpointFields, HeaderRow},
    i18n::t,
    page_data::{EventChoice, Rules},
    server_fns::endpoints::{CreateEndpoint, UpdateEndpoint},
    ui_state::{refused_input, use_action, use_ui},
};

#[component]
pub fn NewEndpointForm(rules: Rules, back: Address) -> impl IntoView {
    let blank = || EndpointFields { max_concurrency: limits::DEFAULT_CONCURRENCY.to_string(), ..Default::default() };
    let fields = refused_input::<CreateEndpoint>().map_or_else(blank, |refused| refused.endpoint);
    let (action, disabled) = (use_action::<CreateEndpoint>(), !rules.is_open);
    view! {
        <FormPanel action title=t!("form-new-title") verb=t!("form-create") back disabled>
            <Fields fields rules />
        </FormPanel>
    }
    .into_any()
}

#[component]
pub fn EditEndpointForm(
    /// The endpoint as it was when the form was opened. The fields do not follow what others change afterwards.
    opened: Endpoint,
    /// The revision that the rest of the page shows.
    revision: i32,
    rules: Rules,
    back: Address,
) -> impl IntoView {
    let (fields, json) = match refused_input::<UpdateEndpoint>() {
        Some(refused) => (refused.endpoint, refused.opened),
        None => (EndpointFields::from(&opened), serde_json::to_string(&opened).unwrap_or_default()),
    };
    let ui = use_ui();
    let overrides = move || {
        let clashes = ui.refusals().into_iter().filter(|refusal| refusal.reason == Reason::StaleRevision);
        clashes
            .filter_map(|clash| clash.field)
            .map(|field| view! { <Hidden name="overrides[]" value=field /> })
            .collect_view()
    };
    let (action, disabled) = (use_action::<UpdateEndpoint>(), !rules.is_open);
    view! {
        <FormPanel action title=t!("form-edit-title") verb=t!("form-save") back disabled>
            <Hidden name="opened" value=json />
            <Hidden name="revision" value=revision />
            {overrides}
            <Fields fields rules stored=opened />
        </FormPanel>
    }
    .into_any()
}

#[component]
fn Fields(fields: EndpointFields, rules: Rules, #[prop(optional)] stored: Option<Endpoint>) -> impl IntoView {
    let environments = (stored.is_none() && rules.environments.len() > 1)
        .then(|| view! { <Environments all=rules.environments.clone() chosen=fields.environment.clone() /> });
    let hint = if rules.none_means_all { t!("field-events-optional") } else { t!("field-events-hint") };
    let offered = offered_events(rules.events.clone(), stored.as_ref());
    let chosen = fields.events.clone();
    let url_hint = if rules.allows_http { t!("field-url-http-hint") } else { t!("field-url-hint") };
    view! {
        <TextField name="endpoint[name]" label=t!("field-name") value=fields.name.clone() required=true />
        <TextField
            name="endpoint[url]"
            label=t!("field-url")
            value=fields.url.clone()
            hint=url_hint
            keyboard="url"
            placeholder="https://example.com/webhooks"
            required=true
        />
        {environments}
        <FieldGroup field="events" label=t!("field-events") hint>
            <TypePicker name="endpoint[events][]" offered chosen />
        </FieldGroup>
        <Advanced fields rules stored_headers=stored.map(|stored| stored.headers.into_keys().collect()) />
    }
    .into_any()
}

#[component]
fn Environments(all: Vec<Environment>, chosen: Option<String>) -> impl IntoView {
    let chosen = chosen.and_then(|name| name.parse().ok()).unwrap_or_default();
    let radio = move |one: Environment| {
        let (label, description) = (t!(format!("environment-{one}")), t!(format!("environment-{one}-gets")));
        view! { <Choice kind="radio" name="endpoint[environment]" value=one.as_str() checked=one == chosen label description /> }
    };
    view! {
        <FieldGroup field="environment" label=t!("field-environment") hint=t!("field-environment-hint")>
            <div class="choices">{all.into_iter().map(radio).collect_view()}</div>
        </FieldGroup>
    }
    .into_any()
}

/// Those that can reach the endpoint, and those that it has already, since any edit would drop one that had no box.
fn offered_events(mut catalog: Vec<EventChoice>, stored: Option<&Endpoint>) -> Vec<EventChoice> {
    let subscribed = stored.map_or(&[][..], |endpoint| &endpoint.events);
    let is_for_tests = stored.is_some_and(|endpoint| endpoint.environment == Environment::Test);
    catalog.retain(|event| {
        subscribed.contains(&event.name)
            || !(event.deprecated || event.only_at_creation || (is_for_tests && event.is_live_only))
    });
    catalog.extend(unlisted(subscribed, &catalog));
    catalog
}

/// `stored_headers` is `None` for a new endpoint.
#[component]
fn Advanced(fields: EndpointFields, rules: Rules, stored_headers: Option<Vec<String>>) -> impl IntoView {
    let (ui, details) = (use_ui(), NodeRef::<Details>::new());
    let EndpointFields { max_concurrency, rate_limit, timeout_seconds, headers, secret, .. } = fields;
    let is_used = !rate_limit.is_empty()
        || !timeout_seconds.is_empty()
        || max_concurrency != limits::DEFAULT_CONCURRENCY.to_string()
        || headers.iter().any(|row| !row.name.is_empty())
        || secret.is_some();
    // It opens to show a refusal, and never closes by itself.
    let is_inside = |field: &str| !["name", "url", "environment", "events"].contains(&field);
    let is_refused = move || ui.refusals().iter().any(|refusal| refusal.field.as_deref().is_some_and(is_inside));
    Effect::new(move || {
        if let Some(details) = details.get().filter(|_| is_refused()) {
            details.set_open(true);
        }
    });
    let own_secret = stored_headers
        .is_none()
        .then(|| view! { <SecretField name="endpoint[secret]" typed=secret any_secret=rules.any_secret /> });
    view! {
        <details class="advanced" node_ref=details open=is_used || is_refused()>
            <summary>{t!("form-advanced")}</summary>
            <div class="stack">
                <div class="pair">
                    <TextField
                        name="endpoint[maxConcurrency]"
                        label=t!("field-concurrency")
                        value=max_concurrency
                        hint=t!("field-concurrency-hint", max = limits::CONCURRENCY)
                        keyboard="numeric"
                    />
                    <TextField
                        name="endpoint[rateLimit]"
                        label=t!("field-rate-limit")
                        value=rate_limit
                        hint=t!("field-rate-limit-hint")
                        keyboard="numeric"
                    />
                    <TextField
                        name="endpoint[timeoutSeconds]"
                        label=t!("field-timeout")
                        value=timeout_seconds
                        hint=t!("field-timeout-hint", usual = rules.timeout_seconds, max = rules.max_timeout_seconds)
                        keyboard="numeric"
                    />
                </div>
                <Headers rows=headers stored=stored_headers.unwrap_or_default() />
                {own_secret}
            </div>
        </details>
    }
    .into_any()
}

fn exposed(typed: Option<Secret>) -> String {
    typed.map(|secret| secret.expose().to_owned()).unwrap_or_default()
}

#[component]
pub fn SecretField(name: &'static str, typed: Option<Secret>, any_secret: bool) -> impl IntoView {
    let (hint, placeholder) =
        if any_secret { (t!("field-secret-text-hint"), "") } else { (t!("field-secret-hint"), "whsec_…") };
    view! { <TextField name label=t!("field-secret") value=exposed(typed) hint placeholder /> }
}

/// It has as many rows as an endpoint may have headers. The style sheet shows only two of the blank ones at the end.
#[component]
fn Headers(mut rows: Vec<HeaderRow>, stored: Vec<String>) -> impl IntoView {
    rows.resize(limits::CUSTOM_HEADERS, HeaderRow::default());
    let hint = if stored.is_empty() { t!("field-headers-hint") } else { t!("field-headers-stored-hint") };
    let row = |(index, HeaderRow { name, value }): (usize, HeaderRow)| {
        let [name_field, value_field] = HeaderRow::fields(index);
        let placeholder = if stored.contains(&name) { t!("header-kept") } else { t!("header-value") };
        view! {
            <div class="pair header">
                <Input
                    field=name_field.clone()
                    name=format!("endpoint[headers][{index}][name]")
                    value=name
                    label=t!("header-name-label", number = index + 1)
                    placeholder=Some(t!("header-name"))
                />
                <Input
                    field=value_field.clone()
                    name=format!("endpoint[headers][{index}][value]")
                    value=exposed(value)
                    label=t!("header-value-label", number = index + 1)
                    placeholder=Some(placeholder)
                />
                <Notes field=name_field />
                <Notes field=value_field />
            </div>
        }
    };
    let rows = rows.into_iter().enumerate().map(row).collect_view();
    view! { <FieldGroup field="headers" label=t!("field-headers") hint>{rows}</FieldGroup> }.into_any()
}
