//! Looks at a customer's domain from outside: its TXT record, and whether it has working TLS.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use carteiro_model::ErrorCode;
use rustls::pki_types::ServerName;
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::TlsConnector;

use crate::{
    LocalFault, NetSettings, Proxy, SetupError,
    resolver::{GuardedResolver, ResolveError},
    tls,
};

/// Someone may be waiting for the answer, on a request with a deadline of its own.
const DEADLINE: Duration = Duration::from_secs(6);
/// Leaves time for a second address when the first is silent.
const CONNECT_TIME: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Inspector {
    resolver: GuardedResolver,
    tls: TlsConnector,
    proxy: Option<Proxy>,
    port: u16,
}

impl Inspector {
    pub fn new(settings: &NetSettings, port: u16) -> Result<Self, SetupError> {
        Self::through(None, settings, port)
    }

    /// With a `proxy`, every handshake goes through it.
    pub fn through(proxy: Option<Proxy>, settings: &NetSettings, port: u16) -> Result<Self, SetupError> {
        let config = tls::client_config(settings.extra_roots.as_deref())?;
        Ok(Self { resolver: settings.resolver()?, tls: Arc::new(config).into(), proxy, port })
    }

    /// As [`Inspector::try_inspect`], but a failure of ours looks like one to connect.
    pub async fn inspect(&self, host: &str, record: &str, token: &str) -> (bool, Option<ErrorCode>) {
        self.try_inspect(host, record, token).await.unwrap_or((false, Some(ErrorCode::Connect)))
    }

    /// Whether `record` has the TXT value `token`, and why a handshake with `host` fails, if it does.
    pub async fn try_inspect(
        &self,
        host: &str,
        record: &str,
        token: &str,
    ) -> Result<(bool, Option<ErrorCode>), LocalFault> {
        // Whoever asks has often just changed the records.
        self.resolver.forget();
        let (texts, handshake) =
            tokio::join!(timeout(DEADLINE, self.resolver.texts(record)), timeout(DEADLINE, self.shake_hands(host)));
        let has_token = texts.unwrap_or_default().iter().any(|text| text.trim_matches([' ', '"']) == token);
        let error = handshake.unwrap_or(Ok(Some(ErrorCode::Timeout)))?;
        if let (Some(proxy), Some(ErrorCode::Timeout | ErrorCode::Connect | ErrorCode::Tls)) = (&self.proxy, error) {
            proxy.check().await?;
        }
        Ok((has_token, error))
    }

    async fn shake_hands(&self, host: &str) -> Result<Option<ErrorCode>, LocalFault> {
        let (name, addresses) = match (ServerName::try_from(host.to_owned()), self.resolver.addresses(host).await) {
            (Ok(name), Ok(addresses)) => (name, addresses),
            (_, Err(ResolveError::Blocked)) => return Ok(Some(ErrorCode::BlockedAddress)),
            (_, Err(ResolveError::Local(fault))) => return Err(fault),
            _ => return Ok(Some(ErrorCode::Dns)),
        };
        for address in addresses {
            match self.connect(SocketAddr::new(address.ip(), self.port)).await {
                Ok(stream) => return Ok(self.tls.connect(name, stream).await.err().map(|_| ErrorCode::Tls)),
                Err(error) => LocalFault::of(&error).map_or(Ok(()), Err)?,
            }
        }
        Ok(Some(ErrorCode::Connect))
    }

    async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        match &self.proxy {
            Some(proxy) => proxy.tunnel(&[address], CONNECT_TIME).await,
            None => timeout(CONNECT_TIME, TcpStream::connect(address)).await?,
        }
    }
}
