//! Opens the connections of the client: DNS behind the address guard, TCP or a tunnel of the proxy, and then, for HTTPS, TLS.

use std::{
    error::Error,
    io,
    net::SocketAddr,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll},
    time::Duration,
};

use http::{Extensions, Uri, uri::Scheme};
use hyper_util::{
    client::legacy::{
        self,
        connect::{Connected, Connection, HttpConnector},
    },
    rt::TokioIo,
};
use rustls::pki_types::ServerName;
use tokio::{
    net::TcpStream,
    time::{Instant, timeout},
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use tokio_util::either::Either;
use tower_service::Service;

use crate::{
    Proxy,
    metered::{Meter, Metered},
    resolver::GuardedResolver,
};

const CONNECT_TIME: Duration = Duration::from_secs(9);
/// Keeps a NAT from forgetting an idle connection.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

type Stream = Metered<Either<TlsStream<TcpStream>, TcpStream>, History>;
type BoxError = Box<dyn Error + Send + Sync>;

/// The client copies its connector for every request, so that is only a pointer.
#[derive(Clone)]
pub(super) struct Connector(Arc<Dialer>);

struct Dialer {
    tcp: HttpConnector<GuardedResolver>,
    resolver: GuardedResolver,
    proxy: Option<Proxy>,
    tls: TlsConnector,
}

impl Connector {
    pub fn new(resolver: GuardedResolver, proxy: Option<Proxy>, tls: TlsConnector) -> Self {
        let mut tcp = HttpConnector::new_with_resolver(resolver.clone());
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEP_ALIVE));
        // It is divided among a host's addresses, which leaves time for the second when the first is silent.
        tcp.set_connect_timeout(Some(CONNECT_TIME));
        Self(Dialer { tcp, resolver, proxy, tls }.into())
    }
}

impl Dialer {
    async fn connect(self: Arc<Self>, uri: Uri) -> Result<TokioIo<Stream>, BoxError> {
        let meter = History { opened_at: Instant::now(), has_answered: false.into(), awaits_answer: true.into() };
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let is_plain = uri.scheme() == Some(&Scheme::HTTP);
        let stream = match &self.proxy {
            Some(proxy) => {
                let port = uri.port_u16().unwrap_or(if is_plain { 80 } else { 443 });
                proxy.tunnel(&self.targets(&host, port).await?, CONNECT_TIME).await?
            }
            None => self.tcp.clone().call(uri).await?.into_inner(),
        };
        let stream = match is_plain {
            true => Either::Right(stream),
            false => Either::Left(self.tls.connect(ServerName::try_from(host)?, stream).await?),
        };
        Ok(TokioIo::new(Metered::new(stream, meter.into())))
    }

    /// The sender has already checked a host that is an address.
    async fn targets(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, BoxError> {
        Ok(match host.parse() {
            Ok(address) => vec![SocketAddr::new(address, port)],
            Err(_) => self.resolver.addresses(host).await?.iter().map(|it| SocketAddr::new(it.ip(), port)).collect(),
        })
    }
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Stream>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connecting = timeout(CONNECT_TIME, self.0.clone().connect(uri));
        Box::pin(async { connecting.await.map_err(io::Error::from)? })
    }
}

/// What has happened on one connection.
pub(super) struct History {
    opened_at: Instant,
    has_answered: AtomicBool,
    /// Nothing has been read since the last write.
    awaits_answer: AtomicBool,
}

impl Meter for History {
    /// However long an endpoint has to answer, the body's memory is not held for longer than this.
    const WRITE_TIME: Duration = Duration::from_secs(15);

    fn has_read(&self, _: usize) {
        self.has_answered.store(true, Ordering::Relaxed);
        self.awaits_answer.store(false, Ordering::Relaxed);
    }

    fn before_write(&self) {
        self.awaits_answer.store(true, Ordering::Relaxed);
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().extra(self.meter.clone())
    }
}

/// Whether a request that began at `started` failed on a connection from the pool, and got no byte back. Most likely
/// the receiver closed that connection for being idle just as the request came.
pub(super) fn was_stale(error: &legacy::Error, started: Instant) -> bool {
    let mut extras = Extensions::new();
    error.connect_info().inspect(|connection| connection.get_extras(&mut extras));
    extras.get::<Arc<History>>().is_some_and(|history| {
        let was_pooled = history.opened_at < started || history.has_answered.load(Ordering::Relaxed);
        was_pooled && history.awaits_answer.load(Ordering::Relaxed)
    })
}
