//! What an endpoint's log and an event's page both say about a delivery.

use std::time::Duration;

use carteiro_model::{Delivery, DeliveryStatus, Timestamp, Trigger};
use leptos::prelude::*;

use crate::{components::listing::Badge, i18n::t};

/// The bounds of the wait between two polls.
pub const POLLS: (Duration, Duration) = (Duration::from_millis(700), Duration::from_secs(15));

/// How soon a pending delivery is likely to change. One that has long been waiting in the queue is not about to.
pub fn until_next_attempt(delivery: &Delivery, now: Timestamp) -> Option<Duration> {
    delivery.next_attempt_at.map(|due| due.since(now).max(now.since(due) / 4))
}

/// At an ordered endpoint, such a delivery waits for its turn.
pub fn is_untried(delivery: &Delivery) -> bool {
    delivery.status == DeliveryStatus::Pending && delivery.attempts == 0 && delivery.trigger == Trigger::Automatic
}

pub fn status_badges(&Delivery { status, resolved, .. }: &Delivery) -> AnyView {
    let is_resolved = resolved && status != DeliveryStatus::Succeeded;
    let tone = match status {
        DeliveryStatus::Succeeded => "good",
        DeliveryStatus::Pending => "warn",
        DeliveryStatus::Failed if !is_resolved => "bad",
        DeliveryStatus::Failed | DeliveryStatus::Cancelled => "quiet",
    };
    view! {
        <Badge tone label=t!(format!("status-{status}")) />
        {is_resolved.then(|| view! { <Badge tone="good" label=t!("delivery-resolved") /> })}
    }
    .into_any()
}

/// Nothing for an automatic delivery, which nearly all are.
pub fn trigger_badge(trigger: Trigger) -> AnyView {
    (trigger != Trigger::Automatic)
        .then(|| view! { <Badge tone="quiet" label=t!(format!("trigger-{trigger}")) /> })
        .into_any()
}

pub fn result(&Delivery { http_status, error_code, .. }: &Delivery) -> AnyView {
    view! {
        {http_status.map(|status| view! { <code>{format!("HTTP {status}")}</code> })}
        {error_code.map(|code| view! { <span class="aside">{t!(format!("result-{code}"))}</span> })}
        {(http_status.is_none() && error_code.is_none()).then_some("–")}
    }
    .into_any()
}
