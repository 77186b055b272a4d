//! The delivery log.

use carteiro_model::{Delivery, DeliveryDetail, DeliveryStatus, Page, Refusal, profile::TEST_EVENT};
use leptos::prelude::*;

use super::delivery::{detail, status_badge};
use crate::{
    components::{
        form::{Action, Hidden, Query, link_button, sheet},
        listing::{blank, cell, pager, refused_query, table},
        time::{sentence_at, time},
    },
    desk::desk,
    place::{LOG_FILTERS, Place},
    screens::{Choices, Found, PAGE_ROWS},
    submission::Intent,
    words::t,
};

pub fn log(
    rows: Result<Page<Delivery>, Refusal>,
    opened: Option<Found<DeliveryDetail>>,
    choices: &Choices,
    can_send: bool,
) -> AnyView {
    let (desk, sheet) = (desk(), sheet());
    let (here, base) = (&sheet.place, sheet.place.keeping(&[]));
    let is_gone = opened.as_ref().is_some_and(|named| named.found.is_none());
    let mut opened = opened.and_then(|named| named.found);
    let listing = match rows {
        Ok(page) => listing(page, &mut opened, here, can_send),
        Err(refusal) => refused_query(&refusal, base.clone()),
    };
    // A pasted link can name a delivery that is not on this page.
    let apart = opened.map(|opened| {
        let rows = row(opened.delivery.clone(), Some(opened), here, can_send);
        table("log apart", t!("log-opened"), columns(), vec![rows])
    });
    let extent =
        if here.get("from").is_some() { t!("log-held").into_any() } else { sentence_at("log-read-at", sheet.now) };
    view! {
        <section class="card flush" aria-labelledby="log-title">
            <div class="card-head">
                <div>
                    <h2 id="log-title">{t!("log-title")}</h2>
                    <p class="hint">{extent}</p>
                </div>
                <div class="actions">
                    {link_button(base.with("panel", "recover"), t!("recover"), "button small", can_send)}
                    <a class="button small" href=here.with("from", "").with("panel", "").to_string() data-noscroll on:click=move |_| desk.reload()>
                        {t!("refresh")}
                    </a>
                </div>
            </div>
            {filters(here, choices)}
            {is_gone.then(|| view! { <p class="banner quiet">{t!("log-delivery-gone")}</p> })}
            {apart}
            {listing}
        </section>
    }
    .into_any()
}

fn filters(here: &Place, choices: &Choices) -> AnyView {
    let select = |name: &'static str, label: String, any: String, mut options: Vec<(String, String)>| {
        let chosen = here.get(name).unwrap_or_default().to_owned();
        options.insert(0, (String::new(), any));
        // The log can hold a type that has left the catalog.
        if options.iter().all(|(value, _)| *value != chosen) {
            options.push((chosen.clone(), chosen.clone()));
        }
        let option = |(value, text): (String, String)| view! { <option selected=value == chosen value=value.clone()>{text}</option> };
        let options = options.into_iter().map(option).collect_view();
        view! { <select name=name aria-label=label>{options}</select> }
    };
    let statuses = DeliveryStatus::ALL.iter().map(|status| (status.to_string(), t!(format!("status-{status}"))));
    let types = choices
        .events
        .iter()
        .map(|event| event.name.as_str())
        .chain([TEST_EVENT])
        .map(|name| (name.into(), name.into()));
    let status = select("status", t!("column-status"), t!("filter-any-status"), statuses.collect());
    let event_type = select("type", t!("filter-type"), t!("filter-any-type"), types.collect());
    let event = here.get("event").unwrap_or_default().to_owned();
    view! {
        <Query place=here.keeping(&[]) class="toolbar" label=t!("filters")>
            {status}
            {event_type}
            <input type="search" name="event" value=event aria-label=t!("event-id") placeholder=t!("event-id") spellcheck="false" />
            <button class="button">{t!("filter")}</button>
        </Query>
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

/// Takes `opened` if its delivery is on this page.
fn listing(
    Page { data, next_cursor }: Page<Delivery>,
    opened: &mut Option<DeliveryDetail>,
    here: &Place,
    can_send: bool,
) -> AnyView {
    let first = here.keeping(&LOG_FILTERS);
    // A filter with no index looks only so far back for each page.
    let was_cut_short = data.len() < PAGE_ROWS && next_cursor.is_some();
    let pages =
        pager(here, &first, next_cursor, if was_cut_short { t!("log-search-further") } else { t!("page-next") });
    let Some(newest) = data.first() else {
        let show_all = link_button(here.keeping(&[]), t!("log-show-all"), "button", true);
        let nothing = match was_cut_short {
            true => blank(t!("log-no-match-title"), t!("log-no-match-yet"), ().into_any()),
            false if here.get("cursor").is_some() => blank(t!("log-no-match-title"), t!("list-end"), show_all),
            false if first.query.0.is_empty() => blank(t!("log-none-title"), t!("log-none"), ().into_any()),
            false => blank(t!("log-no-match-title"), t!("log-no-match"), show_all),
        };
        return (nothing, pages).into_any();
    };
    // Opening a row holds the page still, so that new deliveries do not push it away.
    let held = here
        .with("panel", "")
        .with("from", if here.get("cursor").is_none() { newest.id.successor().to_string() } else { String::new() });
    let rows = data.into_iter().map(|delivery| {
        let opened = opened.take_if(|opened| opened.delivery.id == delivery.id);
        // The two were read moments apart, and a row must agree with the detail under it.
        row(opened.as_ref().map_or(delivery, |opened| opened.delivery.clone()), opened, &held, can_send)
    });
    (table("log", t!("log-title"), columns(), rows.collect()), pages).into_any()
}

fn row(delivery: Delivery, opened: Option<DeliveryDetail>, here: &Place, can_send: bool) -> AnyView {
    let Delivery { id, event_id, event_type, status, attempts, http_status, error_code, created_at, .. } = delivery;
    let is_opened = opened.is_some();
    let toggled = if is_opened { here.with("delivery", "").with("from", "") } else { here.with("delivery", id) };
    let result = view! {
        {http_status.map(|status| view! { <code>{format!("HTTP {status}")}</code> })}
        {error_code.map(|code| view! { <code class="aside">{code.as_str()}</code> })}
        {(http_status.is_none() && error_code.is_none()).then_some("–")}
    };
    let redeliver = view! {
        <Action intent=Intent::Redeliver>
            <Hidden name="delivery" value=id.to_string() />
            <button class="button small" disabled=!can_send>{t!("redeliver")}</button>
        </Action>
    };
    view! {
        <tr class=if is_opened { "delivery opened" } else { "delivery" }>
            <th scope="row">
                <a class="name toggle" href=toggled.to_string() data-noscroll aria-expanded=is_opened.to_string() autofocus=is_opened>
                    {event_type}
                </a>
                <code class="aside">{event_id}</code>
            </th>
            {cell(t!("column-status"), "status", status_badge(status))}
            {cell(t!("column-result"), "result", result)}
            {cell(t!("column-attempts"), "count", attempts)}
            {cell(t!("column-created"), "when", time(created_at))}
            <td class="act">{redeliver}</td>
        </tr>
        {opened.map(|opened| view! { <tr class="detail"><td colspan="6">{detail(opened)}</td></tr> })}
    }
    .into_any()
}
