use axum::{Extension, Json, response::NoContent};
use carteiro_links::{Links, QrCode, QrCodeChange, QrCodeInput, ScanCursor, ScanView};
use carteiro_model::{OnField, Page, PageRequest, QrCodeId, text};
use serde::Deserialize;
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Routes,
    answers::{Created, Svg},
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging, Query},
};

pub fn routes() -> Routes {
    Routes::about("QR codes")
        .get("/v1/qr-codes", list, "listQrCodes", "List QR codes")
        .post("/v1/qr-codes", create, "createQrCode", "Create a QR code")
        .get("/v1/qr-codes/{code}", read, "getQrCode", "Read a QR code")
        .patch("/v1/qr-codes/{code}", edit, "updateQrCode", "Change a QR code")
        .delete("/v1/qr-codes/{code}", delete, "deleteQrCode", "Delete a QR code")
        .get("/v1/qr-codes/{code}/image.svg", image, "getQrCodeImage", "Draw a QR code")
        .get(
            "/v1/qr-codes/{code}/scans",
            list_scans,
            "listQrCodeScans",
            "List a QR code's scans, also after it has been deleted",
        )
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    cursor: Option<String>,
    limit: Option<String>,
    #[schema(value_type = Option<bool>)]
    deleted: Option<String>,
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Query(query): Query<ListQuery>,
) -> ApiResult<Json<Page<QrCode>>> {
    let (cursor, limit) = (query.cursor.as_deref(), query.limit.as_deref());
    Ok(Json(match text::flag(query.deleted.as_deref()).on("deleted")? {
        true => links.list_deleted_qr_codes(&caller, PageRequest::parse(cursor, limit)?).await?,
        false => links.list_qr_codes(&caller, PageRequest::parse(cursor, limit)?).await?,
    }))
}

async fn create(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<QrCodeInput>,
) -> ApiResult<Created<QrCode>> {
    Ok(Created(links.create_qr_code(&caller, &input, key.as_ref()).await?))
}

async fn read(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<QrCodeId>,
) -> ApiResult<Json<QrCode>> {
    Ok(Json(links.qr_code(&caller, id).await?))
}

async fn edit(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<QrCodeId>,
    JsonBody(input): JsonBody<QrCodeChange>,
) -> ApiResult<Json<QrCode>> {
    Ok(Json(links.edit_qr_code(&caller, id, &input).await?))
}

async fn delete(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<QrCodeId>,
) -> ApiResult<NoContent> {
    links.delete_qr_code(&caller, id).await?;
    Ok(NoContent)
}

async fn image(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<QrCodeId>,
) -> ApiResult<Svg> {
    Ok(Svg(links.qr_image(&caller, id).await?))
}

async fn list_scans(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<QrCodeId>,
    Paging(page): Paging<ScanCursor>,
) -> ApiResult<Json<Page<ScanView>>> {
    Ok(Json(links.list_scans(&caller, id, page).await?))
}
