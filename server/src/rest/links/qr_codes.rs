use axum::{
    Extension, Json, Router, http::StatusCode, http::header::CONTENT_TYPE, response::IntoResponse, routing::get,
};
use carteiro_links::{Links, QrCode, QrCodeChange, QrCodeInput};
use carteiro_model::{Page, QrCodeId};

use crate::rest::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/qr-codes", get(list).post(create))
        .route("/v1/qr-codes/{code}", get(read).patch(edit).delete(delete))
        .route("/v1/qr-codes/{code}/image.svg", get(image))
}

async fn list(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<QrCodeId>,
) -> ApiResult<Json<Page<QrCode>>> {
    Ok(Json(links.list_qr_codes(&caller, page).await?))
}

async fn create(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<QrCodeInput>,
) -> ApiResult<(StatusCode, Json<QrCode>)> {
    Ok((StatusCode::CREATED, Json(links.create_qr_code(&caller, &input, key.as_ref()).await?)))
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
) -> ApiResult<StatusCode> {
    links.delete_qr_code(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn image(
    Extension(links): Extension<Links>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<QrCodeId>,
) -> ApiResult<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "image/svg+xml")], links.qr_image(&caller, id).await?))
}
