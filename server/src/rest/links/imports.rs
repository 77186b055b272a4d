use axum::{Extension, Json, body::Body, extract::State};
use carteiro_links::{Import, ImportInput, LinkRow, Links, QrCodeRow};
use carteiro_model::{ImportId, Page, Reason, Refusal, Scope, limits};
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::Accepted,
    auth::InWorkspace,
    input::{Id, Idempotency, Paging, parse_object},
    texts::Texts,
};

pub fn routes() -> Routes {
    Routes::about("Imports")
        .get("/v1/imports", list, "listImports", "List imports")
        .post("/v1/imports", start, "createImport", "Import up to 10,000 rows")
        .takes::<Lists<'_>>()
        .get("/v1/imports/{import}", read, "getImport", "Read an import's progress and errors")
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<ImportId>,
) -> ApiResult<Json<Page<Import>>> {
    Ok(Json(links.list_imports(&caller, page).await?))
}

async fn read(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<ImportId>,
) -> ApiResult<Json<Import>> {
    Ok(Json(links.import(&caller, id).await?))
}

type Rows<'a> = Option<Texts<'a, { limits::IMPORT_ROWS }>>;

#[derive(Deserialize, ToSchema)]
#[schema(as = ImportInput)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Lists<'a> {
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<LinkRow>>)]
    links: Rows<'a>,
    #[schema(value_type = Option<Vec<QrCodeRow>>)]
    qr_codes: Rows<'a>,
}

/// Each row is read by itself, so that a bad one fails alone.
fn rows<Row: DeserializeOwned>(texts: Rows<'_>) -> Vec<Result<Row, Refusal>> {
    texts.into_iter().flat_map(|texts| texts.0).map(|text| parse_object(text.get())).collect()
}

async fn start(
    State(services): State<Shared>,
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    body: Body,
) -> ApiResult<Accepted<Import>> {
    // Before a large body is read.
    caller.require(Scope::LinksWrite)?;
    let upload = caller.request.unless_ended(services.uploads.read_import(body, &caller.workspace.id)).await??;
    let (text, _admitted) = upload.ok_or_else(|| Reason::over_size(limits::IMPORT_SIZE).on("links"))?;
    let lists: Lists<'_> = parse_object(&text)?;
    let input = ImportInput { links: rows(lists.links), qr_codes: rows(lists.qr_codes), text: &text };
    Ok(Accepted(links.start_import(&caller, input, key.as_ref()).await?))
}
