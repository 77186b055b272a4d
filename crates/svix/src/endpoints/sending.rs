//! What someone can have sent to one endpoint: a message again, a window of failed ones, or an example.

use std::time::Duration;

use axum::{Json, extract::State};
use carteiro_api::answers::Accepted;
use carteiro_model::{OnField, Reason, RecoveryPlan, TimeRange, Timestamp, limits, text};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use crate::{
    Api,
    auth::InApp,
    error::Answer,
    event_types, ids,
    input::{Fields, Key},
    messages::{self, MessageOut},
};

/// The minute is for a client that works out "14 days ago" by its own clock.
const LONGEST_RECOVERY: Duration = Duration::from_mins(14 * 24 * 60 + 1);

pub(crate) async fn resend(State(api): State<Api>, app: InApp, Key(key): Key) -> Answer<Accepted<Value>> {
    let (caller, key) = (&app.caller, key.as_ref());
    let (message, endpoint) = (app.message(&api).await?, app.endpoint(&api).await?.id);
    // An example can only be sent again to the endpoint that had it.
    let of_example = if message.is_test { api.webhooks.attempts_of(caller, &message).await? } else { Vec::new() };
    match of_example.iter().find(|earlier| earlier.endpoint == endpoint) {
        Some(earlier) => api.webhooks.redeliver(caller, endpoint, earlier.delivery.id, key).await?,
        None => api.webhooks.send_event(caller, &message.view.id, endpoint, key).await?,
    };
    Ok(Accepted(json!({})))
}

#[derive(Deserialize)]
pub(crate) struct RecoverIn {
    since: Option<String>,
    until: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RecoverOut {
    id: String,
    status: &'static str,
    task: &'static str,
    updated_at: Timestamp,
}

pub(crate) async fn recover(
    State(api): State<Api>,
    app: InApp,
    Key(key): Key,
    Fields(input): Fields<RecoverIn>,
) -> Answer<Accepted<RecoverOut>> {
    let endpoint = app.endpoint(&api).await?.id;
    let TimeRange { since, until } = TimeRange::parse(input.since.as_deref(), input.until.as_deref())?;
    let since = since.ok_or(Reason::Required).on("since")?;
    if until.unwrap_or(api.store.clock().now()).since(since) > LONGEST_RECOVERY {
        return Err(Reason::Malformed { detail: "a recovery can span at most 14 days".into() }.on("since").into());
    }
    let plan = RecoveryPlan { since, until, ..RecoveryPlan::default() };
    let id = api.webhooks.start_recovery(&app.caller, endpoint, &plan, key.as_ref()).await?;
    Ok(Accepted(RecoverOut {
        id: ids::of_recovery(id),
        status: "running",
        task: "endpoint.recover",
        updated_at: id.created_at(),
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExampleIn {
    event_type: Option<String>,
    example_index: Option<usize>,
    payload: Option<Box<RawValue>>,
}

pub(crate) async fn send_example(
    State(api): State<Api>,
    app: InApp,
    Key(key): Key,
    Fields(input): Fields<ExampleIn, { limits::LARGEST_DATA_SIZE }>,
) -> Answer<Json<MessageOut>> {
    let (caller, endpoint) = (&app.caller, app.endpoint(&api).await?.id);
    let event_type = text::name(input.event_type.as_deref()).on("eventType")?;
    let data = match (input.payload, input.example_index) {
        // A payload of one's own would be a way to publish.
        (Some(payload), _) => app.require_operator().map(|()| Some(payload))?,
        (None, None | Some(0)) => None,
        (None, Some(index)) => {
            let examples = event_types::examples(&api, caller, &event_type).await?;
            let too_high = Reason::OutOfRange { min: 0, max: examples.len().saturating_sub(1) as u32 };
            Some(examples.into_iter().nth(index).ok_or(too_high).on("exampleIndex")?)
        }
    };
    let queued =
        api.webhooks.send_test_with(caller, endpoint, Some(&event_type), data.as_deref(), key.as_ref()).await?;
    Ok(Json(messages::shown(&api, caller, &queued.event_id, true).await?))
}
