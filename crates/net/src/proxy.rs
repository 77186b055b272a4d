//! The egress proxy, which gives all requests the same source addresses. It is asked for a tunnel to an address that
//! the guard has checked, and never to a name.

use std::{fmt, io, net::SocketAddr, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_model::Secret;
use percent_encoding::percent_decode_str;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};
use url::Url;

use crate::{LocalFault, sender::Fault};

const LONGEST_ANSWER: u64 = 16 * 1024;
/// A lease outlasts a request's deadline by two seconds, and this check comes after that deadline.
const CHECK_TIME: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Proxy {
    /// Its host and port. It is the operator's own, so the system resolves it and the guard does not apply.
    address: Arc<str>,
    /// A whole line of the request, or nothing.
    authorization: Secret,
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Proxy({})", self.address)
    }
}

impl Proxy {
    /// Reads `http://host:port`, which may have a user name and a password.
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "http" && url.path() == "/")?;
        let credentials = [url.username(), ":", url.password().unwrap_or_default()].concat();
        let authorization = match credentials.as_str() {
            ":" => String::new(),
            escaped => {
                let encoded = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(escaped)));
                format!("Proxy-Authorization: Basic {encoded}\r\n")
            }
        };
        let address = format!("{}:{}", url.host_str()?, url.port_or_known_default()?).into();
        (url.query().is_none() && url.fragment().is_none())
            .then(|| Self { address, authorization: Secret::new(authorization) })
    }

    /// A tunnel to the first of `targets` that the proxy reaches. They share `time` equally.
    ///
    /// An error that wraps a [`LocalFault`] is the proxy's own. Any other is about the targets.
    pub(crate) async fn tunnel(&self, targets: &[SocketAddr], time: Duration) -> io::Result<TcpStream> {
        let mut last = io::ErrorKind::HostUnreachable;
        for &target in targets {
            match timeout(time / targets.len() as u32, self.ask_for(target)).await {
                Ok(Ok(Some(stream))) => return Ok(stream),
                Ok(Ok(None)) => last = io::ErrorKind::HostUnreachable,
                Ok(Err(fault)) => return Err(io::Error::other(fault)),
                Err(_) => last = io::ErrorKind::TimedOut,
            }
        }
        Err(last.into())
    }

    /// `None` if the proxy tried, and could not connect.
    async fn ask_for(&self, target: SocketAddr) -> Result<Option<TcpStream>, LocalFault> {
        let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", self.authorization.expose());
        let mut stream = self.send(&request).await?;
        match read_status(&mut stream).await.ok_or(LocalFault(Fault::ProxyDown))? {
            200..300 => Ok(Some(stream)),
            500.. => Ok(None),
            status => Err(LocalFault(Fault::ProxyRefused(status))),
        }
    }

    async fn send(&self, request: &str) -> Result<TcpStream, LocalFault> {
        let send = async {
            let mut stream = TcpStream::connect(&*self.address).await?;
            stream.set_nodelay(true)?;
            stream.write_all(request.as_bytes()).await.map(|()| stream)
        };
        send.await.map_err(|error| LocalFault::of(&error).unwrap_or(LocalFault(Fault::ProxyDown)))
    }

    /// A silent proxy looks like a silent endpoint, and one that dies looks like an endpoint that hung up. So before
    /// such a failure counts, the proxy is sent a request that names no target, and must react to it in any way.
    pub(crate) async fn check(&self) -> Result<(), LocalFault> {
        let react = async {
            _ = self.send("OPTIONS\r\n\r\n").await?.read(&mut [0]).await;
            Ok(())
        };
        timeout(CHECK_TIME, react).await.unwrap_or(Err(LocalFault(Fault::ProxyDown)))
    }
}

/// Nothing follows the head of a success until we have spoken, so the buffer takes no byte of the tunnel.
async fn read_status(stream: &mut TcpStream) -> Option<u16> {
    let mut lines = BufReader::new(stream.take(LONGEST_ANSWER)).split(b'\n');
    let first = lines.next_segment().await.ok()??;
    let status = str::from_utf8(first.strip_prefix(b"HTTP/1.")?.get(2..5)?).ok()?.parse().ok()?;
    while !lines.next_segment().await.ok()??.trim_ascii().is_empty() {}
    Some(status)
}
