//! The REST routes. Each handler reads its input, calls one operation and shows the result.
//!
//! Publishing and redirects are in `carteiro_api`, with what all routes share. `/api/v1` is in `carteiro_svix`.

mod admin;
mod contacts;
mod deliveries;
mod endpoints;
mod event_log;
mod event_types;
mod health;
mod links;
mod members;
mod metrics;
mod on_call;
mod openapi;
mod operators;
mod recoveries;
mod webhooks;

use std::{convert::identity, sync::Arc};

use axum::{
    Extension, Router, extract::Request, handler::Handler, http::header::ACCEPT, middleware, response::IntoResponse,
    routing::get,
};
use carteiro_api::{ApiError, Routes, Shared, events, run_scoped, visitors};
use carteiro_model::{Reason, Source};
use tower_service::Service;

use crate::portal;

/// Everything that the API role serves.
pub fn router(services: Shared) -> Router {
    let mut managed = admin::routes()
        .merge(event_types::routes())
        .merge(on_call::routes())
        .merge(operators::routes())
        .merge(webhooks::routes())
        .merge(event_log::routes())
        .merge(members::routes().only_if(|profile| profile.portal.members));
    if services.settings.sources.contains(&Source::Contacts) {
        managed = managed.merge(contacts::routes().only_if(|profile| Source::Contacts.suits(profile)));
    }
    if let Some(links) = &services.links {
        let routes = links::routes().only_if(|profile| Source::Links.suits(profile));
        managed = managed.merge(routes.layered(|router| router.layer(Extension(links.clone()))));
    }
    let managed = managed.layered(|router| router.layer(middleware::from_fn_with_state(services.clone(), run_scoped)));
    let Routes { router, operations, .. } = events::routes().merge(managed).merge(monitoring());
    let prefix = services.accounts.public_url().prefix();
    let described = router.merge(openapi::routes(operations, &services));
    let portal = portal::portal(&services);
    let no_such_page = portal.clone().not_found();
    // A person who mistypes an address gets a page, and a program gets JSON.
    let fallback = async move |request: Request| match is_from_browser(&request) {
        true => no_such_page.clone().call(request).await.into_response(),
        false => no_such_route().await.into_response(),
    };
    let routes = finish(described, services.clone()).merge(carteiro_svix::router(&services));
    let routes = routes.merge(portal::routes(portal)).fallback(fallback.clone());
    let with_visitors = |routes| match services.links.clone() {
        Some(links) => visitors::before(routes, services.clone(), links),
        None => routes,
    };
    // Visitors come first both times, since a key on a custom domain may be the same as the prefix.
    with_visitors(also_under(prefix, routes, with_visitors, fallback))
}

/// What a process that only works serves.
pub fn worker_router(services: Shared) -> Router {
    let routes = finish(monitoring().router, services.clone()).fallback(no_such_route);
    also_under(services.accounts.public_url().prefix(), routes, identity, no_such_route)
}

/// What a relay serves.
pub(crate) fn relay_router(services: Shared, metrics: Arc<carteiro_relay::Metrics>) -> Router {
    let routes = Router::new().route("/healthz", get(health::alive)).route("/metrics", get(metrics::of_relay));
    finish(routes.layer(Extension(metrics)), services).fallback(no_such_route)
}

/// What a process serves until its database is ready.
pub fn starting_router() -> Router {
    starting_router_under("")
}

pub(crate) fn starting_router_under(prefix: &str) -> Router {
    let unavailable = async || ApiError::from(Reason::Unavailable);
    let routes = Router::new().route("/healthz", get(health::alive)).fallback(unavailable);
    also_under(prefix, routes, identity, unavailable)
}

/// Serves `routes` as they are and, after `wrap`, under `prefix` too, so that a proxy may strip that or not. The prefix
/// is tried second, which costs nothing to a request without it, and lets it begin as one of our own paths does.
fn also_under<Marker: 'static>(
    prefix: &str,
    routes: Router,
    wrap: impl FnOnce(Router) -> Router,
    fallback: impl Handler<Marker, ()>,
) -> Router {
    if prefix.is_empty() {
        return routes;
    }
    let prefixed = Router::new().nest_service(prefix, wrap(routes.clone()).with_state::<()>(()));
    routes.fallback_service(prefixed.fallback(fallback).with_state::<()>(()))
}

async fn no_such_route() -> ApiError {
    Reason::not_found("route").into()
}

fn is_from_browser(request: &Request) -> bool {
    let accepted = request.headers().get(ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    request.method().is_safe() && accepted.contains("text/html") && !request.uri().path().starts_with("/v1/")
}

fn monitoring() -> Routes {
    health::routes().merge(metrics::routes())
}

fn finish(routes: Router<Shared>, services: Shared) -> Router {
    routes.method_not_allowed_fallback(async || ApiError::from(Reason::MethodNotAllowed)).with_state(services)
}
