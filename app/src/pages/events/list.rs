use carteiro_model::{Environment, Event, Refusal};
use leptos::prelude::*;

use super::erasure::EraseSubjectForm;
use crate::{
    address::{Address, Section},
    components::{
        heading::Heading,
        link::LinkButton,
        listing::{Badge, Cell, EmptyList, ListStart, Pager, RefusedQuery, Table},
        time::Time,
    },
    i18n::t,
    page_data::{PAGE_ROWS, Rows, Rules},
    pages::log_filters::LogFilters,
    queries::{EventsQuery, Panel},
    viewer::{href, use_viewer},
};

const LIST: &str = "event-list";

#[component]
pub fn EventList(query: EventsQuery, events: Result<Rows<Event>, Refusal>, rules: Rules) -> impl IntoView {
    let (may_change, days) = (use_viewer().may_change, rules.retention_days);
    let is_erasing = may_change && query.panel == Some(Panel::Erase);
    let erase = (may_change && !is_erasing).then(|| {
        view! { <LinkButton to=query.with_panel(Some(Panel::Erase)) label=t!("erase-subject") class="button warning" /> }
    });
    let form = is_erasing.then(|| view! { <EraseSubjectForm subject=query.search.clone() has_batches=rules.has_batches() back=query.list() /> });
    let (base, filter) = (EventsQuery::default().with_panel(query.panel), query.filter());
    let listing = match events {
        Ok(events) => view! { <Listing events query days keeps_all=rules.keep_unrouted /> }.into_any(),
        Err(refusal) => view! { <RefusedQuery refusal start=Section::Events.address() /> }.into_any(),
    };
    view! {
        <Heading title=t!("events-title") lead=t!("events-lead", days = days)>{erase}</Heading>
        {form}
        <div class="card flush">
            <ListStart id=LIST title=t!("events-list") />
            <LogFilters base list=LIST filter events=rules.events />
            {listing}
        </div>
    }
    .into_any()
}

#[component]
fn Listing(events: Rows<Event>, query: EventsQuery, days: u64, keeps_all: bool) -> impl IntoView {
    let Rows { rows, cursors } = events;
    // A search for a text looks only so far back for each page.
    let was_cut_short = rows.len() < PAGE_ROWS && cursors.next.is_some();
    let next_label = if was_cut_short { t!("events-search-further") } else { t!("page-next") };
    let and_unrouted = |text: String| if keeps_all { text } else { format!("{text} {}", t!("events-unrouted")) };
    let no_match = |text| {
        view! {
            <EmptyList title=t!("events-no-match-title") text>
                <LinkButton to=Section::Events.address() label=t!("events-show-all") />
            </EmptyList>
        }
        .into_any()
    };
    let table = match rows.is_empty() {
        false => {
            let columns = vec![t!("column-event"), t!("column-subject"), t!("column-created")];
            let row = |event: Event| view! { <Row page=query.list().with("event", &event.id) event /> }.into_any();
            view! { <Table class="event-log" label=t!("events-list") columns rows=rows.into_iter().map(row).collect() /> }.into_any()
        }
        true if was_cut_short => no_match(t!("log-no-match-yet")),
        true if query.cursor.is_some() => no_match(t!("list-end")),
        true if query.filter().is_set() => no_match(and_unrouted(t!("log-no-match", days = days))),
        true => view! { <EmptyList title=t!("events-none-title") text=and_unrouted(t!("events-none")) /> }.into_any(),
    };
    view! { {table} <Pager cursors first=query.list().without("cursor") list=LIST next_label /> }.into_any()
}

#[component]
fn Row(page: Address, event: Event) -> impl IntoView {
    let (badges, Event { id, event_type, created_at, subject, .. }) = (badges(&event), event);
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=href(&page)>{event_type}</a>
                {badges}
                <code class="aside">{id}</code>
            </th>
            <Cell column=t!("column-subject") class="about">{subject.unwrap_or_else(|| "–".into())}</Cell>
            <Cell column=t!("column-created") class="when"><Time at=created_at /></Cell>
        </tr>
    }
}

pub fn badges(&Event { environment, erased, .. }: &Event) -> AnyView {
    view! {
        {(environment == Environment::Test).then(|| view! { <Badge tone="quiet" label=t!("environment-badge") /> })}
        {erased.then(|| view! { <Badge tone="quiet" label=t!("event-erased") /> })}
    }
    .into_any()
}
