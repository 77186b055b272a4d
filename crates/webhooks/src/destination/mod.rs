//! A [`Destination`] is where an endpoint's messages go. It adds the headers, signs the body and makes the request.
//! Everything that the engine knows of HTTP is in this module.

mod curl;
mod custom_headers;
mod headers;
pub mod signing;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use carteiro_model::{
    Attempt, CapturedResponse, DeliveryId, EndpointId, ErrorCode, EventId, Failure, WorkspaceId,
    profile::{Profile, TEST_EVENT},
};
use carteiro_net::{EndpointUrl, Outcome, Sender};
use carteiro_store::{Clock, Error, Result};
pub(crate) use curl::curl_command;
pub(crate) use custom_headers::{CustomHeaders, check_custom_headers};
use headers::Headers;
use http::StatusCode;
use signing::Signer;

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
    sender: Sender,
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
}

pub(crate) struct Sent {
    pub attempt: Attempt,
    pub response: Option<CapturedResponse>,
    /// How long the receiver asked us to wait before trying again, or zero.
    pub retry_after: Duration,
}

impl Destination {
    pub fn new(settings: Settings<'_>, sender: Sender, clock: Clock) -> Result<Self> {
        let Settings { workspace, endpoint, url, signer, headers, profile, timeout } = settings;
        let url = EndpointUrl::parse_under(url, profile.plain_http).map_err(Error::fault)?;
        let headers = Headers::new(profile.clone(), Some(signer), headers)?;
        Ok(Self { workspace, endpoint, profile, url, headers, timeout, sender, clock })
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// A 2xx is a success. Any other answer, or none, is an `Ok` whose attempt has an `error_code`. An `Err` means that
    /// we could not make the request, which never counts against the endpoint.
    ///
    /// The body is dropped once it has been written. `body_again` is awaited only if the request has to be repeated
    /// because the receiver closed a kept-alive connection.
    pub async fn send(
        &self,
        message: Message<'_>,
        body: Bytes,
        body_again: impl Future<Output = Option<Bytes>>,
    ) -> Result<Sent> {
        let at = self.clock.now();
        // These include the signatures. Receivers compare a signature's time with their own, so it is this machine's.
        let with_headers =
            |body: Bytes| self.headers.of(&message, &body, self.clock.uncorrected_now()).map(|headers| (headers, body));
        let repeat = async { with_headers(body_again.await?).ok() };
        let is_test = message.is_example || message.event_type == TEST_EVENT;
        let is_kept = |outcome: &Outcome| self.profile.response_capture.keeps(outcome.error.is_some(), is_test);
        let posted = self.sender.post_and_capture(&self.url, with_headers(body)?, repeat, self.timeout, is_kept).await;
        let (outcome, response) = posted.map_err(Error::fault)?;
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
