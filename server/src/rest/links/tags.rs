use axum::{Extension, Json, Router, http::StatusCode, routing::get};
use carteiro_links::{Links, Tag, TagInput};
use carteiro_model::{Page, TagId};

use crate::rest::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/tags", get(list).post(create))
        .route("/v1/tags/{tag}", get(read).patch(rename).delete(delete))
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<TagId>,
) -> ApiResult<Json<Page<Tag>>> {
    Ok(Json(links.list_tags(&caller, page).await?))
}

async fn create(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<TagInput>,
) -> ApiResult<(StatusCode, Json<Tag>)> {
    Ok((StatusCode::CREATED, Json(links.create_tag(&caller, &input, key.as_ref()).await?)))
}

async fn read(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<TagId>,
) -> ApiResult<Json<Tag>> {
    Ok(Json(links.tag(&caller, id).await?))
}

async fn rename(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<TagId>,
    JsonBody(input): JsonBody<TagInput>,
) -> ApiResult<Json<Tag>> {
    Ok(Json(links.rename_tag(&caller, id, &input).await?))
}

async fn delete(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<TagId>,
) -> ApiResult<StatusCode> {
    links.delete_tag(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
