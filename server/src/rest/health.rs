use axum::{Json, extract::State};
use serde::Serialize;
use utoipa::ToSchema;

use carteiro_api::{ApiResult, Routes, Shared, detached};

pub fn routes() -> Routes {
    Routes::about("Monitoring").get("/healthz", alive, "Ask whether the process runs").get(
        "/readyz",
        ready,
        "Ask whether MongoDB answers too",
    )
}

#[derive(Serialize, ToSchema)]
pub struct Pulse {
    status: &'static str,
}

pub async fn alive() -> Json<Pulse> {
    Json(Pulse { status: "ok" })
}

/// Redis is left out, since everything works without it.
async fn ready(State(services): State<Shared>) -> ApiResult<Json<Pulse>> {
    detached(async move { services.store.ping().await }).await??;
    Ok(Json(Pulse { status: "ready" }))
}
