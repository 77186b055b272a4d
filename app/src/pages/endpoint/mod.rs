//! One endpoint: what is wrong with it, if anything, and then how it is set up and what it was sent.

mod blocking;
mod certificates;
mod context;
mod delivery;
mod diagnosis;
mod log;
mod polling;
mod recovery_plan;
mod recovery_progress;
mod summary;
mod test_form;

use carteiro_model::{Endpoint, EndpointId, Ordering, Reason};
use leptos::prelude::*;
use leptos_router::{hooks::use_params, params::Params};

use self::{
    blocking::Blocking,
    certificates::ExpiryWarnings,
    context::{PageContext, use_page},
    diagnosis::Diagnosis,
    log::DeliveryLog,
    recovery_plan::{RecoveryConfirmation, RecoveryForm},
    recovery_progress::RecoveryProgress,
    summary::Summary,
    test_form::TestForm,
};
use super::{
    chart::Chart,
    endpoint_form::{EditEndpointForm, SecretField},
    endpoint_state::{Restrictions, StateBadge},
};
use crate::{
    components::{
        form::{ActionButton, FormPanel, Hidden},
        link::LinkButton,
        loading::{load_page, reload_after},
    },
    i18n::t,
    page_data::{EndpointDetail, Planning, Rules},
    queries::{EndpointQuery, Panel},
    server_fns::{
        endpoints::{DeleteEndpoint, EnableEndpoint, PauseEndpoint},
        overview::show_endpoint,
        secrets::RotateSecret,
    },
    ui_state::{refused_input, use_action, use_query},
    viewer::{href, use_viewer},
};

#[derive(Params, PartialEq)]
struct EndpointParams {
    id: Option<EndpointId>,
}

#[component]
pub fn EndpointPage() -> impl IntoView {
    let (params, query) = (use_params::<EndpointParams>(), use_query::<EndpointQuery>());
    let parameters = Memo::new(move |_| (params.read().as_ref().ok().and_then(|params| params.id), query.get()));
    // A poll sets it for the one load that it asks for.
    let held_from = StoredValue::new(None);
    let being_edited = StoredValue::new(None::<Endpoint>);

    let load = move |(id, mut query): (Option<EndpointId>, EndpointQuery)| {
        query.from = query.from.or(held_from.write_value().take());
        async move { show_endpoint(id.ok_or_else(|| Reason::not_found("endpoint"))?, query).await }
    };
    let render = move |(_, query): (Option<EndpointId>, EndpointQuery), detail: EndpointDetail| {
        // A poll would change the page around a form that is being filled in.
        if let Some(wait) = polling::next_poll(&detail).filter(|_| query.panel.is_none()) {
            let from = polling::held_from(&detail).filter(|_| query.cursor.is_none());
            Effect::new(move || reload_after(wait, move || held_from.set_value(from)));
        }
        let opened = being_edited.write_value().take().filter(|opened| opened.id == detail.endpoint.id);
        let opened = opened.unwrap_or_else(|| detail.endpoint.clone());
        being_edited.set_value((query.panel == Some(Panel::Edit)).then(|| opened.clone()));
        view! { <Content query detail opened /> }.into_any()
    };
    load_page(parameters, load, render)
}

/// `opened` is the endpoint as it was when the form that edits it was opened.
#[component]
fn Content(query: EndpointQuery, detail: EndpointDetail, opened: Endpoint) -> impl IntoView {
    let EndpointDetail { endpoint, health, rules, log, blocking, recovery, planning } = detail;
    let (list, has_recovery, failure) =
        (query.list().address(), query.recovery.is_some() || recovery.is_some(), health.failure);
    let (may_change, is_open) = (use_viewer().may_change, rules.is_open);
    provide_context(PageContext {
        id: endpoint.id,
        query,
        may_change,
        is_open,
        can_send: is_open && endpoint.enabled,
        is_ordered: endpoint.ordering != Ordering::None,
    });
    let types = rules.events.iter().map(|event| event.name.clone()).collect();
    let panel =
        may_change.then(|| view! { <OpenPanel endpoint=endpoint.clone() opened rules=rules.clone() planning /> });
    view! {
        <a class="back" href=href(&list)>{t!("endpoints-all")}</a>
        <div class="heading">
            <div>
                <div class="titled">
                    <h1 tabindex="-1">{endpoint.name.clone()}</h1>
                    <StateBadge disabled_reason=endpoint.disabled_reason failure />
                </div>
                <p class="lead url">{endpoint.url.clone()}</p>
            </div>
            {may_change.then(|| view! { <Actions is_enabled=endpoint.enabled types /> })}
        </div>
        <Restrictions is_open />
        <Diagnosis disabled_reason=endpoint.disabled_reason failure rules=rules.clone() />
        <ExpiryWarnings tls=endpoint.tls now=log.read_at />
        {panel}
        <Blocking deliveries=blocking />
        {has_recovery.then(|| view! { <RecoveryProgress recovery /> })}
        <div class="overview">
            <Chart health />
            <Summary endpoint rules=rules.clone() />
        </div>
        <DeliveryLog log rules />
    }
}

#[component]
fn Actions(is_enabled: bool, types: Vec<String>) -> impl IntoView {
    let page = use_page();
    let PageContext { id, is_open, .. } = page;
    let (action, label) = match is_enabled {
        true => (use_action::<PauseEndpoint>(), t!("pause")),
        false => (use_action::<EnableEndpoint>(), t!("enable")),
    };
    view! {
        <div class="actions">
            <TestForm types />
            <LinkButton to=page.with_panel(Panel::Edit) label=t!("edit") disabled=!is_open />
            <ActionButton action label disabled=!is_open>
                <Hidden name="id" value=id />
            </ActionButton>
        </div>
    }
    .into_any()
}

#[component]
fn OpenPanel(endpoint: Endpoint, opened: Endpoint, rules: Rules, planning: Option<Planning>) -> impl IntoView {
    let page = use_page();
    let (id, back) = (page.id, page.closed());
    match page.query.panel {
        Some(Panel::Edit) => view! { <EditEndpointForm opened revision=endpoint.revision rules back /> }.into_any(),
        Some(Panel::Recover | Panel::Confirm) => match (planning, page.query.plan()) {
            (Some(Planning::MissedSince(since)), _) => {
                view! { <RecoveryForm since subscribed=endpoint.events rules /> }.into_any()
            }
            (Some(Planning::Counted(count)), Some(plan)) => view! { <RecoveryConfirmation plan count /> }.into_any(),
            _ => ().into_any(),
        },
        Some(Panel::Rotate) => {
            let overlap = rules.rotation_overlap.map(|overlap| t!("rotate-overlap", overlap = overlap));
            let single = rules.single_signature.filter(|_| overlap.is_some());
            let (action, disabled) = (use_action::<RotateSecret>(), !rules.is_open);
            view! {
                <FormPanel action title=t!("rotate-title") verb=t!("rotate-confirm") back danger=true disabled>
                    <Hidden name="id" value=id />
                    <p>{overlap.unwrap_or_else(|| t!("rotate-warning"))}</p>
                    {single.map(|header| view! { <p>{t!("rotate-single-signature", header = header)}</p> })}
                    <SecretField name="secret" any_secret=rules.any_secret typed={refused_input::<RotateSecret>().and_then(|refused| refused.secret)} />
                </FormPanel>
            }
            .into_any()
        }
        Some(Panel::Delete) => {
            let (action, title) = (use_action::<DeleteEndpoint>(), t!("delete-title", name = endpoint.name));
            view! {
                <FormPanel action title verb=t!("delete-confirm") back danger=true>
                    <Hidden name="id" value=id />
                    <p>{t!("delete-warning")}</p>
                </FormPanel>
            }
            .into_any()
        }
        _ => ().into_any(),
    }
}
