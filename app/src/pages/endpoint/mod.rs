//! One endpoint: what is wrong with it, if anything, and then how it is set up and what it was sent.

mod chart;
mod delivery;
mod log;
mod recovery;
mod summary;

use std::time::Duration;

use carteiro_model::{DeliveryStatus, DisabledReason, Endpoint, Failure, RecoveryStatus, Timestamp};
use leptos::prelude::*;

use super::{
    closed_gate,
    endpoint_form::{endpoint_form, own_secret},
    state_badge,
};
use crate::{
    components::{
        form::{Panel, action_button, link_button, sheet},
        secret::shown_secret,
        time::sentence_at,
    },
    desk::desk,
    place::{ENDPOINTS, Place},
    screens::{Choices, EndpointDetail},
    submission::Intent,
    words::{language, t},
};

const SOONEST_RELOAD: Duration = Duration::from_millis(700);
const LATEST_RELOAD: Duration = Duration::from_secs(15);

pub fn page(detail: EndpointDetail) -> AnyView {
    let sheet = sheet();
    if let Some(wait) = next_change(&detail, sheet.now).filter(|_| sheet.is_open) {
        reload_after(wait.clamp(SOONEST_RELOAD, LATEST_RELOAD));
    }
    let EndpointDetail { endpoint, health, choices, log, opened, recovery } = detail;
    let (base, can_send) = (Place::of_endpoint(endpoint.id), sheet.is_open && endpoint.enabled);
    let switch = if endpoint.enabled { (Intent::Pause, t!("pause")) } else { (Intent::Enable, t!("enable")) };
    view! {
        <a class="back" href=ENDPOINTS>{t!("endpoints-all")}</a>
        <div class="heading">
            <div>
                <div class="titled">
                    <h1 tabindex="-1">{endpoint.name.clone()}</h1>
                    {state_badge(&endpoint, health.failure)}
                </div>
                <p class="lead url">{endpoint.url.clone()}</p>
            </div>
            <div class="actions">
                {action_button(Intent::Test, t!("send-test"), can_send)}
                {link_button(base.with("panel", "edit"), t!("edit"), "button", sheet.is_open)}
                {action_button(switch.0, switch.1, sheet.is_open)}
            </div>
        </div>
        {closed_gate()}
        {shown_secret()}
        {diagnosis(&endpoint, health.failure, &choices)}
        {panel(&endpoint, &choices, &sheet.place)}
        {recovery.map(|named| recovery::progress(named.found, &base))}
        <div class="overview">
            {chart::chart(&health)}
            {summary::summary(&endpoint, &choices)}
        </div>
        {log::log(log, opened, &choices, can_send)}
    }
    .into_any()
}

/// How long until what the reader is watching, a delivery or a recovery, may look different.
fn next_change(detail: &EndpointDetail, now: Timestamp) -> Option<Duration> {
    let recovery = detail.recovery.as_ref().and_then(|named| named.found.as_ref());
    if recovery.is_some_and(|recovery| recovery.status == RecoveryStatus::Running) {
        return Some(Duration::ZERO);
    }
    let delivery = &detail.opened.as_ref()?.found.as_ref()?.delivery;
    let due = delivery.next_attempt_at.unwrap_or(now);
    // One that has long been waiting its turn is not about to change.
    (delivery.status == DeliveryStatus::Pending).then(|| due.since(now).max(now.since(due) / 4))
}

fn reload_after(wait: Duration) {
    let desk = desk();
    Effect::new(move || {
        // A form that is on its way brings its own reload.
        let reload = move || _ = (!desk.is_sending.get_untracked()).then(|| desk.reload());
        if let Ok(timer) = set_timeout_with_handle(reload, wait) {
            on_cleanup(move || timer.clear());
        }
    });
}

/// What failed, why, and what to do.
fn diagnosis(endpoint: &Endpoint, failure: Option<Failure>, choices: &Choices) -> AnyView {
    let (tone, title, failure) = match (endpoint.disabled_reason, failure) {
        (None, None) => return ().into_any(),
        (Some(DisabledReason::Paused), _) | (Some(_), None) => {
            let text = if choices.record_while_disabled { t!("paused-recording") } else { t!("paused") };
            return view! { <p class="banner quiet">{text}</p> }.into_any();
        }
        (None, Some(failure)) => ("banner warn diagnosis", sentence_at("failing-since", failure.since), failure),
        (Some(reason), Some(failure)) => {
            ("banner bad diagnosis", sentence_at(format!("off-{reason}"), failure.since), failure)
        }
    };
    let (error, remedy) = language().explain_failure(&failure);
    view! {
        <section class=tone aria-labelledby="diagnosis-title">
            <h2 id="diagnosis-title">{title}</h2>
            <p><strong>{error}</strong>" "{remedy}</p>
            <p>{if endpoint.enabled { t!("failing-next") } else { t!("off-next") }}</p>
        </section>
    }
    .into_any()
}

fn panel(endpoint: &Endpoint, choices: &Choices, here: &Place) -> AnyView {
    let (back, name, is_open) = (Place::of_endpoint(endpoint.id), endpoint.name.clone(), sheet().is_open);
    let warning = match &choices.rotation_overlap {
        Some(overlap) => t!("rotate-overlap", overlap = overlap),
        None => t!("rotate-warning"),
    };
    match here.get("panel") {
        Some("edit") => endpoint_form(Some(endpoint), choices, back),
        Some("recover") => recovery::form(back, is_open && endpoint.enabled, choices),
        Some("rotate") => view! {
            <Panel title=t!("rotate-title") intent=Intent::Rotate verb=t!("rotate-confirm") back danger=true is_allowed=is_open>
                <p>{warning}</p>
                {own_secret()}
            </Panel>
        }
        .into_any(),
        Some("delete") => view! {
            <Panel title=t!("delete-title", name = name) intent=Intent::Delete verb=t!("delete-confirm") back danger=true>
                <p>{t!("delete-warning")}</p>
            </Panel>
        }
        .into_any(),
        _ => ().into_any(),
    }
}
