//! Reads the list of endpoints, and all that the page of one shows.

use carteiro_model::EndpointId;
use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use {
    super::{lists::within_list, rules::rules},
    crate::session::session,
};

use crate::{
    page_data::{EndpointDetail, EndpointList},
    problem::Problem,
    queries::{EndpointQuery, EndpointsQuery},
};

#[server(input = Json, endpoint = "list_endpoints")]
pub async fn list_endpoints(query: EndpointsQuery) -> Result<EndpointList, Problem> {
    let session = session()?;
    let rules = rules(&session, query.panel).await?;
    Ok(EndpointList { rules, endpoints: within_list(read::endpoints(&session, &query).await)? })
}

#[server(input = Json, endpoint = "show_endpoint")]
pub async fn show_endpoint(id: EndpointId, query: EndpointQuery) -> Result<EndpointDetail, Problem> {
    Ok(read::endpoint(&session()?, id, &query).await?)
}

#[cfg(feature = "ssr")]
mod read {
    use std::time::Duration;

    use carteiro_model::{
        Delivery, DeliveryFilter, DeliveryStatus, Endpoint, EndpointId, EventFilter, Ordering, Page, PageRequest,
        Reason, Timestamp,
    };
    use carteiro_net::readable_url;
    use carteiro_store::{Error, Result};

    use super::{EndpointDetail, EndpointQuery, EndpointsQuery, rules, within_list};
    use crate::{
        page_data::{EndpointRow, Log, OpenedDelivery, Planning, Rows},
        queries::Panel,
        server_fns::lists::{checked, for_a_list, page_request, rows, unless_gone},
        session::Session,
    };

    fn readable(endpoint: Endpoint) -> Endpoint {
        Endpoint { url: readable_url(&endpoint.url), ..endpoint }
    }

    pub async fn endpoints(
        Session { portal, caller, .. }: &Session,
        query: &EndpointsQuery,
    ) -> Result<Rows<EndpointRow>> {
        let (webhooks, search, request) =
            (&portal.webhooks, query.search.as_deref(), page_request(query.cursor.as_deref())?);
        let Page { data, next_cursor } = webhooks.endpoints(caller, search, request).await?;
        let health = webhooks.health(caller, &data.iter().map(|endpoint| endpoint.id).collect::<Vec<_>>()).await?;
        let row = |endpoint: Endpoint| {
            let health = health.get(&endpoint.id)?;
            Some(EndpointRow {
                endpoint: readable(for_a_list(endpoint)),
                failure: health.failure,
                success_rate: health.success_rate(),
            })
        };
        let page = Page { data: data.into_iter().filter_map(row).collect(), next_cursor };
        Ok(rows(page, webhooks.endpoints_before(caller, search, request).await?))
    }

    pub async fn endpoint(session: &Session, id: EndpointId, query: &EndpointQuery) -> Result<EndpointDetail> {
        let (webhooks, caller, rules) = (&session.portal.webhooks, &session.caller, rules(session, query.panel).await?);
        // The page stops polling once these have ended. They are read first, so that the rest is no older than they are.
        let recovery = match query.recovery {
            Some(recovery) => unless_gone(webhooks.recovery(caller, id, recovery).await)?,
            None => webhooks.active_recovery(caller, id).await?,
        };
        let log = log(session, id, query).await?;
        let mut health =
            webhooks.health(caller, &[id]).await?.remove(&id).ok_or_else(|| Reason::not_found("endpoint"))?;
        health.include(&attempts_in(&log));
        let planning = match (query.panel, query.plan()) {
            (Some(Panel::Confirm), Some(plan)) => match webhooks.count_recovery(caller, id, &plan).await {
                Err(Error::Refused(refusal)) => Some(Planning::Counted(Err(refusal))),
                counted => Some(Planning::Counted(Ok(counted?))),
            },
            (Some(Panel::Recover), _) => {
                let (yesterday, failing) = (log.read_at - Duration::from_hours(24), health.failure.map(|it| it.since));
                let oldest = webhooks.oldest_undelivered(caller, id).await?;
                [Some(yesterday), failing, oldest, query.since].into_iter().flatten().min().map(Planning::MissedSince)
            }
            _ => None,
        };
        let endpoint = readable(webhooks.endpoint(caller, id).await?);
        let blocking = match endpoint.ordering {
            Ordering::None => Vec::new(),
            _ => webhooks.blocking_deliveries(caller, id).await?,
        };
        Ok(EndpointDetail { endpoint, health, rules, log, blocking, recovery, planning })
    }

    async fn log(Session { portal, caller, .. }: &Session, id: EndpointId, query: &EndpointQuery) -> Result<Log> {
        let webhooks = &portal.webhooks;
        let open = async |delivery| {
            let logged = webhooks.logged_delivery(caller, id, delivery).await?;
            Ok(OpenedDelivery { logged, curl: webhooks.curl_command(caller, id, delivery).await? })
        };
        let opened = match query.delivery {
            Some(delivery) => unless_gone(open(delivery).await)?,
            None => None,
        };
        let deliveries = async {
            let (EventFilter { search, event_type, range }, status) = (checked(query.filter())?, query.status);
            let filter = DeliveryFilter { status, event_type, event_id: None, search, range, resolved: query.resolved };
            let request = page_request(query.cursor.as_deref())?;
            let held = PageRequest { before: request.before.or(query.from), ..request };
            let page = webhooks.deliveries(caller, id, &filter, held).await?;
            Ok(rows(page, webhooks.deliveries_before(caller, id, &filter, held).await?))
        };
        let mut deliveries = within_list(deliveries.await)?;
        // What comes before a first page is reached by Refresh, not by Previous.
        let first_page = deliveries.as_mut().ok().filter(|_| query.cursor.is_none());
        let hides_newer = first_page.and_then(|page| page.cursors.previous.take()).is_some();
        Ok(Log { deliveries, opened, read_at: portal.clock.now(), hides_newer })
    }

    /// When each attempt that the page shows was made, and whether it succeeded.
    fn attempts_in(log: &Log) -> Vec<(Timestamp, bool)> {
        let is_closed = |row: &&Delivery| log.opened.as_ref().is_none_or(|opened| opened.logged.delivery.id != row.id);
        let latest = |row: &Delivery| Some((row.last_attempt_at?, row.status == DeliveryStatus::Succeeded));
        let history = log.opened.iter().flat_map(|opened| &opened.logged.history).map(|logged| logged.attempt);
        let history = history.map(|attempt| (attempt.at, attempt.error_code.is_none()));
        log.rows().iter().filter(is_closed).filter_map(latest).chain(history).collect()
    }
}
