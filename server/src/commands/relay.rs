use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use carteiro_api::settings::RELAY_URL;
use carteiro_net::{listen, serve_http};
use carteiro_relay::{Address, SCHEMA};
use carteiro_store::Clock;
use clap::{Args, Subcommand};
use tokio::time::sleep;

use super::data_dir::DataDir;
use crate::{logging, rest, services::Services, settings::Settings, shutdown};

/// A pass that is cut short loses nothing, so this need not be long.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Subcommand)]
pub enum Relay {
    /// Publish the rows of the table carteiro_outbox, in the database that CARTEIRO_RELAY_URL names
    Postgres(Postgres),
}

#[derive(Args)]
pub struct Postgres {
    /// Print the SQL that creates the table, and do nothing else
    #[arg(long)]
    print_schema: bool,
    /// How often to look for rows that no notification has announced
    #[arg(long, value_name = "TIME", default_value = "1s")]
    poll_every: humantime::Duration,
    /// Serve /healthz and /metrics at this address
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    dir: DataDir,
}

impl Relay {
    pub async fn run(self) -> Result<()> {
        let Self::Postgres(Postgres { print_schema, poll_every, listen: address, dir }) = self;
        if print_schema {
            print!("{SCHEMA}");
            return Ok(());
        }
        let variables = dir.variables()?;
        let url = variables.get(RELAY_URL).with_context(|| {
            format!("{RELAY_URL} is not set; set it to an address such as postgres://user:password@host:5432/database")
        })?;
        logging::start(&variables, if dir.exists() { logging::Format::Text } else { logging::Format::Json })?;
        let settings = Settings::read(&variables)?;
        let extra_roots = settings.net.extra_roots.clone();
        let database =
            Address::parse(url, extra_roots.as_deref()).with_context(|| format!("{RELAY_URL} is not valid"))?;
        let bind =
            |address| listen(address).with_context(|| format!("--listen must be a free address, and {address} is not"));
        let (listener, stop) = (address.map(bind).transpose()?, shutdown::on_signal()?);
        let open = async {
            let services = Services::open(settings, Clock::system()).await?;
            let relay =
                carteiro_relay::Relay::connect(database, services.publisher.clone()).await.context(RELAY_URL)?;
            anyhow::Ok((services, relay))
        };
        let Some((services, relay)) = stop.run_until_cancelled(open).await.transpose()? else { return Ok(()) };
        carteiro_traces::start(extra_roots.as_deref());
        let supervisor = services.store.supervisor();
        if let Some(listener) = listener {
            tracing::info!(address = %listener.local_addr()?, "listening");
            let router = rest::relay_router(services.clone(), relay.metrics.clone());
            supervisor.spawn("serving HTTP", serve_http(listener, router, stop.clone()));
        }
        tracing::info!("relaying rows from carteiro_outbox");
        tokio::select! {
            biased;
            death = supervisor.death() => return Err(death.into()),
            ended = supervisor.spawn("relaying", relay.run(poll_every.into(), stop.clone())) => ended?,
            () = async { stop.cancelled().await; sleep(GRACE).await } => {}
        }
        services.store.wakeups().flush().await;
        Ok(())
    }
}
