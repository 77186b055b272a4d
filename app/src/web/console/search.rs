//! What the one search box finds: workspaces, an endpoint's workspace, and events by anything that their log knows.

use axum::Extension;
use carteiro_accounts::ListedWorkspace;
use carteiro_model::{EventFilter, EventId, Search, WorkspaceId};
use leptos::prelude::*;

use super::{
    paths,
    session::{Answer, Console},
    workspaces,
};
use crate::{
    components::{form::Hidden, heading::Heading, link::LinkButton, listing::EmptyList},
    i18n::t,
    problem::Problem,
    server_fns::lists::unless_gone,
    viewer::href,
};

const WORKSPACES_SHOWN: usize = 10;

pub async fn show(Extension(console): Extension<Console>) -> Answer {
    let (accounts, operator) = (console.accounts(), &console.operator);
    let within = console.parameter("workspace").map(|id| paths::workspace_id(id.into())).transpose()?;
    let filter = EventFilter { search: Search::parse(console.parameter("search"))?, ..EventFilter::default() };
    let found = console
        .webhooks()
        .events_of_any_workspace(operator, accounts, within.as_ref(), &filter, console.page_request()?)
        .await?;
    let (mut workspaces, mut waiting_in) = (Vec::new(), None);
    if let Some(search) = filter.search.as_ref().filter(|_| console.parameter("cursor").is_none()) {
        if within.is_none() {
            workspaces = matching_workspaces(&console, search).await?;
        }
        if let Ok(event) = EventId::parse_shown(search.as_id()) {
            let trace = unless_gone(console.webhooks().trace_event(operator, accounts, event).await)?;
            waiting_in = trace.filter(|trace| trace.is_waiting()).map(|trace| trace.workspace_id);
        }
    }
    let names = console.names_of(Vec::from_iter(waiting_in.iter().chain(&within))).await?;
    let events = console.event_list(found.data).await?;
    console.page(|| {
        let waiting = waiting_in
            .map(|id| view! { <div class="banner warn"><p>{t!("search-waiting")}</p>{names.link(&id)}</div> });
        let workspaces = (!workspaces.is_empty()).then(|| {
            view! {
                <section class="card flush" aria-labelledby="found-workspaces">
                    <div class="card-head spaced"><h2 id="found-workspaces">{t!("workspaces-title")}</h2></div>
                    {workspaces::table(workspaces)}
                </section>
            }
        });
        let listing = match (events.is_empty(), &found.next_cursor) {
            (false, _) => events.table(within.is_none()),
            (true, Some(_)) => {
                view! { <EmptyList title=t!("events-no-match-title") text=t!("log-no-match-yet") /> }.into_any()
            }
            (true, None) => view! { <EmptyList title=t!("events-no-match-title") text=t!("search-none") /> }.into_any(),
        };
        let title =
            filter.search.as_ref().map_or_else(|| t!("search-newest"), |it| t!("search-title", text = it.as_id()));
        let content = view! {
            <Heading title=title.clone() lead=t!("search-lead") />
            {waiting}
            {workspaces}
            <section class="card flush" aria-labelledby="found-events">
                <div class="card-head" class:spaced=within.is_none()>
                    <h2 id="found-events">{t!("events-title")}</h2>
                    {within.as_ref().map(|id| view! { <div>{names.link(id)}</div> })}
                </div>
                {within.map(|id| within_one(id, console.parameter("search").unwrap_or_default()))}
                {listing}
                {console.pager(found.next_cursor)}
            </section>
        };
        (title, content.into_any())
    })
}

async fn matching_workspaces(console: &Console, search: &Search) -> Result<Vec<ListedWorkspace>, Problem> {
    let (accounts, operator) = (console.accounts(), &console.operator);
    if let Ok(endpoint) = search.as_id().parse()
        && let Some(id) = console.webhooks().workspace_of_endpoint(operator, endpoint).await?
    {
        return Ok(unless_gone(accounts.read_workspace(operator, &id).await)?.into_iter().collect());
    }
    Ok(accounts.search_workspaces(operator, search, WORKSPACES_SHOWN).await?)
}

/// The box that searches one workspace's events.
fn within_one(workspace: WorkspaceId, searched: &str) -> AnyView {
    view! {
        <form class="toolbar" role="search" aria-label=t!("workspace-search") action=href(&paths::at(paths::SEARCH))>
            <input name="search" type="search" value=searched.to_owned() placeholder=t!("log-search") aria-label=t!("log-search") />
            <Hidden name="workspace" value=workspace />
            <button class="button">{t!("search")}</button>
            <LinkButton to=paths::search(searched) label=t!("search-everywhere") />
        </form>
    }
    .into_any()
}
