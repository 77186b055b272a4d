//! An opened delivery: why it stands as it does, its attempts and its body.

use carteiro_model::{Attempt, DeliveryDetail, DeliveryStatus};
use leptos::prelude::*;

use crate::{
    components::{
        code::{code_block, indented},
        form::sheet,
        listing::{badge, fact},
        time::{sentence_at, time},
    },
    words::{language, t},
};

pub fn status_badge(status: DeliveryStatus) -> AnyView {
    let tone = match status {
        DeliveryStatus::Pending => "warn",
        DeliveryStatus::Succeeded => "good",
        DeliveryStatus::Failed => "bad",
        DeliveryStatus::Cancelled => "quiet",
    };
    badge(tone, t!(format!("status-{status}")))
}

pub fn detail(DeliveryDetail { delivery, body, history }: DeliveryDetail) -> AnyView {
    let verdict = match (delivery.status, delivery.error_code) {
        (_, Some(code)) => {
            // A delivery that was cancelled or has expired has another code than its last attempt.
            let detail = history.last().filter(|last| last.error_code == Some(code)).and_then(|last| last.error_detail);
            let (error, remedy) = language().explain_in_detail(code, detail, delivery.http_status);
            view! { <p class="banner bad"><strong>{error}</strong>" "{remedy}</p> }.into_any()
        }
        (DeliveryStatus::Succeeded, None) => view! { <p class="banner good">{t!("delivery-accepted")}</p> }.into_any(),
        _ => ().into_any(),
    };
    let sheet = sheet();
    let next = delivery.next_attempt_at.map(|at| match sheet.is_open {
        false => t!("attempt-held").into_any(),
        true if at > sheet.now => sentence_at("attempt-next", at),
        true => t!("attempt-due").into_any(),
    });
    view! {
        <div role="status">{verdict}</div>
        <div class="delivery-parts">
            <div>
                <h3>{t!("attempts-title", count = history.len())}</h3>
                <ol class="timeline" tabindex="0" aria-label=t!("column-attempts")>
                    {next.map(|next| view! { <li class="next">{next}</li> })}
                    {history.into_iter().enumerate().rev().map(attempt).collect_view()}
                </ol>
                <dl class="facts">{fact(t!("delivery-id"), view! { <code>{delivery.id.to_string()}</code> })}</dl>
            </div>
            {code_block("body".into(), t!("delivery-body"), indented(&body), body)}
        </div>
    }
    .into_any()
}

fn attempt((before, attempt): (usize, Attempt)) -> AnyView {
    let outcome = match attempt.error_code {
        Some(code) => language().explain_in_detail(code, attempt.error_detail, attempt.http_status).0,
        None => t!("attempt-accepted", status = attempt.http_status.unwrap_or_default()),
    };
    view! {
        <li class=if attempt.error_code.is_some() { "failed" } else { "succeeded" }>
            <span>{t!("attempt", number = before + 1, outcome = outcome)}</span>
            <span class="aside">{time(attempt.at)}" · "{t!("milliseconds", count = attempt.duration_ms)}</span>
        </li>
    }
    .into_any()
}
