//! What the list of endpoints and the page of one both say about their state.

use carteiro_model::{DisabledReason, Failure};
use leptos::prelude::*;

use crate::{components::listing::Badge, i18n::t, viewer::use_viewer};

#[component]
pub fn StateBadge(disabled_reason: Option<DisabledReason>, failure: Option<Failure>) -> impl IntoView {
    let (tone, label) = match (disabled_reason, failure) {
        (Some(DisabledReason::Paused), _) => ("quiet", t!("state-paused")),
        (Some(_), _) => ("bad", t!("state-off")),
        (None, Some(_)) => ("warn", t!("state-failing")),
        (None, None) => ("good", t!("state-enabled")),
    };
    view! { <Badge tone label /> }
}

/// Says why controls are disabled or missing, if any are.
#[component]
pub fn Restrictions(is_open: bool) -> impl IntoView {
    view! {
        {(!is_open).then(|| view! { <p class="banner warn">{t!("gate-closed")}</p> })}
        {(!use_viewer().may_change).then(|| view! { <p class="banner quiet">{t!("reason-read-only")}</p> })}
    }
    .into_any()
}

pub fn success_rate(rate: Option<f64>) -> String {
    rate.map_or_else(|| t!("rate-none"), |rate| t!("rate", rate = rate))
}
