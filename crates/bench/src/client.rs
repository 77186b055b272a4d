use std::{cell::RefCell, collections::BTreeMap, fmt, net::SocketAddr};

use anyhow::{Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{HeaderMap, Method, Request, StatusCode, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

pub const OPERATOR_KEY: &str = "bench";

/// One kept-alive connection. A whole client would take CPU from what is measured.
pub struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    headers: HeaderMap,
}

impl Connection {
    /// As the operator, in the workspace `w0`.
    pub async fn open(address: SocketAddr) -> Result<Self> {
        let mut connection = Self::with_key(address, OPERATOR_KEY).await?;
        connection.set_header("carteiro-workspace", "w0")?;
        Ok(connection)
    }

    /// For every request from now on.
    pub fn set_header(&mut self, name: &'static str, value: &str) -> Result<()> {
        self.headers.insert(name, value.parse()?);
        Ok(())
    }

    pub async fn with_key(address: SocketAddr, key: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let mut headers = HeaderMap::new();
        headers.insert("host", "127.0.0.1".parse()?);
        headers.insert("authorization", format!("Bearer {key}").parse()?);
        // Visits from anything else count as a bot's.
        headers.insert("user-agent", "Mozilla/5.0".parse()?);
        Ok(Self { sender, headers })
    }

    pub async fn request(&mut self, method: Method, path: &str, body: Bytes) -> Result<(StatusCode, Bytes)> {
        let mut request = Request::builder().method(method).uri(path).body(Full::new(body))?;
        *request.headers_mut() = self.headers.clone();
        self.sender.ready().await?;
        let (head, body) = self.sender.send_request(request).await?.into_parts();
        Ok((head.status, body.collect().await?.to_bytes()))
    }

    /// Fails unless the server took the request.
    pub async fn send(&mut self, method: Method, path: &str, body: String) -> Result<Bytes> {
        let (status, answer) = self.request(method, path, body.into()).await?;
        ensure!(status.as_u16() < 400, "{path} answered {status}: {}", String::from_utf8_lossy(&answer));
        Ok(answer)
    }

    pub async fn json(&mut self, method: Method, path: &str, body: Value) -> Result<Value> {
        Ok(serde_json::from_slice(&self.send(method, path, body.to_string()).await?)?)
    }
}

/// How many answers had each status.
#[derive(Default)]
pub struct Statuses(RefCell<BTreeMap<u16, usize>>);

impl Statuses {
    pub fn count(&self, status: StatusCode) {
        *self.0.borrow_mut().entry(status.as_u16()).or_default() += 1;
    }
}

impl fmt::Display for Statuses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts: Vec<_> = self.0.borrow().iter().map(|(status, count)| format!("{count} × {status}")).collect();
        f.write_str(&counts.join(", "))
    }
}
