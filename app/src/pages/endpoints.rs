//! The list of endpoints.

use carteiro_model::Environment;
use leptos::prelude::*;

use super::{
    endpoint_form::NewEndpointForm,
    endpoint_state::{Restrictions, StateBadge, success_rate},
};
use crate::{
    address::{Address, Section},
    components::{
        form::SearchForm,
        heading::Heading,
        link::{AddButton, LinkButton},
        listing::{Badge, Cell, EmptyList, ListStart, Pager, RefusedQuery, Table},
        loading::load_page,
    },
    i18n::{language, t},
    page_data::{EndpointList, EndpointRow, Rows},
    queries::{EndpointsQuery, Panel},
    server_fns::overview::list_endpoints,
    ui_state::use_query,
    viewer::{href, use_viewer},
};

const LIST: &str = "endpoint-list";

#[component]
pub fn EndpointsPage() -> impl IntoView {
    load_page(use_query(), list_endpoints, |query, list| view! { <Content query list /> }.into_any())
}

#[component]
fn Content(query: EndpointsQuery, list: EndpointList) -> impl IntoView {
    let (may_change, EndpointList { endpoints, rules }) = (use_viewer().may_change, list);
    let (is_adding, is_open) = (may_change && query.panel == Some(Panel::New), rules.is_open);
    let with_panel = |panel| EndpointsQuery { panel, ..query.clone() }.address();
    let adding = with_panel(Some(Panel::New));
    let add = (may_change && !is_adding)
        .then(|| view! { <AddButton to=adding label=t!("endpoint-add") disabled=!is_open /> });
    let form = is_adding.then(|| view! { <NewEndpointForm rules back=with_panel(None) /> });
    let search = query.search.clone().unwrap_or_default();
    let unsearched = EndpointsQuery { panel: query.panel, ..EndpointsQuery::default() }.address();
    let listing = match endpoints {
        Ok(endpoints) => view! { <Listing endpoints query /> }.into_any(),
        Err(refusal) => view! { <RefusedQuery refusal start=Section::Endpoints.address() /> }.into_any(),
    };
    view! {
        <Heading title=t!("endpoints-title") lead=t!("endpoints-lead")>{add}</Heading>
        <Restrictions is_open />
        {form}
        <div class="card flush">
            <ListStart id=LIST title=t!("endpoints-list") />
            <SearchForm base=unsearched label=t!("endpoints-search") list=LIST>
                <input type="search" name="search" value=search aria-label=t!("endpoints-search") placeholder=t!("endpoints-search") />
                <button class="button">{t!("search")}</button>
            </SearchForm>
            {listing}
        </div>
    }
}

#[component]
fn Listing(endpoints: Rows<EndpointRow>, query: EndpointsQuery) -> impl IntoView {
    let Rows { rows, cursors } = endpoints;
    if rows.is_empty() && query.search.is_none() && query.cursor.is_none() {
        return view! { <EmptyList title=t!("endpoints-none-title") text=t!("endpoints-none") /> }.into_any();
    }
    if rows.is_empty() {
        let text = if query.cursor.is_some() { t!("list-end") } else { t!("endpoints-no-match") };
        return view! {
            <EmptyList title=t!("endpoints-no-match-title") text>
                <LinkButton to=Section::Endpoints.address() label=t!("endpoints-show-all") />
            </EmptyList>
        }
        .into_any();
    }
    let columns = vec![t!("column-endpoint"), t!("column-state"), t!("column-events"), t!("column-success")];
    let row = |row: EndpointRow| view! { <Row page=query.endpoint(row.endpoint.id) row /> }.into_any();
    let rows = rows.into_iter().map(row).collect();
    let first = EndpointsQuery { search: query.search, ..EndpointsQuery::default() }.address();
    view! {
        <Table class="endpoints" label=t!("endpoints-list") columns rows />
        <Pager cursors first list=LIST />
    }
    .into_any()
}

#[component]
fn Row(page: Address, row: EndpointRow) -> impl IntoView {
    let EndpointRow { endpoint, failure, success_rate: rate } = row;
    let (why, disabled_reason) =
        (failure.map(|failure| language().explain_failure(&failure).0), endpoint.disabled_reason);
    let events = match endpoint.events.as_slice() {
        [] => t!("events-all").into_any(),
        [only] => view! { <code>{only.clone()}</code> }.into_any(),
        several => t!("events-count", count = several.len()).into_any(),
    };
    let is_for_tests = endpoint.environment == Environment::Test;
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=href(&page)>{endpoint.name}</a>
                {is_for_tests.then(|| view! { <Badge tone="quiet" label=t!("environment-badge") /> })}
                <span class="aside url">{endpoint.url}</span>
            </th>
            <Cell column=t!("column-state") class="state">
                <StateBadge disabled_reason failure />
                {why.map(|why| view! { <span class="aside">{why}</span> })}
            </Cell>
            <Cell column=t!("column-events") class="events">{events}</Cell>
            <Cell column=t!("column-success") class=if rate.is_some() { "rate" } else { "rate faint" }>{success_rate(rate)}</Cell>
        </tr>
    }
}
