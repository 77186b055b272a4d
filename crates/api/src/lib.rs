//! What every route shares, and the routes that must be fast: publishing and redirects.
//!
//! The other routes are in `server`. They are most of the code and few of the requests, so only this crate is
//! optimised.

pub mod answers;
pub mod auth;
pub mod client;
mod error;
pub mod events;
pub mod input;
pub mod openapi;
pub mod provisioning;
mod purging;
mod routes;
pub mod services;
pub mod settings;
pub mod spelling;
pub mod texts;
pub mod uploads;
pub mod visitors;

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, header::CACHE_CONTROL},
    middleware::Next,
    response::Response,
};
use carteiro_model::Reason;
use carteiro_store::Error;
pub use error::{ApiError, ApiResult};
pub use routes::{LazyOperation, Routes};
use tokio::time::timeout;

pub type Shared = Arc<services::Services>;

/// However MongoDB fails, a client hears within ten seconds.
pub const DEADLINE: Duration = Duration::from_secs(8);

/// Runs `work` to its end even if the client leaves or time runs out: MongoDB's driver must not be cut off midway.
///
/// It is for work whose cost is fixed. A workspace's requests go through [`carteiro_store::Store::serve_request`].
pub async fn detached<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> ApiResult<T> {
    Ok(timeout(DEADLINE, tokio::spawn(work)).await.map_err(|_| Reason::Unavailable)?.map_err(Error::fault)?)
}

/// The middleware of every route that manages things. It runs the request in a [scope](carteiro_store::RequestScope).
pub async fn run_scoped(State(services): State<Shared>, mut request: Request, next: Next) -> ApiResult<Response> {
    let answer = |scope| {
        request.extensions_mut().insert(scope);
        next.run(request)
    };
    let mut response = services.store.serve_request(DEADLINE, answer).await?;
    // Some of these answers hold secrets.
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(response)
}
