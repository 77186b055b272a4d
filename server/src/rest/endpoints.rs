use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    routing::{get, post},
};
use carteiro_model::{
    CreatedEndpoint, Endpoint, EndpointId, EndpointInput, Locale, Page, PageRequest, Secret, profile::CatalogEntry,
};
use serde::{Deserialize, Serialize};

use super::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Query},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/webhooks", get(list).post(create))
        .route("/v1/webhooks/events", get(catalog))
        .route("/v1/webhooks/{endpoint}", get(read).patch(update).delete(delete))
        .route("/v1/webhooks/{endpoint}/secret", get(read_secret))
        .route("/v1/webhooks/{endpoint}/secret/rotate", post(rotate_secret))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    cursor: Option<String>,
    limit: Option<String>,
    search: Option<String>,
}

async fn list(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Query(query): Query<ListQuery>,
) -> ApiResult<Json<Page<Endpoint>>> {
    let page = PageRequest::parse(query.cursor.as_deref(), query.limit.as_deref())?;
    Ok(Json(services.webhooks.endpoints(&caller, query.search.as_deref(), page).await?))
}

async fn create(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<EndpointInput>,
) -> ApiResult<(StatusCode, Json<CreatedEndpoint>)> {
    Ok((StatusCode::CREATED, Json(services.webhooks.create_endpoint(&caller, &input, key.as_ref()).await?)))
}

async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
) -> ApiResult<Json<Endpoint>> {
    Ok(Json(services.webhooks.endpoint(&caller, id).await?))
}

async fn update(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
    JsonBody(input): JsonBody<EndpointInput>,
) -> ApiResult<Json<Endpoint>> {
    Ok(Json(services.webhooks.update_endpoint(&caller, id, &input).await?))
}

async fn delete(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
) -> ApiResult<StatusCode> {
    services.webhooks.delete_endpoint(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn catalog(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
) -> ApiResult<Json<Page<CatalogEntry>>> {
    Ok(Json(Page { data: services.webhooks.catalog(&caller, Locale::English)?, next_cursor: None }))
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SecretBody {
    secret: Option<Secret>,
}

async fn read_secret(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
) -> ApiResult<Json<SecretBody>> {
    Ok(Json(SecretBody { secret: Some(services.webhooks.secret(&caller, id).await?) }))
}

async fn rotate_secret(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
    Idempotency(key): Idempotency,
    JsonBody(own): JsonBody<SecretBody>,
) -> ApiResult<Json<SecretBody>> {
    let secret = services.webhooks.rotate_secret(&caller, id, own.secret.as_ref(), key.as_ref()).await?;
    Ok(Json(SecretBody { secret: Some(secret) }))
}
