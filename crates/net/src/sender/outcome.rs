//! What becomes of a request: an outcome, which is the endpoint's, or a fault, which is ours.

use std::{
    io,
    num::IntErrorKind,
    time::{Duration, UNIX_EPOCH},
};

use carteiro_model::{ErrorCode, ErrorDetail, Timestamp};
use http::{Response, StatusCode, header::RETRY_AFTER};
use hyper::body::Incoming;
use rustix::io::Errno;

/// We could not make the request. It is no attempt against the endpoint.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(transparent)]
pub struct LocalFault(pub(crate) Fault);

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("this machine could not open a connection: {0}")]
    Shortage(Errno),
    #[error("the proxy of CARTEIRO_PROXY_URL cannot be reached, or does not answer")]
    ProxyDown,
    #[error(
        "the proxy of CARTEIRO_PROXY_URL refused a tunnel with {0}; check its credentials, and the ports it allows"
    )]
    ProxyRefused(u16),
}

impl LocalFault {
    pub(crate) fn of(error: &io::Error) -> Option<Self> {
        let is_shortage = |errno: &Errno| matches!(*errno, Errno::MFILE | Errno::NFILE | Errno::NOBUFS | Errno::NOMEM);
        let shortage = Errno::from_io_error(error).filter(is_shortage).map(|errno| Self(Fault::Shortage(errno)));
        shortage.or_else(|| error.get_ref()?.downcast_ref().copied())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub status: Option<StatusCode>,
    /// `None` for a success.
    pub error: Option<ErrorCode>,
    pub detail: Option<ErrorDetail>,
    /// Until the status line, or the failure.
    pub duration: Duration,
    /// Only from a 429 or a 503.
    pub retry_after: Option<RetryAfter>,
}

impl Outcome {
    /// A request that got no answer.
    pub fn failed(code: ErrorCode, detail: Option<ErrorDetail>, duration: Duration) -> Self {
        Self { status: None, error: Some(code), detail, duration, retry_after: None }
    }

    pub(super) fn answered(response: &Response<Incoming>, duration: Duration) -> Self {
        let error = match response.status().as_u16() {
            200..300 => None,
            300..400 => Some(ErrorCode::Redirect),
            _ => Some(ErrorCode::HttpStatus),
        };
        Self { status: Some(response.status()), error, detail: None, duration, retry_after: RetryAfter::of(response) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RetryAfter {
    Wait(Duration),
    Until(Timestamp),
}

impl RetryAfter {
    fn of(response: &Response<Incoming>) -> Option<Self> {
        let applies = matches!(response.status(), StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        let text = response.headers().get(RETRY_AFTER).filter(|_| applies)?.to_str().ok()?;
        match text.parse::<u64>() {
            Ok(seconds) => Some(Self::Wait(Duration::from_secs(seconds))),
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(Self::Wait(Duration::MAX)),
            Err(_) => {
                let date = httpdate::parse_http_date(text).ok()?;
                Some(Self::Until(Timestamp::EPOCH + date.duration_since(UNIX_EPOCH).ok()?))
            }
        }
    }

    pub fn wait(self, now: Timestamp) -> Duration {
        match self {
            Self::Wait(wait) => wait,
            Self::Until(time) => time.since(now),
        }
    }
}
