//! The REST routes. Each handler reads its input, calls one operation and shows the result.
//!
//! Publishing and redirects are in `carteiro_api`, with what all routes share.

mod admin;
mod contacts;
mod deliveries;
mod endpoints;
mod health;
mod links;
mod members;
mod metrics;
mod on_call;
mod openapi;
mod recoveries;
mod webhooks;

use axum::{
    Extension, Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::Response,
};
use carteiro_api::{ApiError, ApiResult, DEADLINE, Routes, Shared, events, visitors};
use carteiro_model::{Reason, Source};

use crate::portal;

/// Everything that the API role serves.
pub fn router(services: Shared) -> Router {
    let mut managed = admin::routes().merge(on_call::routes()).merge(webhooks::routes()).merge(members::routes());
    if services.settings.sources.contains(&Source::Contacts) {
        managed = managed.merge(contacts::routes());
    }
    if let Some(links) = &services.links {
        managed = managed.merge(links::routes().layered(|router| router.layer(Extension(links.clone()))));
    }
    let managed = managed.layered(|router| router.layer(middleware::from_fn_with_state(services.clone(), run_scoped)));
    let Routes { router, mut operations, .. } = events::routes().merge(managed).merge(monitoring());
    operations.extend(services.links.iter().flat_map(|_| visitors::operations()));
    let described = router.merge(openapi::routes(operations, services.settings.profiles.clone()));
    let routes = finish(described, services.clone()).merge(portal::routes(&services));
    match services.links.clone() {
        Some(links) => visitors::before(routes, services, links),
        None => routes,
    }
}

/// What a process that only works serves.
pub fn worker_router(services: Shared) -> Router {
    finish(monitoring().router, services)
}

/// What a process serves until its database is ready.
pub fn starting_router() -> Router {
    let unavailable = async || ApiError::from(Reason::Unavailable);
    Router::new().route("/healthz", axum::routing::get(health::alive)).fallback(unavailable)
}

fn monitoring() -> Routes {
    health::routes().merge(metrics::routes())
}

fn finish(routes: Router<Shared>, services: Shared) -> Router {
    routes
        .fallback(async || ApiError::from(Reason::not_found("route")))
        .method_not_allowed_fallback(async || ApiError::from(Reason::MethodNotAllowed))
        .with_state(services)
}

async fn run_scoped(State(services): State<Shared>, mut request: Request, next: Next) -> ApiResult<Response> {
    let answer = |scope| {
        request.extensions_mut().insert(scope);
        next.run(request)
    };
    let mut response = services.store.serve_request(DEADLINE, answer).await?;
    // Some of these answers hold secrets.
    response.headers_mut().insert("cache-control", axum::http::HeaderValue::from_static("no-store"));
    Ok(response)
}
