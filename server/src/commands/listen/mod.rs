//! An HTTPS receiver that registers itself as an endpoint of a local workspace.

mod receiver;

use std::fs::File;

use anyhow::{Context, Result, ensure};
use axum::http::StatusCode;
use carteiro_accounts::Caller;
use carteiro_model::{EndpointId, EndpointInput, PageRequest, Secret, WorkspaceId, limits, profile::DEFAULT_PROFILE};
use carteiro_net::loopback;
use carteiro_webhooks::{Webhooks, signing};
use clap::Args;
use receiver::Receiver;
use tokio::net::TcpListener;
use url::{Host, Url};

use super::data_dir::{DataDir, LISTEN_SECRET, RECEIVER};
use crate::shutdown;

#[derive(Args)]
pub struct Listen {
    /// The workspace whose events to receive
    #[arg(long, value_name = "ID", default_value = DEFAULT_PROFILE)]
    workspace: WorkspaceId,
    /// Pass each delivery on to this http://localhost handler, and answer with its status
    #[arg(long, value_name = "URL", value_parser = local_url, conflicts_with = "status")]
    forward: Option<Url>,
    /// The status to answer with; 500 shows retries
    #[arg(long, value_name = "CODE", default_value_t = 204, value_parser = clap::value_parser!(u16).range(200..600))]
    status: u16,
    #[command(flatten)]
    dir: DataDir,
}

fn local_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") })?;
    let is_local = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    ensure!(
        url.scheme() == "http" && is_local,
        "it must be a handler on this machine, such as http://localhost:8080/hook"
    );
    Ok(url)
}

impl Listen {
    pub async fn run(self) -> Result<()> {
        let start_local =
            || format!("start `carteiro local` first, with the same --data-dir ({})", self.dir.path.display());
        let tls = self.dir.identity(RECEIVER).with_context(start_local)?.acceptor()?;
        let services = self.dir.services().await.with_context(start_local)?;
        let caller = services.accounts.operator_in(&self.workspace).await.context("--workspace")?;
        let stop = shutdown::on_signal()?;

        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("https://{}/", listener.local_addr()?);
        let (name, _lock) = self.free_name()?;
        let secret = self.secret()?;
        let endpoint = register(&services.webhooks, &caller, &name, &url, &secret).await?;
        let receiver =
            Receiver::new(&caller.workspace.profile, &secret, StatusCode::from_u16(self.status)?, self.forward)?;
        println!("Listening at {url} as endpoint {endpoint} of workspace {}.", self.workspace);
        println!("Its signing secret is {}\n", secret.expose());
        stop.run_until_cancelled(loopback::serve(listener, tls, receiver.router(), || ())).await.transpose()?;

        // Paused and not deleted, which keeps its log.
        let pause = EndpointInput { enabled: Some(false), ..EndpointInput::default() };
        if let Err(error) = services.webhooks.update_endpoint(&caller, endpoint, &pause).await {
            eprintln!("The endpoint was left enabled: {error}");
        }
        Ok(())
    }

    /// The same from run to run, so that a handler which verifies signatures is set up once.
    fn secret(&self) -> Result<Secret> {
        let variables = self.dir.variables()?;
        Ok(variables.get(LISTEN_SECRET).map_or_else(signing::generate_secret, Secret::new))
    }

    /// Listeners that run side by side each get an endpoint, and a later one takes over that of an earlier one.
    fn free_name(&self) -> Result<(String, File)> {
        for number in 1..=limits::ENDPOINTS {
            if let Some(lock) = self.dir.try_lock(&format!("listen-{}-{number}", self.workspace))? {
                return Ok((
                    if number == 1 { "carteiro listen".into() } else { format!("carteiro listen {number}") },
                    lock,
                ));
            }
        }
        anyhow::bail!("this workspace has no room for another listener")
    }
}

async fn register(webhooks: &Webhooks, caller: &Caller, name: &str, url: &str, secret: &Secret) -> Result<EndpointId> {
    let input = EndpointInput {
        name: Some(name.into()),
        url: Some(url.into()),
        events: Some(caller.workspace.profile.events.keys().cloned().collect()),
        enabled: Some(true),
        ..EndpointInput::default()
    };
    let named = webhooks.endpoints(caller, Some(name), PageRequest { before: None, limit: limits::ENDPOINTS }).await?;
    let Some(earlier) = named.data.into_iter().find(|endpoint| endpoint.name == name) else {
        let input = EndpointInput { secret: Some(secret.clone()), ..input };
        return Ok(webhooks.create_endpoint(caller, &input, None).await?.endpoint.id);
    };
    webhooks.rotate_secret(caller, earlier.id, Some(secret), None).await?;
    webhooks.update_endpoint(caller, earlier.id, &input).await?;
    Ok(earlier.id)
}
