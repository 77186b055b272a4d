//! Reads the event log, and sends or erases its events.

use carteiro_model::EndpointId;
use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use {
    super::{
        lists::{checked, for_a_list, page_request, rows, unless_gone, within_list},
        rules::rules,
    },
    crate::{
        page_data::ShownEvents,
        session::{Session, session},
    },
    carteiro_model::{PageRequest, limits},
    carteiro_store::idempotency::IdempotencyKey,
    carteiro_webhooks::Erase,
};

use crate::{outcome::Outcome, page_data::EventLog, problem::Problem, queries::EventsQuery};

#[server(input = Json, endpoint = "show_events")]
pub async fn show_events(query: EventsQuery) -> Result<EventLog, Problem> {
    let session = session()?;
    let (webhooks, caller, rules) = (&session.portal.webhooks, &session.caller, rules(&session, None).await?);
    let list = async {
        let (filter, request) = (checked(query.filter())?, page_request(query.cursor.as_deref())?);
        Ok(rows(
            webhooks.events(caller, &filter, request).await?,
            webhooks.events_before(caller, &filter, request).await?,
        ))
    };
    let shown = match &query.event {
        None => ShownEvents::List(within_list(list.await)?),
        Some(id) => match unless_gone(webhooks.event(caller, id).await)? {
            None => ShownEvents::Gone,
            Some(event) => {
                let all = PageRequest { before: None, limit: limits::ENDPOINTS };
                ShownEvents::One(event, webhooks.endpoints(caller, None, all).await?.map(for_a_list).data)
            }
        },
    };
    Ok(EventLog { rules, shown, read_at: session.portal.clock.now() })
}

#[server(endpoint = "send_event")]
pub async fn send_event(event: String, endpoint: EndpointId, key: String) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.webhooks.send_event(&caller, &event, endpoint, Some(&IdempotencyKey::parse(&key)?)).await?;
    Ok(Outcome::EventQueued)
}

/// Erases `event` if that is given, and otherwise every event about `subject`.
#[server(endpoint = "erase_events")]
pub async fn erase_events(event: Option<String>, subject: Option<String>, key: String) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    let asked =
        event.filter(|id| !id.is_empty()).map_or_else(|| Erase::Subject(subject.unwrap_or_default()), Erase::Event);
    let erased = portal.webhooks.erase(&caller, &asked, Some(&IdempotencyKey::parse(&key)?)).await;
    match erased.map_err(Problem::from) {
        Ok(erasure) => Ok(Outcome::Erased(erasure.events)),
        // The form has no field to show it at.
        Err(problem) if problem.status() == 404 => Err(carteiro_model::Reason::not_found("event").into()),
        Err(problem) => Err(problem),
    }
}
