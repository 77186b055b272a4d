//! The attempts at one message, and those to one endpoint.

use std::sync::Arc;

use axum::{Json, extract::State};
use carteiro_model::{DeliveryId, Reason, TimeRange, Walk};
use carteiro_webhooks::EventRef;

use super::{
    status::Status,
    view::{AttemptOut, Found, shown},
};
use crate::{
    Api,
    auth::InApp,
    endpoints,
    error::{Answer, Failure},
    ids::AttemptId,
    input::Params,
    messages::{MessageFilter, MessageOut, add_payloads},
    paging::{List, Order, Paging},
};

struct AttemptFilter {
    message: MessageFilter,
    status: Option<u8>,
    /// The hundreds of the HTTP status, or 0 for no answer.
    class: Option<u16>,
}

impl AttemptFilter {
    fn parse(params: &Params) -> Answer<Self> {
        let class = params.one_of("status_code_class", &[0, 100, 200, 300, 400, 500])?;
        Ok(Self { message: MessageFilter::parse(params)?, status: Status::wanted(params)?, class })
    }

    fn takes(&self, found: &Found) -> bool {
        let range = self.message.range;
        (range.start()..range.end()).contains(&found.attempt.at)
            && self.message.takes(&found.event.view)
            && self.status.is_none_or(|status| status == found.status() as u8)
            && self.class.is_none_or(|class| class == found.attempt.http_status.unwrap_or(0) / 100 * 100)
    }
}

fn paging(params: &Params) -> Answer<Paging<AttemptId>> {
    Paging::parse(params, Order::Descending, AttemptId::parse)
}

/// `found` are in the order of the walk, and may be more than a page. `reached` is where the walk stopped, if that was
/// before the end.
async fn listed(
    api: &Api,
    app: &InApp,
    (params, paging): (&Params, Paging<AttemptId>),
    mut found: Vec<Found>,
    reached: Option<AttemptId>,
) -> Answer<Json<List<AttemptOut>>> {
    let (with_content, mut is_cut) = (params.flag("with_content", true)?, found.len() > paging.walk.limit);
    found.truncate(paging.walk.limit);
    let mut messages = Vec::new();
    if params.flag("with_msg", false)? {
        messages.extend(found.iter().map(|it| MessageOut::from(EventRef::clone(&it.event))));
        if with_content && add_payloads(api, &app.caller, &mut messages, |message| message).await? {
            found.truncate(messages.len());
            is_cut = true;
        }
    }
    let last = found.last().map(|it| it.id);
    let ends_at_last = is_cut || reached.zip(last).is_some_and(|(reached, last)| reached.delivery == last.delivery);
    let mut rows = shown(api, &app.caller, found, with_content).await?;
    rows.iter_mut().zip(messages).for_each(|(row, message)| row.msg = Some(message));
    Ok(Json(paging.list(rows, |row| &row.id, if ends_at_last { last } else { reached }.map(|id| id.to_string()))))
}

/// They are in the order of their times.
pub(crate) async fn of_message(State(api): State<Api>, app: InApp, params: Params) -> Answer<Json<List<AttemptOut>>> {
    let (filter, paging, mut found) =
        (AttemptFilter::parse(&params)?, paging(&params)?, Found::of_message(&api, &app).await?);
    found.sort_by_key(|it| (it.attempt.at, it.id));
    if paging.walk.is_descending {
        found.reverse();
    }
    if let Some(after) = paging.walk.after {
        let place = found.iter().position(|it| it.id == after);
        found.drain(..=place.ok_or_else(|| Failure::in_query(Reason::BadId, "iterator"))?);
    }
    if let Some(name) = Some(app.path.endpoint.as_str()).filter(|name| !name.is_empty()).or(params.text("endpoint_id"))
    {
        let endpoint = endpoints::find(&api, &app.caller, name).await?.id;
        found.retain(|it| it.endpoint == endpoint);
    }
    found.retain(|it| filter.takes(it));
    listed(&api, &app, (&params, paging), found, None).await
}

/// They are in the order of their deliveries, which is the only one that the log has an index for.
pub(crate) async fn of_endpoint(State(api): State<Api>, app: InApp, params: Params) -> Answer<Json<List<AttemptOut>>> {
    let (filter, paging, endpoint) = (AttemptFilter::parse(&params)?, paging(&params)?, app.endpoint(&api).await?);
    let (Walk { after, is_descending, limit }, url) = (paging.walk, Arc::from(endpoint.url));
    let pick = |event: &EventRef, delivery| {
        let mut found = Found::of_delivery(event.clone().into(), delivery, &url);
        found.retain(|it| {
            filter.takes(it) && after.is_none_or(|id| if is_descending { it.id < id } else { it.id > id })
        });
        if is_descending {
            found.reverse();
        }
        Some(found).filter(|found| !found.is_empty())
    };
    // The iterator's own delivery may have more attempts, so the walk starts just outside it.
    let outside = |id: AttemptId| if is_descending { id.delivery.successor() } else { id.delivery.predecessor() };
    let walk = Walk { after: after.map(outside), is_descending, limit };
    // An attempt can be a whole retry window later than its delivery.
    let range =
        TimeRange { since: filter.message.range.since.map(|it| it - api.profile.retry_window), ..filter.message.range };
    let page = api.webhooks.walk_deliveries(&app.caller, (range, endpoint.id), walk, pick).await?;
    let reached = page.next_cursor.map(|id| id.parse::<DeliveryId>()).transpose()?;
    let reached = reached.map(|delivery| AttemptId { delivery, number: if is_descending { 0 } else { u32::MAX } });
    listed(&api, &app, (&params, paging), page.data.into_iter().flatten().collect(), reached).await
}
