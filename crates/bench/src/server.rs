//! One `carteiro serve`, and what is set up through it.

use std::{env, fs, net::SocketAddr};

use anyhow::Result;
use carteiro_store::embedded::{self, Daemon};
use futures_util::future::try_join_all;
use hyper::Method;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    client::{Connection, OPERATOR_KEY},
    storage::Storage,
};

const PROFILES: &str = "
[profiles]
logged = { extends = 'shortn', keep_unrouted = true, response_capture = 'all' }
numbered = { extends = 'userkit', sequence_scope = 'workspace' }
registered = { extends = 'standard', header_prefix = 'Acme' }
largest = { extends = 'shortn', max_payload = '1MiB' }
";
const PROVISIONED_AT_ONCE: usize = 8;

pub struct Server {
    pub address: SocketAddr,
    pub process: Daemon,
}

/// The binary, with the variables that each of its processes gets.
pub fn carteiro(storage: &Storage) -> Result<Command> {
    let profiles = storage.dir.join("profiles.toml");
    fs::write(&profiles, PROFILES)?;
    let mut command = Daemon::command(&storage.binary.to_string_lossy());
    command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).envs([
        ("MONGODB_URI", storage.mongodb_uri.as_str()),
        ("REDIS_URL", &storage.redis_url),
        ("PLATFORM_WEBHOOKS_ENABLED", "1"),
        ("WEBHOOK_SECRET_KEY", &"be".repeat(32)),
        ("CARTEIRO_OPERATOR_KEY", OPERATOR_KEY),
        ("CARTEIRO_CONFIG", &profiles.to_string_lossy()),
        ("CARTEIRO_ALLOW_NETWORKS", "127.0.0.1/32"),
        ("CARTEIRO_CA_FILE", &storage.dir.join("ca.pem").to_string_lossy()),
    ]);
    Ok(command)
}

impl Server {
    pub async fn start(storage: &Storage, role: &str, variables: &[(&str, &str)]) -> Result<Self> {
        Self::start_as(if role == "api" { "carteiro-api" } else { "carteiro" }, storage, role, variables).await
    }

    /// Each `name` has one log, which one process at a time may write.
    pub async fn start_as(
        name: &'static str,
        storage: &Storage,
        role: &str,
        variables: &[(&str, &str)],
    ) -> Result<Self> {
        let address = SocketAddr::from(([127, 0, 0, 1], embedded::free_port()?));
        let mut command = carteiro(storage)?;
        command.args(["serve", "--role", role]).env("CARTEIRO_LISTEN", address.to_string());
        command.envs(variables.iter().copied());
        let mut process = Daemon::start(name, command, &storage.dir).await?;
        let is_ready = async || Connection::open(address).await?.send(Method::GET, "/readyz", String::new()).await;
        process.wait_until(|| async { is_ready().await.is_ok() }).await?;
        Ok(Self { address, process })
    }

    /// Makes the workspaces `w0`, `w1` and so on for the prefix `w`, each with an endpoint for every URL and list of types.
    pub async fn provision(
        &self,
        prefix: &str,
        workspaces: usize,
        profile: &str,
        endpoints: &[(String, &[&str])],
    ) -> Result<()> {
        let endpoints = endpoints.iter().map(|(url, events)| json!({ "url": url, "events": events }));
        self.provision_with(prefix, workspaces, profile, endpoints.collect()).await
    }

    /// The same, with all the fields of each endpoint.
    pub async fn provision_with(
        &self,
        prefix: &str,
        workspaces: usize,
        profile: &str,
        endpoints: Vec<Value>,
    ) -> Result<()> {
        let body =
            json!({ "name": "Bench", "profile": profile, "ownerEmail": "owner@example.com", "endpoints": endpoints });
        let provision_from = async |first: usize| {
            let mut connection = Connection::open(self.address).await?;
            for number in (first..workspaces).step_by(PROVISIONED_AT_ONCE) {
                connection
                    .send(Method::PUT, &format!("/v1/admin/workspaces/{prefix}{number}"), body.to_string())
                    .await?;
            }
            anyhow::Ok(())
        };
        try_join_all((0..PROVISIONED_AT_ONCE).map(provision_from)).await.map(drop)
    }

    /// Registers a type of `profile`, with a schema that the load's events fit.
    pub async fn register(&self, profile: &str, name: &str, validate: bool) -> Result<()> {
        let properties = json!({
            "n": { "type": "integer", "minimum": 0 },
            "pad": { "type": "string", "maxLength": 2_000, "pattern": "^[a-z]*$" },
        });
        let schema = json!({ "required": ["n", "pad"], "properties": properties, "additionalProperties": false });
        let (path, body) = (
            format!("/v1/admin/profiles/{profile}/event-types/{name}"),
            json!({ "schema": schema, "validate": validate }),
        );
        Connection::open(self.address).await?.send(Method::PUT, &path, body.to_string()).await.map(drop)
    }

    /// How many deliveries it has made.
    pub async fn delivered(&self) -> Result<u64> {
        let metrics = Connection::open(self.address).await?.send(Method::GET, "/metrics", String::new()).await?;
        let series = |line: &str| line.strip_prefix(r#"carteiro_deliveries_total{status="succeeded"} "#)?.parse().ok();
        Ok(str::from_utf8(&metrics)?.lines().find_map(series).unwrap_or(0))
    }

    /// It finishes its requests first, so any duplicate that it had under way has arrived after this.
    pub async fn stop(self) -> Result<()> {
        Ok(self.process.stop().await?)
    }
}
