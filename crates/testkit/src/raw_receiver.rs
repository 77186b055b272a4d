use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, JoinSet},
};

use crate::authority;

/// What a [`RawReceiver`] does once it has written its bytes.
#[derive(Clone, Copy)]
pub enum Then {
    Close,
    Hang,
    /// Writes these bytes over and over.
    Repeat(&'static [u8]),
    /// Reads one more request, writes these bytes and closes.
    CloseAtNext(&'static [u8]),
}

/// A TLS server that shows requests as they were on the wire, and answers with any bytes at all.
pub struct RawReceiver {
    port: u16,
    heads: Arc<Mutex<Vec<String>>>,
    task: JoinHandle<()>,
}

impl RawReceiver {
    pub async fn start(answer: &'static [u8], then: Then) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let heads = Arc::<Mutex<Vec<String>>>::default();
        let kept = heads.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(converse(stream, kept.clone(), answer, then));
            }
        });
        Self { port, heads, task }
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}/hook", self.port)
    }

    /// The request line and headers of each request.
    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().clone()
    }
}

impl Drop for RawReceiver {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn converse(stream: TcpStream, heads: Arc<Mutex<Vec<String>>>, answer: &[u8], then: Then) -> std::io::Result<()> {
    let tls = authority().issue(&["127.0.0.1"]).unwrap().acceptor()?;
    let mut stream = BufReader::new(tls.accept(stream).await?);
    let head = read_request(&mut stream).await?;
    heads.lock().push(head);
    stream.write_all(answer).await?;
    stream.flush().await?;
    match then {
        Then::Close => stream.shutdown().await,
        Then::Hang => std::future::pending().await,
        Then::Repeat(bytes) => loop {
            stream.write_all(bytes).await?;
        },
        Then::CloseAtNext(bytes) => {
            let head = read_request(&mut stream).await?;
            heads.lock().push(head);
            stream.write_all(bytes).await?;
            stream.shutdown().await
        }
    }
}

/// Returns its line and headers.
async fn read_request(stream: &mut (impl AsyncBufRead + Unpin)) -> std::io::Result<String> {
    let mut head = String::new();
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    if head.is_empty() {
        return Err(std::io::ErrorKind::UnexpectedEof.into());
    }
    let length = head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    stream.read_exact(&mut vec![0; length.unwrap_or(0)]).await?;
    Ok(head)
}
