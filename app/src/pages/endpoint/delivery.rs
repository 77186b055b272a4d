//! One delivery in the log: its row and, once it is opened, why it stands as it does, its attempts and its body.

use carteiro_model::{Attempt, Delivery, DeliveryDetail, DeliveryId, DeliveryStatus, Timestamp};
use leptos::prelude::*;

use super::context::{PageContext, use_page};
use crate::{
    components::{
        code::{CodeBlock, indented},
        focus::takes_focus,
        form::{ActionButton, Hidden},
        listing::{Badge, Cell, Fact},
        time::{Time, sentence_at},
    },
    i18n::{language, t},
    queries::EndpointQuery,
    server_fns::deliveries::{Redeliver, RetryDelivery},
    ui_state::use_action,
    viewer::href,
};

#[component]
pub fn DeliveryRow(
    delivery: Delivery,
    opened: Option<DeliveryDetail>,
    /// Opening a row sets the query's `from` to this, so that new deliveries do not push it away.
    from: Option<DeliveryId>,
    now: Timestamp,
) -> impl IntoView {
    let Delivery { id, event_id, event_type, status, attempts, http_status, error_code, created_at, .. } = delivery;
    let (page, is_opened) = (use_page(), opened.is_some());
    let (delivery, from) = if is_opened { (None, None) } else { (Some(id), from) };
    let toggled = EndpointQuery { delivery, from, recovery: page.query.recovery, ..page.query.log() }.address(page.id);
    let tone = match status {
        DeliveryStatus::Pending => "warn",
        DeliveryStatus::Succeeded => "good",
        DeliveryStatus::Failed => "bad",
        DeliveryStatus::Cancelled => "quiet",
    };
    view! {
        <tr class=if is_opened { "delivery opened" } else { "delivery" }>
            <th scope="row">
                <a class="name toggle" href=href(&toggled) data-noscroll aria-expanded=is_opened.to_string() {..takes_focus(is_opened)}>
                    {event_type}
                </a>
                <code class="aside">{event_id}</code>
            </th>
            <Cell column=t!("column-status") class="status"><Badge tone label=t!(format!("status-{status}")) /></Cell>
            <Cell column=t!("column-result") class="result">
                {http_status.map(|status| view! { <code>{format!("HTTP {status}")}</code> })}
                {error_code.map(|code| view! { <span class="aside">{t!(format!("result-{code}"))}</span> })}
                {(http_status.is_none() && error_code.is_none()).then_some("–")}
            </Cell>
            <Cell column=t!("column-attempts") class="count">{attempts}</Cell>
            <Cell column=t!("column-created") class="when"><Time at=created_at /></Cell>
            <td class="act">{page.may_change.then(|| view! { <SendAgain delivery=id status /> })}</td>
        </tr>
        {opened.map(|opened| view! { <tr class="detail"><td colspan="6"><Detail opened now /></td></tr> })}
    }
    .into_any()
}

/// A delivery that is pending will be tried again anyway, so redelivering it would make its event arrive twice.
#[component]
fn SendAgain(delivery: DeliveryId, status: DeliveryStatus) -> impl IntoView {
    let PageContext { id, can_send, .. } = use_page();
    let (action, label) = match status {
        DeliveryStatus::Pending => (use_action::<RetryDelivery>(), t!("retry-now")),
        _ => (use_action::<Redeliver>(), t!("redeliver")),
    };
    view! {
        <ActionButton action label class="button small" disabled=!can_send>
            <Hidden name="id" value=id />
            <Hidden name="delivery" value=delivery />
        </ActionButton>
    }
}

#[component]
fn Detail(opened: DeliveryDetail, now: Timestamp) -> impl IntoView {
    let DeliveryDetail { delivery, body, history } = opened;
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
    let next = delivery.next_attempt_at.map(|at| match use_page().is_open {
        false => t!("attempt-held").into_any(),
        true if at > now => sentence_at("attempt-next", at),
        true => t!("attempt-due").into_any(),
    });
    let (id, attempts) = (delivery.id, history.into_iter().enumerate().rev());
    view! {
        <div role="status">{verdict}</div>
        <div class="delivery-parts">
            <div>
                <h3>{t!("attempts-title", count = attempts.len())}</h3>
                <ol class="timeline" tabindex="0" aria-label=t!("column-attempts")>
                    {next.map(|next| view! { <li class="next">{next}</li> })}
                    {attempts.map(|(before, attempt)| view! { <AttemptItem number=before + 1 attempt /> }).collect_view()}
                </ol>
                <dl class="facts"><Fact term=t!("delivery-id")><code>{id.to_string()}</code></Fact></dl>
            </div>
            <CodeBlock id="body" caption=t!("delivery-body") shown=indented(&body) exact=body />
        </div>
    }
    .into_any()
}

#[component]
fn AttemptItem(number: usize, attempt: Attempt) -> impl IntoView {
    let outcome = match attempt.error_code {
        Some(code) => language().explain_in_detail(code, attempt.error_detail, attempt.http_status).0,
        None => t!("attempt-accepted", status = attempt.http_status.unwrap_or_default()),
    };
    view! {
        <li class=if attempt.error_code.is_some() { "failed" } else { "succeeded" }>
            <span>{t!("attempt", number = number, outcome = outcome)}</span>
            <span class="aside"><Time at=attempt.at />" · "{t!("milliseconds", count = attempt.duration_ms)}</span>
        </li>
    }
    .into_any()
}
