use axum::{Json, extract::State};
use carteiro_model::Reason;
use serde::Serialize;
use tokio::time::timeout;
use utoipa::ToSchema;

use carteiro_api::{ApiResult, DEADLINE, Routes, Shared};

pub fn routes() -> Routes {
    Routes::about("Monitoring").get("/healthz", alive, "checkLiveness", "Ask whether the process runs").get(
        "/readyz",
        ready,
        "checkReadiness",
        "Ask whether MongoDB can store events too",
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
    timeout(DEADLINE, services.store.check_writes()).await.map_err(|_| Reason::Unavailable)??;
    Ok(Json(Pulse { status: "ready" }))
}
