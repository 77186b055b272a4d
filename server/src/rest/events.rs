//! Publishing. These handlers only wait on the publisher's task, so they need not be detached from their clients.

use axum::{Json, Router, body::Body, extract::State, http::StatusCode, routing::post};
use carteiro_model::{Reason, limits};
use carteiro_outbox::Publication;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::{
    ApiResult, DEADLINE, Shared,
    auth::MayPublish,
    input::{Idempotency, parse_object, read_text},
    texts::Texts,
};

pub fn routes() -> Router<Shared> {
    Router::new().route("/v1/events", post(publish_one)).route("/v1/events/batch", post(publish_batch))
}

#[derive(Serialize)]
struct PublishedOne {
    id: Option<String>,
}

#[derive(Serialize)]
struct PublishedBatch {
    ids: Vec<String>,
}

async fn publish_one(
    State(services): State<Shared>,
    _: MayPublish,
    Idempotency(key): Idempotency,
    body: Body,
) -> ApiResult<(StatusCode, Json<PublishedOne>)> {
    let text = read_text(body, limits::DATA_SIZE + limits::BODY_SIZE).await?;
    let input = parse_object(&text.ok_or_else(|| Reason::over_size(limits::DATA_SIZE).on("data"))?)?;
    let mut ids = publish(&services, Publication::single(input, key.as_ref())?).await?;
    Ok((StatusCode::ACCEPTED, Json(PublishedOne { id: ids.pop() })))
}

async fn publish_batch(
    State(services): State<Shared>,
    _: MayPublish,
    Idempotency(key): Idempotency,
    body: Body,
) -> ApiResult<(StatusCode, Json<PublishedBatch>)> {
    let text = read_text(body, limits::BATCH_SIZE).await?;
    let text = text.ok_or_else(|| Reason::over_size(limits::BATCH_SIZE).on("events"))?;
    let Texts(events) = parse_object::<Batch<'_>>(&text)?.events.ok_or_else(|| Reason::Required.on("events"))?;
    Publication::check_batch_length(events.len())?;
    let parse = |(index, event): (usize, &&RawValue)| {
        parse_object(event.get()).map_err(|refusal| refusal.within(&format!("events[{index}]")))
    };
    let inputs = events.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    drop(text);
    let ids = publish(&services, Publication::batch(inputs, key.as_ref())?).await?;
    Ok((StatusCode::ACCEPTED, Json(PublishedBatch { ids })))
}

async fn publish(services: &Shared, publication: Publication) -> ApiResult<Vec<String>> {
    Ok(timeout(DEADLINE, services.publisher.publish(publication)).await.map_err(|_| Reason::Unavailable)??)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch<'a> {
    #[serde(borrow)]
    events: Option<Texts<'a, { limits::BATCH_EVENTS }>>,
}
