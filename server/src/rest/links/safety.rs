use axum::{
    Extension, Json, Router,
    http::StatusCode,
    routing::{get, post},
};
use carteiro_links::{LinkView, Links, Report, ReportInput, ScanResult};
use carteiro_model::{LinkId, Page, ReportId};
use serde_json::{Value, json};

use crate::rest::{
    ApiResult, Shared,
    auth::Operator,
    client::ClientAddress,
    input::{Id, JsonBody, NoFields, Paging},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/reports", post(report))
        .route("/v1/admin/links/{link}/scan-results", post(apply_scan_result))
        .route("/v1/admin/links/{link}/reports", get(list_reports))
        .route("/v1/admin/links/{link}/reports/dismiss", post(dismiss_reports))
}

async fn report(
    Extension(links): Extension<Links>,
    ClientAddress(from): ClientAddress,
    JsonBody(input): JsonBody<ReportInput>,
) -> ApiResult<(StatusCode, Json<Value>)> {
    links.report(from, &input).await?;
    Ok((StatusCode::ACCEPTED, Json(json!({}))))
}

async fn apply_scan_result(
    Extension(links): Extension<Links>,
    _: Operator,
    Id(id): Id<LinkId>,
    JsonBody(result): JsonBody<ScanResult>,
) -> ApiResult<Json<Value>> {
    Ok(Json(json!({ "applied": links.apply_scan_result(id, &result).await? })))
}

async fn list_reports(
    Extension(links): Extension<Links>,
    _: Operator,
    Id(id): Id<LinkId>,
    Paging(page): Paging<ReportId>,
) -> ApiResult<Json<Page<Report>>> {
    Ok(Json(links.reports_of(id, page).await?))
}

async fn dismiss_reports(
    Extension(links): Extension<Links>,
    _: Operator,
    Id(id): Id<LinkId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.dismiss_reports(id).await?))
}
