//! The operator's own keys, links to the console, and what operators have changed.

use axum::{Json, extract::State, response::NoContent};
use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::Created,
    auth::AsOperator,
    input::{Id, Idempotency, JsonBody, Paging},
};
use carteiro_model::{AuditId, OperatorKeyId, Page, Secret};
use carteiro_operator::{ConsoleLinkInput, NewOperatorKey, OperatorAuditEntry, OperatorKey, OperatorKeyInput};
use serde::Serialize;
use utoipa::ToSchema;

pub fn routes() -> Routes {
    Routes::about("Operators")
        .get(
            "/v1/admin/keys",
            list_keys,
            "listOperatorKeys",
            "List the operator's keys, without those of the environment",
        )
        .post("/v1/admin/keys", create_key, "createOperatorKey", "Create an operator key, which is shown once")
        .needs(&["name", "access"])
        .delete(
            "/v1/admin/keys/{key}",
            revoke_key,
            "revokeOperatorKey",
            "Revoke an operator key, and end the console sessions that it made",
        )
        .post(
            "/v1/admin/console-links",
            create_console_link,
            "createConsoleLink",
            "Get a link that signs someone in to the console",
        )
        .needs(&["name", "access"])
        .get("/v1/admin/audit-log", audit_log, "listOperatorAuditEntries", "List what operators have changed")
}

async fn list_keys(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Paging(page): Paging<OperatorKeyId>,
) -> ApiResult<Json<Page<OperatorKey>>> {
    Ok(Json(services.accounts.operators().keys(&operator, page).await?))
}

async fn create_key(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<OperatorKeyInput>,
) -> ApiResult<Created<NewOperatorKey>> {
    Ok(Created(services.accounts.operators().create_key(&operator, &input, key.as_ref()).await?))
}

async fn revoke_key(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<OperatorKeyId>,
) -> ApiResult<NoContent> {
    services.accounts.operators().revoke_key(&operator, id).await?;
    Ok(NoContent)
}

#[derive(Serialize, ToSchema)]
struct ConsoleLink {
    /// It works once, within 15 minutes.
    url: Secret,
}

async fn create_console_link(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<ConsoleLinkInput>,
) -> ApiResult<Created<ConsoleLink>> {
    let url = services.accounts.operators().create_console_link(&operator, &input, key.as_ref()).await?;
    Ok(Created(ConsoleLink { url }))
}

async fn audit_log(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Paging(page): Paging<AuditId>,
) -> ApiResult<Json<Page<OperatorAuditEntry>>> {
    Ok(Json(services.accounts.operators().audit_log(&operator, page).await?))
}
