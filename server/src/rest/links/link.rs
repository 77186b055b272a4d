use axum::{
    Extension, Json, Router,
    http::StatusCode,
    routing::{get, post},
};
use carteiro_links::{LinkFilter, LinkInput, LinkView, Links, Stats};
use carteiro_model::{LinkId, Page};

use crate::rest::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Query},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/links", get(list).post(create))
        .route("/v1/links/{link}", get(read).patch(edit).delete(trash))
        .route("/v1/links/{link}/restore", post(restore))
        .route("/v1/links/{link}/stats", get(stats))
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Query(query): Query<LinkFilter>,
) -> ApiResult<Json<Page<LinkView>>> {
    Ok(Json(links.list_links(&caller, &query).await?))
}

async fn create(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<LinkInput>,
) -> ApiResult<(StatusCode, Json<LinkView>)> {
    Ok((StatusCode::CREATED, Json(links.create_link(&caller, &input, key.as_ref()).await?)))
}

async fn read(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.link(&caller, id).await?))
}

async fn edit(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
    JsonBody(input): JsonBody<LinkInput>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.edit_link(&caller, id, &input).await?))
}

async fn trash(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
) -> ApiResult<StatusCode> {
    links.trash_link(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn restore(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.restore_link(&caller, id).await?))
}

async fn stats(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
) -> ApiResult<Json<Stats>> {
    Ok(Json(links.stats(&caller, id).await?))
}
