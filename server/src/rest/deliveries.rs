use axum::{Json, extract::State};
use carteiro_model::{
    BlockingDelivery, Delivery, DeliveryFilter, DeliveryId, DeliveryStatus, EndpointId, LoggedDelivery, OnField, Page,
    PageRequest, Queued, Search, TimeRange, Timestamp, text,
};
use serde::Deserialize;
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Shared,
    answers::Accepted,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Query},
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LogQuery {
    cursor: Option<String>,
    limit: Option<String>,
    #[schema(value_type = Option<DeliveryStatus>)]
    status: Option<String>,
    event_type: Option<String>,
    event_id: Option<String>,
    search: Option<String>,
    #[schema(value_type = Option<Timestamp>)]
    since: Option<String>,
    #[schema(value_type = Option<Timestamp>)]
    until: Option<String>,
    #[schema(value_type = Option<bool>)]
    resolved: Option<String>,
}

pub async fn list(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Query(query): Query<LogQuery>,
) -> ApiResult<Json<Page<Delivery>>> {
    let page = PageRequest::parse(query.cursor.as_deref(), query.limit.as_deref())?;
    let filter = DeliveryFilter {
        search: Search::parse(query.search.as_deref())?,
        range: TimeRange::parse(query.since.as_deref(), query.until.as_deref())?,
        resolved: text::given(query.resolved.as_deref())
            .map(|flag| text::flag(Some(flag)))
            .transpose()
            .on("resolved")?,
        ..DeliveryFilter::parse(query.status.as_deref(), query.event_type.as_deref(), query.event_id.as_deref())?
    };
    Ok(Json(services.webhooks.deliveries(&caller, endpoint, &filter, page).await?))
}

/// The same list, in pages of a hundred unless it is asked for another size.
pub async fn last_hundred(
    services: State<Shared>,
    caller: InWorkspace,
    endpoint: Id<EndpointId>,
    Query(query): Query<LogQuery>,
) -> ApiResult<Json<Page<Delivery>>> {
    let limit = Some(text::given(query.limit.as_deref()).unwrap_or("100").into());
    list(services, caller, endpoint, Query(LogQuery { limit, ..query })).await
}

pub async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(delivery): Id<DeliveryId>,
) -> ApiResult<Json<LoggedDelivery>> {
    Ok(Json(services.webhooks.logged_delivery(&caller, endpoint, delivery).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestInput {
    /// A type of the catalog, whose example is then sent.
    #[serde(rename = "type")]
    event_type: Option<String>,
}

pub async fn send_test(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<TestInput>,
) -> ApiResult<Accepted<Queued>> {
    Ok(Accepted(services.webhooks.send_test_of(&caller, endpoint, input.event_type.as_deref(), key.as_ref()).await?))
}

pub async fn redeliver(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(delivery): Id<DeliveryId>,
    Idempotency(key): Idempotency,
    _: JsonBody<NoFields>,
) -> ApiResult<Accepted<Queued>> {
    Ok(Accepted(services.webhooks.redeliver(&caller, endpoint, delivery, key.as_ref()).await?))
}

pub async fn retry(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(delivery): Id<DeliveryId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Accepted<Queued>> {
    Ok(Accepted(services.webhooks.retry(&caller, endpoint, delivery).await?))
}

pub async fn skip(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
    Id(delivery): Id<DeliveryId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<Delivery>> {
    Ok(Json(services.webhooks.skip(&caller, endpoint, delivery).await?))
}

pub async fn blocking(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(endpoint): Id<EndpointId>,
) -> ApiResult<Json<Page<BlockingDelivery>>> {
    Ok(Json(Page { data: services.webhooks.blocking_deliveries(&caller, endpoint).await?, next_cursor: None }))
}
