//! The list of endpoints.

use carteiro_model::{Environment, Page};
use leptos::prelude::*;

use super::{closed_gate, endpoint_form::endpoint_form, heading, state_badge};
use crate::{
    components::{
        form::{Query, link_button, sheet},
        listing::{badge, blank, cell, pager, refused_query, table},
        secret::shown_secret,
    },
    desk::desk,
    place::{ENDPOINTS, Place},
    screens::{EndpointList, EndpointRow},
    words::{language, t},
};

pub fn page(EndpointList { rows, choices }: EndpointList) -> AnyView {
    let (desk, sheet) = (desk(), sheet());
    let (here, list) = (sheet.place.clone(), sheet.place.with("panel", ""));
    let (is_adding, adding) = (here.get("panel") == Some("new"), list.with("panel", "new"));
    // A secret that is on show must be acknowledged before another endpoint is made.
    let add = move || {
        link_button(adding.clone(), t!("endpoint-add"), "button primary", sheet.is_open && desk.secret.read().is_none())
    };
    let form = (is_adding && desk.secret.read().is_none()).then(|| endpoint_form(None, &choices, list));
    let search = here.get("search").unwrap_or_default().to_owned();
    let listing = match rows {
        Ok(page) => listing(page, &here),
        Err(refusal) => refused_query(&refusal, Place::at(ENDPOINTS)),
    };
    view! {
        {heading(t!("endpoints-title"), t!("endpoints-lead"), (!is_adding).then_some(add).into_any())}
        {closed_gate()}
        {shown_secret()}
        {form}
        <div class="card flush">
            <Query place=Place::at(ENDPOINTS) class="toolbar" label=t!("endpoints-search")>
                <input type="search" name="search" value=search aria-label=t!("endpoints-search") placeholder=t!("endpoints-search") />
                <button class="button">{t!("search")}</button>
            </Query>
            {listing}
        </div>
    }
    .into_any()
}

fn listing(Page { data, next_cursor }: Page<EndpointRow>, here: &Place) -> AnyView {
    if !data.is_empty() {
        let columns = vec![t!("column-endpoint"), t!("column-state"), t!("column-events"), t!("column-success")];
        let rows = table("endpoints", t!("endpoints-list"), columns, data.into_iter().map(row).collect());
        (rows, pager(here, &here.keeping(&["search"]), next_cursor, t!("page-next"))).into_any()
    } else if here.get("search").or(here.get("cursor")).is_some() {
        let show_all = link_button(Place::at(ENDPOINTS), t!("endpoints-show-all"), "button", true);
        let text = if here.get("cursor").is_some() { t!("list-end") } else { t!("endpoints-no-match") };
        blank(t!("endpoints-no-match-title"), text, show_all)
    } else {
        blank(t!("endpoints-none-title"), t!("endpoints-none"), ().into_any())
    }
}

fn row(EndpointRow { endpoint, failure, success_rate }: EndpointRow) -> AnyView {
    let why = failure.map(|failure| language().explain_failure(&failure).0);
    let state = view! {
        {state_badge(&endpoint, failure)}
        {why.map(|why| view! { <span class="aside">{why}</span> })}
    };
    let events = match endpoint.events.as_slice() {
        [] => t!("events-all").into_any(),
        [only] => view! { <code>{only.clone()}</code> }.into_any(),
        several => t!("events-count", count = several.len()).into_any(),
    };
    let rate = success_rate.map_or_else(|| t!("rate-none"), |rate| t!("rate", rate = rate));
    let environment = (endpoint.environment == Environment::Test).then(|| badge("quiet", t!("environment-badge")));
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=Place::of_endpoint(endpoint.id).to_string()>{endpoint.name}</a>
                {environment}
                <span class="aside url">{endpoint.url}</span>
            </th>
            {cell(t!("column-state"), "state", state)}
            {cell(t!("column-events"), "events", events)}
            {cell(t!("column-success"), if success_rate.is_some() { "rate" } else { "rate faint" }, rate)}
        </tr>
    }
    .into_any()
}
