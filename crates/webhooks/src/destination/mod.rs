//! A [`Destination`] is where an endpoint's messages go. It adds the headers, signs the body and makes the request.
//! Everything that the engine knows of HTTP is in this module.

mod client;
mod curl;
mod custom_headers;
mod headers;
mod oauth2;
mod redaction;
pub mod signing;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use carteiro_model::{
    Attempt, CapturedResponse, DeliveryId, EndpointId, ErrorCode, EventId, Failure, WorkspaceId,
    profile::{Profile, TEST_EVENT},
};
use carteiro_net::{EndpointUrl, Outcome};
use carteiro_store::{Clock, Error, Result};
use carteiro_traces::{AttemptFacts, AttemptSpan};
use client::Authorization;
pub(crate) use client::{Client, ClientSettings, Clients, Credentials};
pub(crate) use curl::curl_command;
pub(crate) use custom_headers::{CustomHeaders, check_custom_headers};
use headers::Headers;
use http::{HeaderValue, StatusCode, header::AUTHORIZATION};
use oauth2::Tokens;
use signing::Signer;
use tokio::time::Instant;

/// An endpoint's settings, with its secrets decrypted.
pub(crate) struct Settings<'a> {
    pub workspace: WorkspaceId,
    pub endpoint: EndpointId,
    pub url: &'a str,
    pub signer: Signer,
    pub headers: CustomHeaders,
    pub profile: Arc<Profile>,
    pub timeout: Duration,
}

pub(crate) struct Destination {
    workspace: WorkspaceId,
    endpoint: EndpointId,
    profile: Arc<Profile>,
    url: EndpointUrl,
    headers: Headers,
    timeout: Duration,
    client: Arc<Client>,
    clock: Clock,
}

/// What goes in the headers of one attempt, and in its log line.
pub(crate) struct Message<'a> {
    pub delivery: DeliveryId,
    pub event: EventId,
    pub event_type: &'a str,
    /// Counted from 1.
    pub attempt_number: usize,
    pub sequence: Option<i64>,
    /// Its event is a type's example, which someone sent as a test.
    pub is_example: bool,
    /// Its body was made by the endpoint's template.
    pub has_template: bool,
    /// That of the event's own body, if it has one.
    pub content_type: Option<&'a str>,
}

/// Whether an event was sent by someone who wanted to try an endpoint.
pub(crate) fn is_test(event_type: &str, is_example: bool) -> bool {
    is_example || event_type == TEST_EVENT
}

type Posted = (Outcome, Option<CapturedResponse>);

pub(crate) struct Sent {
    pub attempt: Attempt,
    pub response: Option<CapturedResponse>,
    /// How long the receiver asked us to wait before trying again, or zero.
    pub retry_after: Duration,
}

impl Destination {
    pub fn new(settings: Settings<'_>, client: Arc<Client>, clock: Clock) -> Result<Self> {
        let Settings { workspace, endpoint, url, signer, headers, profile, timeout } = settings;
        let url = EndpointUrl::parse_under(url, profile.plain_http).map_err(Error::fault)?;
        let headers = Headers::new(profile.clone(), Some(signer), headers)?;
        Ok(Self { workspace, endpoint, profile, url, headers, timeout, client, clock })
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// `None` while traces are off. The receiver is told nothing of it.
    pub fn start_span(&self, message: &Message<'_>, parent: Option<&str>) -> Option<AttemptSpan> {
        AttemptSpan::start(parent, || AttemptFacts {
            workspace: &self.workspace,
            endpoint: self.endpoint,
            server: (self.url.host(), self.url.port()),
            event_id: self.profile.show_event_id(message.event),
            event_type: message.event_type,
            delivery: message.delivery,
            number: message.attempt_number,
        })
    }

    /// A 2xx is a success. Any other answer, or none, is an `Ok` whose attempt has an `error_code`. An `Err` means that
    /// we could not make the request, which never counts against the endpoint.
    ///
    /// The body is dropped once it has been written. `body_again` is called only if the request has to be repeated,
    /// because the receiver closed a kept-alive connection or refused a token.
    pub async fn send<Again: Future<Output = Option<Bytes>>>(
        &self,
        message: Message<'_>,
        body: Bytes,
        body_again: impl Fn() -> Again,
    ) -> Result<Sent> {
        let at = self.clock.now();
        let (outcome, response) = match &self.client.authorization {
            // Boxed, or every attempt would carry the size of its two further requests.
            Authorization::OAuth2(tokens) => Box::pin(self.post_with_token(tokens, &message, body, body_again)).await?,
            fixed => {
                let header = if let Authorization::Basic(header) = fixed { Some(header) } else { None };
                self.post(&message, header, body, &body_again, self.timeout).await?
            }
        };
        let attempt = Attempt {
            at,
            http_status: outcome.status.map(|status| status.as_u16()),
            error_code: outcome.error,
            error_detail: outcome.detail,
            duration_ms: outcome.duration.as_millis() as u32,
        };
        self.log(&message, &attempt);
        let retry_after = outcome.retry_after.map(|asked| asked.wait(self.clock.uncorrected_now()));
        Ok(Sent { attempt, response, retry_after: retry_after.unwrap_or_default() })
    }

    async fn post<Again: Future<Output = Option<Bytes>>>(
        &self,
        message: &Message<'_>,
        authorization: Option<&HeaderValue>,
        body: Bytes,
        body_again: &impl Fn() -> Again,
        timeout: Duration,
    ) -> Result<Posted> {
        let with_headers = |body: Bytes| {
            // These include the signatures. Receivers compare a signature's time with their own, so it is this machine's.
            let mut headers = self.headers.of(message, &body, self.clock.uncorrected_now())?;
            authorization.map(|value| headers.insert(AUTHORIZATION, value.clone()));
            Ok::<_, Error>((headers, body))
        };
        let repeat = async { with_headers(body_again().await?).ok() };
        let is_test = is_test(message.event_type, message.is_example);
        let is_kept = |outcome: &Outcome| self.profile.response_capture.keeps(outcome.error.is_some(), is_test);
        let posted = self.client.sender.post_and_capture(&self.url, with_headers(body)?, repeat, timeout, is_kept);
        let (outcome, mut response) = posted.await.map_err(Error::fault)?;
        if let Some(response) = &mut response {
            redaction::redact(&mut response.body, self.headers.secret_values().chain(authorization));
        }
        Ok((outcome, response))
    }

    /// After a 401 it gets another token and posts once more. All of that is one attempt, within one timeout.
    async fn post_with_token<Again: Future<Output = Option<Bytes>>>(
        &self,
        tokens: &Tokens,
        message: &Message<'_>,
        mut body: Bytes,
        body_again: impl Fn() -> Again,
    ) -> Result<Posted> {
        let (started, mut refused) = (Instant::now(), None);
        let until = started + self.timeout;
        loop {
            let token = match tokens.get(&self.client.sender, refused.as_ref(), until).await? {
                Ok(token) => token,
                Err((code, detail)) => return Ok((Outcome::failed(code, Some(detail), started.elapsed()), None)),
            };
            let before = started.elapsed();
            let posted = self.post(message, Some(&token.header), body, &body_again, until - Instant::now());
            let (mut outcome, response) = posted.await?;
            outcome.duration += before;
            if outcome.status != Some(StatusCode::UNAUTHORIZED) || refused.is_some() {
                return Ok((outcome, response));
            }
            let Some(again) = body_again().await else { return Ok((outcome, response)) };
            (body, refused) = (again, Some(token));
        }
    }

    /// A success is logged only at the debug level, since there can be tens of thousands a second.
    fn log(&self, message: &Message<'_>, attempt: &Attempt) {
        macro_rules! line {
            ($level:ident, $outcome:expr) => {
                tracing::$level!(
                    delivery.id = %message.delivery,
                    endpoint.id = %self.endpoint,
                    workspace.id = %self.workspace,
                    event.id = %self.profile.show_event_id(message.event),
                    event.r#type = message.event_type,
                    attempt = message.attempt_number,
                    outcome = $outcome,
                    detail = attempt.error_detail.map(|detail| detail.as_str()),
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
}

/// Whether the receiver said that it is gone for good.
pub(crate) fn is_gone(failure: &Failure) -> bool {
    failure.error_code == ErrorCode::HttpStatus && failure.http_status == Some(StatusCode::GONE.as_u16())
}
