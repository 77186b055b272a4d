//! An HTTPS receiver that registers itself as an endpoint of a local workspace.

mod receiver;

use std::fs::File;

use anyhow::{Context, Result, ensure};
use axum::{Router, http::StatusCode};
use carteiro_accounts::Caller;
use carteiro_model::{
    EndpointId, EndpointInput, Locale, OnField, PageRequest, Secret, WorkspaceId, limits,
    profile::{DEFAULT_PROFILE, EmptySubscription},
};
use carteiro_net::loopback;
use carteiro_operator::Operator;
use carteiro_webhooks::{Webhooks, signing};
use clap::Args;
use futures_util::future::join_all;
use receiver::Receiver;
use tokio::net::TcpListener;
use url::{Host, Url};

use super::{
    data_dir::{DataDir, LISTEN_SECRET, RECEIVER},
    samples,
};
use crate::{services::Services, shutdown};

#[derive(Args)]
pub struct Listen {
    /// The workspace whose events to receive [default: the one that `carteiro local` shows first, and shortn]
    #[arg(long, value_name = "ID")]
    workspace: Option<WorkspaceId>,
    /// Create that workspace with this profile, if it does not exist
    #[arg(long, value_name = "NAME", requires = "workspace")]
    profile: Option<String>,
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

/// A receiver whose endpoint has been registered.
struct Registered {
    caller: Caller,
    endpoint: EndpointId,
    listener: TcpListener,
    router: Router,
    _name: File,
}

impl Listen {
    pub async fn run(self) -> Result<()> {
        let tls = self.dir.identity(RECEIVER).with_context(|| self.dir.start_local_first())?.acceptor()?;
        let services = self.dir.services().await.with_context(|| self.dir.start_local_first())?;
        let (callers, secret) = (self.callers(&services).await?, self.secret()?);
        let stop = shutdown::on_signal()?;

        let mut receivers = Vec::new();
        for caller in callers {
            receivers.push(self.register(&services, caller, &secret).await?);
        }
        for Registered { caller, endpoint, listener, .. } in &receivers {
            println!("Listening at {} as endpoint {endpoint} of workspace {}.", url_of(listener)?, caller.workspace.id);
        }
        println!("Its signing secret is {}\n", secret.expose());
        let serve = async |Registered { caller, endpoint, listener, router, _name }| {
            let served = stop.run_until_cancelled(loopback::serve(listener, tls.clone(), router, || ())).await;
            stop.cancel();
            // Paused and not deleted, which keeps its log.
            let pause = EndpointInput { enabled: Some(false), ..EndpointInput::default() };
            if let Err(error) = services.webhooks.update_endpoint(&caller, endpoint, &pause).await {
                eprintln!("The endpoint was left enabled: {error}");
            }
            served.unwrap_or(Ok(()))
        };
        Ok(join_all(receivers.into_iter().map(serve)).await.into_iter().collect::<Result<(), _>>()?)
    }

    /// The operator, in each workspace to listen to.
    async fn callers(&self, services: &Services) -> Result<Vec<Caller>> {
        if let Some(id) = &self.workspace {
            if let Some(profile) = self.profile.as_deref().map(str::trim) {
                services.settings.profiles.get(profile).on("--profile")?;
                match services.accounts.find_workspace(id).await? {
                    Some(found) => {
                        let has = &found.profile.name;
                        ensure!(
                            has == profile,
                            "the workspace {id} has the profile {has}; leave out --profile, or name a new workspace"
                        );
                    }
                    None => _ = samples::owner_of(services, id, profile).await?,
                }
            }
            let fix = || format!("--workspace {id} cannot be used; to create it, add --profile standard");
            return Ok(vec![services.accounts.caller_in(&Operator::of_this_process(), id).await.with_context(fix)?]);
        }
        // `shortn` is the one that it has listened to in every release.
        let mut ids = vec![DEFAULT_PROFILE.parse()?, samples::leading_workspace(services, &self.dir.variables()?)?];
        ids.dedup();
        let (found, mut callers) = (services.accounts.workspaces(&ids).await?, Vec::new());
        for id in ids.iter().filter(|id| found.get(id).is_some_and(|workspace| workspace.is_open)) {
            callers.push(services.accounts.caller_in(&Operator::of_this_process(), id).await?);
        }
        ensure!(
            !callers.is_empty(),
            "there is no such workspace as `local` makes, or it may not send; name one with --workspace"
        );
        Ok(callers)
    }

    async fn register(&self, services: &Services, caller: Caller, secret: &Secret) -> Result<Registered> {
        let (listener, (name, lock)) = (TcpListener::bind("127.0.0.1:0").await?, self.free_name(&caller.workspace.id)?);
        let endpoint = save_endpoint(&services.webhooks, &caller, &name, &url_of(&listener)?, secret).await?;
        let (profile, status) = (caller.workspace.profile.clone(), StatusCode::from_u16(self.status)?);
        let router = Receiver::new(profile, secret, status, self.forward.clone())?.router();
        Ok(Registered { caller, endpoint, listener, router, _name: lock })
    }

    /// The same from run to run, so that a handler which verifies signatures is set up once.
    fn secret(&self) -> Result<Secret> {
        let variables = self.dir.variables()?;
        Ok(variables.get(LISTEN_SECRET).map_or_else(signing::generate_secret, Secret::new))
    }

    /// Listeners that run side by side each get an endpoint, and a later one takes over that of an earlier one.
    fn free_name(&self, workspace: &WorkspaceId) -> Result<(String, File)> {
        for number in 1..=limits::ENDPOINTS {
            if let Some(lock) = self.dir.try_lock(&format!("listen-{workspace}-{number}"))? {
                return Ok((
                    if number == 1 { "carteiro listen".into() } else { format!("carteiro listen {number}") },
                    lock,
                ));
            }
        }
        anyhow::bail!("this workspace has no room for another listener")
    }
}

fn url_of(listener: &TcpListener) -> Result<String> {
    Ok(format!("https://{}/", listener.local_addr()?))
}

/// Every type. Where it can, it is an empty list, which takes the types that are registered later too.
async fn subscription(webhooks: &Webhooks, caller: &Caller) -> Result<Vec<String>> {
    let profile = &caller.workspace.profile;
    if profile.empty_subscription == EmptySubscription::Everything && profile.events.values().all(|it| !it.batched) {
        return Ok(Vec::new());
    }
    let types = webhooks.event_types().summaries(webhooks.catalog_reader(caller)?, Locale::English).await?;
    Ok(types.into_iter().map(|it| it.name).collect())
}

async fn save_endpoint(
    webhooks: &Webhooks,
    caller: &Caller,
    name: &str,
    url: &str,
    secret: &Secret,
) -> Result<EndpointId> {
    let input = EndpointInput {
        name: Some(name.into()),
        url: Some(url.into()),
        events: Some(subscription(webhooks, caller).await?),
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
