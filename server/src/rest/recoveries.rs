use axum::{Json, extract::State};
use carteiro_model::{EndpointId, OnField, Reason, Recovery, RecoveryId, Timestamp, text};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Shared,
    answers::Accepted,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecoverBody {
    #[schema(value_type = Timestamp)]
    since: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recovering {
    recovery_id: RecoveryId,
}

pub async fn recover(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Idempotency(key): Idempotency,
    JsonBody(body): JsonBody<RecoverBody>,
) -> ApiResult<Accepted<Recovering>> {
    let since = text::given(body.since.as_deref()).ok_or(Reason::Required).and_then(str::parse).on("since")?;
    let recovery_id = services.webhooks.recover(&caller, endpoint, since, key.as_ref()).await?;
    Ok(Accepted(Recovering { recovery_id }))
}

pub async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(recovery): Id<RecoveryId>,
) -> ApiResult<Json<Recovery>> {
    Ok(Json(services.webhooks.recovery(&caller, endpoint, recovery).await?))
}
