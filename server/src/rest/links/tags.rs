use axum::{Extension, Json, response::NoContent};
use carteiro_links::{Links, Tag, TagInput};
use carteiro_model::{Page, TagId};

use carteiro_api::{
    ApiResult, Routes,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging},
};

pub fn routes() -> Routes {
    Routes::about("Tags")
        .get("/v1/tags", list, "listTags", "List tags")
        .post("/v1/tags", create, "createTag", "Create a tag")
        .needs(&["name"])
        .get("/v1/tags/{tag}", read, "getTag", "Read a tag")
        .patch("/v1/tags/{tag}", rename, "updateTag", "Rename a tag")
        .delete("/v1/tags/{tag}", delete, "deleteTag", "Delete a tag")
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
) -> ApiResult<Created<Tag>> {
    Ok(Created(links.create_tag(&caller, &input, key.as_ref()).await?))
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
) -> ApiResult<NoContent> {
    links.delete_tag(&caller, id).await?;
    Ok(NoContent)
}
