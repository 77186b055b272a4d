//! One HTTP request, and what became of it.

mod capture;
mod classify;
mod connector;
mod outcome;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use bytes::Bytes;
use carteiro_model::{CapturedResponse, ErrorCode};
use classify::classify;
use connector::{Connector, was_stale};
use http::{
    HeaderMap, HeaderValue, Method, Request, Response,
    header::{ACCEPT, USER_AGENT},
};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper_util::{
    client::legacy::Client,
    rt::{TokioExecutor, TokioTimer},
};
pub(crate) use outcome::Fault;
pub use outcome::{LocalFault, Outcome, RetryAfter};
use rustls::{ClientConfig, client::danger::ServerCertVerifier};
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsConnector;

use crate::{AddressGuard, EndpointTls, EndpointUrl, Proxy, resolver::GuardedResolver, tls};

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

/// It follows no redirect and decompresses nothing, and ignores the proxies of the environment.
#[derive(Clone)]
pub struct Sender {
    anywhere: Clients,
    /// For plain HTTP that may go only to allowed networks. It must not use the others' connections, which may be public.
    allowed_networks: Clients,
    network: Arc<Network>,
}

/// What a sender shares with those that are made from it for single endpoints.
struct Network {
    guard: AddressGuard,
    resolver: GuardedResolver,
    verifier: Arc<dyn ServerCertVerifier>,
    proxy: Option<Proxy>,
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
        Self::through(None, settings)
    }

    /// With a `proxy`, every request goes through it.
    pub fn through(proxy: Option<Proxy>, settings: &NetSettings) -> Result<Self, SetupError> {
        let verifier = tls::verifier(settings.extra_roots.as_deref())?;
        let config = tls::trusting(verifier.clone())?.with_no_client_auth();
        let network = Network { guard: settings.guard.clone(), resolver: settings.resolver()?, verifier, proxy };
        Ok(Self::with_config(network.into(), config))
    }

    /// A sender for one endpoint. It shares no connection and no TLS session with any other.
    pub fn with_tls(&self, own: &EndpointTls) -> Result<Self, SetupError> {
        Ok(Self::with_config(self.network.clone(), own.client_config(self.network.verifier.clone())?))
    }

    fn with_config(network: Arc<Network>, mut config: ClientConfig) -> Self {
        config.alpn_protocols = vec![b"http/1.1".into()];
        let tls = TlsConnector::from(Arc::new(config));
        let clients = |resolver| Clients::new(Connector::new(resolver, network.proxy.clone(), tls.clone()));
        let (allowed_networks, anywhere) =
            (clients(network.resolver.only_allowed()), clients(network.resolver.clone()));
        Self { anywhere, allowed_networks, network }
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
        let (outcome, response) = self.exchange(url, request, repeat, deadline).await?;
        let Some(response) = response else { return Ok((outcome, None)) };
        let until = started + deadline.min(outcome.duration + DRAIN_TIME);
        Ok((outcome, capture::drain(response, until, is_wanted(&outcome)).await))
    }

    /// As [`Sender::post`], for an answer that is needed whole. It has no body if that was late or over `most` bytes.
    pub async fn post_and_read(
        &self,
        url: &EndpointUrl,
        request: (HeaderMap, Bytes),
        deadline: Duration,
        most: usize,
    ) -> Result<(Outcome, Option<Bytes>), LocalFault> {
        let until = Instant::now() + deadline;
        let (outcome, response) = self.exchange(url, request.clone(), async { Some(request) }, deadline).await?;
        let Some(response) = response else { return Ok((outcome, None)) };
        let body = timeout_at(until, Limited::new(response.into_body(), most).collect()).await;
        Ok((outcome, body.ok().and_then(Result::ok).map(|body| body.to_bytes())))
    }

    /// Returns once the head of the response has come, or the request has failed.
    async fn exchange(
        &self,
        url: &EndpointUrl,
        request: (HeaderMap, Bytes),
        repeat: impl Future<Output = Option<(HeaderMap, Bytes)>>,
        deadline: Duration,
    ) -> Result<(Outcome, Option<Response<Incoming>>), LocalFault> {
        let started = Instant::now();
        // The resolver never sees a literal address, and the guard may have changed since this one was registered.
        if url.is_blocked(&self.network.guard) {
            return Ok((Outcome::failed(ErrorCode::BlockedAddress, None, Duration::ZERO), None));
        }
        let clients = if url.needs_allowed_network() { &self.allowed_networks } else { &self.anywhere };
        let mut answer = timeout_at(started + deadline, clients.pooled.request(post(url, request))).await;
        if matches!(&answer, Ok(Err(error)) if was_stale(error, started))
            && let Some(request) = repeat.await
        {
            answer = timeout_at(started + deadline, clients.unpooled.request(post(url, request))).await;
        }
        let (code, detail) = match answer {
            Ok(Ok(response)) => return Ok((Outcome::answered(&response, started.elapsed()), Some(response))),
            Ok(Err(error)) => classify(&error)?,
            Err(_) => (ErrorCode::Timeout, None),
        };
        let failure = Outcome::failed(code, detail, started.elapsed());
        if let Some(proxy) = &self.network.proxy
            && matches!(code, ErrorCode::Timeout | ErrorCode::Connect | ErrorCode::BadResponse)
        {
            Box::pin(proxy.check()).await?;
        }
        Ok((failure, None))
    }
}

fn post(url: &EndpointUrl, (mut headers, body): (HeaderMap, Bytes)) -> Request<Full<Bytes>> {
    headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
    headers.entry(USER_AGENT).or_insert(AGENT);
    let mut request = Request::new(Full::new(body));
    (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (Method::POST, url.uri.clone(), headers);
    request
}
