use axum::{Extension, Json};
use carteiro_links::{LinkView, Links, Report, ReportInput, ScanResult};
use carteiro_model::{LinkId, Page, ReportId};
use serde::Serialize;
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Routes,
    answers::Accepted,
    auth::AsOperator,
    client::ClientAddress,
    input::{Id, JsonBody, NoFields, Paging},
};

pub fn routes() -> Routes {
    Routes::about("Safety")
        .post("/v1/reports", report, "reportLink", "Report a link, as anyone")
        .needs(&["domain", "key", "reason"])
        .post(
            "/v1/admin/links/{link}/scan-results",
            apply_scan_result,
            "submitScanResult",
            "Give a scanner's verdict on a link",
        )
        .needs(&["url", "risk"])
        .get("/v1/admin/links/{link}/reports", list_reports, "listLinkReports", "List a link's reports")
        .post(
            "/v1/admin/links/{link}/reports/dismiss",
            dismiss_reports,
            "dismissLinkReports",
            "Dismiss a link's reports, and lift their block",
        )
}

#[derive(Serialize, ToSchema)]
struct Nothing {}

#[derive(Serialize, ToSchema)]
struct Verdict {
    /// False when the link no longer has the URL that was scanned.
    applied: bool,
}

async fn report(
    Extension(links): Extension<Links>,
    ClientAddress(from): ClientAddress,
    JsonBody(input): JsonBody<ReportInput>,
) -> ApiResult<Accepted<Nothing>> {
    links.report(from, &input).await?;
    Ok(Accepted(Nothing {}))
}

async fn apply_scan_result(
    Extension(links): Extension<Links>,
    AsOperator(operator): AsOperator,
    Id(id): Id<LinkId>,
    JsonBody(result): JsonBody<ScanResult>,
) -> ApiResult<Json<Verdict>> {
    Ok(Json(Verdict { applied: links.take_scan_result(&operator, id, &result).await? }))
}

async fn list_reports(
    Extension(links): Extension<Links>,
    AsOperator(operator): AsOperator,
    Id(id): Id<LinkId>,
    Paging(page): Paging<ReportId>,
) -> ApiResult<Json<Page<Report>>> {
    Ok(Json(links.list_reports(&operator, id, page).await?))
}

async fn dismiss_reports(
    Extension(links): Extension<Links>,
    AsOperator(operator): AsOperator,
    Id(id): Id<LinkId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<LinkView>> {
    Ok(Json(links.dismiss_all_reports(&operator, id).await?))
}
