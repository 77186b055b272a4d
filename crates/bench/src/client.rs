use std::net::SocketAddr;

use anyhow::{Result, ensure};
use http_body_util::BodyExt;
use hyper::{Method, Request, client::conn::http1};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

pub const OPERATOR_KEY: &str = "bench";

/// One kept-alive connection, as the operator in workspace `w0`. A whole client would take CPU from what is measured.
pub struct Connection(http1::SendRequest<String>);

impl Connection {
    pub async fn open(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    /// Fails unless the server took the request.
    pub async fn send(&mut self, method: Method, path: &str, body: String) -> Result<()> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header("host", "127.0.0.1")
            .header("authorization", format!("Bearer {OPERATOR_KEY}"))
            .header("carteiro-workspace", "w0")
            // Visits from anything else count as a bot's.
            .header("user-agent", "Mozilla/5.0");
        self.0.ready().await?;
        let (head, body) = self.0.send_request(request.body(body)?).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        ensure!(head.status.as_u16() < 400, "{path} answered {}: {}", head.status, String::from_utf8_lossy(&body));
        Ok(())
    }
}
