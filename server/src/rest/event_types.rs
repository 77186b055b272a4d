//! The operator's routes for event types.

use axum::{Json, body::Body, extract::State, response::NoContent};
use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::Upserted,
    auth::AsOperator,
    input::{Id, NamedProfile, Query, parse_object, read_text},
};
use carteiro_model::{OnField, Page, PageRequest, Reason, text};
use carteiro_outbox::{EventTypeInput, EventTypeView, Expected, TypeName};
use serde::Deserialize;
use utoipa::ToSchema;

const ALL: &str = "/v1/admin/profiles/{profile}/event-types";
const ONE: &str = "/v1/admin/profiles/{profile}/event-types/{name}";
/// Far more than a valid type needs, so that a schema which is too large is refused as such.
const BODY_SIZE: usize = 1024 * 1024;

pub fn routes() -> Routes {
    Routes::about("Event types")
        .get(ALL, list, "listEventTypes", "List a profile's event types, or its archived ones")
        .get(ONE, read, "getEventType", "Read an event type")
        .put(ONE, put, "saveEventType", "Create or replace an event type")
        .takes::<EventTypeInput>()
        .delete(ONE, archive, "archiveEventType", "Archive an event type; what is owed is still delivered")
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    cursor: Option<String>,
    limit: Option<String>,
    #[schema(value_type = Option<bool>)]
    archived: Option<String>,
}

async fn list(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    NamedProfile(profile): NamedProfile,
    Query(query): Query<ListQuery>,
) -> ApiResult<Json<Page<EventTypeView>>> {
    let page = PageRequest::parse(query.cursor.as_deref(), query.limit.as_deref())?;
    let archived = text::flag(query.archived.as_deref()).on("archived")?;
    Ok(Json(services.webhooks.event_types().list(&operator, &profile, archived, None, page).await?))
}

async fn read(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    NamedProfile(profile): NamedProfile,
    Id(name): Id<TypeName>,
) -> ApiResult<Json<EventTypeView>> {
    Ok(Json(services.webhooks.event_types().get(&operator, &profile, &name).await?))
}

async fn put(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    NamedProfile(profile): NamedProfile,
    Id(name): Id<TypeName>,
    body: Body,
) -> ApiResult<Upserted<EventTypeView>> {
    let text = read_text(body, BODY_SIZE).await?.ok_or_else(|| Reason::over_size(BODY_SIZE))?;
    let input = if text.is_empty() { EventTypeInput::default() } else { parse_object(&text)? };
    let (is_new, value) =
        services.webhooks.event_types().put(&operator, &profile, &name, input, Expected::Anything).await?;
    Ok(Upserted { is_new, value })
}

async fn archive(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    NamedProfile(profile): NamedProfile,
    Id(name): Id<TypeName>,
) -> ApiResult<NoContent> {
    services.webhooks.event_types().archive(&operator, &profile, &name).await?;
    Ok(NoContent)
}
