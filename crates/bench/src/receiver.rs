//! The HTTPS server behind every endpoint. An endpoint's path is its number.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use carteiro_net::loopback::Identity;
use http_body_util::BodyExt;
use hyper::{Request, Response, StatusCode, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, task::JoinSet, time::sleep};

use crate::ledger::Ledger;

/// An event with this subject is answered with 503.
pub const REFUSED_SUBJECT: &str = "refused";

pub struct Receiver {
    pub ledger: Arc<Ledger>,
    port: u16,
    _task: JoinSet<()>,
}

impl Receiver {
    /// Each answer comes after `delay`.
    pub async fn start(authority: &Identity, delay: Duration) -> Result<Self> {
        let (listener, tls) = (TcpListener::bind("127.0.0.1:0").await?, authority.issue(&["127.0.0.1"])?.acceptor()?);
        let (port, ledger, mut task) = (listener.local_addr()?.port(), Arc::new(Ledger::default()), JoinSet::new());
        let shared = ledger.clone();
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let (tls, ledger) = (tls.clone(), shared.clone());
                connections.spawn(async move {
                    stream.set_nodelay(true)?;
                    let service = service_fn(|request| receive(request, &ledger, delay));
                    anyhow::Ok(
                        http1::Builder::new()
                            .serve_connection(TokioIo::new(tls.accept(stream).await?), service)
                            .await?,
                    )
                });
            }
        });
        Ok(Self { ledger, port, _task: task })
    }

    pub fn url(&self, endpoint: usize) -> String {
        format!("https://127.0.0.1:{}/{endpoint}", self.port)
    }

    /// It takes traces there, and discards them.
    pub fn collector_url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// It answers with a body there.
    pub fn url_with_response(&self, endpoint: usize) -> String {
        self.url(endpoint) + "?response"
    }
}

async fn receive(request: Request<Incoming>, ledger: &Ledger, delay: Duration) -> Result<Response<String>> {
    let (head, body) = request.into_parts();
    if head.uri.path() == "/v1/traces" {
        return Ok(body.collect().await.map(|_| Response::default())?);
    }
    let signatures = head.headers.keys().filter(|name| name.as_str().ends_with("-signature"));
    let is_branded = head.headers.keys().any(|name| name.as_str().ends_with("-id") && name != "webhook-id");
    ensure!(signatures.count() == 1 + usize::from(is_branded), "a signature is missing");
    let bytes = body.collect().await?.to_bytes();
    let body = str::from_utf8(&bytes)?;
    if let Some((_, rest)) = body.split_once(r#"{"n":"#) {
        let (number, rest) = rest.split_once(',').context("an event has no number")?;
        if rest.strip_prefix(r#""id":""#).is_some_and(|id| id.starts_with(REFUSED_SUBJECT)) {
            return Ok(Response::builder().status(StatusCode::SERVICE_UNAVAILABLE).body(String::new())?);
        }
        ledger.arrived(number.parse()?, head.uri.path()[1..].parse()?);
    } else if !body.contains(r#""type":"webhook.test""#) {
        let batch: serde_json::Value = serde_json::from_str(body)?;
        let clicks = batch["data"]["events"].as_array().context("it is neither an event nor a batch")?;
        clicks.iter().filter_map(|click| click["id"].as_str()).for_each(|id| ledger.click_arrived(id));
    }
    // Keeping large bodies through the delay would take a gigabyte, on the machine that is being measured.
    drop(bytes);
    if !delay.is_zero() {
        sleep(delay).await;
    }
    if head.uri.query().is_some() {
        return Ok(Response::builder()
            .header("content-type", "application/json")
            .body(r#"{"received":true}"#.into())?);
    }
    Ok(Response::builder().status(StatusCode::NO_CONTENT).body(String::new())?)
}
