//! Neighbours that are workspaces: `n0`, `n1` and so on. Each returns what became of it.

use std::{cell::Cell, time::Duration};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use hyper::Method;
use serde_json::{Value, json};
use tokio::{
    io,
    time::{Instant, sleep, sleep_until, timeout_at},
};

use super::Setting;
use crate::{
    client::{Connection, Statuses},
    ledger::Ledger,
    load::Load,
    receiver::Receiver,
    server::Server,
};

const LOG_ROWS: usize = 12_000;
const FIRST_EVENTS_A_SECOND: usize = 1_000;
const LINKS: &[&str] = &["link.created"];

/// The workspace `n0`, as its own script sees it.
struct Tenant<'a> {
    server: &'a Server,
    key: String,
    /// The paths of its endpoints.
    endpoints: Vec<String>,
}

impl<'a> Tenant<'a> {
    async fn create(server: &'a Server, profile: &str, endpoints: &[(String, &[&str])]) -> Result<Self> {
        server.provision("n", 1, profile, endpoints).await?;
        let (mut operator, scopes) =
            (Connection::open(server.address).await?, json!({ "scopes": ["webhooks:manage"] }));
        let key = operator.json(Method::POST, "/v1/admin/workspaces/n0/api-keys", scopes).await?;
        let mut this = Self { server, key: key["key"].as_str().context("no key")?.into(), endpoints: Vec::new() };
        let listed = this.call(Method::GET, "/v1/webhooks", json!({})).await?;
        let ids = listed["data"].as_array().into_iter().flatten().filter_map(|endpoint| endpoint["id"].as_str());
        this.endpoints = ids.map(|id| format!("/v1/webhooks/{id}")).collect();
        Ok(this)
    }

    async fn call(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        Connection::with_key(self.server.address, &self.key).await?.json(method, path, body).await
    }

    /// Has each of `connections` repeat one of `paths` until `end`, whatever the answers.
    async fn repeat(
        &self,
        connections: usize,
        end: Instant,
        method: Method,
        paths: &[String],
        body: &str,
    ) -> Result<String> {
        let statuses = Statuses::default();
        let repeat = async |path: &String| {
            let mut connection = Connection::with_key(self.server.address, &self.key).await?;
            while Instant::now() < end {
                statuses.count(connection.request(method.clone(), path, body.to_owned().into()).await?.0);
            }
            anyhow::Ok(())
        };
        try_join_all(paths.iter().cycle().take(connections).map(repeat)).await?;
        Ok(statuses.to_string())
    }
}

async fn publish(server: &Server, ledger: &Ledger, load: Load) -> Result<()> {
    ledger.start(load.events);
    Load { prefix: "n", ..load }.publish(server.address, ledger).await
}

pub async fn tests(setting: Setting<'_>) -> Result<String> {
    let receiver = Receiver::start(&setting.storage.authority, Duration::ZERO).await?;
    let tenant = Tenant::create(setting.server, "userkit", &vec![(receiver.url(0), &[][..]); 2]).await?;
    tenant.call(Method::PATCH, &tenant.endpoints[0], json!({ "enabled": false })).await?;
    let paths: Vec<_> = tenant.endpoints.iter().map(|endpoint| format!("{endpoint}/test")).collect();
    tenant.repeat(8, setting.wait_for_start().await?, Method::POST, &paths, "{}").await
}

pub async fn log_reads(setting: Setting<'_>) -> Result<String> {
    let receiver = Receiver::start(&setting.storage.authority, Duration::ZERO).await?;
    let tenant = Tenant::create(setting.server, "shortn", &[(receiver.url(0), LINKS)]).await?;
    publish(tenant.server, &receiver.ledger, Load { per_request: 100, ..Load::of(LOG_ROWS) }).await?;
    receiver.ledger.wait_for(LOG_ROWS).await;
    let path = format!("{}/deliveries?eventType=link.deleted", tenant.endpoints[0]);
    tenant.repeat(200, setting.wait_for_start().await?, Method::GET, &[path], "").await
}

pub async fn recoveries(setting: Setting<'_>) -> Result<String> {
    let receiver = Receiver::start(&setting.storage.authority, Duration::ZERO).await?;
    let tenant = Tenant::create(setting.server, "shortn", &[(receiver.url(0), LINKS)]).await?;
    let endpoint = &tenant.endpoints[0];
    // A backlog that is then cancelled gives each recovery a log to go through.
    tenant.call(Method::PATCH, endpoint, json!({ "rateLimit": 1 })).await?;
    publish(tenant.server, &receiver.ledger, Load { per_request: 100, ..Load::of(LOG_ROWS) }).await?;
    tenant.call(Method::PATCH, endpoint, json!({ "enabled": false })).await?;
    let pending = format!("{endpoint}/deliveries?status=pending");
    while tenant.call(Method::GET, &pending, json!({})).await?["data"] != json!([]) {
        sleep(Duration::from_millis(100)).await;
    }
    tenant.call(Method::PATCH, endpoint, json!({ "enabled": true })).await?;
    let (path, since) = (format!("{endpoint}/recover"), r#"{"since":"2020-01-01T00:00:00Z"}"#);
    tenant.repeat(8, setting.wait_for_start().await?, Method::POST, &[path], since).await
}

/// Every one of its endpoints gets an event as the outage begins, and another every ten seconds. At the end, the host
/// hangs up on them all.
pub async fn dead_host(setting: Setting<'_>, workspaces: usize, endpoints: usize) -> Result<String> {
    let (server, host) = (setting.server, carteiro_net::listen("127.0.0.1:0".parse()?)?);
    let url = format!("https://{}/", host.local_addr()?);
    server.provision("n", workspaces, "shortn", &vec![(url, LINKS); endpoints]).await?;
    server.provision("idle", 140, "shortn", &vec![("https://127.0.0.1:1/".to_owned(), LINKS); 100]).await?;
    let end = setting.wait_for_start().await?;

    let (ledger, connections) = (Ledger::default(), Cell::new(0));
    let never_answer = async {
        while let Ok((mut stream, _)) = host.accept().await {
            connections.set(connections.get() + 1);
            tokio::spawn(async move { io::copy(&mut stream, &mut io::sink()).await });
        }
    };
    let keep_publishing = async {
        let at = |rate: usize, events| Load { workspaces, rate: Some(rate as u32), ..Load::of(events) };
        publish(server, &ledger, at(FIRST_EVENTS_A_SECOND, workspaces)).await?;
        publish(server, &ledger, at(workspaces / 10, workspaces * 2)).await
    };
    tokio::join!(timeout_at(end, never_answer), keep_publishing).1?;
    Ok(format!("{} connections", connections.get()))
}

/// Twenty workspaces of ten endpoints, each of which gets an event every two seconds.
pub async fn slow_and_large(setting: Setting<'_>, profile: &str, padding: usize) -> Result<String> {
    let (server, receiver) =
        (setting.server, Receiver::start(&setting.storage.authority, Duration::from_secs(5)).await?);
    server.provision("n", 20, profile, &Vec::from_iter((0..10).map(|number| (receiver.url(number), LINKS)))).await?;
    let end = setting.wait_for_start().await?;
    let load = Load { workspaces: 20, padding, rate: Some(10), ..Load::of(200) };
    publish(server, &receiver.ledger, load).await?;
    sleep_until(end).await;
    Ok(format!("{} of 2000 delivered so far", receiver.ledger.close().delivered))
}
