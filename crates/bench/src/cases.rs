//! What is measured.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{
    baseline,
    load::{self, Load, Route, Subjects},
    receiver::Receiver,
    relay::Table,
    report::Measured,
    server::Server,
    storage::Storage,
    usage,
};

const EVENTS: usize = 60_000;
const IDLE_FOR: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Case {
    Ordinary,
    OrdinaryStandard,
    OrdinarySequenced,
    OrdinaryOutbox,
    OrdinaryApart,
    OrdinaryAt200,
    Baseline,
    One,
    Ten,
    OneLogged,
    TenLogged,
    TenFiltered,
    Ordered,
    Strict,
    OrderedAt200,
    AfterBacklog,
    Stuck,
    Registered,
    Validated,
    Traced,
    Sequenced,
    Batched,
    Workspaces,
    WorkspacesSequenced,
    Keyed,
    Svix,
    KeyedWorkspaces,
    SvixWorkspaces,
    Slow,
    At200,
    At2000,
    Backlog,
    Relayed,
    RelayedWorkspaces,
    Clicks,
    Idle,
    Long,
    FullLog,
    OrdinaryLong,
    OrdinaryWide,
}

impl Case {
    pub fn title(self) -> &'static str {
        match self {
            Self::Ordinary => "1,000 workspaces, with a key on each publish",
            Self::OrdinaryStandard => "The same under `standard`",
            Self::OrdinarySequenced => "The same with `sequence`",
            Self::OrdinaryOutbox => "The same through the outbox",
            Self::OrdinaryApart => "The same with an API process and a worker",
            Self::OrdinaryAt200 => "The same at 200 events a second",
            Self::OrdinaryLong => "1,000 workspaces with keys, ten times as long",
            Self::OrdinaryWide => "100,000 workspaces with keys",
            Self::Baseline => "MongoDB alone, as a baseline",
            Self::One => "One endpoint",
            Self::Ten => "Ten endpoints an event",
            Self::OneLogged => "One endpoint, with all of the event log",
            Self::TenLogged => "Ten endpoints, with all of the event log",
            Self::TenFiltered => "Ten endpoints, each with a filter",
            Self::Ordered => "One endpoint, ordered by 1,000 subjects",
            Self::Strict => "One endpoint, in strict order",
            Self::OrderedAt200 => "200 events a second, ordered by subject",
            Self::AfterBacklog => "The same, just after 100,000 events were delivered",
            Self::Stuck => "The same, beside a stuck subject with 100,000 events",
            Self::Registered => "One endpoint, and a registered type",
            Self::Validated => "The same, with `validate`",
            Self::Traced => "One endpoint, with every event traced",
            Self::Sequenced => "One endpoint, with `sequence`",
            Self::Batched => "100 events a request",
            Self::Workspaces => "1,000 workspaces",
            Self::WorkspacesSequenced => "1,000 workspaces, each with its own `sequence`",
            Self::Keyed => "One endpoint of the profile `svix`, with a key on each publish",
            Self::Svix => "The same through `/api/v1`",
            Self::KeyedWorkspaces => "1,000 workspaces of that profile, with keys",
            Self::SvixWorkspaces => "The same 1,000 through `/api/v1`",
            Self::Slow => "20 endpoints that take 100 ms",
            Self::At200 => "200 events a second",
            Self::At2000 => "2,000 events a second",
            Self::Backlog => "Draining a backlog",
            Self::Relayed => "Relaying from PostgreSQL",
            Self::RelayedWorkspaces => "The same, to 1,000 workspaces",
            Self::Clicks => "Clicks",
            Self::Idle => "10,000 idle endpoints",
            Self::Long => "One endpoint, ten times as long",
            Self::FullLog => "One endpoint, 2,000,000 in the log",
        }
    }

    /// These take minutes, and are run once.
    pub fn is_long(self) -> bool {
        matches!(self, Self::Long | Self::FullLog | Self::OrdinaryLong | Self::OrdinaryWide)
    }

    pub async fn run(self, storage: &Storage) -> Result<Measured> {
        let (plain, ordinary) = (Load::of(EVENTS), Load::ordinary(EVENTS));
        let (load, endpoints) = match self {
            Self::Ordinary | Self::OrdinaryStandard | Self::OrdinaryApart => (ordinary, 1),
            Self::OrdinarySequenced => (Load { event_type: "contact.identified", ..ordinary }, 1),
            Self::OrdinaryOutbox => (Load { per_request: 100, ..ordinary }, 1),
            Self::OrdinaryAt200 => (Load { rate: Some(200), ..Load::ordinary(2_000) }, 1),
            Self::OrdinaryLong => (Load::ordinary(EVENTS * 10), 1),
            Self::OrdinaryWide => (Load { workspaces: 100_000, ..ordinary }, 1),
            Self::Baseline => return baseline::run(storage).await,
            Self::One | Self::FullLog | Self::Registered | Self::Validated | Self::Traced | Self::Relayed => (plain, 1),
            Self::Ten | Self::TenFiltered => (Load::of(EVENTS / 4), 10),
            Self::OneLogged => (Load { subjects: Subjects::Unique, ..plain }, 1),
            Self::Ordered => (Load { subjects: Subjects::Among(1_000), ..plain }, 1),
            Self::Strict => (Load::of(EVENTS / 10), 1),
            Self::OrderedAt200 | Self::AfterBacklog | Self::Stuck => {
                (Load { rate: Some(200), subjects: Subjects::Among(1_000), ..Load::of(2_000) }, 1)
            }
            Self::TenLogged => (Load { subjects: Subjects::Unique, ..Load::of(EVENTS / 4) }, 10),
            Self::Sequenced => (Load { event_type: "contact.identified", ..plain }, 1),
            Self::Batched | Self::Backlog => (Load { per_request: 100, ..Load::of(EVENTS * 2) }, 1),
            Self::Workspaces | Self::RelayedWorkspaces => (Load { workspaces: 1_000, ..plain }, 1),
            Self::WorkspacesSequenced => (Load { workspaces: 1_000, event_type: "contact.identified", ..plain }, 1),
            Self::Keyed => (Load { route: Route::Keyed, ..plain }, 1),
            Self::Svix => (Load { route: Route::Svix, ..plain }, 1),
            Self::KeyedWorkspaces => (Load { route: Route::Keyed, workspaces: 1_000, ..plain }, 1),
            Self::SvixWorkspaces => (Load { route: Route::Svix, workspaces: 1_000, ..plain }, 1),
            Self::Slow => (Load { workspaces: 20, ..Load::of(EVENTS / 2) }, 1),
            Self::At200 => (Load { rate: Some(200), ..Load::of(2_000) }, 1),
            Self::At2000 => (Load { rate: Some(2_000), ..Load::of(20_000) }, 1),
            Self::Clicks => (Load { event_type: "link.clicked", ..Load::of(EVENTS * 2) }, 1),
            Self::Idle => (Load { workspaces: 100, ..Load::of(0) }, 100),
            Self::Long => (Load::of(EVENTS * 10), 1),
        };
        storage.emptied().await?;
        let delay = Duration::from_millis(if self == Self::Slow { 100 } else { 0 });
        let receiver = Receiver::start(&storage.authority, delay).await?;
        let server = self.prepare(storage, &receiver, load, endpoints).await?;
        self.measure(storage, server, &receiver, load, load.events * endpoints).await
    }

    fn endpoint(self, url: String, event_type: &str, number: usize) -> Value {
        let mut endpoint = json!({ "url": url, "events": [event_type] });
        match self {
            // No two are the same, and every event passes each of their tests.
            Self::TenFiltered => {
                endpoint["filter"] =
                    json!({ "n": { "$gte": 0, "$neq": EVENTS + number }, "pad": { "$endsWith": "x" } });
            }
            Self::Ordered | Self::OrderedAt200 | Self::AfterBacklog | Self::Stuck => {
                endpoint["ordering"] = "subject".into()
            }
            Self::Strict => endpoint["ordering"] = "strict".into(),
            Self::Keyed | Self::Svix | Self::KeyedWorkspaces | Self::SvixWorkspaces => endpoint["events"] = json!([]),
            _ => {}
        }
        endpoint
    }

    /// Returns the server to measure, or `None` when its start is to be measured too.
    async fn prepare(
        self,
        storage: &Storage,
        receiver: &Receiver,
        load: Load,
        endpoints: usize,
    ) -> Result<Option<Server>> {
        let role = if matches!(self, Self::Backlog | Self::AfterBacklog | Self::Stuck | Self::OrdinaryApart) {
            "api"
        } else {
            "all"
        };
        let variables: &[_] = match self {
            Self::Clicks => &[("CARTEIRO_SOURCES", "links")],
            Self::Traced => &[("OTEL_EXPORTER_OTLP_ENDPOINT", &*receiver.collector_url())],
            Self::Svix | Self::SvixWorkspaces => &[("CARTEIRO_SVIX_API", "svix")],
            _ => &[],
        };
        let server = Server::start(storage, role, variables).await?;
        if self == Self::FullLog {
            fill_log(&server, receiver).await?;
            // A new process, so that its peak memory is this run's.
            server.stop().await?;
            receiver.ledger.start(load.events);
            return Server::start(storage, role, variables).await.map(Some);
        }
        let (profile, url): (_, fn(&Receiver, usize) -> String) = match self {
            Self::OneLogged | Self::TenLogged => ("logged", Receiver::url_with_response),
            Self::Keyed | Self::Svix | Self::KeyedWorkspaces | Self::SvixWorkspaces => ("svix", Receiver::url),
            Self::Sequenced | Self::OrdinarySequenced => ("userkit", Receiver::url),
            Self::OrdinaryStandard => {
                server.register("standard", load.event_type, false).await?;
                ("standard", Receiver::url)
            }
            Self::WorkspacesSequenced => ("numbered", Receiver::url),
            Self::Registered | Self::Validated => {
                server.register("registered", load.event_type, self == Self::Validated).await?;
                ("registered", Receiver::url)
            }
            _ => ("shortn", Receiver::url),
        };
        let endpoints = (0..endpoints).map(|number| self.endpoint(url(receiver, number), load.event_type, number));
        server.provision_with(load.prefix, load.workspaces, profile, endpoints.collect()).await?;
        let server = match self {
            Self::AfterBacklog => take_in_backlog(storage, server, receiver, Subjects::Unique).await?,
            Self::Stuck => take_in_backlog(storage, server, receiver, Subjects::Refused).await?,
            _ => server,
        };
        receiver.ledger.start(load.events);
        if self != Self::Backlog {
            return Ok(Some(server));
        }
        load.publish(server.address, &receiver.ledger).await?;
        server.stop().await.map(|()| None)
    }

    async fn measure(
        self,
        storage: &Storage,
        server: Option<Server>,
        receiver: &Receiver,
        load: Load,
        owed: usize,
    ) -> Result<Measured> {
        let table = match self {
            Self::Relayed | Self::RelayedWorkspaces => Some(Table::filled(load, &receiver.ledger).await?),
            _ => None,
        };
        let worker = match self {
            Self::OrdinaryApart => Some(Server::start(storage, "worker", &[]).await?.process),
            _ => None,
        };
        let (started, mongodb_cpu) = (Instant::now(), usage::cpu(&storage.mongodb));
        let (carteiro_cpu, server) = match server {
            Some(server) => (usage::cpu(&server.process), server),
            None => (Some(Duration::ZERO), Server::start(storage, "worker", &[]).await?),
        };
        let second_process = match &table {
            Some(table) => Some(table.relay(storage).await?),
            None => worker,
        };
        match self {
            Self::Backlog | Self::Relayed | Self::RelayedWorkspaces => {}
            Self::OrdinaryOutbox => load.insert_in_outbox(&storage.database, &receiver.ledger).await?,
            Self::Idle => sleep(IDLE_FOR).await,
            Self::Clicks => load::click(server.address, load.events).await?,
            _ => load.publish(server.address, &receiver.ledger).await?,
        }
        receiver.ledger.wait_for(owed).await;
        let ended = Instant::now();
        let second_cpu = second_process.as_ref().and_then(usage::cpu).unwrap_or_default();
        let carteiro_cpu = usage::cpu_since(&server.process, carteiro_cpu).map(|cpu| cpu + second_cpu);
        let (mongodb_cpu, peak_mebibytes) =
            (usage::cpu_since(&storage.mongodb, mongodb_cpu), usage::peak_mebibytes(&server.process));
        if let Some(process) = second_process {
            process.stop().await?;
        }
        server.stop().await?;

        let mut tally = receiver.ledger.close();
        tally.latencies.sort();
        let percentile =
            |percent| tally.latencies.get(tally.latencies.len() * percent / 100).copied().unwrap_or_default();
        Ok(Measured {
            deliveries: tally.delivered,
            elapsed: tally.last_arrival.unwrap_or(ended) - started,
            latency: load.rate.map(|_| [50, 99].map(percentile)),
            lost: owed.saturating_sub(tally.delivered),
            duplicates: tally.duplicates,
            carteiro_cpu,
            mongodb_cpu,
            peak_mebibytes,
        })
    }
}

/// Delivers 200,000 events to ten endpoints, of which only the first will get what is measured.
async fn fill_log(server: &Server, receiver: &Receiver) -> Result<()> {
    let types: [&[&str]; 2] = [&["link.updated", "link.created"], &["link.updated"]];
    let endpoints: Vec<_> = (0..10).map(|number| (receiver.url(number), types[number.min(1)])).collect();
    server.provision("w", 1, "shortn", &endpoints).await?;
    let load = Load { event_type: "link.updated", per_request: 100, ..Load::of(200_000) };
    receiver.ledger.start(load.events);
    load.publish(server.address, &receiver.ledger).await?;
    receiver.ledger.wait_for(load.events * 10).await;
    let tally = receiver.ledger.close();
    let (arrived, twice) = (tally.delivered, tally.duplicates);
    ensure!(
        (arrived, twice) == (load.events * 10, 0),
        "filling the log, {arrived} deliveries arrived, and {twice} twice"
    );
    Ok(())
}

/// Publishes 100,000 events through `api`. Returns a new process that has worked through them, so
/// that its peak memory is the worker's.
async fn take_in_backlog(storage: &Storage, api: Server, receiver: &Receiver, subjects: Subjects) -> Result<Server> {
    let backlog = Load { subjects, per_request: 100, ..Load::of(100_000) };
    let owed = if matches!(subjects, Subjects::Refused) { 1 } else { backlog.events };
    receiver.ledger.start(backlog.events);
    backlog.publish(api.address, &receiver.ledger).await?;
    if owed == 1 {
        // Its arrival shows that the worker has got past the others.
        Load { subjects: Subjects::Unique, ..Load::of(1) }.publish(api.address, &receiver.ledger).await?;
    }
    api.stop().await?;
    let server = Server::start(storage, "all", &[]).await?;
    receiver.ledger.wait_for(owed).await;
    let arrived = receiver.ledger.close().delivered;
    ensure!(arrived == owed, "of the backlog, {arrived} events arrived, and {owed} should have");
    Ok(server)
}
