//! One process's engine, on a clock that the test moves. Nothing is sent until the test runs a worker.

mod operations;

use std::{ops::Deref, sync::Arc, time::Duration};

use carteiro_accounts::{Accounts, Gates};
use carteiro_model::profile::Profiles;
use carteiro_net::{AddressGuard, MailSettings, Mailer, NetSettings, PublicUrl, Sender};
use carteiro_outbox::Outbox;
use carteiro_store::{OpenError, Result, Store, StoreSettings, Table};
use carteiro_testkit::{Clock, Mailpit, MongodbProxy, NameServer, Storage, authority};
pub use carteiro_testkit::{
    WORKSPACE,
    json::{column, merged, sorted, text},
};
use carteiro_webhooks::{Publisher, Timing, Webhooks, Worker};
pub use operations::{Endpoint, refusal_code};
use serde_json::json;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

pub const HOUR: Duration = Duration::from_hours(1);
pub const DAY: Duration = Duration::from_hours(24);
pub const MILLISECOND: Duration = Duration::from_millis(1);

/// What a process is started with.
#[derive(Clone)]
pub struct Config {
    pub mongodb_uri: String,
    pub clock: Clock,
    pub encryption_key: String,
    pub profiles: Profiles,
    pub gates: Gates,
    pub denied_networks: Vec<&'static str>,
    pub mailer: Option<Mailer>,
}

pub struct Engine {
    pub clock: Clock,
    pub store: Store,
    pub accounts: Accounts,
    pub outbox: Outbox,
    pub webhooks: Webhooks,
    pub names: Arc<NameServer>,
    publisher: Publisher,
    sender: Sender,
    config: Config,
    storage: Arc<Storage>,
}

pub fn tables() -> Vec<Table> {
    [carteiro_outbox::tables(), carteiro_accounts::tables(), carteiro_webhooks::tables()]
        .into_iter()
        .flatten()
        .collect()
}

pub async fn open_store(storage: &Storage, tables: Vec<Table>) -> Result<Store, OpenError> {
    let settings = StoreSettings {
        mongodb_uri: storage.namespace.mongodb_uri.clone(),
        redis_url: None,
        encryption_key: None,
        previous_encryption_key: None,
    };
    Store::open(settings, Clock::manual(), tables).await
}

pub fn mailer(mailpit: &Mailpit, allowlist: &[&str], idempotency_header: &str) -> Option<Mailer> {
    let (smtp_url, from) = (&mailpit.smtp_url(), Some("Acme <webhooks@example.com>"));
    let allowlist = allowlist.iter().map(ToString::to_string).collect();
    Some(Mailer::new(MailSettings { smtp_url, from, allowlist, idempotency_header }).unwrap())
}

impl Engine {
    pub async fn start() -> Self {
        Self::with_profile("shortn").await
    }

    pub async fn with_profile(profile: &str) -> Self {
        Self::configured(profile, |_| {}).await
    }

    /// It has the workspace [`WORKSPACE`], of `profile`.
    pub async fn configured(profile: &str, change: impl FnOnce(&mut Config)) -> Self {
        let storage = Arc::new(Storage::new().await);
        let mut config = Config {
            mongodb_uri: storage.namespace.mongodb_uri.clone(),
            clock: Clock::manual(),
            encryption_key: "5e".repeat(32),
            profiles: Profiles::built_in(),
            gates: Gates { enabled: true, rollout_percent: 0 },
            denied_networks: Vec::new(),
            mailer: None,
        };
        change(&mut config);
        let engine = Self::open(config, storage, NameServer::start().await.into()).await;
        engine.put_workspace(WORKSPACE, json!({ "profile": profile })).await;
        engine
    }

    /// Another process on the same database. It has this one's clock and settings, except as `change` says otherwise.
    pub async fn another(&self, change: impl FnOnce(&mut Config)) -> Self {
        let mut config = self.config.clone();
        change(&mut config);
        Self::open(config, self.storage.clone(), self.names.clone()).await
    }

    /// Another process, whose commands to MongoDB the test can hold back.
    pub async fn behind_a_proxy(&self) -> (Self, MongodbProxy) {
        let proxy = MongodbProxy::start(&self.namespace).await;
        (self.another(|config| config.mongodb_uri = proxy.uri.clone()).await, proxy)
    }

    /// Starts again, sending mail to a server of the test's own.
    pub async fn with_mail(self) -> (Self, Mailpit) {
        let mailpit = Mailpit::start().await;
        (self.another(|config| config.mailer = mailer(&mailpit, &[], "Resend-Idempotency-Key")).await, mailpit)
    }

    async fn open(config: Config, storage: Arc<Storage>, names: Arc<NameServer>) -> Self {
        let settings = StoreSettings {
            mongodb_uri: config.mongodb_uri.clone(),
            redis_url: Some(storage.namespace.redis_url.clone()),
            encryption_key: Some(config.encryption_key.parse().unwrap()),
            previous_encryption_key: None,
        };
        let store = Store::open(settings, config.clock.clone(), tables()).await.unwrap();
        let denied = config.denied_networks.iter().map(|network| network.parse().unwrap()).collect();
        let net = NetSettings {
            guard: AddressGuard::new(vec!["127.0.0.1/32".parse().unwrap()], denied),
            extra_roots: Some(authority().certificate.clone().into()),
            name_servers: vec![names.address],
        };
        let (profiles, public_url) = (config.profiles.clone(), PublicUrl::parse("https://portal.test").unwrap());
        let accounts = Accounts::new(store.clone(), profiles.clone(), config.gates, public_url, config.mailer.clone());
        let webhooks = Webhooks::new(store.clone(), net.guard.clone());
        Self {
            clock: config.clock.clone(),
            outbox: Outbox::new(store.clone(), profiles),
            publisher: Publisher::spawn(&webhooks, accounts.clone()),
            sender: Sender::new(&net).unwrap(),
            store,
            accounts,
            webhooks,
            names,
            config,
            storage,
        }
    }

    pub fn worker(&self, timing: Timing) -> Worker {
        Worker::new(&self.webhooks, self.accounts.clone(), self.sender.clone(), Arc::default(), timing)
    }

    /// Starts a worker that runs until the handle is dropped.
    pub fn spawn_worker(&self, timing: Timing) -> AbortOnDropHandle<()> {
        AbortOnDropHandle::new(tokio::spawn(self.worker(timing).run(CancellationToken::new())))
    }

    /// Runs a worker until it has done all that is due by the clock. No worker has run since the last one stopped.
    pub fn come_back(&self) -> impl Future<Output = Result<()>> + use<> {
        let worker = self.worker(Timing { linger: Duration::ZERO, probe: Duration::ZERO, ..Timing::default() });
        async move { worker.drain().await }
    }

    /// The same, but as if a worker had been running all along.
    pub fn try_to_deliver(&self) -> impl Future<Output = Result<()>> + use<> {
        let (heartbeat, work) = (self.workers_were_up_until(self.clock.now()), self.come_back());
        async move {
            heartbeat.await;
            work.await
        }
    }

    pub fn deliver_due(&self) -> impl Future<Output = ()> + use<> {
        let work = self.try_to_deliver();
        async move { work.await.unwrap() }
    }

    /// Does what is due, when that must fail through no fault of an endpoint. Returns why.
    pub async fn fail_to_deliver(&self) -> String {
        self.try_to_deliver().await.unwrap_err().to_string()
    }

    pub async fn deliver_after(&self, wait: Duration) {
        self.clock.advance(wait);
        self.deliver_due().await;
    }

    /// Moves the clock under a worker that is running.
    pub async fn let_pass(&self, time: Duration) {
        self.workers_were_up_until(self.clock.now() + time).await;
        self.clock.advance(time);
    }
}

impl Deref for Engine {
    type Target = Storage;

    fn deref(&self) -> &Storage {
        &self.storage
    }
}
