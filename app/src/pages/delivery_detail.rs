//! A delivery that has been opened: why it stands as it does, its attempts and their responses, and its request.

use carteiro_model::{CapturedResponse, DeliveryStatus, ErrorCode, LoggedAttempt, LoggedDelivery, Timestamp};
use leptos::prelude::*;

use crate::{
    address::Address,
    components::{
        code::CodeBlock,
        listing::Fact,
        time::{Time, sentence_at},
    },
    i18n::{language, t},
    json_layout::indented,
    page_data::OpenedDelivery,
    viewer::{href, use_viewer},
};

#[component]
pub fn Detail(
    opened: OpenedDelivery,
    now: Timestamp,
    /// Whether its workspace's gate is.
    is_open: bool,
    waits_its_turn: bool,
    /// Unless it is being shown there.
    #[prop(optional)]
    event_page: Option<Address>,
) -> impl IntoView {
    let OpenedDelivery { logged: LoggedDelivery { delivery, body, history }, curl } = opened;
    // A remedy is said once for a run of attempts that share it.
    let mut last_remedy = None;
    let verdict = match (delivery.status, delivery.error_code) {
        (_, Some(code)) => {
            // A delivery that was cancelled or has expired has another code than its last attempt.
            let last = history.last().map(|last| last.attempt).filter(|last| last.error_code == Some(code));
            let (error, remedy) =
                language().explain_in_detail(code, last.and_then(|it| it.error_detail), delivery.http_status);
            last_remedy = Some(remedy.clone());
            let (class, then) = if delivery.resolved {
                ("banner quiet", t!("delivery-resolved-by-later"))
            } else if code == ErrorCode::Skipped {
                ("banner quiet", remedy)
            } else {
                ("banner bad", remedy)
            };
            view! { <p class=class><strong>{error}</strong>" "{then}</p> }.into_any()
        }
        (DeliveryStatus::Succeeded, None) => view! { <p class="banner good">{t!("delivery-accepted")}</p> }.into_any(),
        (DeliveryStatus::Cancelled, None) => {
            view! { <p class="banner quiet">{t!("delivery-withdrawn")}</p> }.into_any()
        }
        _ => ().into_any(),
    };
    let next = delivery.next_attempt_at.map(|at| match is_open {
        false => t!("attempt-held").into_any(),
        true if at > now => sentence_at("attempt-next", at),
        true if waits_its_turn => t!("attempt-in-order").into_any(),
        true => t!("attempt-due").into_any(),
    });
    let (count, latest_response) = (history.len(), history.iter().rposition(|it| it.response.is_some()));
    let item = |(before, LoggedAttempt { attempt, response }): (usize, LoggedAttempt)| {
        let (outcome, remedy) = match attempt.error_code {
            Some(code) => language().explain_in_detail(code, attempt.error_detail, attempt.http_status),
            None => (t!("attempt-accepted", status = attempt.http_status.unwrap_or_default()), String::new()),
        };
        let is_new = last_remedy.replace(remedy.clone()).as_ref() != Some(&remedy) && !remedy.is_empty();
        view! {
            <li class=if attempt.error_code.is_some() { "failed" } else { "succeeded" }>
                <span>{t!("attempt", number = before + 1, outcome = outcome)}</span>
                <span class="aside"><Time at=attempt.at />" · "{t!("milliseconds", count = attempt.duration_ms)}</span>
                {is_new.then(|| view! { <p class="hint">{remedy}</p> })}
                {response.map(|response| view! { <Response number=before + 1 response is_open=latest_response == Some(before) /> })}
            </li>
        }
        .into_any()
    };
    let attempts: Vec<_> = history.into_iter().enumerate().rev().map(item).collect();
    let body = match body {
        Some(body) => {
            view! { <CodeBlock id="body" caption=t!("delivery-body") shown=indented(&body) exact=body /> }.into_any()
        }
        None if delivery.error_code == Some(ErrorCode::TemplateTooLarge) => ().into_any(),
        None => view! { <p class="banner quiet">{t!("event-erased-body")}</p> }.into_any(),
    };
    let curl = curl.map(|curl| {
        let hint = if use_viewer().may_change && is_open { t!("curl-signed") } else { t!("curl-unsigned") };
        view! {
            <CodeBlock id="curl" caption=t!("curl-title") copy_label=t!("curl-copy") shown=curl.clone() exact=curl />
            <p class="hint">{hint}</p>
        }
    });
    view! {
        <div role="status">{verdict}</div>
        <div class="delivery-parts">
            <div>
                <h3>{t!("attempts-title", count = count)}</h3>
                <ol class="timeline" tabindex="0" aria-label=t!("column-attempts")>
                    {next.map(|next| view! { <li class="next">{next}</li> })}
                    {attempts}
                </ol>
                <dl class="facts"><Fact term=t!("delivery-id")><code>{delivery.id.to_string()}</code></Fact></dl>
                {event_page.map(|page| view! { <a class="name" href=href(&page)>{t!("delivery-event")}</a> })}
            </div>
            <div class="request">{body}{curl}</div>
        </div>
    }
    .into_any()
}

#[component]
fn Response(number: usize, response: CapturedResponse, is_open: bool) -> impl IntoView {
    let CapturedResponse { body, content_type, truncated } = response;
    let shown = match body.is_empty() {
        true => view! { <p class="hint">{t!("response-empty")}</p> }.into_any(),
        false => {
            let caption = content_type.unwrap_or_else(|| t!("response-untyped"));
            view! { <CodeBlock id=format!("response-{number}") caption shown=body.clone() exact=body /> }.into_any()
        }
    };
    view! {
        <details class="response" open=is_open>
            <summary>{t!("response-title")}</summary>
            {shown}
            {truncated.then(|| view! { <p class="hint">{t!("response-truncated")}</p> })}
        </details>
    }
    .into_any()
}
