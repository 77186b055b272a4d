//! The section for an endpoint's limits, its headers, its metadata and its own secret.

use carteiro_model::{Secret, limits};
use leptos::prelude::*;

use super::{exposed, section::Section};
use crate::{
    components::field::{FieldGroup, Input, Notes, TextArea, TextField},
    endpoint_fields::{EndpointFields, HeaderRow},
    i18n::t,
    page_data::Rules,
};

/// `stored_headers` is `None` for a new endpoint.
#[component]
pub fn LimitsAndHeaders(fields: EndpointFields, rules: Rules, stored_headers: Option<Vec<String>>) -> impl IntoView {
    let EndpointFields { max_concurrency, rate_limit, timeout_seconds, headers, metadata, secret, .. } = fields;
    let is_used = !rate_limit.is_empty()
        || !timeout_seconds.is_empty()
        || max_concurrency != limits::DEFAULT_CONCURRENCY.to_string()
        || headers.iter().any(|row| !row.name.is_empty())
        || !metadata.is_empty()
        || secret.is_some();
    let fields = &["maxConcurrency", "rateLimit", "timeoutSeconds", "header", "metadata", "secret"];
    let own_secret = stored_headers
        .is_none()
        .then(|| view! { <SecretField name="endpoint[secret]" typed=secret any_secret=rules.any_secret /> });
    view! {
        <Section title=t!("form-advanced") is_used fields>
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
            <TextArea name="endpoint[metadata]" label=t!("field-metadata") value=metadata hint=t!("field-metadata-hint") placeholder=r#"{"team": "billing"}"# />
            {own_secret}
        </Section>
    }
    .into_any()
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
