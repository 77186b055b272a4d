use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    routing::{get, post},
};
use carteiro_model::{Delivery, DeliveryDetail, DeliveryFilter, DeliveryId, EndpointId, Page, PageRequest, Queued};
use serde::Deserialize;

use super::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Query},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/webhooks/{endpoint}/test", post(send_test))
        .route("/v1/webhooks/{endpoint}/deliveries", get(list))
        .route("/v1/webhooks/{endpoint}/deliveries/{delivery}", get(read))
        .route("/v1/webhooks/{endpoint}/deliveries/{delivery}/redeliver", post(redeliver))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct LogQuery {
    cursor: Option<String>,
    limit: Option<String>,
    status: Option<String>,
    event_type: Option<String>,
    event_id: Option<String>,
}

async fn list(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Query(query): Query<LogQuery>,
) -> ApiResult<Json<Page<Delivery>>> {
    let page = PageRequest::parse(query.cursor.as_deref(), query.limit.as_deref())?;
    let filter =
        DeliveryFilter::parse(query.status.as_deref(), query.event_type.as_deref(), query.event_id.as_deref())?;
    Ok(Json(services.webhooks.deliveries(&caller, endpoint, &filter, page).await?))
}

async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(delivery): Id<DeliveryId>,
) -> ApiResult<Json<DeliveryDetail>> {
    Ok(Json(services.webhooks.delivery(&caller, endpoint, delivery).await?))
}

async fn send_test(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Idempotency(key): Idempotency,
    _: JsonBody<NoFields>,
) -> ApiResult<(StatusCode, Json<Queued>)> {
    Ok((StatusCode::ACCEPTED, Json(services.webhooks.send_test(&caller, endpoint, key.as_ref()).await?)))
}

async fn redeliver(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(delivery): Id<DeliveryId>,
    Idempotency(key): Idempotency,
    _: JsonBody<NoFields>,
) -> ApiResult<(StatusCode, Json<Queued>)> {
    Ok((StatusCode::ACCEPTED, Json(services.webhooks.redeliver(&caller, endpoint, delivery, key.as_ref()).await?)))
}
