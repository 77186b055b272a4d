//! A message's status at an endpoint, which is that of its latest delivery there.

use axum::{Json, extract::State};
use carteiro_model::{DeliveryStatus, TimeRange, Timestamp};
use carteiro_webhooks::{Attempted, DeliveryCounts, EventRef};
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    Api,
    auth::InApp,
    endpoints::{self, EndpointOut},
    error::Answer,
    input::Params,
    messages::{self, MessageFilter, MessageOut},
    paging::List,
};

/// It is written as two members: its number, and its name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Success = 0,
    Pending = 1,
    Fail = 2,
    /// A retry is scheduled.
    Sending = 3,
    Canceled = 4,
}

impl Status {
    pub fn wanted(params: &Params) -> Answer<Option<u8>> {
        params.one_of("status", &[0, 1, 2, 3, 4])
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut members = serializer.serialize_map(None)?;
        members.serialize_entry("status", &(*self as u8))?;
        members.serialize_entry("statusText", ["success", "pending", "fail", "sending", "canceled"][*self as usize])?;
        members.end()
    }
}

/// A message or an endpoint, with the status of the one at the other.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WithStatus<Row> {
    #[serde(flatten)]
    row: Row,
    #[serde(flatten)]
    status: Status,
    next_attempt: Option<Timestamp>,
}

impl<Row> WithStatus<Row> {
    /// `None` if there are no `deliveries`. Only a library that asks for `expanded_statuses` can read `Canceled`.
    fn new<'a>(row: Row, deliveries: impl Iterator<Item = &'a Attempted>, is_expanded: bool) -> Option<Self> {
        let latest =
            deliveries.map(|it| &it.delivery).max_by_key(|it| (it.last_attempt_at.unwrap_or(it.created_at), it.id))?;
        let status = match latest.status {
            DeliveryStatus::Succeeded => Status::Success,
            DeliveryStatus::Pending if latest.attempts == 0 => Status::Pending,
            DeliveryStatus::Pending if latest.next_attempt_at.is_some() => Status::Sending,
            DeliveryStatus::Cancelled if is_expanded => Status::Canceled,
            _ => Status::Fail,
        };
        Some(Self { row, status, next_attempt: latest.next_attempt_at })
    }
}

pub(crate) async fn messages_of_endpoint(
    State(api): State<Api>,
    app: InApp,
    params: Params,
) -> Answer<Json<List<WithStatus<MessageOut>>>> {
    let (filter, paging, wanted) =
        (MessageFilter::parse(&params)?, messages::paging(&params)?, Status::wanted(&params)?);
    let (endpoint, is_expanded) = (app.endpoint(&api).await?.id, params.flag("expanded_statuses", false)?);
    let pick = |event: EventRef, deliveries: Vec<Attempted>| {
        let message = filter.takes(&event.view).then(|| MessageOut::from(event))?;
        WithStatus::new(message, deliveries.iter(), is_expanded)
            .filter(|it| wanted.is_none_or(|status| status == it.status as u8))
    };
    let page = api.webhooks.walk_events(&app.caller, (filter.range, Some(endpoint)), paging.walk, pick).await?;
    Ok(Json(messages::listed(&api, &app.caller, (&params, paging), page, |it| &mut it.row, |it| &it.row.id).await?))
}

pub(crate) async fn endpoints_of_message(
    State(api): State<Api>,
    app: InApp,
    params: Params,
) -> Answer<Json<List<WithStatus<EndpointOut>>>> {
    let deliveries = api.webhooks.attempts_of(&app.caller, &app.message(&api).await?).await?;
    let is_expanded = params.flag("expanded_statuses", false)?;
    let rows = api.webhooks.all_endpoints(&app.caller).await?.into_iter().filter_map(|endpoint| {
        let (id, theirs) = (endpoint.id, deliveries.iter());
        Some((id, WithStatus::new(EndpointOut::from(endpoint), theirs.filter(|it| it.endpoint == id), is_expanded)?))
    });
    Ok(Json(endpoints::page(&params, rows.collect(), |it| &it.row.id)?))
}

#[derive(Serialize)]
pub(crate) struct Stats {
    success: u64,
    pending: u64,
    sending: u64,
    fail: u64,
    canceled: u64,
}

pub(crate) async fn stats(State(api): State<Api>, app: InApp, params: Params) -> Answer<Json<Stats>> {
    let range = TimeRange { since: params.time("since")?, until: params.time("until")? };
    let DeliveryCounts { waiting, retrying, succeeded, failed, cancelled } =
        api.webhooks.count_deliveries(&app.caller, app.endpoint(&api).await?.id, range).await?;
    Ok(Json(Stats { success: succeeded, pending: waiting, sending: retrying, fail: failed, canceled: cancelled }))
}
