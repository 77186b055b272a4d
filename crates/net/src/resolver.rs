//! DNS behind the address guard. The client dials only what this returns, so a name cannot change after its check.

use std::{
    net::{IpAddr, SocketAddr},
    pin::{Pin, pin},
    task::{Context, Poll},
    time::Duration,
    vec,
};

use carteiro_model::ErrorDetail;
use hickory_resolver::{
    TokioResolver,
    config::{NameServerConfig, ResolverConfig},
    net::{NetError, runtime::TokioRuntimeProvider},
    proto::rr::{Name, RData, RecordType},
};
use hyper_util::client::legacy::connect::dns;
use tokio::time::timeout;
use tower_service::Service;

use crate::{AddressGuard, LocalFault};

/// Well inside a request's deadline, so that a silent name server is reported as what it is.
const DEADLINE: Duration = Duration::from_secs(5);
/// Lets one query be lost and repeated within the deadline.
const QUERY_TIMEOUT: Duration = Duration::from_secs(2);
/// Some name servers never answer a query for IPv6 addresses. Once the IPv4 ones have come, it gets only this long.
const IPV6_AFTER_IPV4: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub(crate) enum ResolveError {
    #[error("the name did not resolve")]
    NoAnswer(ErrorDetail),
    #[error("the name resolves to a forbidden address")]
    Blocked,
    #[error(transparent)]
    Local(LocalFault),
}

#[derive(Clone)]
pub(crate) struct GuardedResolver {
    resolver: TokioResolver,
    guard: AddressGuard,
}

impl GuardedResolver {
    /// With no `name_servers`, it uses the system's.
    pub(crate) fn new(name_servers: &[SocketAddr], guard: AddressGuard) -> Result<Self, NetError> {
        let mut builder = if name_servers.is_empty() {
            TokioResolver::builder_tokio()?
        } else {
            let config = ResolverConfig::from_name_servers(name_servers.iter().map(name_server).collect());
            TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
        };
        let options = builder.options_mut();
        options.timeout = QUERY_TIMEOUT;
        // Someone who has just mended a record should not wait a day for us to notice.
        options.positive_max_ttl = Some(Duration::from_secs(60));
        options.negative_max_ttl = Some(Duration::from_secs(5));
        Ok(Self { resolver: builder.build()?, guard })
    }

    /// It shares this one's cache.
    pub(crate) fn only_allowed(&self) -> Self {
        Self { resolver: self.resolver.clone(), guard: self.guard.only_allowed() }
    }

    pub(crate) fn forget(&self) {
        self.resolver.clear_cache();
    }

    /// The TXT records of `name`, or none when it does not resolve.
    pub(crate) async fn texts(&self, name: &str) -> Vec<String> {
        let Ok(name) = absolute(name) else { return Vec::new() };
        let answer = self.resolver.txt_lookup(name).await;
        let records = answer.iter().flat_map(|answer| answer.answers());
        records
            .filter_map(|record| if let RData::TXT(text) = &record.data { Some(text.to_string()) } else { None })
            .collect()
    }

    /// The addresses of `host` that came in time, provided that all of them are permitted.
    pub(crate) async fn addresses(&self, host: &str) -> Result<Vec<SocketAddr>, ResolveError> {
        let name = absolute(host)?;
        // Both are always asked for. Asking for one family only when the other is empty would hide a private record.
        let (mut v4, mut v6) = (pin!(self.lookup(&name, RecordType::A)), pin!(self.lookup(&name, RecordType::AAAA)));
        let (v4, v6) = tokio::select! {
            v6 = &mut v6 => (v4.await, v6),
            v4 = &mut v4 => match v4 {
                Ok(_) => (v4, timeout(IPV6_AFTER_IPV4, v6).await.unwrap_or(Ok(Vec::new()))),
                Err(_) => (v4, v6.await),
            },
        };
        let addresses: Vec<_> = match (v4, v6) {
            (Err(error), Err(_)) => return Err(error),
            (v4, v6) => v6.into_iter().chain(v4).flatten().collect(),
        };
        if !addresses.iter().all(|address| self.guard.permits(*address)) {
            return Err(ResolveError::Blocked);
        }
        // Port 0 stands for the URL's own.
        Ok(addresses.into_iter().map(|address| SocketAddr::new(address, 0)).collect())
    }

    /// At least one address of one family.
    async fn lookup(&self, name: &Name, family: RecordType) -> Result<Vec<IpAddr>, ResolveError> {
        let lookup = timeout(DEADLINE, self.resolver.lookup(name.clone(), family));
        let detail = match lookup.await.unwrap_or(Err(NetError::Timeout)) {
            Ok(answer) => match Vec::from_iter(answer.answers().iter().filter_map(|record| record.data.ip_addr())) {
                addresses if addresses.is_empty() => ErrorDetail::NameNotFound,
                addresses => return Ok(addresses),
            },
            Err(NetError::Io(error)) if let Some(fault) = LocalFault::of(&error) => {
                return Err(ResolveError::Local(fault));
            }
            Err(NetError::Timeout) => ErrorDetail::DnsTimeout,
            Err(error) if error.is_no_records_found() => ErrorDetail::NameNotFound,
            Err(_) => ErrorDetail::DnsFailure,
        };
        Err(ResolveError::NoAnswer(detail))
    }
}

/// Given as text, a name would be held to the rules for host names, which refuse an underscore that DNS allows.
fn absolute(name: &str) -> Result<Name, ResolveError> {
    let mut name = Name::from_ascii(name).map_err(|_| ResolveError::NoAnswer(ErrorDetail::NameNotFound))?;
    // This keeps the system's search domains from being tried on a customer's name.
    name.set_fqdn(true);
    Ok(name)
}

fn name_server(address: &SocketAddr) -> NameServerConfig {
    let mut config = NameServerConfig::udp_and_tcp(address.ip());
    config.connections.iter_mut().for_each(|connection| connection.port = address.port());
    config
}

impl Service<dns::Name> for GuardedResolver {
    type Response = vec::IntoIter<SocketAddr>;
    type Error = ResolveError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, ResolveError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), ResolveError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: dns::Name) -> Self::Future {
        let this = self.clone();
        Box::pin(async move { Ok(this.addresses(name.as_str()).await?.into_iter()) })
    }
}
