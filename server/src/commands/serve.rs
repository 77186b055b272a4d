use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use carteiro_model::profile::Profile;
use carteiro_net::{listen, serve_http};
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

/// How long a stop waits beyond the longest timeout of any profile. With the built-in ones that makes 25 seconds, which
/// is inside the 30 that orchestrators usually allow.
const GRACE_AFTER_TIMEOUT: Duration = Duration::from_secs(10);
/// A request that comes during a quicker start just waits for it.
const SLOW_START: Duration = Duration::from_secs(1);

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
        let stop = shutdown::on_signal()?;
        let Some(opened) = stop.run_until_cancelled(open_services(settings, listener)).await else { return Ok(()) };
        let (services, listener) = opened?;
        start(services, self.role, listener, stop)?.await
    }
}

pub async fn bind(variables: &Variables) -> Result<TcpListener> {
    let address = settings::listen_address(variables)?;
    listen(address).with_context(|| format!("CARTEIRO_LISTEN must be a free address, and {address} is not"))
}

/// Starts serving. The future ends once `stop` has been cancelled and the work under way is finished, or as
/// soon as a background task dies.
pub fn start(
    services: Arc<Services>,
    role: Role,
    listener: TcpListener,
    stop: CancellationToken,
) -> Result<impl Future<Output = Result<()>>> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    carteiro_traces::start(services.settings.net.extra_roots.as_deref());
    let worker = (role != Role::Api).then(|| services.worker(services.settings.timing)).transpose()?;
    if !services.accounts.is_enabled() {
        tracing::warn!("events are held until PLATFORM_WEBHOOKS_ENABLED is 1 and WEBHOOK_SECRET_KEY is set");
    }
    let profiles = &services.settings.profiles;
    profiles.iter().filter_map(Profile::warning_about_waits).for_each(|warning| tracing::warn!("{warning}"));
    let grace = profiles.iter().map(Profile::longest_timeout).max().unwrap_or_default() + GRACE_AFTER_TIMEOUT;
    tracing::info!(address = %listener.local_addr()?, role = ?role, "listening");
    services.store.check_redis();

    let (blocklist, tick) = (services.settings.links.blocklist.clone(), services.settings.timing.sweep);
    let (supervisor, mut tasks) = (services.store.supervisor().clone(), Vec::new());
    if let Some(worker) = worker {
        tasks.push(supervisor.spawn("the worker", worker.run(stop.clone())));
        tasks.push(supervisor.spawn("purging workspaces", purge_until(services.clone(), stop.clone())));
        let links = services.links.clone();
        tasks.extend(links.map(|links| supervisor.spawn("links", links.work(blocklist, tick, stop.clone()))));
    }
    let router = if role == Role::Worker { rest::worker_router(services) } else { rest::router(services) };
    tasks.push(supervisor.spawn("serving HTTP", serve_http(listener, router, stop.clone())));

    Ok(async move {
        let finished = async {
            for task in tasks {
                task.await?;
            }
            anyhow::Ok(())
        };
        let overdue = async {
            stop.cancelled().await;
            tracing::info!("stopping once the requests under way have finished");
            sleep(grace).await;
        };
        tokio::select! {
            biased;
            // Nothing is lost by exiting at once: it is no different from a crash.
            death = supervisor.death() => Err(death.into()),
            outcome = finished => outcome,
            () = overdue => bail!("stopped with work unfinished; a delivery whose outcome was not stored will be sent again"),
        }
    })
}

async fn purge_until(services: Arc<Services>, stop: CancellationToken) {
    repeat("purging workspaces", services.settings.timing.sweep, &stop, || services.purge_retired(&stop)).await;
}

/// Opening the database can take long: an upgrade waits for the older release's workers, and then migrates. Meanwhile
/// `/healthz` answers, so that an orchestrator does not kill the process, and everything else is 503.
async fn open_services(settings: Settings, listener: TcpListener) -> Result<(Arc<Services>, TcpListener)> {
    let listener = listener.into_std()?;
    let (for_now, opened) = (TcpListener::from_std(listener.try_clone()?)?, CancellationToken::new());
    let router = rest::starting_router_under(settings.public_url.prefix());
    let open = async {
        let _ends_the_answers = opened.drop_guard_ref();
        Services::open(settings, Clock::system()).await
    };
    let answer = async {
        if opened.run_until_cancelled(sleep(SLOW_START)).await.is_some() {
            opened.run_until_cancelled(serve_http(for_now, router, opened.clone())).await;
        }
    };
    let (services, ()) = tokio::join!(open, answer);
    Ok((services?, TcpListener::from_std(listener)?))
}
