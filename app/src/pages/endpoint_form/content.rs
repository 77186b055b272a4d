//! The sections that say which events an endpoint gets, in what shape and in what order.

use carteiro_model::Ordering;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;

use super::{preview::LivePreview, section::Section};
use crate::{
    components::field::{Choice, FieldGroup, TextArea, TextField},
    endpoint_fields::EndpointFields,
    i18n::t,
    ui_state::use_ui,
};

/// Each names the event and its subject, since these services refuse a message that is too long.
const READY_TEMPLATES: [(&str, &str); 3] = [
    ("Slack", include_str!("templates/slack.json")),
    ("Discord", include_str!("templates/discord.json")),
    ("Teams", include_str!("templates/teams.json")),
];

#[component]
pub fn ContentSections(fields: EndpointFields, preview: LivePreview) -> impl IntoView {
    let EndpointFields { channels, filter, template, ordering, .. } = fields;
    let (selects, has_template) = (!(channels.is_empty() && filter.is_empty()), !template.is_empty());
    let ordering: Ordering = ordering.parse().unwrap_or_default();
    let radio = move |&one: &Ordering| {
        let (label, description) = (t!(format!("ordering-{one}")), t!(format!("ordering-{one}-means")));
        view! { <Choice kind="radio" name="endpoint[ordering]" value=one.as_str() checked=one == ordering label description /> }
    };
    view! {
        <Section title=t!("form-selection") is_used=selects fields=&["channels", "filter"]>
            <TextField name="endpoint[channels]" label=t!("field-channels") value=channels hint=t!("field-channels-hint") />
            <TextArea
                name="endpoint[filter]"
                label=t!("field-filter")
                value=filter
                hint=t!("field-filter-hint")
                placeholder=r#"{"region": "eu", "total": {"$gte": 100}}"#
            />
            {preview.of_events()}
        </Section>
        <Section title=t!("form-template") is_used=has_template fields=&["template"]>
            <ReadyTemplates preview />
            <TextArea
                name="endpoint[template]"
                label=t!("field-template")
                value=template
                hint=t!("field-template-hint")
                placeholder=r#"{"text": "{{type}}: {{data.id}}"}"#
            />
            {preview.of_body()}
        </Section>
        <Section title=t!("form-ordering") is_used=ordering != Ordering::None fields=&["ordering"]>
            <FieldGroup field="ordering" label=t!("field-ordering") hint=t!("field-ordering-hint")>
                <div class="choices">{Ordering::ALL.iter().map(radio).collect_view()}</div>
            </FieldGroup>
        </Section>
    }
    .into_any()
}

#[component]
fn ReadyTemplates(preview: LivePreview) -> impl IntoView {
    let (ui, question) = (use_ui(), t!("template-replace"));
    let button = |(name, text): (&'static str, &'static str)| {
        let question = question.clone();
        let fill = move |_| {
            let Some(area) = document().get_element_by_id("template") else { return };
            let area: HtmlTextAreaElement = area.unchecked_into();
            let typed = area.value();
            let is_own =
                !typed.trim().is_empty() && READY_TEMPLATES.iter().all(|(_, ready)| ready.trim() != typed.trim());
            if !is_own || window().confirm_with_message(&question).unwrap_or(true) {
                area.set_value(text.trim());
                ui.unsaved.is_edited.set_value(true);
                preview.refresh();
            }
        };
        view! { <button type="button" class="button small" on:click=fill>{name}</button> }
    };
    view! {
        <div class="actions" hidden=move || !ui.is_hydrated.get()>
            <span class="hint">{t!("template-start-from")}</span>
            {READY_TEMPLATES.into_iter().map(button).collect_view()}
        </div>
    }
    .into_any()
}
