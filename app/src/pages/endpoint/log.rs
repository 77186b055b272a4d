//! The delivery log.

use carteiro_model::{Delivery, DeliveryDetail, DeliveryStatus, Timestamp, profile::TEST_EVENT};
use leptos::prelude::*;

use super::{context::use_page, delivery::DeliveryRow};
use crate::{
    components::{
        form::SearchForm,
        link::LinkButton,
        listing::{EmptyList, Pager, RefusedQuery, Table},
        time::sentence_at,
    },
    i18n::t,
    page_data::{EventChoice, Log, PAGE_ROWS, Rows},
    queries::{EndpointQuery, Panel},
};

const LIST: &str = "log-title";

#[component]
pub fn DeliveryLog(log: Log, events: Vec<EventChoice>) -> impl IntoView {
    let page = use_page();
    let is_gone = page.query.delivery.is_some() && log.opened.is_none();
    let is_listed = log.rows().iter().any(|row| page.query.delivery == Some(row.id));
    let Log { deliveries, mut opened, read_at: now, hides_newer } = log;
    // A pasted link can name a delivery that is not on this page.
    let apart = opened.take_if(|_| !is_listed).map(|opened| {
        let row = view! { <DeliveryRow delivery=opened.delivery.clone() opened=Some(opened) from=None now /> };
        view! { <Table class="log apart" label=t!("log-opened") columns=columns() rows=vec![row.into_any()] /> }
    });
    let listing = match deliveries {
        Ok(deliveries) => view! { <Listing deliveries opened now /> }.into_any(),
        Err(refusal) => view! { <RefusedQuery refusal start=page.start() /> }.into_any(),
    };
    let extent = if hides_newer { t!("log-held").into_any() } else { sentence_at("log-read-at", now) };
    let recover = page.may_change.then(|| {
        view! { <LinkButton to=page.with_panel(Panel::Recover) label=t!("recover") class="button small" disabled=!page.can_send /> }
    });
    let refreshed = EndpointQuery { from: None, panel: None, ..page.query }.address(page.id);
    view! {
        <section class="card flush" aria-labelledby=LIST>
            <div class="card-head">
                <div>
                    <h2 id=LIST class="list-start" tabindex="-1">{t!("log-title")}</h2>
                    <p class="hint">{extent}</p>
                </div>
                <div class="actions">
                    {recover}
                    <LinkButton to=refreshed label=t!("refresh") class="button small" />
                </div>
            </div>
            <Filters events />
            {is_gone.then(|| view! { <p class="banner quiet">{t!("log-delivery-gone")}</p> })}
            {apart}
            {listing}
        </section>
    }
    .into_any()
}

#[component]
fn Filters(events: Vec<EventChoice>) -> impl IntoView {
    let page = use_page();
    // An open form stays open, and keeps what was typed in it.
    let base =
        EndpointQuery { panel: page.query.panel, since: page.query.since, ..page.query.start() }.address(page.id);
    let EndpointQuery { status, event_type, event, .. } = page.query;
    let statuses =
        DeliveryStatus::ALL.iter().map(|status| (status.to_string(), t!(format!("status-{status}")))).collect();
    let mut types: Vec<_> = events.into_iter().map(|event| event.name).chain([TEST_EVENT.into()]).collect();
    // The log can hold a type that has left the catalog.
    types.extend(event_type.clone().filter(|chosen| !types.contains(chosen)));
    let (types, status) =
        (types.into_iter().map(|name| (name.clone(), name)).collect(), status.map(|it| it.to_string()));
    view! {
        <SearchForm base label=t!("filters") list=LIST>
            <Select name="status" label=t!("column-status") any=t!("filter-any-status") options=statuses chosen=status />
            <Select name="type" label=t!("filter-type") any=t!("filter-any-type") options=types chosen=event_type />
            <input type="search" name="event" value=event.unwrap_or_default() aria-label=t!("event-id") placeholder=t!("event-id") spellcheck="false" />
            <button class="button">{t!("filter")}</button>
        </SearchForm>
    }
    .into_any()
}

/// Each option is its value and its text. `any` is the text of the one that filters nothing.
#[component]
fn Select(
    name: &'static str,
    label: String,
    any: String,
    options: Vec<(String, String)>,
    chosen: Option<String>,
) -> impl IntoView {
    let chosen = chosen.unwrap_or_default();
    let option = |(value, text): (String, String)| view! { <option selected=value == chosen value=value.clone()>{text}</option> };
    let options = [(String::new(), any)].into_iter().chain(options).map(option).collect_view();
    view! { <select name=name aria-label=label>{options}</select> }.into_any()
}

fn columns() -> Vec<String> {
    vec![
        t!("column-event"),
        t!("column-status"),
        t!("column-result"),
        t!("column-attempts"),
        t!("column-created"),
        t!("column-actions"),
    ]
}

#[component]
fn Listing(deliveries: Rows<Delivery>, mut opened: Option<DeliveryDetail>, now: Timestamp) -> impl IntoView {
    let (page, Rows { rows, cursors }) = (use_page(), deliveries);
    // A filter with no index looks only so far back for each page.
    let was_cut_short = rows.len() < PAGE_ROWS && cursors.next.is_some();
    let next_label = if was_cut_short { t!("log-search-further") } else { t!("page-next") };
    let from = rows.first().filter(|_| page.query.cursor.is_none()).map(|newest| newest.id.successor());
    let row = |listed: Delivery| {
        let opened = opened.take_if(|opened| opened.delivery.id == listed.id);
        // The two were read moments apart, and a row must agree with the detail under it.
        let delivery = opened.as_ref().map_or(listed, |opened| opened.delivery.clone());
        view! { <DeliveryRow delivery opened from now /> }.into_any()
    };
    let rows: Vec<_> = rows.into_iter().map(row).collect();
    let no_match = |text| {
        let start = page.start();
        view! { <EmptyList title=t!("log-no-match-title") text><LinkButton to=start label=t!("log-show-all") /></EmptyList> }.into_any()
    };
    let table = match rows.is_empty() {
        false => view! { <Table class="log" label=t!("log-title") columns=columns() rows /> }.into_any(),
        true if was_cut_short => no_match(t!("log-no-match-yet")),
        true if page.query.cursor.is_some() => no_match(t!("list-end")),
        true if page.query.is_filtered() => no_match(t!("log-no-match")),
        true => view! { <EmptyList title=t!("log-none-title") text=t!("log-none") /> }.into_any(),
    };
    let first = EndpointQuery { cursor: None, ..page.query.log() }.address(page.id);
    view! { {table} <Pager cursors first list=LIST next_label /> }.into_any()
}
