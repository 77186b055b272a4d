use axum::{Json, extract::State, http::HeaderMap, response::NoContent};
use carteiro_app::web::browser_locale;
use carteiro_model::{
    CreatedEndpoint, Endpoint, EndpointId, EndpointInput, Page, PageRequest, Preview, PreviewInput, Secret,
    profile::CatalogEntry,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Shared,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Query},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ListQuery {
    cursor: Option<String>,
    limit: Option<String>,
    search: Option<String>,
}

pub async fn list(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Query(query): Query<ListQuery>,
) -> ApiResult<Json<Page<Endpoint>>> {
    let page = PageRequest::parse(query.cursor.as_deref(), query.limit.as_deref())?;
    Ok(Json(services.webhooks.endpoints(&caller, query.search.as_deref(), page).await?))
}

pub async fn create(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<EndpointInput>,
) -> ApiResult<Created<CreatedEndpoint>> {
    Ok(Created(services.webhooks.create_endpoint(&caller, &input, key.as_ref()).await?))
}

pub async fn create_with_optional_name(
    services: State<Shared>,
    caller: InWorkspace,
    key: Idempotency,
    JsonBody(input): JsonBody<EndpointInput>,
) -> ApiResult<Created<CreatedEndpoint>> {
    create(services, caller, key, JsonBody(carteiro_webhooks::named_after_host(input))).await
}

pub async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
) -> ApiResult<Json<Endpoint>> {
    Ok(Json(services.webhooks.endpoint(&caller, id).await?))
}

pub async fn update(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
    JsonBody(input): JsonBody<EndpointInput>,
) -> ApiResult<Json<Endpoint>> {
    Ok(Json(services.webhooks.update_endpoint(&caller, id, &input).await?))
}

pub async fn delete(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
) -> ApiResult<NoContent> {
    services.webhooks.delete_endpoint(&caller, id).await?;
    Ok(NoContent)
}

pub async fn preview(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
    JsonBody(input): JsonBody<PreviewInput>,
) -> ApiResult<Json<Preview>> {
    Ok(Json(services.webhooks.preview(&caller, id, &input).await?))
}

pub async fn catalog(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    headers: HeaderMap,
) -> ApiResult<Json<Page<CatalogEntry>>> {
    let locale = browser_locale(&headers).unwrap_or_default();
    let data = services.webhooks.event_types().catalog(services.webhooks.catalog_reader(&caller)?, locale).await?;
    Ok(Json(Page { data, next_cursor: None }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretInput {
    /// Your own. Without it, a new one is made.
    secret: Option<Secret>,
}

#[derive(Serialize, ToSchema)]
pub struct SecretBody {
    secret: Secret,
}

pub async fn read_secret(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
) -> ApiResult<Json<SecretBody>> {
    Ok(Json(SecretBody { secret: services.webhooks.secret(&caller, id).await? }))
}

pub async fn rotate_secret(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<EndpointId>,
    Idempotency(key): Idempotency,
    JsonBody(own): JsonBody<SecretInput>,
) -> ApiResult<Json<SecretBody>> {
    let secret = services.webhooks.rotate_secret(&caller, id, own.secret.as_ref(), key.as_ref()).await?;
    Ok(Json(SecretBody { secret }))
}
