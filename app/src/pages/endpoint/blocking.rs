//! The failed deliveries of an ordered endpoint that later ones are waiting for.

use carteiro_model::{BlockingDelivery, DeliveryId, limits};
use leptos::prelude::*;

use super::{context::use_page, delivery::SendAgain};
use crate::{
    components::{
        form::{ActionButton, Hidden},
        listing::{Cell, Table},
        time::Time,
    },
    i18n::t,
    pages::delivery_state::result,
    queries::EndpointQuery,
    server_fns::deliveries::SkipDelivery,
    ui_state::use_action,
    viewer::href,
};

#[component]
pub fn Blocking(deliveries: Vec<BlockingDelivery>) -> impl IntoView {
    if deliveries.is_empty() {
        return ().into_any();
    }
    let lead = if deliveries.len() == limits::BLOCKING_LISTED { t!("blocking-lead-many") } else { t!("blocking-lead") };
    let columns =
        vec![t!("column-event"), t!("column-result"), t!("column-waiting"), t!("column-next"), t!("column-actions")];
    let rows = deliveries.into_iter().map(row).collect();
    view! {
        <section class="card flush" aria-labelledby="blocking-title">
            <div class="card-head spaced">
                <div><h2 id="blocking-title">{t!("blocking-title")}</h2><p class="hint">{lead}</p></div>
            </div>
            <Table class="blocking" label=t!("blocking-title") columns rows />
        </section>
    }
    .into_any()
}

fn row(BlockingDelivery { delivery, subject, waiting }: BlockingDelivery) -> AnyView {
    let (page, result, id, status) = (use_page(), result(&delivery), delivery.id, delivery.status);
    let opened = EndpointQuery { delivery: Some(id), ..page.query.log() }.address(page.id);
    let waiting = if waiting < limits::WAITING_COUNTED {
        t!("waiting", count = waiting)
    } else {
        t!("waiting-many", count = waiting)
    };
    let actions = || view! { <div class="actions"><SendAgain delivery=id status /><Skip delivery=id /></div> };
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=href(&opened)>{delivery.event_type}</a>
                <code class="aside">{subject.unwrap_or(delivery.event_id)}</code>
            </th>
            <Cell column=t!("column-result") class="result">{result}</Cell>
            <Cell column=t!("column-waiting") class="count">{waiting}</Cell>
            <Cell column=t!("column-next") class="when">{delivery.next_attempt_at.map(|at| view! { <Time at /> })}</Cell>
            <td class="act">{page.may_change.then(actions)}</td>
        </tr>
    }
    .into_any()
}

#[component]
pub fn Skip(delivery: DeliveryId) -> impl IntoView {
    let page = use_page();
    view! {
        <ActionButton action={use_action::<SkipDelivery>()} label=t!("delivery-skip") class="button small warning" disabled=!page.is_open>
            <Hidden name="id" value=page.id />
            <Hidden name="delivery" value=delivery />
        </ActionButton>
    }
}
