use axum::{Extension, Json, response::NoContent};
use carteiro_links::{Campaign, CampaignInput, LinkView, Links, UtmInput};
use carteiro_model::{CampaignId, LinkId, Page};

use carteiro_api::{
    ApiResult, Routes,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging},
};

pub fn routes() -> Routes {
    Routes::about("Campaigns")
        .get("/v1/campaigns", list, "listCampaigns", "List campaigns")
        .post("/v1/campaigns", create, "createCampaign", "Create a campaign")
        .needs(&["title"])
        .get("/v1/campaigns/{campaign}", read, "getCampaign", "Read a campaign")
        .patch("/v1/campaigns/{campaign}", rename, "updateCampaign", "Rename a campaign")
        .delete("/v1/campaigns/{campaign}", delete, "deleteCampaign", "Delete a campaign")
        .put("/v1/links/{link}/utm", replace_variants, "replaceLinkVariants", "Replace a link's UTM variants")
        .needs(&["variants", "expected"])
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<CampaignId>,
) -> ApiResult<Json<Page<Campaign>>> {
    Ok(Json(links.list_campaigns(&caller, page).await?))
}

async fn create(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<CampaignInput>,
) -> ApiResult<Created<Campaign>> {
    Ok(Created(links.create_campaign(&caller, &input, key.as_ref()).await?))
}

async fn read(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<CampaignId>,
) -> ApiResult<Json<Campaign>> {
    Ok(Json(links.campaign(&caller, id).await?))
}

async fn rename(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<CampaignId>,
    JsonBody(input): JsonBody<CampaignInput>,
) -> ApiResult<Json<Campaign>> {
    Ok(Json(links.rename_campaign(&caller, id, &input).await?))
}

async fn delete(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<CampaignId>,
) -> ApiResult<NoContent> {
    links.delete_campaign(&caller, id).await?;
    Ok(NoContent)
}

async fn replace_variants(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
    JsonBody(input): JsonBody<UtmInput>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.replace_variants(&caller, id, &input).await?))
}
