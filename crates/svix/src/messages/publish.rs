//! Creating a message, which takes the same path as `/v1/events`.

use std::collections::BTreeMap;

use axum::{body::Body, extract::State};
use carteiro_api::{
    DEADLINE,
    answers::Accepted,
    detached,
    input::{TraceParent, parse_object},
};
use carteiro_model::{EventId, OnField, Reason, Refusal, WorkspaceId, limits, text};
use carteiro_operator::Operator;
use carteiro_outbox::{EventInput, EventOptions, NewEvent, OwnBody};
use carteiro_store::Error;
use carteiro_webhooks::Publication;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::{MessageOut, Payload, as_object, shown};
use crate::{
    Api,
    applications::{ApplicationIn, named_or_carried},
    auth::{MayPublish, is_named},
    error::{Answer, Failure, unsupported},
    ids,
    input::{Key, Params, Path, or_null, unless_empty, within},
};

const MOST_DAYS: u32 = 90;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MessageIn<'a> {
    event_type: Option<String>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
    event_id: Option<String>,
    channels: Option<Vec<String>>,
    application: Option<ApplicationIn>,
    transformations_params: Option<RawPayload>,
    payload_retention_period: Option<i64>,
    payload_retention_hours: Option<i64>,
    deliver_at: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawPayload {
    raw_payload: Option<String>,
    /// The libraries put the text's content type here.
    headers: Option<BTreeMap<String, String>>,
}

impl RawPayload {
    fn body(&self) -> Result<Option<OwnBody>, Refusal> {
        let Some(text) = self.raw_payload.clone() else { return Ok(None) };
        let named = self.headers.iter().flatten().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let check = |(name, value): (&String, &String)| match text::is_printable_ascii(value) {
            true => text::name(Some(value)),
            false => Err(Reason::BadHeaderValue { name: name.clone() }),
        };
        Ok(Some(OwnBody { text, content_type: named.map(check).transpose().on("transformationsParams.headers")? }))
    }
}

impl MessageIn<'_> {
    fn options(&self) -> Result<Option<Box<EventOptions>>, Refusal> {
        // Sending it now would be wrong.
        self.deliver_at.map_or(Ok(()), |_| Err(unsupported())).on("deliverAt")?;
        let days = within(self.payload_retention_period, 5, MOST_DAYS, "payloadRetentionPeriod")?;
        let hours = within(self.payload_retention_hours, 1, MOST_DAYS * 24, "payloadRetentionHours")?;
        let options = EventOptions {
            uid: ids::uid(self.event_id.as_deref(), EventId::MESSAGE_PREFIX, "eventId")?,
            body: self.transformations_params.as_ref().map_or(Ok(None), RawPayload::body)?,
            erase_after_hours: hours.or(days.map(|days| days * 24)),
        };
        Ok((options != EventOptions::default()).then(|| options.into()))
    }

    fn event(&self, workspace: &WorkspaceId) -> Result<NewEvent, Refusal> {
        let options = self.options()?;
        // Filters look at `data`, so that is what will be sent, if it can be.
        let raw = options.as_ref().and_then(|options| as_object(&options.body.as_ref()?.text));
        let input = EventInput {
            workspace_id: Some(workspace.to_string()),
            event_type: self.event_type.clone(),
            data: raw.or_else(|| self.payload.map(ToOwned::to_owned)),
            channels: Some(unless_empty(self.channels.clone(), "channels")?),
            ..EventInput::default()
        };
        Ok(NewEvent { options, ..NewEvent::parse(input)? })
    }
}

pub(crate) async fn create(
    State(api): State<Api>,
    MayPublish(operator): MayPublish,
    (Path { app: name, .. }, params): (Path, Params),
    Key(key): Key,
    TraceParent(parent): TraceParent,
    body: Body,
) -> Answer<Accepted<MessageOut>> {
    let (max, with_content) = (api.profile.max_payload, params.flag("with_content", true)?);
    let upload = api.uploads.read_publication(body, max + limits::BODY_SIZE).await?;
    let (text, _admitted) = upload.ok_or_else(|| Reason::over_size(max).on("payload"))?;
    let input: MessageIn<'_> = parse_object(&text)?;
    // Ids rise, so an answer that is lower than this one is that of an earlier request with the same key.
    let earliest: EventId = api.store.clock().new_id();
    loop {
        let remembered = api.names.get(&name);
        let workspace = match remembered.clone() {
            Some(workspace) => workspace,
            None => look_up(&api, &operator, &name, input.application.clone()).await?,
        };
        let event = input.event(&workspace)?;
        let mut message = unpublished(&event, with_content);
        let (profile, meant) = (api.profile.clone(), name.clone());
        let publication =
            Publication::of_event(event, key.as_ref())?.only_to(move |it| is_named(it, &profile.name, &meant));
        let published = timeout(DEADLINE, api.publisher.publish(publication.in_trace(parent.clone())));
        match published.await.unwrap_or(Err(Reason::Unavailable.into())) {
            // The application has been deleted, or its uid has changed.
            Err(error) if error.is_not_found() && remembered.is_some() => _ = api.names.remove(&name),
            Err(error) => return Err(Failure::from(error).renamed("uid", "eventId")),
            Ok(ids) => {
                message.id = ids.concat();
                message.event = EventId::parse_shown(&message.id).map_err(Error::fault)?;
                message.timestamp = message.event.created_at();
                return Ok(Accepted(match message.event < earliest {
                    true => first_answer(&api, workspace, message, with_content).await?,
                    false => message,
                }));
            }
        }
    }
}

async fn look_up(api: &Api, operator: &Operator, name: &str, carried: Option<ApplicationIn>) -> Answer<WorkspaceId> {
    let (api, operator, name) = (api.clone(), operator.clone(), name.to_owned());
    detached(async move {
        let workspace = named_or_carried(&api, &operator, &name, carried).await?;
        api.names.insert(name, workspace.clone());
        Ok(workspace)
    })
    .await?
}

/// The answer, but for its id and its time.
fn unpublished(event: &NewEvent, with_content: bool) -> MessageOut {
    let payload =
        || event.own_body().map_or_else(|| Payload::Published(event.data.clone()), |own| Payload::of(Some(&own.text)));
    MessageOut {
        event: EventId::MIN,
        id: String::new(),
        event_id: event.options.as_ref().and_then(|options| options.uid.clone()),
        event_type: event.event_type.clone(),
        channels: or_null(event.channels.clone()),
        payload: if with_content { payload() } else { Payload::left_out() },
        timestamp: Default::default(),
    }
}

/// A repeat may have had another body. While the first message waits in the outbox, only its id can be told.
async fn first_answer(api: &Api, workspace: WorkspaceId, repeat: MessageOut, with_content: bool) -> Answer<MessageOut> {
    let api = api.clone();
    detached(async move {
        // A key that may only publish has the right to this one answer.
        let caller = api.accounts.caller_in(&Operator::of_this_process(), &workspace).await?;
        shown(&api, &caller, &repeat.id, with_content)
            .await
            .or_else(|it| if it.is_not_found() { Ok(repeat) } else { Err(it) })
    })
    .await?
}
