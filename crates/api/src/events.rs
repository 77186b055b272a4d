//! Publishing. These handlers only wait on the publisher's task, so they need not be detached from their clients.

use axum::{body::Body, extract::State};
use carteiro_model::{Reason, limits};
use carteiro_outbox::EventInput;
use carteiro_webhooks::Publication;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::time::timeout;
use utoipa::ToSchema;

use crate::{
    ApiResult, DEADLINE, Routes, Shared,
    answers::Accepted,
    auth::MayPublish,
    input::{Idempotency, TraceParent, parse_object},
    texts::Texts,
};

const ANY_MAX_PAYLOAD: &str = "its profile's `max_payload`, which is 256 KiB by default and 1 MiB at most";

pub fn routes() -> Routes {
    Routes::about("Publishing")
        .post("/v1/events", publish_one, "publishEvent", "Publish an event")
        .takes::<EventInput>()
        .needs(&["workspaceId", "type", "data"])
        .post("/v1/events/batch", publish_batch, "publishEvents", "Publish up to 1,000 events")
        .takes::<Batch<'_>>()
        .needs(&["events"])
}

#[derive(Serialize, ToSchema)]
pub struct PublishedOne {
    /// The one that receivers see.
    #[schema(value_type = String)]
    pub id: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct PublishedBatch {
    ids: Vec<String>,
}

async fn publish_one(
    State(services): State<Shared>,
    _: MayPublish,
    Idempotency(key): Idempotency,
    TraceParent(parent): TraceParent,
    body: Body,
) -> ApiResult<Accepted<PublishedOne>> {
    // The workspace, and so its own limit, is not known until the body has been read.
    let upload = services.uploads.read_publication(body, limits::LARGEST_DATA_SIZE + limits::BODY_SIZE).await?;
    let (text, _admitted) = upload.ok_or_else(|| Reason::TooLarge { limit: ANY_MAX_PAYLOAD.into() }.on("data"))?;
    let input = parse_object(&text)?;
    drop(text);
    let mut ids = publish(&services, Publication::single(input, key.as_ref())?.in_trace(parent)).await?;
    Ok(Accepted(PublishedOne { id: ids.pop() }))
}

async fn publish_batch(
    State(services): State<Shared>,
    _: MayPublish,
    Idempotency(key): Idempotency,
    TraceParent(parent): TraceParent,
    body: Body,
) -> ApiResult<Accepted<PublishedBatch>> {
    let upload = services.uploads.read_publication(body, limits::BATCH_SIZE).await?;
    let (text, _admitted) = upload.ok_or_else(|| Reason::over_size(limits::BATCH_SIZE).on("events"))?;
    let Texts(events) = parse_object::<Batch<'_>>(&text)?.events.ok_or_else(|| Reason::Required.on("events"))?;
    Publication::check_batch_length(events.len())?;
    let parse = |(index, event): (usize, &&RawValue)| {
        parse_object(event.get()).map_err(|refusal| refusal.within(&format!("events[{index}]")))
    };
    let inputs = events.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    drop(text);
    let ids = publish(&services, Publication::batch(inputs, key.as_ref())?.in_trace(parent)).await?;
    Ok(Accepted(PublishedBatch { ids }))
}

async fn publish(services: &Shared, publication: Publication) -> ApiResult<Vec<String>> {
    Ok(timeout(DEADLINE, services.publisher.publish(publication)).await.map_err(|_| Reason::Unavailable)??)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch<'a> {
    #[serde(borrow)]
    #[schema(value_type = Vec<EventInput>, max_items = 1000)]
    events: Option<Texts<'a, { limits::BATCH_EVENTS }>>,
}
