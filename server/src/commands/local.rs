use std::path;

use anyhow::{Result, bail};
use carteiro_net::loopback::Identity;
use carteiro_store::{
    Clock,
    embedded::{self, Daemon},
};
use clap::Args;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{
    data_dir::{AUTHORITY, DataDir, LISTEN_SECRET, RECEIVER},
    serve,
    welcome::welcome,
};
use crate::{
    logging,
    services::Services,
    settings::{self, BOUND_ADDRESS, CONFIG, DEFAULT_PROFILE, Settings, Variables},
    shutdown,
};

#[derive(Args)]
pub struct Local {
    #[command(flatten)]
    dir: DataDir,
}

/// Each is `None` when a real variable names a server to use instead.
#[derive(Default)]
struct Storage {
    mongodb: Option<Daemon>,
    redis: Option<Daemon>,
}

impl Local {
    pub async fn run(self) -> Result<()> {
        let dir = &self.dir;
        dir.create()?;
        let Some(_lock) = dir.try_lock("local")? else {
            bail!(
                "{} is in use by another `carteiro local`; stop that one, or pass another --data-dir",
                dir.path.display()
            );
        };
        logging::start(&dir.variables()?, logging::Format::Text)?;
        // Before its path is saved, and before waiting for MongoDB.
        settings::profiles(&dir.variables()?)?;
        let stop = shutdown::on_signal()?;
        let listener = serve::bind(&dir.variables()?).await?;
        self.prepare_settings()?;
        dir.save(BOUND_ADDRESS, &listener.local_addr()?.to_string())?;

        let mut storage = Storage::default();
        let outcome = self.serve(&mut storage, listener, &stop).await;
        for daemon in [storage.redis, storage.mongodb].into_iter().flatten() {
            daemon.stop().await?;
        }
        outcome
    }

    async fn serve(&self, storage: &mut Storage, listener: TcpListener, stop: &CancellationToken) -> Result<()> {
        self.start_storage(storage).await?;
        let open = Services::open(Settings::read(&self.dir.variables()?)?, Clock::system());
        let Some(services) = stop.run_until_cancelled(open).await.transpose()? else { return Ok(()) };
        let welcome = welcome(&self.dir, &services, listener.local_addr()?).await?;
        let serving = serve::start(services, serve::Role::All, listener, stop.clone())?;
        println!("{welcome}");
        tokio::select! {
            outcome = serving => outcome,
            error = exited(&mut storage.mongodb) => Err(error.into()),
            error = exited(&mut storage.redis) => Err(error.into()),
        }
    }

    /// Adds whatever a first start needs, and leaves what is already there.
    fn prepare_settings(&self) -> Result<()> {
        let (dir, real) = (&self.dir, Variables::of_process());
        let saved = dir.saved()?;
        let random = || hex::encode(rand::random::<[u8; 32]>());
        // The helper commands must have the key that the data was encrypted with, wherever it came from.
        let given_key =
            real.get("WEBHOOK_SECRET_KEY").filter(|key| key.parse::<carteiro_store::EncryptionKey>().is_ok());
        for (name, value) in [
            ("PLATFORM_WEBHOOKS_ENABLED", "1".into()),
            ("WEBHOOK_SECRET_KEY", given_key.map_or_else(random, str::to_owned)),
            ("CARTEIRO_OPERATOR_KEY", format!("op_{}", &random()[..32])),
            ("CARTEIRO_SOURCES", "links,contacts".into()),
            ("CARTEIRO_ALLOW_NETWORKS", "127.0.0.0/8,::1/128".into()),
            (LISTEN_SECRET, carteiro_webhooks::signing::generate_secret().expose().into()),
        ] {
            if saved.get(name).is_none() {
                dir.save(name, &value)?;
            }
        }
        if let Some(file) = real.get(CONFIG) {
            dir.save(CONFIG, &path::absolute(file)?.to_string_lossy())?;
        }
        if let Some(profile) = real.get(DEFAULT_PROFILE) {
            dir.save(DEFAULT_PROFILE, profile)?;
        }
        if !dir.certificate_path(AUTHORITY).exists() {
            dir.save_identity(AUTHORITY, &Identity::new_authority()?)?;
        }
        dir.save_identity(RECEIVER, &dir.identity(AUTHORITY)?.issue(&["localhost", "127.0.0.1", "::1"])?)?;
        dir.save("CARTEIRO_CA_FILE", &path::absolute(dir.certificate_path(AUTHORITY))?.to_string_lossy())
    }

    async fn start_storage(&self, storage: &mut Storage) -> Result<()> {
        let (dir, real) = (&self.dir, Variables::of_process());
        if let Some(uri) = real.get("MONGODB_URI") {
            dir.save("MONGODB_URI", uri)?;
        } else {
            let port = self.port_for("MONGODB_URI").await?;
            storage.mongodb = Some(embedded::mongodb(&dir.path, port).await?);
            dir.save("MONGODB_URI", &embedded::mongodb_uri(port, "carteiro"))?;
        }
        if let Some(url) = real.get("REDIS_URL") {
            return dir.save("REDIS_URL", url);
        }
        let port = self.port_for("REDIS_URL").await?;
        storage.redis = Some(embedded::redis(&dir.path, port).await?);
        dir.save("REDIS_URL", &embedded::redis_url(port))
    }

    /// Last time's port if it is free, so that programs which were given the address keep working.
    async fn port_for(&self, name: &str) -> Result<u16> {
        let saved = self.dir.saved()?.get(name).and_then(|address| url::Url::parse(address).ok()?.port());
        match saved {
            Some(port) if TcpListener::bind(("127.0.0.1", port)).await.is_ok() => Ok(port),
            _ => Ok(embedded::free_port()?),
        }
    }
}

async fn exited(daemon: &mut Option<Daemon>) -> std::io::Error {
    match daemon {
        Some(daemon) => daemon.exited().await,
        None => std::future::pending().await,
    }
}
