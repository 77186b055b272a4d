use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use axum::serve::ListenerExt;
use carteiro_store::{Clock, repeat};
use clap::{Args, ValueEnum};
use tokio::{net::TcpListener, time::sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    logging, rest,
    services::Services,
    settings::{self, BOUND_ADDRESS, Settings, Variables},
    shutdown,
};

/// Enough for a request's deadline and its outcome, and inside the 30 seconds that orchestrators usually allow.
const GRACE: Duration = Duration::from_secs(25);

#[derive(Args)]
pub struct Serve {
    /// What this process does; any number of each can share one MongoDB and Redis
    #[arg(long, value_enum, default_value_t = Role::All)]
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Role {
    /// Both of the others
    All,
    /// Answer requests
    Api,
    /// Send deliveries, and answer only health checks and /metrics
    Worker,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let variables = Variables::of_process();
        logging::start(&variables, logging::Format::Json)?;
        let listener = bind(&variables).await?;
        let bound = Variables::from_iter([(BOUND_ADDRESS, listener.local_addr()?.to_string())]);
        let settings = Settings::read(&variables.under(bound))?;
        ensure!(
            settings.store.redis_url.is_some(),
            "REDIS_URL is not set; set it to an address such as redis://host:6379"
        );
        let services = Services::open(settings, Clock::system()).await?;
        start(services, self.role, listener, shutdown::on_signal()?)?.await
    }
}

pub async fn bind(variables: &Variables) -> Result<TcpListener> {
    let address = settings::listen_address(variables)?;
    TcpListener::bind(address)
        .await
        .with_context(|| format!("CARTEIRO_LISTEN must be a free address, and {address} is not"))
}

/// Starts serving. The future ends once `stop` has been cancelled and the work in hand is finished.
pub fn start(
    services: Arc<Services>,
    role: Role,
    listener: TcpListener,
    stop: CancellationToken,
) -> Result<impl Future<Output = Result<()>>> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    let worker = (role != Role::Api).then(|| services.worker(services.settings.timing)).transpose()?;
    if !services.accounts.is_enabled() {
        tracing::warn!("events are held until PLATFORM_WEBHOOKS_ENABLED is 1 and WEBHOOK_SECRET_KEY is set");
    }
    tracing::info!(address = %listener.local_addr()?, role = ?role, "listening");

    let (blocklist, tick) = (services.settings.links.blocklist.clone(), services.settings.timing.sweep);
    let links = services.links.clone().filter(|_| role != Role::Api);
    let mut working = Vec::from_iter(links.map(|links| tokio::spawn(links.work(blocklist, tick, stop.clone()))));
    working.extend(worker.map(|worker| tokio::spawn(worker.run(stop.clone()))));
    if role != Role::Api {
        let (services, stop) = (services.clone(), stop.clone());
        let purging = async move { repeat("purging workspaces", tick, &stop, || services.purge_retired(&stop)).await };
        working.push(tokio::spawn(purging));
    }

    let router = if role == Role::Worker { rest::worker_router(services) } else { rest::router(services) };
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let http = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(stop.clone().cancelled_owned());
    let http = tokio::spawn(http.into_future());
    Ok(async move {
        let finished = async {
            for working in working {
                working.await.context("the worker failed")?;
            }
            anyhow::Ok(http.await??)
        };
        let overdue = async {
            stop.cancelled().await;
            tracing::info!("stopping once the requests under way have finished");
            sleep(GRACE).await;
        };
        tokio::select! {
            outcome = finished => outcome,
            () = overdue => bail!("stopped with work unfinished; a delivery whose outcome was not stored will be sent again"),
        }
    })
}
