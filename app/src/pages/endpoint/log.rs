//! The delivery log.

use carteiro_model::{Delivery, DeliveryStatus, Timestamp};
use leptos::prelude::*;

use super::{
    context::{PageContext, use_page},
    delivery::DeliveryRow,
};
use crate::{
    address::Section,
    components::{
        field::{Choice, Select},
        link::LinkButton,
        listing::{EmptyList, Pager, RefusedQuery, Table},
        time::offset,
    },
    i18n::{language, t},
    page_data::{EventChoice, Log, OpenedDelivery, PAGE_ROWS, Rows, Rules},
    pages::log_filters::LogFilters,
    queries::{EndpointQuery, Panel},
    ui_state::use_ui,
};

const LIST: &str = "log-title";

#[component]
pub fn DeliveryLog(log: Log, rules: Rules) -> impl IntoView {
    let (page, ui, Rules { events, retention_days: days, .. }) = (use_page(), use_ui(), rules);
    let is_gone = page.query.delivery.is_some() && log.opened.is_none();
    let is_listed = log.rows().iter().any(|row| page.query.delivery == Some(row.id));
    let Log { deliveries, mut opened, read_at: now, hides_newer } = log;
    // A pasted link can name a delivery that is not on this page.
    let apart = opened.take_if(|_| !is_listed).map(|opened| {
        let row = view! { <DeliveryRow delivery=opened.logged.delivery.clone() opened=Some(opened) from=None now /> };
        view! { <Table class="log apart" label=t!("log-opened") columns=columns() rows=vec![row.into_any()] /> }
    });
    let listing = match deliveries {
        Ok(deliveries) => view! { <Listing deliveries opened now days /> }.into_any(),
        Err(refusal) => view! { <RefusedQuery refusal start=page.start() /> }.into_any(),
    };
    let language = language();
    let read_at = move || {
        language.say("log-read-at", &[("days", days.into()), ("time", language.time(now, offset(ui, now)).into())])
    };
    let extent = if hides_newer { t!("log-held").into_any() } else { read_at.into_any() };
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
    let PageContext { id, query, .. } = use_page();
    // An open form stays open, and keeps what was typed in it.
    let EndpointQuery { status, resolved, panel, since, until, include, .. } = query;
    let base = EndpointQuery { panel, since, until, types: query.types.clone(), include, ..query.start() }.address(id);
    let options =
        DeliveryStatus::ALL.iter().map(|status| (status.to_string(), t!(format!("status-{status}")))).collect();
    view! {
        <LogFilters base list=LIST filter=query.filter() events>
            <Select name="status" label=t!("column-status") any=t!("filter-any-status") options chosen=status.map(|it| it.to_string()) />
            <Choice kind="checkbox" name="resolved" value="false" checked=resolved == Some(false) label=t!("filter-unresolved") />
        </LogFilters>
    }
    .into_any()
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
fn Listing(deliveries: Rows<Delivery>, mut opened: Option<OpenedDelivery>, now: Timestamp, days: u64) -> impl IntoView {
    let (page, Rows { rows, cursors }) = (use_page(), deliveries);
    // A filter with no index looks only so far back for each page.
    let was_cut_short = rows.len() < PAGE_ROWS && cursors.next.is_some();
    let next_label = if was_cut_short { t!("log-search-further") } else { t!("page-next") };
    let from = rows.first().filter(|_| page.query.cursor.is_none()).map(|newest| newest.id.successor());
    let row = |listed: Delivery| {
        let opened = opened.take_if(|opened| opened.logged.delivery.id == listed.id);
        // The two were read moments apart, and a row must agree with the detail under it.
        let delivery = opened.as_ref().map_or(listed, |opened| opened.logged.delivery.clone());
        view! { <DeliveryRow delivery opened from now /> }.into_any()
    };
    let rows: Vec<_> = rows.into_iter().map(row).collect();
    let no_match = |text| {
        // An event that was not sent here may still be in the event log, which says why.
        let events = page.query.search.as_ref().map(|search| Section::Events.address().with("search", search));
        let start = page.start();
        view! {
            <EmptyList title=t!("log-no-match-title") text>
                <div class="actions">
                    <LinkButton to=start label=t!("log-show-all") />
                    {events.map(|to| view! { <LinkButton to label=t!("log-search-events") /> })}
                </div>
            </EmptyList>
        }
        .into_any()
    };
    let table = match rows.is_empty() {
        false => view! { <Table class="log" label=t!("log-title") columns=columns() rows /> }.into_any(),
        true if was_cut_short => no_match(t!("log-no-match-yet")),
        true if page.query.cursor.is_some() => no_match(t!("list-end")),
        true if page.query.is_filtered() => no_match(t!("log-no-match", days = days)),
        true => view! { <EmptyList title=t!("log-none-title") text=t!("log-none") /> }.into_any(),
    };
    let first = EndpointQuery { cursor: None, ..page.query.log() }.address(page.id);
    view! { {table} <Pager cursors first list=LIST next_label /> }.into_any()
}
