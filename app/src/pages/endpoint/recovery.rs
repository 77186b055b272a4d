//! Asking for what was missed to be sent again, and watching that happen.

use carteiro_language::zone_name;
use carteiro_model::{Recovery, RecoveryStatus, Timestamp};
use js_sys::Date;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::context::use_page;
use crate::{
    components::{
        field::TextField,
        focus::takes_focus,
        form::{FormPanel, Hidden},
        link::LinkButton,
        time::{offset, sentence_at},
    },
    i18n::t,
    server_fns::deliveries::StartRecovery,
    ui_state::{refused_input, use_action, use_ui},
};

/// The browser's field has no zone, so the one that its label names is sent along with it.
#[component]
pub fn RecoveryForm(since: Timestamp, is_recording: bool) -> impl IntoView {
    let (ui, page) = (use_ui(), use_page());
    let (typed, typed_offset) =
        refused_input::<StartRecovery>().map(|refused| (refused.since, refused.offset.into())).unzip();
    let typed_offset = RwSignal::new(typed_offset);
    // The offset is the one at the time that was typed, which may be on the other side of a daylight-saving change.
    let read_offset = move || {
        let typed =
            document().get_element_by_id("since").map(|field| field.unchecked_into::<HtmlInputElement>().value());
        let minutes = -Date::new(&typed.unwrap_or_default().into()).get_timezone_offset();
        typed_offset.set(minutes.is_finite().then_some(minutes as i32));
    };
    // The field keeps what was typed when the page is rendered again, but the signal is new.
    Effect::new(move || _ = ui.unsaved.is_edited.get_value().then(read_offset));
    let minutes = move || typed_offset.get().unwrap_or_else(|| offset(ui, since));
    let label = Signal::derive(move || t!("field-since", zone = zone_name(minutes())));
    let local = move || since.shifted(offset(ui, since)).to_string().chars().take("2026-10-13T12:00".len()).collect();
    let value = Signal::derive(move || typed.clone().unwrap_or_else(local));
    let hint = if is_recording { t!("field-since-recording") } else { t!("field-since-hint") };
    let (action, back, disabled) = (use_action::<StartRecovery>(), page.closed(), !page.can_send);
    view! {
        <FormPanel action title=t!("recover-title") verb=t!("recover-confirm") back disabled>
            <p>{t!("recover-lead")}</p>
            <Hidden name="id" value=page.id />
            <input type="hidden" name="offset" value=minutes />
            <div on:input=move |_| read_offset()>
                <TextField name="since" kind="datetime-local" label value hint required=true />
            </div>
        </FormPanel>
    }
    .into_any()
}

#[component]
pub fn RecoveryProgress(recovery: Option<Recovery>) -> impl IntoView {
    let Some(Recovery { since, status, total, examined, redelivered, hastened, .. }) = recovery else {
        return view! { <p class="banner quiet">{t!("recovery-gone")}</p> }.into_any();
    };
    let page = use_page();
    let (done, of) = match status {
        RecoveryStatus::Completed => (Some(1), 1),
        _ => (total.map(|_| examined), total.unwrap_or(0).max(1)),
    };
    view! {
        <section class="card panel recovery" aria-labelledby="recovery-title">
            <div class="card-head">
                <h2 id="recovery-title" tabindex="-1" {..takes_focus(page.query.delivery.is_none())}>
                    {sentence_at("recovery-title", since)}
                </h2>
                <LinkButton to=page.closed() label=t!("close") class="button small" />
            </div>
            <progress value=done max=of aria-labelledby="recovery-title"></progress>
            <p role="status">
                <strong>{t!(format!("recovery-{status}"))}</strong>" "
                {t!("recovery-redelivered", count = redelivered)}" "
                {(hastened > 0).then(|| t!("recovery-hastened", count = hastened))}
            </p>
        </section>
    }
    .into_any()
}
