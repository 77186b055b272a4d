//! One event: its body, and for each endpoint what happened or why it was skipped.

use carteiro_model::{
    Delivery, DeliveryStatus, Endpoint, EndpointId, Event, EventDetail, Skipped, profile::OWN_EVENTS,
};
use leptos::prelude::*;

use super::{erasure::EraseEventForm, list::badges};
use crate::{
    address::Section,
    components::{
        code::CodeBlock,
        form::{ActionButton, Hidden},
        link::LinkButton,
        listing::{Badge, Cell, EmptyList, Fact, Names, Table},
        time::Time,
    },
    i18n::t,
    json_layout::indented,
    page_data::Rules,
    pages::{
        delivery_state::{result, status_badges, trigger_badge},
        endpoint_state::Restrictions,
    },
    queries::{EndpointQuery, EventsQuery, Panel},
    server_fns::events::SendEvent,
    ui_state::use_action,
    viewer::{href, use_viewer},
};

/// For each endpoint. Its own log has the rest.
const DELIVERIES_SHOWN: usize = 5;

#[component]
pub fn OneEvent(query: EventsQuery, detail: EventDetail, endpoints: Vec<Endpoint>, rules: Rules) -> impl IntoView {
    let EventDetail { event, body, deliveries, skipped } = detail;
    let row = |endpoint: Endpoint| {
        let own: Vec<_> =
            deliveries.iter().filter(|it| it.endpoint_id == endpoint.id).map(|it| it.delivery.clone()).collect();
        let skipped = skipped.iter().find(|it| it.endpoint_id == endpoint.id).cloned();
        (skipped.is_some() || !own.is_empty()).then(|| {
            view! { <Row event=event.clone() endpoint deliveries=own skipped is_open=rules.is_open /> }.into_any()
        })
    };
    let rows: Vec<_> = endpoints.into_iter().filter_map(row).collect();
    let outcomes = if rows.is_empty() {
        view! { <EmptyList title=t!("event-no-endpoints-title") text=t!("event-no-endpoints") /> }.into_any()
    } else {
        let columns = vec![t!("column-endpoint"), t!("column-outcome"), t!("column-actions")];
        view! { <Table class="outcomes" label=t!("endpoints-list") columns rows /> }.into_any()
    };
    let (badges, Event { id, uid, event_type, created_at, subject, channels, erased, .. }) = (badges(&event), event);
    let may_erase = use_viewer().may_change && !erased;
    let is_erasing = may_erase && query.panel == Some(Panel::Erase);
    let erase = (may_erase && !is_erasing).then(
        || view! { <LinkButton to=query.with_panel(Some(Panel::Erase)) label=t!("erase") class="button warning" /> },
    );
    let has_batches = rules.has_batches();
    let form = is_erasing.then(
        || view! { <EraseEventForm id=id.clone() subject=subject.clone() has_batches back=query.with_panel(None) /> },
    );
    let subject = subject.map(|subject| {
        let others = href(&Section::Events.address().with("search", &subject));
        view! { <Fact term=t!("column-subject")><a class="name" href=others>{subject}</a></Fact> }
    });
    let body = match body {
        Some(body) => {
            view! { <CodeBlock id="body" caption=t!("delivery-body") shown=indented(&body) exact=body /> }.into_any()
        }
        None => view! { <p class="banner quiet">{t!("event-erased-body")}</p> }.into_any(),
    };
    view! {
        <a class="back" href=href(&query.list())>{t!("events-back")}</a>
        <div class="heading">
            <div class="titled"><h1 tabindex="-1">{event_type}</h1>{badges}</div>
            <div class="actions">{erase}</div>
        </div>
        <Restrictions is_open=rules.is_open />
        {form}
        <section class="card flush" aria-labelledby="outcomes-title">
            <div class="card-head spaced"><h2 id="outcomes-title">{t!("endpoints-list")}</h2></div>
            {outcomes}
        </section>
        <section class="card" aria-labelledby="event-title">
            <h2 id="event-title">{t!("summary-title")}</h2>
            <dl class="facts">
                <Fact term=t!("event-id")><code>{id}</code></Fact>
                {uid.map(|uid| view! { <Fact term=t!("field-uid")><code>{uid}</code></Fact> })}
                {subject}
                {(!channels.is_empty()).then(|| view! { <Fact term=t!("field-channels")><Names names=channels /></Fact> })}
                <Fact term=t!("column-created")><Time at=created_at /></Fact>
            </dl>
            {body}
        </section>
    }
    .into_any()
}

#[component]
fn Row(
    event: Event,
    endpoint: Endpoint,
    deliveries: Vec<Delivery>,
    skipped: Option<Skipped>,
    is_open: bool,
) -> impl IntoView {
    let Endpoint { id, name, enabled, environment, .. } = endpoint;
    let log =
        EndpointQuery { search: Some(event.id.clone()).filter(|_| skipped.is_none()), ..EndpointQuery::default() };
    // One that is pending will be tried again anyway, so another would make the event arrive twice.
    let may_send = use_viewer().may_change
        && !(event.erased || OWN_EVENTS.contains(&event.event_type.as_str()))
        && environment == event.environment
        && deliveries.iter().all(|delivery| delivery.status != DeliveryStatus::Pending);
    let send = may_send.then(|| {
        view! {
            <ActionButton action={use_action::<SendEvent>()} label=t!("event-send") class="button small" disabled=!(is_open && enabled)>
                <Hidden name="event" value=event.id />
                <Hidden name="endpoint" value=id />
            </ActionButton>
            {(!enabled).then(|| view! { <span class="aside">{t!("reason-endpoint-disabled")}</span> })}
        }
    });
    let outcome = match skipped {
        Some(Skipped { reason, endpoint_changed_since, .. }) => view! {
            <div>
                <Badge tone="quiet" label=t!("event-skipped") />" "{t!(format!("skipped-{reason}"))}
                {endpoint_changed_since.then(|| view! { <span class="aside">{t!("skipped-changed")}</span> })}
            </div>
        }
        .into_any(),
        None => {
            let items =
                deliveries.iter().take(DELIVERIES_SHOWN).map(|delivery| item(delivery, id, &log)).collect_view();
            view! { <ul class="deliveries">{items}</ul> }.into_any()
        }
    };
    view! {
        <tr>
            <th scope="row"><a class="name" href=href(&log.address(id))>{name}</a></th>
            <Cell column=t!("column-outcome") class="outcome">{outcome}</Cell>
            <td class="act">{send}</td>
        </tr>
    }
    .into_any()
}

fn item(delivery: &Delivery, endpoint: EndpointId, log: &EndpointQuery) -> AnyView {
    let opened = EndpointQuery { delivery: Some(delivery.id), ..log.clone() }.address(endpoint);
    let has_result = delivery.http_status.is_some() || delivery.error_code.is_some();
    view! {
        <li>
            {status_badges(delivery)}
            {trigger_badge(delivery.trigger)}
            {has_result.then(|| result(delivery))}
            <a class="name" href=href(&opened)><Time at=delivery.created_at /></a>
        </li>
    }
    .into_any()
}
