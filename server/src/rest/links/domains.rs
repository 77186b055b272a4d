use axum::{Extension, Json, response::NoContent};
use carteiro_links::{Assignment, Domain, DomainInput, LinkView, Links, Recovered};
use carteiro_model::{DomainId, LinkId, Page};

use carteiro_api::{
    ApiResult, Routes,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, NoFields, Paging},
};

pub fn routes() -> Routes {
    Routes::about("Domains")
        .get("/v1/domains", list, "listDomains", "List domains")
        .post("/v1/domains", create, "createDomain", "Claim a domain")
        .needs(&["hostname"])
        .get("/v1/domains/{domain}", read, "getDomain", "Read a domain")
        .delete("/v1/domains/{domain}", delete, "deleteDomain", "Delete a domain, and move its links back")
        .post("/v1/domains/{domain}/verify", verify, "verifyDomain", "Check a domain's TXT record and TLS")
        .post(
            "/v1/domains/{domain}/recover",
            recover,
            "recoverDomainLinks",
            "Move a domain's links back to the default host",
        )
        .put("/v1/links/{link}/domain", assign, "setLinkDomain", "Move a link to a domain")
        .needs(&["domain"])
        .delete("/v1/links/{link}/domain", unassign, "clearLinkDomain", "Move a link back to the default host")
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
) -> ApiResult<Created<Domain>> {
    Ok(Created(links.add_domain(&caller, &input, key.as_ref()).await?))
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
) -> ApiResult<NoContent> {
    links.remove_domain(&caller, id).await?;
    Ok(NoContent)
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
) -> ApiResult<NoContent> {
    links.unassign_domain(&caller, id).await?;
    Ok(NoContent)
}
