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

struct Script {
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
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let script = Arc::new(Script {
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
        Self {
            port,
            script,
            task: tokio::spawn(loopback::serve(listener, identity.acceptor().unwrap(), router, connected)),
        }
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}/hook", self.port)
    }

    /// Answers with each of `statuses` in turn, and then keeps to the last.
    pub fn answer(&self, statuses: impl IntoIterator<Item = u16>) {
        *self.script.statuses.lock() = statuses.into_iter().collect();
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
    script.received.lock().push(Received { path: uri.to_string(), headers, body });
    script.holding.subscribe().wait_for(|holding| !holding).await.unwrap();
    let mut statuses = script.statuses.lock();
    let status = if statuses.len() > 1 { statuses.pop_front().unwrap() } else { statuses[0] };
    script.answered.fetch_add(1, Ordering::SeqCst);
    let body = if status == 204 { "" } else { "the receiver's own words" };
    let retry_after = AppendHeaders(script.retry_after.lock().clone().map(|value| (RETRY_AFTER, value)));
    (StatusCode::from_u16(status).unwrap(), [(LOCATION, "/redirected")], retry_after, body)
}
