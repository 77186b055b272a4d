//! The console, for support and for whoever is on call.
//!
//! Its pages are rendered on the server from the components of Settings, and are never hydrated, so nothing of it is in
//! the wasm. Each form has a route of its own. A success redirects, and a refusal shows the form's page again.

mod audit_log;
mod document;
mod endpoints;
mod event;
mod event_list;
mod event_type_editor;
mod event_types;
mod forms;
mod keys;
mod layout;
mod outbox;
mod overview;
mod paths;
mod search;
mod session;
mod sign_in;
mod workspace;
mod workspaces;

use axum::{
    Router,
    middleware::{from_fn, from_fn_with_state},
    routing::{any, get, post},
};

use crate::session::Portal;

pub fn routes(portal: Portal) -> Router {
    let changes = Router::new()
        .route("/console/workspaces/{workspace}/events/{event}/retry", post(event::retry))
        .route("/console/workspaces/{workspace}/events/{event}/redeliver", post(event::redeliver))
        .route("/console/event-types/save", post(event_type_editor::save))
        .route("/console/event-types/archive", post(event_type_editor::archive))
        .route("/console/outbox/requeue", post(outbox::requeue_page))
        .route("/console/outbox/{row}/requeue", post(outbox::requeue))
        .route("/console/outbox/{row}/discard", post(outbox::discard))
        .route("/console/keys/create", post(keys::create))
        .route("/console/keys/revoke", post(keys::revoke))
        .route_layer(from_fn(session::only_full_access));
    let signed_in = changes
        .route(paths::OVERVIEW, get(overview::show))
        .route(paths::SEARCH, get(search::show))
        .route(paths::FAILING, get(endpoints::failing))
        .route(paths::WORKSPACES, get(workspaces::show))
        .route("/console/workspaces/{workspace}", get(workspace::show))
        .route("/console/workspaces/{workspace}/events/{event}", get(event::show))
        .route("/console/workspaces/{workspace}/settings", post(workspace::open_settings))
        .route(paths::EVENT_TYPES, get(event_types::show))
        .route(paths::EVENT_TYPE, get(event_type_editor::show))
        .route(paths::OUTBOX, get(outbox::list))
        .route("/console/outbox/{row}", get(outbox::show))
        .route(paths::KEYS, get(keys::show))
        .route(paths::OWN_WEBHOOKS, get(endpoints::own))
        .route(paths::AUDIT_LOG, get(audit_log::show))
        .route(paths::LANGUAGE, post(sign_in::choose_language))
        .route("/console/", get(overview::show))
        .route("/console/{*other}", any(layout::not_found))
        .route_layer(from_fn(session::only_signed_in));
    signed_in
        .route("/console/sign-in/{token}", get(sign_in::show_link).post(sign_in::redeem_link))
        .route(paths::SIGN_OUT, post(sign_in::sign_out))
        .route_layer(from_fn_with_state(portal, session::guard))
}
