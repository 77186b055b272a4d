//! The operator's routes for finding out what is wrong, and mending it.

use axum::{Json, extract::State, response::NoContent};
use carteiro_model::{EndpointId, EventId, Page};
use carteiro_outbox::{Requeued, SetAsideId, SetAsideRow};
use carteiro_webhooks::{FailingEndpoint, Trace};

use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::Accepted,
    auth::AsOperator,
    events::PublishedOne,
    input::{Id, JsonBody, NoFields, Paging},
};

pub fn routes() -> Routes {
    let aside = |rest: &str| format!("/v1/admin/outbox/set-aside{rest}");
    Routes::about("On call")
        .get(
            "/v1/admin/failing-endpoints",
            failing,
            "listFailingEndpoints",
            "List endpoints that are failing, or were switched off for that",
        )
        .get("/v1/admin/events/{event}", trace, "traceEvent", "Trace an event to its deliveries")
        .get(&aside(""), list_rows, "listSetAsideRows", "List the outbox rows that were set aside")
        .post(
            &aside("/requeue"),
            requeue_page,
            "requeueSetAsideRows",
            "Requeue those of a page that have become valid, oldest first",
        )
        .get(&aside("/{row}"), read_row, "getSetAsideRow", "Read a row as it was written")
        .delete(&aside("/{row}"), discard_row, "discardSetAsideRow", "Discard a row")
        .post(&aside("/{row}/requeue"), requeue_row, "requeueSetAsideRow", "Publish a row now, if it has become valid")
}

async fn failing(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Paging(page): Paging<EndpointId>,
) -> ApiResult<Json<Page<FailingEndpoint>>> {
    Ok(Json(services.webhooks.list_failing_endpoints(&operator, page).await?))
}

async fn trace(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<EventId>,
) -> ApiResult<Json<Trace>> {
    Ok(Json(services.webhooks.trace_event(&operator, &services.accounts, id).await?))
}

async fn list_rows(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Paging(page): Paging<SetAsideId>,
) -> ApiResult<Json<Page<SetAsideRow>>> {
    Ok(Json(services.outbox.list_set_aside(&operator, page).await?))
}

async fn read_row(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<SetAsideId>,
) -> ApiResult<Json<SetAsideRow>> {
    Ok(Json(services.outbox.read_set_aside(&operator, id).await?))
}

async fn discard_row(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<SetAsideId>,
) -> ApiResult<NoContent> {
    services.outbox.discard_set_aside(&operator, id).await?;
    Ok(NoContent)
}

async fn requeue_row(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<SetAsideId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Accepted<PublishedOne>> {
    Ok(Accepted(PublishedOne { id: Some(services.outbox.requeue_set_aside(&operator, id).await?) }))
}

async fn requeue_page(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Paging(page): Paging<SetAsideId>,
    _: JsonBody<NoFields>,
) -> ApiResult<Json<Requeued>> {
    Ok(Json(services.outbox.requeue_set_aside_page(&operator, page).await?))
}
