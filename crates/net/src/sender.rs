//! One HTTPS request, and what became of it.

use std::{
    error::Error,
    io, iter,
    net::SocketAddr,
    num::IntErrorKind,
    time::{Duration, UNIX_EPOCH},
};

use bytes::Bytes;
use carteiro_model::{ErrorCode, Timestamp};
use http::{HeaderMap, Method, StatusCode, header::RETRY_AFTER};
use reqwest::{Certificate, Client, Request, Response, redirect, retry};
use rustix::io::Errno;
use tokio::time::{Instant, timeout, timeout_at};

use crate::{
    AddressGuard, EndpointUrl,
    resolver::{GuardedResolver, ResolveError},
};

/// A response is read only so that its connection can be used again, which is not worth more than this.
const DRAIN_BYTES: usize = 16 * 1024;
const DRAIN_TIME: Duration = Duration::from_millis(500);
const CONNECT_TIME: Duration = Duration::from_secs(9);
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
    fn of(response: &Response) -> Option<Self> {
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

#[derive(Clone)]
pub struct Sender {
    client: Client,
    guard: AddressGuard,
}

impl Sender {
    pub fn new(settings: &NetSettings) -> Result<Self, SetupError> {
        let roots = settings.extra_roots.as_deref().map(|pem| {
            Certificate::from_pem_bundle(pem).ok().filter(|roots| !roots.is_empty()).ok_or(SetupError::Roots)
        });
        let client = Client::builder()
            .dns_resolver(settings.resolver()?)
            // A proxy would resolve the name itself, out of the guard's sight.
            .no_proxy()
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .https_only(true)
            .http1_only()
            .http1_title_case_headers()
            .no_gzip()
            .no_brotli()
            .no_deflate()
            .no_zstd()
            // It is divided among a host's addresses, which leaves time for the second when the first is silent.
            .connect_timeout(CONNECT_TIME)
            .pool_idle_timeout(IDLE_CONNECTION)
            // Many endpoints can share a host, and a smaller pool would have them shake hands over and over.
            .pool_max_idle_per_host(IDLE_PER_HOST)
            .tls_certs_merge(roots.transpose()?.unwrap_or_default())
            .user_agent(concat!("Carteiro/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| SetupError::Tls(causes(&error).last().map(ToString::to_string).unwrap_or_default()))?;
        Ok(Self { client, guard: settings.guard.clone() })
    }

    /// `deadline` covers everything from DNS to the end of the response.
    pub async fn post(
        &self,
        url: &EndpointUrl,
        headers: HeaderMap,
        body: Bytes,
        deadline: Duration,
    ) -> Result<Outcome, LocalFault> {
        let started = Instant::now();
        let failed = |code| Outcome { status: None, error: Some(code), duration: started.elapsed(), retry_after: None };
        // The resolver never sees a literal address, and the guard may have changed since this one was registered.
        if url.is_blocked(&self.guard) {
            return Ok(failed(ErrorCode::BlockedAddress));
        }
        let mut request = Request::new(Method::POST, url.0.clone());
        *request.headers_mut() = headers;
        *request.body_mut() = Some(body.into());
        let response = match timeout(deadline, self.client.execute(request)).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => return classify(&error).map(failed),
            Err(_) => return Ok(failed(ErrorCode::Timeout)),
        };
        let (status, duration, retry_after) = (response.status(), started.elapsed(), RetryAfter::of(&response));
        let _ = timeout_at(started + deadline.min(duration + DRAIN_TIME), drain(response)).await;
        let error = match status.as_u16() {
            200..300 => None,
            300..400 => Some(ErrorCode::Redirect),
            _ => Some(ErrorCode::HttpStatus),
        };
        Ok(Outcome { status: Some(status), error, duration, retry_after })
    }
}

async fn drain(mut response: Response) {
    let mut read = 0;
    while read < DRAIN_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        read += chunk.len();
    }
}

/// Errors are reduced to a code here, since their text holds the whole URL.
fn classify(error: &reqwest::Error) -> Result<ErrorCode, LocalFault> {
    for cause in causes(error) {
        match cause.downcast_ref() {
            Some(ResolveError::Blocked) => return Ok(ErrorCode::BlockedAddress),
            Some(ResolveError::NoAnswer) => return Ok(ErrorCode::Dns),
            Some(ResolveError::Local(fault)) => return Err(*fault),
            None if cause.is::<rustls::Error>() => return Ok(ErrorCode::Tls),
            None => {}
        }
        if let Some(fault) = cause.downcast_ref().and_then(LocalFault::of) {
            return Err(fault);
        }
    }
    Ok(if error.is_connect() { ErrorCode::Connect } else { ErrorCode::BadResponse })
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        // An I/O error's `source` skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    })
}
