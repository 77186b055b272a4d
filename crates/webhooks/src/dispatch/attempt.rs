//! Signs one request, sends it and reports what happened.

use std::sync::Arc;

use carteiro_model::{Attempt, Timestamp, profile::Profile};
use carteiro_net::EndpointUrl;
use carteiro_store::{Error, Result, Vault};
use http::{HeaderMap, HeaderName, HeaderValue, header::CONTENT_TYPE};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use super::{
    Dispatch,
    hand::Ticket,
    recorder::{Change, Report},
    standing::Standing,
    vitals::Vitals,
};
use crate::{deliveries::QueueRow, events::Body, signing::Signer};

/// A delivery with everything that sending it takes.
pub(super) struct Ready {
    pub row: QueueRow,
    pub body: Body,
    pub ticket: Ticket,
    pub _memory: Option<OwnedSemaphorePermit>,
}

/// What all the requests under one [`Standing`] have in common.
pub(super) struct Target {
    url: EndpointUrl,
    signer: Signer,
    profile: Arc<Profile>,
    fixed_headers: HeaderMap,
    signature: HeaderName,
    event_id: HeaderName,
    delivery_id: HeaderName,
    sequence: HeaderName,
    vitals: Arc<Vitals>,
    lease_ends: Instant,
}

impl Target {
    pub fn new(standing: &Standing, vitals: Arc<Vitals>, vault: &Vault, now: Timestamp) -> Result<Self> {
        let Standing { endpoint, workspace, .. } = standing;
        let profile = workspace.profile.clone();
        let branded = |name| HeaderName::try_from(format!("{}-{name}", profile.header_prefix)).map_err(Error::fault);
        let mut fixed_headers = HeaderMap::new();
        fixed_headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in endpoint.open_headers(vault)? {
            let mut value = HeaderValue::from_str(value.expose()).map_err(Error::fault)?;
            value.set_sensitive(true);
            fixed_headers.insert(HeaderName::try_from(name).map_err(Error::fault)?, value);
        }
        Ok(Self {
            url: EndpointUrl::parse(&endpoint.url).map_err(Error::fault)?,
            signer: endpoint.signer(vault, now)?,
            fixed_headers,
            signature: branded("Signature")?,
            event_id: branded("Event-Id")?,
            delivery_id: branded("Delivery-Id")?,
            sequence: branded("Sequence")?,
            lease_ends: standing.lease_ends(),
            profile,
            vitals,
        })
    }

    fn headers(&self, row: &QueueRow, body: &Body, now: Timestamp) -> Result<HeaderMap> {
        let value = |text: String| HeaderValue::try_from(text).map_err(Error::fault);
        let (event_id, seconds) = (self.profile.show_event_id(row.event_id), now.seconds());
        let standard_signature = self.signer.standard(&event_id, seconds, &body.bytes);
        let event_id = value(event_id)?;
        let mut headers = HeaderMap::with_capacity(self.fixed_headers.len() + 10);
        headers.extend(self.fixed_headers.iter().map(|(name, value)| (name.clone(), value.clone())));
        headers.insert(&self.signature, value(self.signer.branded(seconds, &body.bytes))?);
        headers.insert(&self.event_id, event_id.clone());
        headers.insert(&self.delivery_id, value(row.key.delivery.to_string())?);
        if let Some(sequence) = body.sequence {
            headers.insert(&self.sequence, sequence.into());
        }
        headers.insert("webhook-id", event_id);
        headers.insert("webhook-timestamp", seconds.into());
        headers.insert("webhook-signature", value(standard_signature)?);
        Ok(headers)
    }
}

/// Returns whether the endpoint accepted it. An error is a failure of ours, and leaves the delivery as it was.
pub(super) async fn attempt(
    dispatch: Arc<Dispatch>,
    target: Arc<Target>,
    ready: Ready,
    open_time: Timestamp,
    _socket: OwnedSemaphorePermit,
) -> Result<bool> {
    let Ready { row, body, ticket, _memory } = ready;
    let clock = dispatch.store.clock();
    let at = clock.now();
    let headers = target.headers(&row, &body, at)?;
    let outcome = dispatch.sender.post(&target.url, headers, body.bytes, dispatch.timing.request_deadline).await;
    let outcome = outcome.map_err(Error::fault)?;
    let attempt = Attempt {
        at,
        http_status: outcome.status.map(|status| status.as_u16()),
        error_code: outcome.error,
        duration_ms: outcome.duration.as_millis() as u32,
    };
    let number = row.history.len() + 1;
    log(&row, number, &attempt);
    target.vitals.note(&attempt, open_time);

    let change = if attempt.error_code.is_none() {
        Change::Succeeded(attempt)
    } else {
        let (now, window_start) = (clock.now(), row.window_start.unwrap_or(open_time));
        let elapsed = open_time.since(window_start) + now.since(at);
        let asked = outcome.retry_after.map(|asked| asked.wait(now)).unwrap_or_default();
        let wait = target.profile.next_wait(number, elapsed, asked, rand::random());
        Change::Failed { attempt, window_start, due_at: now + wait.unwrap_or_default(), exhausted: wait.is_none() }
    };
    dispatch.recorder.record(Report {
        row,
        change,
        ticket,
        vitals: target.vitals.clone(),
        lease_ends: target.lease_ends,
    });
    Ok(attempt.error_code.is_none())
}

/// A success is logged only at the debug level, since there can be tens of thousands a second.
fn log(row: &QueueRow, number: usize, attempt: &Attempt) {
    macro_rules! line {
        ($level:ident, $outcome:expr) => {
            tracing::$level!(
                delivery.id = %row.key.delivery,
                endpoint.id = %row.endpoint_id,
                attempt = number,
                outcome = $outcome,
                http_status = attempt.http_status,
                duration_ms = attempt.duration_ms,
                "delivery attempted"
            )
        };
    }
    match attempt.error_code {
        Some(code) => line!(info, code.as_str()),
        None => line!(debug, "succeeded"),
    }
}
