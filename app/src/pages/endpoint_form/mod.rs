//! The forms that create an endpoint, and edit one.

mod content;
mod credentials;
mod limits;
mod preview;
mod section;

use carteiro_model::{Endpoint, Environment, Reason, Secret, limits::DEFAULT_CONCURRENCY};
use leptos::prelude::*;

pub use self::limits::SecretField;
use self::{
    content::ContentSections,
    credentials::{AuthSection, TlsSection},
    limits::LimitsAndHeaders,
    preview::LivePreview,
};
use crate::{
    address::Address,
    components::{
        field::{Choice, FieldGroup, TextField},
        form::{FormPanel, Hidden},
        type_picker::{TypePicker, unlisted},
    },
    endpoint_fields::{EndpointFields, template_digest},
    i18n::t,
    page_data::{EventChoice, Rules},
    server_fns::endpoints::{CreateEndpoint, UpdateEndpoint},
    ui_state::{refused_input, use_action, use_ui},
};

#[component]
pub fn NewEndpointForm(rules: Rules, back: Address) -> impl IntoView {
    let blank = || EndpointFields { max_concurrency: DEFAULT_CONCURRENCY.to_string(), ..Default::default() };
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
        None => {
            let copy = Endpoint { template: opened.template.as_deref().map(template_digest), ..opened.clone() };
            (EndpointFields::from(&opened), serde_json::to_string(&copy).unwrap_or_default())
        }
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
            <Hidden name="endpoint[environment]" value=opened.environment />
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
    let url_hint = match rules.egress_addresses.is_empty() {
        true => url_hint,
        false => t!("field-url-egress-hint", hint = url_hint, addresses = rules.egress_addresses.join(", ")),
    };
    let (auth, tls) = stored.as_ref().map_or((None, None), |it| (it.auth.as_ref().map(|auth| auth.kind), it.tls));
    let (preview, stored_headers) = (LivePreview::new(), stored.map(|stored| stored.headers.into_keys().collect()));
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
        // A click is for a section that is being opened.
        <div class="stack" on:input=move |_| preview.refresh() on:click=move |_| preview.refresh()>
            {environments}
            <FieldGroup field="events" label=t!("field-events") hint>
                <TypePicker name="endpoint[events][]" offered chosen />
            </FieldGroup>
            <div class="options">
                <ContentSections fields=fields.clone() preview />
                <AuthSection fields=fields.credentials.clone() stored=auth />
                <TlsSection fields=fields.credentials.clone() tls />
                <LimitsAndHeaders fields rules stored_headers />
            </div>
        </div>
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

fn exposed(typed: Option<Secret>) -> String {
    typed.map(|secret| secret.expose().to_owned()).unwrap_or_default()
}
