use axum::{Json, Router, extract::State, routing::get};
use serde_json::{Value, json};

use super::{ApiResult, Shared, detached};

pub fn routes() -> Router<Shared> {
    Router::new().route("/healthz", get(async || Json(json!({ "status": "ok" })))).route("/readyz", get(ready))
}

/// Redis is left out, since everything works without it.
async fn ready(State(services): State<Shared>) -> ApiResult<Json<Value>> {
    detached(async move { services.store.ping().await }).await??;
    Ok(Json(json!({ "status": "ready" })))
}
