//! Every route under `/api/v1`.

use std::time::Duration;

use axum::{
    Json, Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::{NoContent, Response},
    routing::{MethodRouter, any, delete, get, post},
};
use carteiro_api::run_scoped;
use carteiro_model::Reason;
use serde_json::{Value, json};
use tower_http::cors::{AllowHeaders, AllowMethods, Any, CorsLayer};

use crate::{
    Api, applications, attempts,
    auth::AsOperator,
    endpoints::{self, headers, secret, sending},
    error::{Answer, Failure},
    event_types, messages, portal,
};

const ROOT: &str = "/api/v1";
const APP: &str = "/app/{app}";
const ENDPOINT: &str = "/app/{app}/endpoint/{endpoint}";
const MESSAGE: &str = "/app/{app}/msg/{msg}";

pub(crate) fn router(api: Api) -> Router {
    let managed = Router::new();
    let managed = table().into_iter().fold(managed, |router, (under, path, methods)| add(router, under, path, methods));
    // Publishing only waits on the publisher's task, so it needs no scope.
    let routes =
        add(managed.layer(middleware::from_fn_with_state(api.clone(), scoped)), APP, "/msg", post(messages::create));
    // A token is never sent unasked, as a cookie is, so any page may call these.
    let cors = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .max_age(Duration::from_mins(10));
    routes
        .route(&format!("{ROOT}/{{*rest}}"), any(async || Failure::from(Reason::not_found("route"))))
        .method_not_allowed_fallback(async || Failure::from(Reason::MethodNotAllowed))
        .layer(cors)
        .with_state(api)
}

fn table() -> Vec<(&'static str, &'static str, MethodRouter<Api>)> {
    use applications as apps;
    use event_types as types;
    vec![
        ("", "/app", get(apps::list).post(apps::create)),
        (APP, "", get(apps::read).put(apps::put).patch(apps::patch).delete(apps::delete)),
        (APP, "/endpoint", get(endpoints::list).post(endpoints::create)),
        (ENDPOINT, "", get(endpoints::read).put(endpoints::put).patch(endpoints::patch).delete(endpoints::delete)),
        (ENDPOINT, "/headers", get(headers::read).put(headers::replace).patch(headers::patch)),
        (ENDPOINT, "/secret", get(secret::read)),
        (ENDPOINT, "/secret/rotate", post(secret::rotate)),
        (ENDPOINT, "/recover", post(sending::recover)),
        (ENDPOINT, "/send-example", post(sending::send_example)),
        (ENDPOINT, "/stats", get(attempts::stats)),
        (ENDPOINT, "/msg", get(attempts::messages_of_endpoint)),
        (APP, "/msg", get(messages::list)),
        (MESSAGE, "", get(messages::read)),
        (MESSAGE, "/content", delete(messages::erase)),
        (MESSAGE, "/endpoint", get(attempts::endpoints_of_message)),
        (MESSAGE, "/endpoint/{endpoint}/resend", post(sending::resend)),
        (MESSAGE, "/attempt/{attempt}", get(attempts::read)),
        (MESSAGE, "/attempt/{attempt}/content", delete(attempts::erase_response)),
        (APP, "/attempt/endpoint/{endpoint}", get(attempts::of_endpoint)),
        (APP, "/attempt/msg/{msg}", get(attempts::of_message)),
        ("", "/event-type", get(types::list).post(types::create)),
        ("", "/event-type/{name}", get(types::read).put(types::put).patch(types::patch).delete(types::delete)),
        ("", "/auth/app-portal-access/{app}", post(portal::access)),
        ("", "/auth/app/{app}/expire-all", post(portal::expire_all)),
        ("", "/auth/logout", post(portal::log_out)),
        ("", "/health", get(health)),
        ("", "/health/ping", get(async || NoContent)),
        // Older libraries call these.
        ("", "/auth/dashboard-access/{app}", post(portal::access)),
        (MESSAGE, "/attempt", get(attempts::of_message)),
        (MESSAGE, "/endpoint/{endpoint}/attempt", get(attempts::of_message)),
        // Carteiro retries its own failures until they succeed, so it never has a dead letter to queue again.
        ("", "/admin/redrive-dlq", post(async |_: AsOperator| NoContent)),
    ]
}

/// A final slash is ignored.
fn add(router: Router<Api>, under: &str, path: &str, methods: MethodRouter<Api>) -> Router<Api> {
    router.route(&format!("{ROOT}{under}{path}"), methods.clone()).route(&format!("{ROOT}{under}{path}/"), methods)
}

async fn scoped(State(api): State<Api>, request: Request, next: Next) -> Answer<Response> {
    Ok(run_scoped(State(api.services), request, next).await?)
}

async fn health(State(api): State<Api>) -> Answer<Json<Value>> {
    api.store.check_writes().await?;
    Ok(Json(json!({ "status": "ok" })))
}
