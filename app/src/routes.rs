//! The app, and its routes. The server answers at the paths of this same list.

use std::sync::Arc;

use leptos::prelude::*;
use leptos_router::{
    MatchNestedRoutes, ParamSegment,
    components::{FlatRoutes, Route, Router},
};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

use crate::{
    address::{Address, CALLS, Section},
    components::layout::Layout,
    outcome::Notice,
    page_codec::PageCodec,
    pages::{ActivityPage, CatalogPage, EndpointPage, EndpointsPage, EventsPage, KeysPage, MembersPage},
    ui_state::{UiState, Unsaved},
    viewer::Viewer,
};

#[component(transparent)]
pub fn PageRoutes() -> impl MatchNestedRoutes + Clone + Send + 'static {
    view! {
        <Route path=Section::Endpoints view=EndpointsPage />
        <Route path=Section::Catalog view=CatalogPage />
        <Route path=(Section::Endpoints, ParamSegment("id")) view=EndpointPage />
        <Route path=Section::Events view=EventsPage />
        <Route path=Section::Activity view=ActivityPage />
        <Route path=Section::ApiKeys view=KeysPage />
        <Route path=Section::Members view=MembersPage />
    }
    .into_inner()
}

/// What the server has in its context, and hands to the browser in the page.
#[derive(Clone, Serialize, Deserialize)]
pub struct FirstPage {
    pub viewer: Viewer,
    pub address: Address,
    pub notice: Option<Notice>,
    /// Random, so that the forms of each document have idempotency keys of their own.
    pub key_prefix: String,
}

#[component]
pub fn App() -> impl IntoView {
    let FirstPage { viewer, address, notice, key_prefix } =
        SharedValue::<_, PageCodec>::new_with_encoding(expect_context::<FirstPage>).into_inner();
    if cfg!(feature = "hydrate") {
        bind_tab(&viewer, &address);
    }
    let prefix = viewer.prefix.clone();
    provide_context(viewer.locale);
    provide_context(Arc::new(viewer));
    let unsaved = Unsaved::new();
    let pages = move || {
        UiState::provide(unsaved, key_prefix, notice);
        view! {
            <Layout>
                <FlatRoutes fallback=|| ()>
                    <PageRoutes />
                </FlatRoutes>
            </Layout>
        }
    };
    view! { <Router base=prefix>{pages()}</Router> }
}

/// Ties this tab to its session, whichever one the browser signs in to next: a reload and each server function name it.
fn bind_tab(viewer: &Viewer, address: &Address) {
    let url = viewer.href(address) + &location().hash().unwrap_or_default();
    _ = window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&url)));
    leptos::server_fn::client::set_server_url(format!("{}{CALLS}{}", viewer.prefix, viewer.account).leak());
}
