use axum::{
    Extension, Json, Router,
    http::StatusCode,
    routing::{get, post, put},
};
use carteiro_links::{Assignment, Domain, DomainInput, LinkView, Links, Recovered};
use carteiro_model::{DomainId, LinkId, Page};

use crate::rest::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Paging},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/domains", get(list).post(create))
        .route("/v1/domains/{domain}", get(read).delete(delete))
        .route("/v1/domains/{domain}/verify", post(verify))
        .route("/v1/domains/{domain}/recover", post(recover))
        .route("/v1/links/{link}/domain", put(assign).delete(unassign))
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<DomainId>,
) -> ApiResult<Json<Page<Domain>>> {
    Ok(Json(links.list_domains(&caller, page).await?))
}

async fn create(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<DomainInput>,
) -> ApiResult<(StatusCode, Json<Domain>)> {
    Ok((StatusCode::CREATED, Json(links.add_domain(&caller, &input, key.as_ref()).await?)))
}

async fn read(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<DomainId>,
) -> ApiResult<Json<Domain>> {
    Ok(Json(links.domain(&caller, id).await?))
}

async fn delete(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<DomainId>,
) -> ApiResult<StatusCode> {
    links.remove_domain(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn verify(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<DomainId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<Domain>> {
    Ok(Json(links.verify_domain(&caller, id).await?))
}

async fn recover(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<DomainId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<Recovered>> {
    Ok(Json(links.recover_links(&caller, id).await?))
}

async fn assign(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
    JsonBody(input): JsonBody<Assignment>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.assign_domain(&caller, id, &input).await?))
}

async fn unassign(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<LinkId>,
) -> ApiResult<StatusCode> {
    links.unassign_domain(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
