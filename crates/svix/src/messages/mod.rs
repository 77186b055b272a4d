//! Messages, each of which is an event.

mod filter;
mod publish;

use axum::{Json, extract::State, response::NoContent};
use carteiro_accounts::Caller;
use carteiro_model::{EventId, Page, Timestamp};
use carteiro_webhooks::{Erase, EventRef};
pub(crate) use filter::MessageFilter;
pub(crate) use publish::create;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    Api,
    auth::InApp,
    error::Answer,
    input::{Params, or_null},
    paging::{List, Order, Paging},
};

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Payload {
    /// Byte for byte.
    Published(Box<RawValue>),
    Made(Value),
}

impl Payload {
    fn left_out() -> Self {
        Self::Made(json!({}))
    }

    /// `text` is `None` if it has been erased. Libraries need an object, which a raw payload may not be.
    fn of(text: Option<&str>) -> Self {
        let Some(text) = text else { return Self::Made(json!({ "expired": true })) };
        as_object(text).map_or_else(|| Self::Made(json!({ "raw": text })), Self::Published)
    }
}

fn as_object(text: &str) -> Option<Box<RawValue>> {
    serde_json::from_str::<Box<RawValue>>(text).ok().filter(|value| value.get().starts_with('{'))
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MessageOut {
    #[serde(skip)]
    event: EventId,
    pub id: String,
    event_id: Option<String>,
    event_type: String,
    channels: Option<Vec<String>>,
    payload: Payload,
    timestamp: Timestamp,
}

/// Without its payload.
impl From<EventRef> for MessageOut {
    fn from(EventRef { id, view, .. }: EventRef) -> Self {
        Self {
            event: id,
            id: view.id,
            event_id: view.uid,
            event_type: view.event_type,
            channels: or_null(view.channels),
            payload: Payload::left_out(),
            timestamp: view.created_at,
        }
    }
}

impl InApp {
    pub async fn message(&self, api: &Api) -> Answer<EventRef> {
        Ok(api.webhooks.event_named(&self.caller, &self.path.message).await?)
    }
}

/// Gives the message of each row its payload. It drops the rows that would make the answer too large, and returns
/// whether there were any.
pub(crate) async fn add_payloads<Row>(
    api: &Api,
    caller: &Caller,
    rows: &mut Vec<Row>,
    message: impl Fn(&mut Row) -> &mut MessageOut,
) -> Answer<bool> {
    let ids = Vec::from_iter(rows.iter_mut().map(|row| message(row).event));
    let texts = api.webhooks.data_of(caller, &ids).await?;
    rows.truncate(texts.len());
    rows.iter_mut().zip(texts).for_each(|(row, text)| message(row).payload = Payload::of(text.as_deref()));
    Ok(rows.len() < ids.len())
}

/// `name` is an id or an `eventId`.
pub(crate) async fn shown(api: &Api, caller: &Caller, name: &str, with_content: bool) -> Answer<MessageOut> {
    let mut message = MessageOut::from(api.webhooks.event_named(caller, name).await?);
    if with_content {
        message.payload = Payload::of(api.webhooks.data_of(caller, &[message.event]).await?.pop().flatten().as_deref());
    }
    Ok(message)
}

pub(crate) fn paging(params: &Params) -> Answer<Paging<EventId>> {
    Paging::parse(params, Order::Descending, |id| EventId::parse_shown(id).ok())
}

/// The list of a page of rows that are each about one message.
pub(crate) async fn listed<Row>(
    api: &Api,
    caller: &Caller,
    (params, paging): (&Params, Paging<EventId>),
    Page { data: mut rows, next_cursor }: Page<Row>,
    message: impl Fn(&mut Row) -> &mut MessageOut,
    id: impl Fn(&Row) -> &str,
) -> Answer<List<Row>> {
    let mut resume_after = next_cursor.map(|id| id.parse().map(|id| api.profile.show_event_id(id))).transpose()?;
    if params.flag("with_content", true)? && add_payloads(api, caller, &mut rows, message).await? {
        resume_after = rows.last().map(|row| id(row).to_owned());
    }
    Ok(paging.list(rows, id, resume_after))
}

pub(crate) async fn list(State(api): State<Api>, app: InApp, params: Params) -> Answer<Json<List<MessageOut>>> {
    let (filter, paging) = (MessageFilter::parse(&params)?, paging(&params)?);
    let pick = |event: EventRef, _| filter.takes(&event.view).then(|| MessageOut::from(event));
    let page = api.webhooks.walk_events(&app.caller, (filter.range, None), paging.walk, pick).await?;
    Ok(Json(listed(&api, &app.caller, (&params, paging), page, |message| message, |message| &message.id).await?))
}

pub(crate) async fn read(State(api): State<Api>, app: InApp, params: Params) -> Answer<Json<MessageOut>> {
    Ok(Json(shown(&api, &app.caller, &app.path.message, params.flag("with_content", true)?).await?))
}

pub(crate) async fn erase(State(api): State<Api>, app: InApp) -> Answer<NoContent> {
    app.require_operator()?;
    api.webhooks.erase(&app.caller, &Erase::Event(app.message(&api).await?.view.id), None).await?;
    Ok(NoContent)
}
