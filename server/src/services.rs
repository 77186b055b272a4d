use std::sync::Arc;

use anyhow::Result;
use carteiro_accounts::Accounts;
use carteiro_contacts::Contacts;
use carteiro_model::profile::Profiles;
use carteiro_net::Sender;
use carteiro_outbox::{Outbox, Publisher};
use carteiro_store::{Clock, Store};
use carteiro_webhooks::{Meters, Timing, Webhooks, Worker};

use crate::settings::Settings;

/// Every crate's operations, over one set of connections.
pub struct Services {
    pub settings: Settings,
    pub store: Store,
    pub accounts: Accounts,
    pub outbox: Outbox,
    pub publisher: Publisher,
    pub webhooks: Webhooks,
    pub contacts: Contacts,
    pub meters: Arc<Meters>,
}

impl Services {
    pub async fn open(settings: Settings, clock: Clock) -> Result<Arc<Self>> {
        let tables = [
            carteiro_outbox::tables(),
            carteiro_accounts::tables(),
            carteiro_webhooks::tables(),
            carteiro_contacts::tables(),
        ];
        let store = Store::open(settings.store.clone(), clock, tables.into_iter().flatten().collect()).await?;
        let profiles = Profiles::built_in();
        let outbox = Outbox::new(store.clone(), profiles.clone());
        Ok(Arc::new(Self {
            accounts: Accounts::new(
                store.clone(),
                profiles,
                settings.gates,
                settings.public_url.clone(),
                settings.mailer.clone(),
            ),
            meters: Arc::default(),
            publisher: Publisher::spawn(outbox.clone()),
            webhooks: Webhooks::new(store.clone(), settings.net.guard.clone()),
            contacts: Contacts::new(store.clone(), outbox.clone()),
            outbox,
            store,
            settings,
        }))
    }

    pub fn worker(&self, timing: Timing) -> Result<Worker> {
        let sender = Sender::new(&self.settings.net)?;
        Ok(Worker::new(self.store.clone(), self.accounts.clone(), sender, self.meters.clone(), timing))
    }
}
