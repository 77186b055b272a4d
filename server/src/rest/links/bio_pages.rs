use axum::{
    Extension, Json, Router,
    http::StatusCode,
    routing::{get, post},
};
use carteiro_links::{BioPage, BioPageInput, Links};
use carteiro_model::{BioPageId, Page};

use crate::rest::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Paging},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/bio-pages", get(list).post(create))
        .route("/v1/bio-pages/{page}", get(read).patch(edit).delete(delete))
        .route("/v1/bio-pages/{page}/publish", post(publish))
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<BioPageId>,
) -> ApiResult<Json<Page<BioPage>>> {
    Ok(Json(links.list_bio_pages(&caller, page).await?))
}

async fn create(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<BioPageInput>,
) -> ApiResult<(StatusCode, Json<BioPage>)> {
    Ok((StatusCode::CREATED, Json(links.create_bio_page(&caller, &input, key.as_ref()).await?)))
}

async fn read(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<BioPageId>,
) -> ApiResult<Json<BioPage>> {
    Ok(Json(links.bio_page(&caller, id).await?))
}

async fn edit(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<BioPageId>,
    JsonBody(input): JsonBody<BioPageInput>,
) -> ApiResult<Json<BioPage>> {
    Ok(Json(links.edit_bio_page(&caller, id, &input).await?))
}

async fn delete(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<BioPageId>,
) -> ApiResult<StatusCode> {
    links.delete_bio_page(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn publish(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<BioPageId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<BioPage>> {
    Ok(Json(links.publish_bio_page(&caller, id).await?))
}
