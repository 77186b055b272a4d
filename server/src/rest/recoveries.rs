use axum::{Json, extract::State, response::NoContent};
use carteiro_model::{
    EndpointId, Include, OnField, Reason, Recovery, RecoveryCount, RecoveryId, RecoveryPlan, Timestamp, text,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Shared,
    answers::AcceptedOrDryRun,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody},
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RecoverBody {
    #[schema(value_type = Timestamp)]
    since: Option<String>,
    /// Both ends of the window are part of it.
    #[schema(value_type = Option<Timestamp>)]
    until: Option<String>,
    /// With none, every type that the endpoint subscribes to.
    event_types: Option<Vec<String>>,
    #[schema(value_type = Option<Include>)]
    include: Option<String>,
    /// Counts what it would send, and sends nothing.
    dry_run: Option<bool>,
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
) -> ApiResult<AcceptedOrDryRun<Recovering, RecoveryCount>> {
    let plan = RecoveryPlan {
        since: text::given(body.since.as_deref()).ok_or(Reason::Required).and_then(str::parse).on("since")?,
        until: text::given(body.until.as_deref()).map(str::parse).transpose().on("until")?,
        event_types: body.event_types.unwrap_or_default(),
        include: text::given(body.include.as_deref()).map(str::parse).transpose().on("include")?.unwrap_or_default(),
    };
    if body.dry_run == Some(true) {
        return Ok(AcceptedOrDryRun::DryRun(services.webhooks.count_recovery(&caller, endpoint, &plan).await?));
    }
    let recovery_id = services.webhooks.start_recovery(&caller, endpoint, &plan, key.as_ref()).await?;
    Ok(AcceptedOrDryRun::Accepted(Recovering { recovery_id }))
}

pub async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(recovery): Id<RecoveryId>,
) -> ApiResult<Json<Recovery>> {
    Ok(Json(services.webhooks.recovery(&caller, endpoint, recovery).await?))
}

pub async fn cancel(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(recovery): Id<RecoveryId>,
) -> ApiResult<NoContent> {
    services.webhooks.cancel_recovery(&caller, endpoint, recovery).await?;
    Ok(NoContent)
}
