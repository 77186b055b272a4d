//! The operator's routes.

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    routing::{post, put},
};
use carteiro_accounts::{PortalLinkInput, WorkspaceInput, WorkspaceView};
use carteiro_model::WorkspaceId;
use serde_json::{Value, json};

use super::{
    ApiResult, Shared,
    auth::Operator,
    input::{Id, Idempotency, JsonBody},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/admin/workspaces/{workspace}", put(put_workspace))
        .route("/v1/admin/workspaces/{workspace}/portal-links", post(create_portal_link))
}

async fn put_workspace(
    State(services): State<Shared>,
    _: Operator,
    Id(id): Id<WorkspaceId>,
    JsonBody(input): JsonBody<WorkspaceInput>,
) -> ApiResult<(StatusCode, Json<WorkspaceView>)> {
    let provisioned = services.accounts.put_workspace(&id, &input).await?;
    if provisioned.is_new {
        return Ok((StatusCode::CREATED, Json(provisioned.workspace)));
    }
    // Its gate may just have closed.
    carteiro_webhooks::take_hold().await;
    Ok((StatusCode::OK, Json(provisioned.workspace)))
}

async fn create_portal_link(
    State(services): State<Shared>,
    _: Operator,
    Id(id): Id<WorkspaceId>,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<PortalLinkInput>,
) -> ApiResult<(StatusCode, Json<Value>)> {
    let url = services.accounts.portal_link(&id, &input, key.as_ref()).await?;
    Ok((StatusCode::CREATED, Json(json!({ "url": url }))))
}
