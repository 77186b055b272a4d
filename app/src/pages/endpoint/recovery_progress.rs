//! A recovery that has started.

use carteiro_model::{Recovery, RecoveryStatus};
use leptos::prelude::*;

use super::context::use_page;
use crate::{
    components::{
        focus::takes_focus,
        form::{ActionButton, Hidden},
        link::LinkButton,
        time::sentence_at,
    },
    i18n::t,
    server_fns::recoveries::CancelRecovery,
    ui_state::use_action,
};

#[component]
pub fn RecoveryProgress(recovery: Option<Recovery>) -> impl IntoView {
    let (page, is_active) = (use_page(), recovery.as_ref().is_some_and(Recovery::is_active));
    let Some(Recovery { id, since, status, total, examined, redelivered, hastened, .. }) = recovery else {
        return view! { <p class="banner quiet">{t!("recovery-gone")}</p> }.into_any();
    };
    let (done, of) = match status {
        RecoveryStatus::Completed => (Some(1), 1),
        RecoveryStatus::Running => (total.map(|_| examined), total.unwrap_or(0).max(1)),
        RecoveryStatus::Cancelled => (Some(examined), total.unwrap_or(0).max(1)),
    };
    let is_sending = is_active && status == RecoveryStatus::Completed;
    let state = if is_sending { t!("recovery-sending") } else { t!(format!("recovery-{status}")) };
    // The page shows an active one whether or not its address names it, so that one cannot be closed.
    let action = match (is_active, page.may_change) {
        (false, _) => view! { <LinkButton to=page.closed() label=t!("close") class="button small" /> }.into_any(),
        (true, false) => ().into_any(),
        (true, true) => view! {
            <ActionButton action={use_action::<CancelRecovery>()} label=t!("recovery-cancel") class="button small warning">
                <Hidden name="id" value=page.id />
                <Hidden name="recovery" value=id />
            </ActionButton>
        }
        .into_any(),
    };
    view! {
        <section class="card panel recovery" aria-labelledby="recovery-title">
            <div class="card-head">
                <h2 id="recovery-title" tabindex="-1" {..takes_focus(page.query.recovery.is_some() && page.query.delivery.is_none())}>
                    {sentence_at("recovery-title", since)}
                </h2>
                {action}
            </div>
            <progress value=done max=of aria-labelledby="recovery-title"></progress>
            <p role="status">
                <strong>{state}</strong>" "
                {t!("recovery-redelivered", count = redelivered)}" "
                {(hastened > 0).then(|| t!("recovery-hastened", count = hastened))}
            </p>
        </section>
    }
    .into_any()
}
