use carteiro_model::{DisabledReason, Failure};
use leptos::prelude::*;

use crate::{
    components::time::sentence_at,
    i18n::{language, t},
    page_data::Rules,
};

/// What failed, why, what becomes of events meanwhile, and what to do.
#[component]
pub fn Diagnosis(disabled_reason: Option<DisabledReason>, failure: Option<Failure>, rules: Rules) -> impl IntoView {
    let (class, title, failure, next) = match (disabled_reason, failure) {
        (None, None) => return ().into_any(),
        (Some(DisabledReason::Paused), _) | (Some(_), None) => {
            let text = if rules.record_while_disabled { t!("paused-recording") } else { t!("paused") };
            return view! { <p class="banner quiet">{text}</p> }.into_any();
        }
        (None, Some(failure)) => {
            let next = rules.retried_for.map_or_else(|| t!("failing-no-retry"), |span| t!("failing-next", span = span));
            ("banner warn diagnosis", sentence_at("failing-since", failure.since), failure, next)
        }
        (Some(reason), Some(failure)) => {
            let next = if rules.record_while_disabled { t!("off-next-recording") } else { t!("off-next") };
            ("banner bad diagnosis", sentence_at(format!("off-{reason}"), failure.since), failure, next)
        }
    };
    let (error, remedy) = language().explain_failure(&failure);
    view! {
        <section class=class aria-labelledby="diagnosis-title">
            <h2 id="diagnosis-title">{title}</h2>
            <p><strong>{error}</strong>" "{remedy}</p>
            <p>{next}</p>
        </section>
    }
    .into_any()
}
