//! The operator's routes.

use axum::{Json, Router, extract::State, http::StatusCode, routing::put};
use carteiro_accounts::{WorkspaceInput, WorkspaceView};
use carteiro_model::WorkspaceId;

use super::{
    ApiResult, Shared,
    auth::Operator,
    input::{Id, JsonBody},
};

pub fn routes() -> Router<Shared> {
    Router::new().route("/v1/admin/workspaces/{workspace}", put(put_workspace))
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
