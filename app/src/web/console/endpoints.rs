//! Lists of endpoints: those of one workspace, the operator's own, and all that are failing.

use std::collections::HashMap;

use axum::Extension;
use carteiro_accounts::Caller;
use carteiro_model::{
    DisabledReason, Endpoint, EndpointId, Failure, Health, PageRequest, WorkspaceId, limits, profile::operator_profile,
};
use carteiro_net::readable_url;
use carteiro_webhooks::FailingEndpoint;
use leptos::prelude::*;

use super::{
    paths,
    session::{Answer, Console},
    workspace::OpenSettings,
    workspaces::Names,
};
use crate::{
    address::Section,
    components::{
        heading::Heading,
        listing::{Cell, EmptyList, ListStart, Table},
        time::sentence_at,
    },
    i18n::{language, t},
    pages::endpoint_state::{StateBadge, success_rate},
    problem::Problem,
    queries::EndpointQuery,
    viewer::href,
};

pub struct Endpoints {
    workspace: WorkspaceId,
    all: Vec<Endpoint>,
    health: HashMap<EndpointId, Health>,
}

impl Console {
    pub async fn endpoints_of(&self, caller: &Caller) -> Result<Vec<Endpoint>, Problem> {
        Ok(self.webhooks().endpoints(caller, None, PageRequest { before: None, limit: limits::ENDPOINTS }).await?.data)
    }

    pub async fn endpoints_with_health(&self, caller: &Caller) -> Result<Endpoints, Problem> {
        let all = self.endpoints_of(caller).await?;
        let health = self.webhooks().health(caller, &Vec::from_iter(all.iter().map(|endpoint| endpoint.id))).await?;
        Ok(Endpoints { workspace: caller.workspace.id.clone(), all, health })
    }
}

impl Endpoints {
    /// `if_none` is what it says in place of rows.
    pub fn table(self, if_none: String) -> AnyView {
        if self.all.is_empty() {
            return view! { <EmptyList title=t!("endpoints-none-title") text=if_none /> }.into_any();
        }
        let row = |Endpoint { id, name, url, disabled_reason, .. }| {
            let health = self.health.get(&id);
            let rate = success_rate(health.and_then(Health::success_rate));
            view! {
                <tr>
                    {name_cell(name, &url)}
                    {state_cell(disabled_reason, health.and_then(|health| health.failure))}
                    <Cell column=t!("column-success") class="rate">{rate}</Cell>
                    {open_cell(&self.workspace, id)}
                </tr>
            }
            .into_any()
        };
        let columns = vec![t!("column-endpoint"), t!("column-state"), t!("column-success"), t!("column-actions")];
        view! { <Table class="endpoints" label=t!("endpoints-list") columns rows=self.all.into_iter().map(row).collect() /> }.into_any()
    }
}

/// It leaves out the URL's query, which often holds a token.
fn name_cell(name: String, url: &str) -> AnyView {
    let url = url.split('?').next().map(readable_url);
    view! { <th scope="row"><span class="name">{name}</span><span class="aside url">{url}</span></th> }.into_any()
}

fn state_cell(disabled_reason: Option<DisabledReason>, failure: Option<Failure>) -> AnyView {
    let why = failure.map(|failure| {
        view! {
            <span class="aside">{language().explain_failure(&failure).0}</span>
            <span class="aside">{sentence_at("failing-from", failure.since)}</span>
        }
    });
    view! { <Cell column=t!("column-state") class="state"><StateBadge disabled_reason failure />{why}</Cell> }
        .into_any()
}

fn open_cell(workspace: &WorkspaceId, id: EndpointId) -> AnyView {
    let page = EndpointQuery::default().address(id);
    view! { <td class="act"><OpenSettings workspace=workspace.clone() page label=t!("open-in-settings") /></td> }
        .into_any()
}

pub fn failing_table(endpoints: Vec<FailingEndpoint>, names: &Names) -> AnyView {
    if endpoints.is_empty() {
        return view! { <EmptyList title=t!("failing-none-title") text=t!("failing-none") /> }.into_any();
    }
    let row = |FailingEndpoint { id, workspace_id, name, url, disabled_reason, failure, .. }| {
        let workspace = names.link(&workspace_id);
        view! {
            <tr>
                {name_cell(name, &url)}
                <Cell column=t!("column-workspace") class="about">{workspace}</Cell>
                {state_cell(disabled_reason, failure)}
                {open_cell(&workspace_id, id)}
            </tr>
        }
        .into_any()
    };
    let columns = vec![t!("column-endpoint"), t!("column-workspace"), t!("column-state"), t!("column-actions")];
    view! { <Table class="endpoints" label=t!("failing-title") columns rows=endpoints.into_iter().map(row).collect() /> }.into_any()
}

pub async fn failing(Extension(console): Extension<Console>) -> Answer {
    let page = console.webhooks().list_failing_endpoints(&console.operator, console.page_request()?).await?;
    let names = console.names_of(page.data.iter().map(|endpoint| &endpoint.workspace_id)).await?;
    console.page(|| {
        let content = view! {
            <a class="back" href=href(&paths::at(paths::OVERVIEW))>{t!("overview-title")}</a>
            <Heading title=t!("failing-title") lead=t!("failing-lead") />
            {console.paged_list(t!("failing-title"), failing_table(page.data, &names), page.next_cursor)}
        };
        (t!("failing-title"), content.into_any())
    })
}

/// They are changed in Settings, as a customer's are.
pub async fn own(Extension(console): Extension<Console>) -> Answer {
    let endpoints = console.endpoints_with_health(&console.caller_in(&WorkspaceId::of_operator()).await?).await?;
    console.page(|| {
        let add = console.may_change().then(|| {
            let page = Section::Endpoints.address().with("panel", "new");
            view! { <OpenSettings workspace=WorkspaceId::of_operator() page label=t!("endpoint-add") class="button primary" /> }
        });
        let types = operator_profile().events.iter().map(|(name, event)| {
            view! { <div><dt><code>{name.clone()}</code></dt><dd>{event.description(console.visit.locale).to_owned()}</dd></div> }
        });
        let content = view! {
            <Heading title=t!("own-title") lead=t!("own-lead")>{add}</Heading>
            <div class="card flush">
                <ListStart id="list" title=t!("endpoints-list") />
                {endpoints.table(t!("own-none"))}
            </div>
            <section class="card" aria-labelledby="own-types">
                <h2 id="own-types">{t!("own-types")}</h2>
                <dl class="facts wide">{types.collect_view()}</dl>
            </section>
        };
        (t!("own-title"), content.into_any())
    })
}
