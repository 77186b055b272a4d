use std::{
    collections::VecDeque,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    http::{
        HeaderMap, StatusCode, Uri,
        header::{LOCATION, RETRY_AFTER},
    },
    response::{AppendHeaders, IntoResponse},
};
use bytes::Bytes;
use carteiro_net::loopback::{self, Identity};
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::watch, task::JoinHandle};
use tokio_rustls::TlsAcceptor;

use crate::certificates::requiring_clients_of;

/// The certificate authority that the servers under test are told to trust.
pub fn authority() -> &'static Identity {
    static AUTHORITY: LazyLock<Identity> = LazyLock::new(|| Identity::new_authority().unwrap());
    &AUTHORITY
}

#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Received {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name} header")).to_str().unwrap()
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// What a [`Receiver`] does with one request.
pub enum Answer {
    Status(u16),
    /// With the status 200.
    Body(String),
    Never,
}

type Handler = Box<dyn FnMut(&Received) -> Answer + Send>;

struct Script {
    handler: Mutex<Option<Handler>>,
    received: Mutex<Vec<Received>>,
    statuses: Mutex<VecDeque<u16>>,
    retry_after: Mutex<Option<String>>,
    holding: watch::Sender<bool>,
    connections: AtomicUsize,
    answered: AtomicUsize,
}

/// An HTTPS server on 127.0.0.1 that keeps what it is sent and answers as it is told.
pub struct Receiver {
    pub port: u16,
    script: Arc<Script>,
    task: JoinHandle<std::io::Result<()>>,
}

impl Receiver {
    /// Answers 204, with a trusted certificate for `127.0.0.1` and `hooks.test`.
    pub async fn start() -> Self {
        Self::with_identity(&authority().issue(&["127.0.0.1", "hooks.test"]).unwrap()).await
    }

    pub async fn with_identity(identity: &Identity) -> Self {
        Self::with_tls(identity.acceptor().unwrap()).await
    }

    /// It takes only connections that show a certificate from `clients`.
    pub async fn for_clients_of(clients: &Identity) -> Self {
        Self::with_tls(requiring_clients_of(clients, &authority().issue(&["127.0.0.1"]).unwrap()).into()).await
    }

    async fn with_tls(tls: TlsAcceptor) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let script = Arc::new(Script {
            handler: Mutex::default(),
            received: Mutex::default(),
            statuses: Mutex::new([204].into()),
            retry_after: Mutex::default(),
            holding: watch::Sender::new(false),
            connections: AtomicUsize::new(0),
            answered: AtomicUsize::new(0),
        });
        let router = Router::new().fallback(receive).layer(DefaultBodyLimit::disable()).with_state(script.clone());
        let counted = script.clone();
        let connected = move || _ = counted.connections.fetch_add(1, Ordering::SeqCst);
        Self { port, script, task: tokio::spawn(loopback::serve(listener, tls, router, connected)) }
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}/hook", self.port)
    }

    /// Answers with each of `statuses` in turn, and then keeps to the last.
    pub fn answer(&self, statuses: impl IntoIterator<Item = u16>) {
        *self.script.statuses.lock() = statuses.into_iter().collect();
    }

    /// From now on `handler` chooses each answer, one request at a time.
    pub fn answer_with(&self, handler: impl FnMut(&Received) -> Answer + Send + 'static) {
        *self.script.handler.lock() = Some(Box::new(handler));
    }

    pub fn send_retry_after(&self, value: &str) {
        *self.script.retry_after.lock() = Some(value.into());
    }

    /// While it holds, requests are kept but not answered.
    pub fn hold(&self, holding: bool) {
        self.script.holding.send_replace(holding);
    }

    pub fn received(&self) -> Vec<Received> {
        self.script.received.lock().clone()
    }

    pub fn count(&self) -> usize {
        self.script.received.lock().len()
    }

    pub fn answered(&self) -> usize {
        self.script.answered.load(Ordering::SeqCst)
    }

    pub fn event_ids(&self) -> Vec<String> {
        self.script.received.lock().iter().map(|request| request.header("webhook-id").into()).collect()
    }

    pub fn connections(&self) -> usize {
        self.script.connections.load(Ordering::SeqCst)
    }

    pub async fn wait_for(&self, count: usize) -> Vec<Received> {
        crate::eventually(&format!("{count} requests"), async || self.count() >= count).await;
        self.received()
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn receive(State(script): State<Arc<Script>>, uri: Uri, headers: HeaderMap, body: Bytes) -> impl IntoResponse {
    let request = Received { path: uri.to_string(), headers, body };
    script.received.lock().push(request.clone());
    script.holding.subscribe().wait_for(|holding| !holding).await.unwrap();
    let chosen = script.handler.lock().as_mut().map(|handler| handler(&request));
    let answer = chosen.unwrap_or_else(|| {
        let mut statuses = script.statuses.lock();
        Answer::Status(if statuses.len() > 1 { statuses.pop_front().unwrap() } else { statuses[0] })
    });
    let (status, body) = match answer {
        Answer::Status(204) => (204, String::new()),
        Answer::Status(status) => (status, "the receiver's own words".into()),
        Answer::Body(body) => (200, body),
        Answer::Never => std::future::pending().await,
    };
    script.answered.fetch_add(1, Ordering::SeqCst);
    let retry_after = AppendHeaders(script.retry_after.lock().clone().map(|value| (RETRY_AFTER, value)));
    (StatusCode::from_u16(status).unwrap(), [(LOCATION, "/redirected")], retry_after, body)
}
