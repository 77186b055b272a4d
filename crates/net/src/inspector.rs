//! Looks at a customer's domain from outside: its TXT record, and whether it has working TLS.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use carteiro_model::ErrorCode;
use rustls::pki_types::ServerName;
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::TlsConnector;

use crate::{
    NetSettings, SetupError,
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
    port: u16,
}

impl Inspector {
    pub fn new(settings: &NetSettings, port: u16) -> Result<Self, SetupError> {
        let config = tls::client_config(settings.extra_roots.as_deref())?;
        Ok(Self { resolver: settings.resolver()?, tls: Arc::new(config).into(), port })
    }

    /// Whether `record` has the TXT value `token`, and why a handshake with `host` fails, if it does.
    pub async fn inspect(&self, host: &str, record: &str, token: &str) -> (bool, Option<ErrorCode>) {
        // Whoever asks has often just changed the records.
        self.resolver.forget();
        let (texts, handshake) =
            tokio::join!(timeout(DEADLINE, self.resolver.texts(record)), timeout(DEADLINE, self.shake_hands(host)));
        let has_token = texts.unwrap_or_default().iter().any(|text| text.trim_matches([' ', '"']) == token);
        (has_token, handshake.unwrap_or(Err(ErrorCode::Timeout)).err())
    }

    async fn shake_hands(&self, host: &str) -> Result<(), ErrorCode> {
        let name = ServerName::try_from(host.to_owned()).map_err(|_| ErrorCode::Dns)?;
        let addresses = self.resolver.addresses(host).await.map_err(|error| match error {
            ResolveError::Blocked => ErrorCode::BlockedAddress,
            _ => ErrorCode::Dns,
        })?;
        for address in addresses {
            if let Ok(Ok(stream)) =
                timeout(CONNECT_TIME, TcpStream::connect(SocketAddr::new(address.ip(), self.port))).await
            {
                return self.tls.connect(name, stream).await.map(drop).map_err(|_| ErrorCode::Tls);
            }
        }
        Err(ErrorCode::Connect)
    }
}
