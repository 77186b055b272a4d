use std::sync::Arc;

use anyhow::{Result, bail};
use carteiro_accounts::Accounts;
use carteiro_contacts::Contacts;
use carteiro_links::Links;
use carteiro_model::Source;
use carteiro_net::{Inspector, Sender};
use carteiro_outbox::Outbox;
use carteiro_store::{Clock, Store, Table};
use carteiro_webhooks::{Metrics, Publisher, Timing, Webhooks, Worker};

use crate::{
    settings::{CONFIG, Settings},
    uploads::Uploads,
};

/// Every crate's operations, over one set of connections.
pub struct Services {
    pub settings: Settings,
    pub store: Store,
    pub accounts: Accounts,
    pub outbox: Outbox,
    pub publisher: Publisher,
    pub webhooks: Webhooks,
    pub contacts: Contacts,
    /// Only when that source is on, since it needs name servers and certificates, which an API server may lack.
    pub links: Option<Links>,
    pub meters: Arc<Metrics>,
    pub uploads: Uploads,
}

/// The engine's collections, and those of `sources`.
pub fn tables(sources: &[Source]) -> Vec<Table> {
    let of_sources = sources.iter().map(|source| match source {
        Source::Links => carteiro_links::tables(),
        Source::Contacts => carteiro_contacts::tables(),
    });
    let core = [
        carteiro_operator::tables(),
        carteiro_outbox::tables(),
        carteiro_accounts::tables(),
        carteiro_webhooks::tables(),
    ];
    core.into_iter().chain(of_sources).flatten().collect()
}

impl Services {
    pub async fn open(settings: Settings, clock: Clock) -> Result<Arc<Self>> {
        let store = Store::open_for_server(settings.store.clone(), settings.net.extra_roots.as_deref(), clock).await?;
        let profiles = settings.profiles.clone();
        let outbox = Outbox::new(store.clone(), profiles.clone());
        let (public_url, mailer) = (settings.public_url.clone(), settings.mailer.clone());
        let accounts = Accounts::new(store.clone(), profiles, settings.gates, public_url, mailer);
        if let Some((workspace, profile)) = accounts.one_with_unknown_profile().await? {
            let file = settings.config_file.as_deref().unwrap_or("a file, and set it to that file's path");
            bail!(
                "{CONFIG} lacks the profile {profile}, which workspace {workspace} uses; add [profiles.{profile}] to {file}"
            );
        }
        // Only now, since an upgrade locks the older release out, and this process must be able to take its place.
        store.prepare(tables(&settings.sources)).await?;
        let inspector = || Inspector::through(settings.proxy.clone(), &settings.net, settings.links.tls_port);
        let inspector = settings.sources.contains(&Source::Links).then(inspector).transpose()?;
        let webhooks = Webhooks::new(store.clone(), settings.net.guard.clone());
        Ok(Arc::new(Self {
            links: inspector.map(|inspector| Links::new(store.clone(), accounts.clone(), outbox.clone(), inspector)),
            publisher: Publisher::spawn(&webhooks, accounts.clone()),
            accounts,
            meters: Arc::default(),
            uploads: Uploads::default(),
            webhooks,
            contacts: Contacts::new(store.clone(), outbox.clone()),
            outbox,
            store,
            settings,
        }))
    }

    pub fn worker(&self, timing: Timing) -> Result<Worker> {
        let sender = Sender::through(self.settings.proxy.clone(), &self.settings.net)?;
        Ok(Worker::new(&self.webhooks, self.accounts.clone(), sender, self.meters.clone(), timing))
    }
}
