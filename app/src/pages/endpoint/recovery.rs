//! Asking for what was missed to be sent again, and watching that happen.

use std::time::Duration;

use carteiro_language::zone_name;
use carteiro_model::{Recovery, RecoveryStatus, Timestamp};
use leptos::prelude::*;

use crate::{
    components::{
        field::{TextField, typed_or},
        form::{Panel, link_button, sheet},
        time::{offset, sentence_at},
    },
    desk::desk,
    place::Place,
    screens::Choices,
    submission::Intent,
    words::{language, t},
};

pub fn form(back: Place, is_allowed: bool, choices: &Choices) -> AnyView {
    let (desk, sheet, language) = (desk(), sheet(), language());
    let since = sheet.place.get("since").and_then(|since| since.parse().ok());
    let since: Timestamp = since.unwrap_or(sheet.now - Duration::from_hours(24));
    // The browser's field has no zone, so the one that its label names goes along with it.
    let typed_offset = typed_or("offset", Vec::new()).pop().and_then(|minutes| minutes.parse().ok());
    let minutes = move || typed_offset.unwrap_or_else(|| offset(desk, since));
    let label = Signal::derive(move || language.say("field-since", &[("zone", zone_name(minutes()).into())]));
    let value = Signal::derive(move || {
        since.shifted(minutes()).to_string().chars().take("2026-10-13T12:00".len()).collect::<String>()
    });
    let hint = if choices.record_while_disabled { t!("field-since-recording") } else { t!("field-since-hint") };
    view! {
        <Panel title=t!("recover-title") intent=Intent::Recover verb=t!("recover-confirm") back is_allowed>
            <p>{t!("recover-lead")}</p>
            <input type="hidden" name="offset" value=minutes />
            <TextField name="since" kind="datetime-local" label value hint required=true />
        </Panel>
    }
    .into_any()
}

pub fn progress(recovery: Option<Recovery>, back: &Place) -> AnyView {
    let Some(Recovery { since, status, total, examined, redelivered, hastened, .. }) = recovery else {
        return view! { <p class="banner quiet">{t!("recovery-gone")}</p> }.into_any();
    };
    let (done, of) = match status {
        RecoveryStatus::Completed => (Some(1), 1),
        _ => (total.map(|_| examined), total.unwrap_or(0).max(1)),
    };
    view! {
        <section class="card panel recovery" aria-labelledby="recovery-title">
            <div class="card-head">
                <h2 id="recovery-title" tabindex="-1" autofocus=sheet().place.get("delivery").is_none()>
                    {sentence_at("recovery-title", since)}
                </h2>
                {link_button(back.clone(), t!("close"), "button small", true)}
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
