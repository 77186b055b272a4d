use std::{fmt::Write, net::SocketAddr, path, sync::Arc};

use anyhow::{Context, Result, bail};
use carteiro_accounts::{ApiKeyInput, Member, WorkspaceInput};
use carteiro_model::{Actor, Reason, Role, Scope, WorkspaceId, profile::DEFAULT_PROFILE, text::Email};
use carteiro_net::loopback::Identity;
use carteiro_store::{
    Clock, Error,
    embedded::{self, Daemon},
};
use clap::Args;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{
    data_dir::{AUTHORITY, DataDir, LISTEN_SECRET, RECEIVER, quoted},
    serve,
};
use crate::{
    logging,
    services::Services,
    settings::{self, BOUND_ADDRESS, CONFIG, Settings, Variables},
    shutdown,
};

const OWNER: &str = "owner@example.com";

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
        let welcome = self.welcome(&services, listener.local_addr()?).await?;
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

    /// Makes the workspaces on a first start, and says how to use them.
    async fn welcome(&self, services: &Arc<Services>, address: SocketAddr) -> Result<String> {
        let operator_key = services.settings.operator_key.as_ref().map_or("(unset)", |key| key.expose());
        let mut text =
            format!("\nCarteiro is running at http://{address}, with its data in {}\n\n", self.dir.path.display());
        writeln!(text, "  Operator key         {operator_key}")?;
        let mut links = String::new();
        for profile in services.accounts.profiles().names() {
            let Some(owner) = owner_of(services, profile).await? else { continue };
            let key = self.workspace_key(services, &owner).await?;
            writeln!(text, "  {:<20} {key}", format!("API key of {profile}"))?;
            writeln!(links, "  {profile:<20} {}", services.accounts.sign_in_link(&owner).await?.expose())?;
        }
        write!(
            text,
            "\nOpen Settings as {OWNER}. Each link works once, and `carteiro sign-in-link` makes more:\n\n{links}"
        )?;
        // The adopter's own, if there is one.
        let profile = services.accounts.profiles().iter().next().context("there is no profile")?;
        let (event_type, event) = profile.events.iter().min_by_key(|(_, event)| event.batched).context("no events")?;
        let (workspace, data) = (&profile.name, if event.batched { "{}" } else { event.example.get() });
        let body = format!(r#"{{"workspaceId":"{workspace}","type":"{event_type}","data":{data}}}"#);
        let flag = if workspace == DEFAULT_PROFILE { String::new() } else { format!(" --workspace {workspace}") };
        let program = quoted(&std::env::current_exe()?.to_string_lossy());
        let dir = quoted(&path::absolute(&self.dir.path)?.to_string_lossy());
        write!(
            text,
            "\nIn a second terminal, start a receiver:\n\n  {program} listen --data-dir {dir}{flag}\n\n\
             Then publish an event:\n\n  \
             curl http://{address}/v1/events -H {} -H 'Content-Type: application/json' -d {}\n\n\
             Press Ctrl-C to stop.\n",
            quoted(&format!("Authorization: Bearer {operator_key}")),
            quoted(&body),
        )?;
        Ok(text)
    }

    /// Only a hash of a key is in the database, so the key itself is kept with the settings, to be shown again.
    async fn workspace_key(&self, services: &Services, owner: &Member) -> Result<String> {
        let accounts = &services.accounts;
        let name = format!("CARTEIRO_API_KEY_{}", owner.workspace_id.as_str().to_uppercase().replace('-', "_"));
        if let Some(key) = self.dir.saved()?.get(&name)
            && accounts.caller_with_key(key).await.is_ok_and(|caller| {
                caller.may_read_webhooks().is_ok() && Scope::ALL.iter().all(|scope| caller.has_scope(*scope))
            })
        {
            return Ok(key.into());
        }
        let input = ApiKeyInput { name: Some("carteiro local".into()), ..ApiKeyInput::with_scopes(Scope::ALL) };
        let key = accounts.create_api_key_as(&Actor::operator(), owner, &input, None).await?.key;
        self.dir.save(&name, key.expose())?;
        Ok(key.expose().into())
    }
}

/// The owner of the workspace that is named after `profile`, which is made if it is missing. `None` while it is being
/// deleted.
async fn owner_of(services: &Services, profile: &str) -> Result<Option<Member>> {
    let (accounts, id) = (&services.accounts, profile.parse::<WorkspaceId>()?);
    let input = WorkspaceInput {
        name: Some(profile.into()),
        profile: Some(profile.into()),
        owner_email: Some(OWNER.into()),
        ..WorkspaceInput::default()
    };
    Ok(Some(match accounts.create_workspace(&id, &input).await {
        Err(Error::Refused(refusal)) if refusal.reason == Reason::BeingDeleted => return Ok(None),
        Err(Error::Refused(_)) => accounts.set_member(&id, &Email::parse(Some(OWNER))?, Role::Owner, None).await?,
        created => created?.owner,
    }))
}

async fn exited(daemon: &mut Option<Daemon>) -> std::io::Error {
    match daemon {
        Some(daemon) => daemon.exited().await,
        None => std::future::pending().await,
    }
}
