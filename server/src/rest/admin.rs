//! The operator's routes.

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    routing::{post, put},
};
use carteiro_accounts::{PortalLinkInput, WorkspaceInput};
use carteiro_model::WorkspaceId;
use serde_json::{Value, json};

use super::{
    ApiResult, Shared,
    auth::Operator,
    input::{Id, Idempotency, JsonBody},
};
use crate::provisioning::Provision;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/admin/workspaces/{workspace}", put(put_workspace))
        .route("/v1/admin/workspaces/{workspace}/portal-links", post(create_portal_link))
}

async fn put_workspace(
    State(services): State<Shared>,
    _: Operator,
    Id(id): Id<WorkspaceId>,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<WorkspaceInput>,
) -> ApiResult<(StatusCode, Json<Provision>)> {
    let (is_new, provision) = services.put_workspace(&id, &input, key.as_ref()).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(provision)))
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
