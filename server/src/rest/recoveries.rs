use axum::{Json, extract::State, http::StatusCode};
use carteiro_model::{EndpointId, OnField, Reason, Recovery, RecoveryId, text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecoverBody {
    since: Option<String>,
}

pub async fn recover(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Idempotency(key): Idempotency,
    JsonBody(body): JsonBody<RecoverBody>,
) -> ApiResult<(StatusCode, Json<Value>)> {
    let since = text::given(body.since.as_deref()).ok_or(Reason::Required).and_then(str::parse).on("since")?;
    let id = services.webhooks.recover(&caller, endpoint, since, key.as_ref()).await?;
    Ok((StatusCode::ACCEPTED, Json(json!({ "recoveryId": id }))))
}

pub async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(recovery): Id<RecoveryId>,
) -> ApiResult<Json<Recovery>> {
    Ok(Json(services.webhooks.recovery(&caller, endpoint, recovery).await?))
}
