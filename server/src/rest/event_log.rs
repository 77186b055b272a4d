//! A workspace's events, their erasure, and its audit log.

use axum::{Json, extract::State};
use carteiro_model::{
    AuditEntry, AuditId, Erasure, ErasureId, Event, EventDetail, EventFilter, EventId, OnField, Page, PageRequest,
    Queued, Reason, Refusal, Search, TimeRange, Timestamp, WorkspaceId, text,
};
use carteiro_webhooks::Erase;
use serde::Deserialize;
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::Accepted,
    auth::{AsOperator, InWorkspace},
    input::{EventOrEntry, Id, Idempotency, JsonBody, Paging, Query},
};

pub fn routes() -> Routes {
    Routes::about("Event log")
        .get("/v1/event-log", list, "listEvents", "Search the workspace's events")
        .get("/v1/event-log/{event}", read, "getEvent", "Read an event's body, and what became of it at each endpoint")
        .post(
            "/v1/event-log/{event}/send",
            send,
            "sendEvent",
            "Send an event to an endpoint, whether or not it has had it",
        )
        .needs(&["endpointId"])
        .get("/v1/admin/events", list_for_operator, "searchAllEvents", "Search the events of any workspace, or of all")
        .post("/v1/erasures", erase, "createErasure", "Erase the bodies of an event, or of all events about a subject")
        .get("/v1/erasures/{erasure}", read_erasure, "getErasure", "Read an erasure's progress")
        .get("/v1/audit-log", audit_log, "listAuditEntries", "List who changed what")
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct EventQuery {
    cursor: Option<String>,
    limit: Option<String>,
    search: Option<String>,
    #[serde(rename = "type")]
    event_type: Option<String>,
    #[schema(value_type = Option<Timestamp>)]
    since: Option<String>,
    #[schema(value_type = Option<Timestamp>)]
    until: Option<String>,
    /// With a workspace's own key, it can only be that workspace.
    #[schema(value_type = Option<WorkspaceId>)]
    workspace_id: Option<String>,
}

impl EventQuery {
    fn parse(&self) -> Result<(Option<WorkspaceId>, EventFilter, PageRequest<EventId>), Refusal> {
        let workspace = text::given(self.workspace_id.as_deref()).map(str::parse).transpose().on("workspaceId")?;
        let filter = EventFilter {
            search: Search::parse(self.search.as_deref())?,
            event_type: text::optional_name(self.event_type.as_deref()).on("type")?,
            range: TimeRange::parse(self.since.as_deref(), self.until.as_deref())?,
        };
        Ok((workspace, filter, PageRequest::parse(self.cursor.as_deref(), self.limit.as_deref())?))
    }
}

async fn list(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Query(query): Query<EventQuery>,
) -> ApiResult<Json<Page<Event>>> {
    let (workspace, filter, page) = query.parse()?;
    if workspace.is_some_and(|named| named != caller.workspace.id) {
        return Err(Reason::not_found("workspace").on("workspaceId").into());
    }
    Ok(Json(services.webhooks.events(&caller, &filter, page).await?))
}

async fn list_for_operator(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Query(query): Query<EventQuery>,
) -> ApiResult<Json<Page<Event>>> {
    let (workspace, filter, page) = query.parse()?;
    let events =
        services.webhooks.events_of_any_workspace(&operator, &services.accounts, workspace.as_ref(), &filter, page);
    Ok(Json(events.await?))
}

async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(EventOrEntry(id)): Id<EventOrEntry>,
) -> ApiResult<Json<EventDetail>> {
    Ok(Json(services.webhooks.event(&caller, &id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SendBody {
    #[schema(value_type = carteiro_model::EndpointId)]
    endpoint_id: Option<String>,
}

async fn send(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(EventOrEntry(id)): Id<EventOrEntry>,
    Idempotency(key): Idempotency,
    JsonBody(body): JsonBody<SendBody>,
) -> ApiResult<Accepted<Queued>> {
    let endpoint = text::given(body.endpoint_id.as_deref()).ok_or(Reason::Required).and_then(str::parse);
    Ok(Accepted(services.webhooks.send_event(&caller, &id, endpoint.on("endpointId")?, key.as_ref()).await?))
}

/// It takes one of the two.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ErasureBody {
    /// An event's id, or that of an entry of a batch.
    event_id: Option<String>,
    subject: Option<String>,
}

async fn erase(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(body): JsonBody<ErasureBody>,
) -> ApiResult<Accepted<Erasure>> {
    let malformed = |detail: &str| Reason::Malformed { detail: detail.into() };
    let asked = match (body.event_id, body.subject) {
        (Some(event), None) => Erase::Event(event),
        (None, Some(subject)) => Erase::Subject(subject),
        (None, None) => return Err(malformed("give either `eventId` or `subject`").on("eventId").into()),
        (Some(_), Some(_)) => {
            return Err(malformed("give either `eventId` or `subject`, not both").on("subject").into());
        }
    };
    Ok(Accepted(services.webhooks.erase(&caller, &asked, key.as_ref()).await?))
}

async fn read_erasure(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<ErasureId>,
) -> ApiResult<Json<Erasure>> {
    Ok(Json(services.webhooks.erasure(&caller, id).await?))
}

async fn audit_log(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<AuditId>,
) -> ApiResult<Json<Page<AuditEntry>>> {
    Ok(Json(services.accounts.audit_log(&caller, page).await?))
}
