use axum::{Extension, Json, response::NoContent};
use carteiro_links::{LinkFilter, LinkInput, LinkView, Links, Stats};
use carteiro_model::{LinkId, Page};

use carteiro_api::{
    ApiResult, Routes,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Query},
};

pub fn routes() -> Routes {
    Routes::about("Links")
        .get("/v1/links", list, "listLinks", "List links")
        .post("/v1/links", create, "createLink", "Create a link")
        .needs(&["url"])
        .get("/v1/links/{link}", read, "getLink", "Read a link")
        .patch("/v1/links/{link}", edit, "updateLink", "Change a link")
        .delete("/v1/links/{link}", trash, "trashLink", "Move a link to the trash")
        .post("/v1/links/{link}/restore", restore, "restoreLink", "Take a link out of the trash")
        .get("/v1/links/{link}/stats", stats, "getLinkStats", "Count a link's clicks and scans")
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
) -> ApiResult<Created<LinkView>> {
    Ok(Created(links.create_link(&caller, &input, key.as_ref()).await?))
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
) -> ApiResult<NoContent> {
    links.trash_link(&caller, id).await?;
    Ok(NoContent)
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
