//! DNS behind the address guard. The client dials only what this returns, so a name cannot change after its check.

use std::{net::SocketAddr, time::Duration};

use hickory_resolver::{
    TokioResolver,
    config::{LookupIpStrategy, NameServerConfig, ResolverConfig},
    net::{NetError, runtime::TokioRuntimeProvider},
    proto::rr::RData,
};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::time::timeout;

use crate::{AddressGuard, LocalFault};

/// Well inside a request's deadline, so that a silent name server is reported as what it is.
const DEADLINE: Duration = Duration::from_secs(5);
/// Lets one query be lost and repeated within the deadline.
const QUERY_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub(crate) enum ResolveError {
    #[error("the name did not resolve")]
    NoAnswer,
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
        // Asking for one family only when the other is empty would hide a private record.
        options.ip_strategy = LookupIpStrategy::Ipv6AndIpv4;
        options.timeout = QUERY_TIMEOUT;
        // Someone who has just mended a record should not wait a day for us to notice.
        options.positive_max_ttl = Some(Duration::from_secs(60));
        options.negative_max_ttl = Some(Duration::from_secs(5));
        Ok(Self { resolver: builder.build()?, guard })
    }

    pub(crate) fn forget(&self) {
        self.resolver.clear_cache();
    }

    /// The TXT records of `name`, or none when it does not resolve.
    pub(crate) async fn texts(&self, name: &str) -> Vec<String> {
        let answer = self.resolver.txt_lookup(absolute(name)).await;
        let records = answer.iter().flat_map(|answer| answer.answers());
        records
            .filter_map(|record| if let RData::TXT(text) = &record.data { Some(text.to_string()) } else { None })
            .collect()
    }

    /// Every address of `host`, provided that all of them are permitted.
    pub(crate) async fn addresses(&self, host: &str) -> Result<Vec<SocketAddr>, ResolveError> {
        let answer = match timeout(DEADLINE, self.resolver.lookup_ip(absolute(host))).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(NetError::Io(error))) => {
                return Err(LocalFault::of(&error).map_or(ResolveError::NoAnswer, ResolveError::Local));
            }
            _ => return Err(ResolveError::NoAnswer),
        };
        // Port 0 stands for the URL's own.
        let addresses: Vec<_> = answer.iter().map(|address| SocketAddr::new(address, 0)).collect();
        if addresses.is_empty() {
            Err(ResolveError::NoAnswer)
        } else if addresses.iter().all(|address| self.guard.permits(address.ip())) {
            Ok(addresses)
        } else {
            Err(ResolveError::Blocked)
        }
    }
}

/// The final dot keeps the system's search domains from being tried on a customer's name.
fn absolute(name: &str) -> String {
    format!("{}.", name.strip_suffix('.').unwrap_or(name))
}

fn name_server(address: &SocketAddr) -> NameServerConfig {
    let mut config = NameServerConfig::udp_and_tcp(address.ip());
    config.connections.iter_mut().for_each(|connection| connection.port = address.port());
    config
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let this = self.clone();
        Box::pin(async move { Ok(Box::new(this.addresses(name.as_str()).await?.into_iter()) as Addrs) })
    }
}
