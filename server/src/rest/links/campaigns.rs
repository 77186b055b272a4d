use axum::{
    Extension, Json, Router,
    http::StatusCode,
    routing::{get, put},
};
use carteiro_links::{Campaign, CampaignInput, LinkView, Links, UtmInput};
use carteiro_model::{CampaignId, LinkId, Page};

use crate::rest::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/campaigns", get(list).post(create))
        .route("/v1/campaigns/{campaign}", get(read).patch(rename).delete(delete))
        .route("/v1/links/{link}/utm", put(replace_variants))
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
) -> ApiResult<(StatusCode, Json<Campaign>)> {
    Ok((StatusCode::CREATED, Json(links.create_campaign(&caller, &input, key.as_ref()).await?)))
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
) -> ApiResult<StatusCode> {
    links.delete_campaign(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn replace_variants(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
    JsonBody(input): JsonBody<UtmInput>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.replace_variants(&caller, id, &input).await?))
}
