use axum::{Json, extract::State};
use carteiro_contacts::{Contact, ContactFilter, ContactInput, Identity, Merge, Session, SessionInput, Usage};
use carteiro_model::{ContactId, Page, PageRequest, SessionId};
use serde::Deserialize;
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging, Query},
};

pub fn routes() -> Routes {
    Routes::about("Contacts")
        .get("/v1/contacts", list, "listContacts", "List contacts")
        .post("/v1/contacts", create, "createContact", "Create a visitor")
        .get("/v1/contacts/usage", usage, "getContactUsage", "Count this month's active contacts")
        .get("/v1/contacts/{contact}", read, "getContact", "Read a contact")
        .post("/v1/contacts/{contact}/identify", identify, "identifyContact", "Give a visitor its address")
        .needs(&["email"])
        .post("/v1/contacts/{contact}/merge", merge, "mergeContact", "Have another contact absorb this one")
        .needs(&["into"])
        .get("/v1/contacts/{contact}/sessions", list_sessions, "listContactSessions", "List a contact's sign-ins")
        .post("/v1/contacts/{contact}/sessions", sign_in, "createContactSession", "Record a sign-in")
        .needs(&["method"])
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    cursor: Option<String>,
    limit: Option<String>,
    environment: Option<String>,
    email: Option<String>,
}

async fn list(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Query(ListQuery { cursor, limit, environment, email }): Query<ListQuery>,
) -> ApiResult<Json<Page<Contact>>> {
    let page = PageRequest::parse(cursor.as_deref(), limit.as_deref())?;
    Ok(Json(services.contacts.list(&caller, &ContactFilter { environment, email }, page).await?))
}

async fn create(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<ContactInput>,
) -> ApiResult<Created<Contact>> {
    Ok(Created(services.contacts.create(&caller, &input, key.as_ref()).await?))
}

async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<ContactId>,
) -> ApiResult<Json<Contact>> {
    Ok(Json(services.contacts.read(&caller, id).await?))
}

async fn identify(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<ContactId>,
    JsonBody(identity): JsonBody<Identity>,
) -> ApiResult<Json<Contact>> {
    Ok(Json(services.contacts.identify(&caller, id, &identity).await?))
}

async fn merge(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<ContactId>,
    JsonBody(merge): JsonBody<Merge>,
) -> ApiResult<Json<Contact>> {
    Ok(Json(services.contacts.merge(&caller, id, &merge).await?))
}

async fn sign_in(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<ContactId>,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<SessionInput>,
) -> ApiResult<Created<Session>> {
    Ok(Created(services.contacts.sign_in(&caller, id, &input, key.as_ref()).await?))
}

async fn list_sessions(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<ContactId>,
    Paging(page): Paging<SessionId>,
) -> ApiResult<Json<Page<Session>>> {
    Ok(Json(services.contacts.sessions(&caller, id, page).await?))
}

async fn usage(State(services): State<Shared>, InWorkspace(caller): InWorkspace) -> ApiResult<Json<Usage>> {
    Ok(Json(services.contacts.usage(&caller).await?))
}
