use axum::{Extension, Json, response::NoContent};
use carteiro_links::{BioPage, BioPageInput, Links};
use carteiro_model::{BioPageId, Page};

use carteiro_api::{
    ApiResult, Routes,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Paging},
};

pub fn routes() -> Routes {
    Routes::about("Bio pages")
        .get("/v1/bio-pages", list, "listBioPages", "List bio pages")
        .post("/v1/bio-pages", create, "createBioPage", "Create a bio page")
        .needs(&["handle", "title"])
        .get("/v1/bio-pages/{page}", read, "getBioPage", "Read a bio page")
        .patch("/v1/bio-pages/{page}", edit, "updateBioPage", "Revise a bio page")
        .delete("/v1/bio-pages/{page}", delete, "deleteBioPage", "Delete a bio page")
        .post("/v1/bio-pages/{page}/publish", publish, "publishBioPage", "Publish the latest revision")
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
) -> ApiResult<Created<BioPage>> {
    Ok(Created(links.create_bio_page(&caller, &input, key.as_ref()).await?))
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
) -> ApiResult<NoContent> {
    links.delete_bio_page(&caller, id).await?;
    Ok(NoContent)
}

async fn publish(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<BioPageId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<BioPage>> {
    Ok(Json(links.publish_bio_page(&caller, id).await?))
}
