//! One delivery's row in the log.

use carteiro_model::{Delivery, DeliveryId, DeliveryStatus, ErrorCode, Timestamp};
use leptos::prelude::*;

use super::{
    blocking::Skip,
    context::{PageContext, use_page},
};
use crate::{
    components::{
        focus::takes_focus,
        form::{ActionButton, Hidden},
        listing::Cell,
        time::Time,
    },
    i18n::t,
    page_data::OpenedDelivery,
    pages::{
        delivery_detail::Detail,
        delivery_state::{result, status_badges, trigger_badge},
    },
    queries::{EndpointQuery, EventsQuery},
    server_fns::deliveries::{Redeliver, RetryDelivery},
    ui_state::use_action,
    viewer::href,
};

#[component]
pub fn DeliveryRow(
    delivery: Delivery,
    opened: Option<OpenedDelivery>,
    /// Opening a row sets the query's `from` to this, so that new deliveries do not push it away.
    from: Option<DeliveryId>,
    now: Timestamp,
) -> impl IntoView {
    let (badges, result) = (status_badges(&delivery), result(&delivery));
    let (page, is_opened) = (use_page(), opened.is_some());
    let waits_its_turn = page.waits_its_turn(&delivery);
    let Delivery { id, event_id, event_type, status, attempts, error_code, created_at, trigger, .. } = delivery;
    let lacks_body = opened.as_ref().is_some_and(|it| it.logged.body.is_none());
    let is_erased =
        error_code == Some(ErrorCode::Erased) || (lacks_body && error_code != Some(ErrorCode::TemplateTooLarge));
    // Retrying one that has not had its turn would do nothing.
    let action = || match waits_its_turn {
        true => view! { <Skip delivery=id /> }.into_any(),
        false => view! { <SendAgain delivery=id status /> }.into_any(),
    };
    let (delivery, from) = if is_opened { (None, None) } else { (Some(id), from) };
    let toggled = EndpointQuery { delivery, from, recovery: page.query.recovery, ..page.query.log() }.address(page.id);
    let (is_open, event_page) = (page.is_open, EventsQuery::of_event(&event_id));
    view! {
        <tr class=if is_opened { "delivery opened" } else { "delivery" }>
            <th scope="row">
                <a class="name toggle" href=href(&toggled) data-noscroll aria-expanded=is_opened.to_string() {..takes_focus(is_opened)}>
                    {event_type}
                </a>
                {trigger_badge(trigger)}
                <code class="aside">{event_id}</code>
            </th>
            <Cell column=t!("column-status") class="status">{badges}</Cell>
            <Cell column=t!("column-result") class="result">{result}</Cell>
            <Cell column=t!("column-attempts") class="count">{attempts}</Cell>
            <Cell column=t!("column-created") class="when"><Time at=created_at /></Cell>
            <td class="act">{(page.may_change && !is_erased).then(action)}</td>
        </tr>
        {opened.map(|opened| view! { <tr class="detail"><td colspan="6"><Detail opened now is_open waits_its_turn event_page /></td></tr> })}
    }
    .into_any()
}

/// A delivery that is pending will be tried again anyway, so redelivering it would make its event arrive twice.
#[component]
pub fn SendAgain(delivery: DeliveryId, status: DeliveryStatus) -> impl IntoView {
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
