mod catalog;
mod endpoint;
mod endpoint_form;
mod endpoints;
mod keys;
mod members;

use carteiro_model::{DisabledReason, Endpoint, Failure};
use leptos::prelude::*;
use leptos_router::{
    components::{FlatRoutes, Route, Router},
    path,
};

use crate::{
    components::{form::sheet, frame::Frame, listing::badge, loading::screen},
    desk::{Desk, desk},
    doors,
    page_data::PageData,
    submission::Notice,
    viewer::Viewer,
    words::t,
};

#[component]
pub fn App() -> impl IntoView {
    // The server has these in its context, and hands them to the browser in the page.
    let handed = || (expect_context::<Viewer>(), use_context::<Notice>());
    let (viewer, notice) = SharedValue::<_, PageData>::new_with_encoding(handed).into_inner();
    provide_context(viewer.locale);
    provide_context(viewer);
    view! { <Router>{pages(notice)}</Router> }
}

fn pages(notice: Option<Notice>) -> AnyView {
    Desk::provide(notice);
    let desk = desk();
    Effect::new(move || document().set_title(&t!("page-title", page = t!(desk.place.read().title_id()))));
    view! {
        <Frame>
            <FlatRoutes fallback=|| ()>
                <Route path=path!("/settings/webhooks") view=|| screen(doors::list_endpoints, endpoints::page) />
                <Route path=path!("/settings/webhooks/events") view=|| screen(doors::show_catalog, catalog::page) />
                <Route path=path!("/settings/webhooks/:id") view=|| screen(doors::show_endpoint, endpoint::page) />
                <Route path=path!("/settings/api-keys") view=|| screen(doors::list_keys, keys::page) />
                <Route path=path!("/settings/members") view=|| screen(doors::list_members, members::page) />
            </FlatRoutes>
        </Frame>
    }
    .into_any()
}

fn heading(title: String, lead: String, action: AnyView) -> AnyView {
    view! {
        <div class="heading">
            <div>
                <h1 tabindex="-1">{title}</h1>
                <p class="lead">{lead}</p>
            </div>
            {action}
        </div>
    }
    .into_any()
}

fn closed_gate() -> AnyView {
    (!sheet().is_open).then(|| view! { <p class="banner warn">{t!("gate-closed")}</p> }).into_any()
}

fn state_badge(endpoint: &Endpoint, failure: Option<Failure>) -> AnyView {
    match (endpoint.disabled_reason, failure) {
        (Some(DisabledReason::Paused), _) => badge("quiet", t!("state-paused")),
        (Some(_), _) => badge("bad", t!("state-off")),
        (None, Some(_)) => badge("warn", t!("state-failing")),
        (None, None) => badge("good", t!("state-enabled")),
    }
}
