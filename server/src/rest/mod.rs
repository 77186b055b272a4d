//! The REST routes. Each handler reads its input, calls one operation and shows the result.

mod admin;
mod answers;
mod auth;
mod client;
mod contacts;
mod deliveries;
mod endpoints;
mod error;
mod events;
mod health;
mod input;
mod links;
mod members;
mod metrics;
mod on_call;
mod openapi;
mod recoveries;
mod routes;
mod spelling;
mod texts;
mod visitors;
mod webhooks;

use std::{sync::Arc, time::Duration};

use axum::{
    Extension, Router,
    extract::Request,
    middleware::{self, Next},
    response::Response,
};
use carteiro_model::{Reason, Source};
use carteiro_store::Error;
use error::{ApiError, ApiResult};
use routes::Routes;
use tokio::time::timeout;

use crate::{portal, services::Services};

type Shared = Arc<Services>;

/// However MongoDB fails, a client hears within ten seconds.
const DEADLINE: Duration = Duration::from_secs(8);

/// Everything that the API role serves.
pub fn router(services: Shared) -> Router {
    let mut managed = admin::routes().merge(on_call::routes()).merge(webhooks::routes()).merge(members::routes());
    if services.settings.sources.contains(&Source::Contacts) {
        managed = managed.merge(contacts::routes());
    }
    if let Some(links) = &services.links {
        managed = managed.merge(links::routes().layered(|router| router.layer(Extension(links.clone()))));
    }
    let managed = managed.layered(|router| router.layer(middleware::from_fn(run_detached)));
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

fn monitoring() -> Routes {
    health::routes().merge(metrics::routes())
}

fn finish(routes: Router<Shared>, services: Shared) -> Router {
    routes
        .fallback(async || ApiError::from(Reason::not_found("route")))
        .method_not_allowed_fallback(async || ApiError::from(Reason::MethodNotAllowed))
        .with_state(services)
}

async fn run_detached(request: Request, next: Next) -> ApiResult<Response> {
    let mut response = detached(next.run(request)).await?;
    // Some of these answers hold secrets.
    response.headers_mut().insert("cache-control", axum::http::HeaderValue::from_static("no-store"));
    Ok(response)
}

/// Runs `work` to its end even if the client leaves or time runs out: MongoDB's driver must not be cut off midway.
async fn detached<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> ApiResult<T> {
    Ok(timeout(DEADLINE, tokio::spawn(work)).await.map_err(|_| Reason::Unavailable)?.map_err(Error::fault)?)
}
