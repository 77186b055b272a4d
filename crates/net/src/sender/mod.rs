//! One HTTP request, and what became of it.

mod capture;
mod classify;
mod connector;

use std::{
    io,
    net::SocketAddr,
    num::IntErrorKind,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use bytes::Bytes;
use carteiro_model::{CapturedResponse, ErrorCode, ErrorDetail, Timestamp};
use classify::classify;
use connector::{Connector, was_stale};
use http::{
    HeaderMap, HeaderValue, Method, Request, Response, StatusCode,
    header::{ACCEPT, RETRY_AFTER, USER_AGENT},
};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_util::{
    client::legacy::Client,
    rt::{TokioExecutor, TokioTimer},
};
use rustix::io::Errno;
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsConnector;

use crate::{AddressGuard, EndpointUrl, resolver::GuardedResolver, tls};

const AGENT: HeaderValue = HeaderValue::from_static(concat!("Carteiro/", env!("CARGO_PKG_VERSION")));
/// How long a response's body is waited for, once its status has come.
const DRAIN_TIME: Duration = Duration::from_millis(500);
const IDLE_PER_HOST: usize = 4_096;
const IDLE_CONNECTION: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub struct NetSettings {
    pub guard: AddressGuard,
    /// PEM certificates to trust beside the system's.
    pub extra_roots: Option<Vec<u8>>,
    pub name_servers: Vec<SocketAddr>,
}

impl NetSettings {
    /// Fails if `extra_roots` holds no certificate.
    pub fn check(&self) -> Result<(), SetupError> {
        tls::parse_roots(self.extra_roots.as_deref()).map(drop)
    }

    pub(crate) fn resolver(&self) -> Result<GuardedResolver, SetupError> {
        GuardedResolver::new(&self.name_servers, self.guard.clone())
            .map_err(|error| SetupError::Resolver(error.to_string()))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("CARTEIRO_CA_FILE holds no usable certificate; name a file of PEM certificates")]
    Roots,
    #[error("the system's name servers could not be read ({0}); set CARTEIRO_DNS_SERVERS")]
    Resolver(String),
    #[error("TLS could not be set up ({0}); install the system's CA certificates, and check CARTEIRO_CA_FILE")]
    Tls(String),
}

/// We could not make the request. It is no attempt against the endpoint.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("this machine could not open a connection: {0}")]
pub struct LocalFault(Errno);

impl LocalFault {
    pub(crate) fn of(error: &io::Error) -> Option<Self> {
        let is_shortage = |errno: &Errno| matches!(*errno, Errno::MFILE | Errno::NFILE | Errno::NOBUFS | Errno::NOMEM);
        Errno::from_io_error(error).filter(is_shortage).map(Self)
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

/// It follows no redirect, uses no proxy and decompresses nothing.
#[derive(Clone)]
pub struct Sender {
    anywhere: Clients,
    /// For plain HTTP that may go only to allowed networks. It must not use the others' connections, which may be public.
    allowed_networks: Clients,
    guard: AddressGuard,
}

#[derive(Clone)]
struct Clients {
    pooled: Client<Connector, Full<Bytes>>,
    /// Opens a connection for each request.
    unpooled: Client<Connector, Full<Bytes>>,
}

impl Clients {
    fn new(connector: Connector) -> Self {
        let client = |idle_per_host| {
            Client::builder(TokioExecutor::new())
                .http1_title_case_headers(true)
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_CONNECTION)
                .pool_max_idle_per_host(idle_per_host)
                .build(connector.clone())
        };
        // Many endpoints can share a host, and a smaller pool would have them shake hands over and over.
        Self { pooled: client(IDLE_PER_HOST), unpooled: client(0) }
    }
}

impl Sender {
    pub fn new(settings: &NetSettings) -> Result<Self, SetupError> {
        let mut config = tls::client_config(settings.extra_roots.as_deref())?;
        config.alpn_protocols = vec![b"http/1.1".into()];
        let (resolver, tls) = (settings.resolver()?, TlsConnector::from(Arc::new(config)));
        Ok(Self {
            allowed_networks: Clients::new(Connector::new(resolver.only_allowed(), tls.clone())),
            anywhere: Clients::new(Connector::new(resolver, tls)),
            guard: settings.guard.clone(),
        })
    }

    /// `deadline` covers everything from DNS to the end of the response.
    ///
    /// If the request went into a kept-alive connection that then closed with no byte of an answer, it is sent once
    /// more, on a new connection and within the same deadline.
    pub async fn post(
        &self,
        url: &EndpointUrl,
        headers: HeaderMap,
        body: Bytes,
        deadline: Duration,
    ) -> Result<Outcome, LocalFault> {
        self.post_or_repeat(url, (headers.clone(), body.clone()), async { Some((headers, body)) }, deadline).await
    }

    /// As [`Sender::post`], but the body is dropped as soon as it has been written, so a slow answer holds no memory.
    /// `repeat` gives the request again if it is needed. Once begun, that future always runs to its end.
    pub async fn post_or_repeat(
        &self,
        url: &EndpointUrl,
        request: (HeaderMap, Bytes),
        repeat: impl Future<Output = Option<(HeaderMap, Bytes)>>,
        deadline: Duration,
    ) -> Result<Outcome, LocalFault> {
        Ok(self.post_and_capture(url, request, repeat, deadline, |_| false).await?.0)
    }

    /// As [`Sender::post_or_repeat`], and also returns the start of the response if `is_wanted` says so.
    pub async fn post_and_capture(
        &self,
        url: &EndpointUrl,
        request: (HeaderMap, Bytes),
        repeat: impl Future<Output = Option<(HeaderMap, Bytes)>>,
        deadline: Duration,
        is_wanted: impl FnOnce(&Outcome) -> bool,
    ) -> Result<(Outcome, Option<CapturedResponse>), LocalFault> {
        let started = Instant::now();
        let failed = |(code, detail)| {
            (Outcome { status: None, error: Some(code), detail, duration: started.elapsed(), retry_after: None }, None)
        };
        // The resolver never sees a literal address, and the guard may have changed since this one was registered.
        if url.is_blocked(&self.guard) {
            return Ok(failed((ErrorCode::BlockedAddress, None)));
        }
        let clients = if url.needs_allowed_network() { &self.allowed_networks } else { &self.anywhere };
        let mut answer = timeout_at(started + deadline, clients.pooled.request(post(url, request))).await;
        if matches!(&answer, Ok(Err(error)) if was_stale(error, started))
            && let Some(request) = repeat.await
        {
            answer = timeout_at(started + deadline, clients.unpooled.request(post(url, request))).await;
        }
        let response = match answer {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => return classify(&error).map(failed),
            Err(_) => return Ok(failed((ErrorCode::Timeout, None))),
        };
        let (status, duration, retry_after) = (response.status(), started.elapsed(), RetryAfter::of(&response));
        let error = match status.as_u16() {
            200..300 => None,
            300..400 => Some(ErrorCode::Redirect),
            _ => Some(ErrorCode::HttpStatus),
        };
        let outcome = Outcome { status: Some(status), error, detail: None, duration, retry_after };
        let until = started + deadline.min(duration + DRAIN_TIME);
        Ok((outcome, capture::drain(response, until, is_wanted(&outcome)).await))
    }
}

fn post(url: &EndpointUrl, (mut headers, body): (HeaderMap, Bytes)) -> Request<Full<Bytes>> {
    headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
    headers.entry(USER_AGENT).or_insert(AGENT);
    let mut request = Request::new(Full::new(body));
    (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (Method::POST, url.uri.clone(), headers);
    request
}
