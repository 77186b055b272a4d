//! An attempt under Svix's names.

use std::{collections::HashMap, sync::Arc};

use carteiro_accounts::Caller;
use carteiro_model::{Attempt, EndpointId, Timestamp, Trigger};
use carteiro_webhooks::{Attempted, EventRef};
use serde::Serialize;

use super::status::Status;
use crate::{
    Api,
    auth::InApp,
    error::Answer,
    ids::{self, AttemptId},
    messages::MessageOut,
};

/// One attempt, with what it was an attempt at.
pub(super) struct Found {
    pub id: AttemptId,
    pub endpoint: EndpointId,
    pub attempt: Attempt,
    pub event: Arc<EventRef>,
    delivery: Arc<Attempted>,
    url: Arc<str>,
}

impl Found {
    /// Oldest first. `url` is the one that the endpoint has now, since an attempt does not keep its own.
    pub fn of_delivery(event: Arc<EventRef>, delivery: Attempted, url: &Arc<str>) -> Vec<Self> {
        let delivery = Arc::new(delivery);
        let found = |(attempt, number): (&Attempt, u32)| Self {
            id: AttemptId { delivery: delivery.delivery.id, number },
            endpoint: delivery.endpoint,
            attempt: *attempt,
            event: event.clone(),
            delivery: delivery.clone(),
            url: url.clone(),
        };
        delivery.history.iter().zip(1..).map(found).collect()
    }

    /// Those of the message in the path, to the endpoints that still exist, in no order.
    pub async fn of_message(api: &Api, app: &InApp) -> Answer<Vec<Self>> {
        let (event, endpoints) = (Arc::new(app.message(api).await?), api.webhooks.all_endpoints(&app.caller).await?);
        let urls: HashMap<_, Arc<str>> = endpoints.into_iter().map(|it| (it.id, it.url.into())).collect();
        let attempts = |delivery: Attempted| {
            urls.get(&delivery.endpoint).map(|url| Self::of_delivery(event.clone(), delivery, url))
        };
        Ok(api.webhooks.attempts_of(&app.caller, &event).await?.into_iter().filter_map(attempts).flatten().collect())
    }

    /// Its place in its delivery's history.
    pub fn index(&self) -> usize {
        self.id.number as usize - 1
    }

    pub fn status(&self) -> Status {
        if self.attempt.error_code.is_none() { Status::Success } else { Status::Fail }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AttemptOut {
    pub id: String,
    msg_id: String,
    endpoint_id: String,
    url: Arc<str>,
    timestamp: Timestamp,
    response: String,
    /// 0 if there was no answer.
    response_status_code: u16,
    response_duration_ms: u32,
    #[serde(flatten)]
    status: Status,
    /// 1 if someone asked for it.
    trigger_type: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub msg: Option<MessageOut>,
}

pub(super) async fn shown(
    api: &Api,
    caller: &Caller,
    found: Vec<Found>,
    with_content: bool,
) -> Answer<Vec<AttemptOut>> {
    let responses = match with_content {
        true => api.webhooks.responses_of(caller, &Vec::from_iter(found.iter().map(|it| &*it.delivery))).await?,
        false => HashMap::new(),
    };
    let show = |found: Found| {
        let Attempt { at, http_status, error_code, error_detail, duration_ms } = found.attempt;
        // With no answer, the cause stands in its place.
        let cause = error_detail.map(|it| it.as_str()).or(error_code.map(|it| it.as_str()));
        let cause = cause.filter(|_| with_content && http_status.is_none());
        let response = responses.get(&(found.id.delivery, found.index())).map(|response| response.body.as_str());
        AttemptOut {
            id: found.id.to_string(),
            msg_id: found.event.view.id.clone(),
            endpoint_id: ids::of_endpoint(found.endpoint),
            timestamp: at,
            response: response.or(cause).unwrap_or_default().into(),
            response_status_code: http_status.unwrap_or(0),
            response_duration_ms: duration_ms,
            status: found.status(),
            trigger_type: (found.delivery.delivery.trigger != Trigger::Automatic).into(),
            url: found.url,
            msg: None,
        }
    };
    Ok(found.into_iter().map(show).collect())
}
