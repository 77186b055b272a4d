//! What one bad neighbour does to a quiet workspace. The quiet load runs twice on one server: alone, and then beside it.

mod clients;
mod tenants;

use std::{thread, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use tokio::{runtime, sync::oneshot, time::Instant};

use crate::{load::Load, receiver::Receiver, server::Server, storage::Storage, usage};

/// With its wrapping, this makes `data` just under its limit of 256 KiB.
const LARGE_PADDING: usize = 262_000;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Neighbour {
    Tests,
    LogReads,
    Recoveries,
    DeadHost,
    DeadHostSpread,
    SlowAndLarge,
    SlowAndLargest,
    LargeBatches,
    StalledClients,
    KilledPublisher,
}

#[derive(Clone)]
pub struct Compared {
    /// The quiet workspace's 99th percentile, from publishing to arrival.
    pub alone: Duration,
    pub beside: Duration,
    pub longest_beside: Duration,
    pub peak_mebibytes: Option<u64>,
    /// What became of the neighbour.
    pub outcome: String,
}

/// What a neighbour works with.
struct Setting<'a> {
    storage: &'a Storage,
    server: &'a Server,
    prepared: oneshot::Sender<()>,
    /// Gives the time at which the quiet load will end.
    start: oneshot::Receiver<Instant>,
}

impl Setting<'_> {
    /// Waits while the quiet load runs alone. Returns until when to misbehave.
    async fn wait_for_start(self) -> Result<Instant> {
        let _ = self.prepared.send(());
        self.start.await.context("the quiet load failed")
    }
}

impl Neighbour {
    pub fn title(self) -> &'static str {
        match self {
            Self::Tests => "8 connections testing a paused and a live endpoint",
            Self::LogReads => "200 connections filtering a log of 12,000",
            Self::Recoveries => "8 connections starting recoveries",
            Self::DeadHost => "5,000 of 20,000 endpoints on a dead host",
            Self::DeadHostSpread => "The same 5,000, each in a workspace of its own",
            Self::SlowAndLarge => "200 endpoints that take 5 s, with 256 KiB events",
            Self::SlowAndLargest => "The same 200, with 1 MiB events",
            Self::LargeBatches => "200 batches of 7.9 MiB at once",
            Self::StalledClients => "2,000 silent, half-sent and trickling connections",
            Self::KilledPublisher => "An API process killed during keyed publishing",
        }
    }

    /// Whether the run kept to the limit for this neighbour. The batches are the operator's own, and taking in 1.6 GB
    /// keeps every core busy whatever becomes of it, so their limit is on memory.
    pub fn was_contained(self, run: &Compared) -> bool {
        match self {
            Self::LargeBatches => run.peak_mebibytes.is_none_or(|peak| peak < 256) && run.outcome.contains("× 202"),
            _ => run.beside <= (run.alone * 2).max(run.alone + Duration::from_millis(50)),
        }
    }

    /// The quiet load, its profile, and how long its endpoints take.
    fn quiet(self) -> (Load, &'static str, Duration) {
        let for_seconds = |seconds: usize| Load { rate: Some(100), ..Load::of(100 * seconds) };
        match self {
            Self::Tests => (Load { event_type: "contact.identified", ..for_seconds(10) }, "userkit", Duration::ZERO),
            // So many that each is seldom used, and for long enough to see the dead endpoints time out twice.
            Self::DeadHost | Self::DeadHostSpread => {
                (Load { workspaces: 1_000, ..for_seconds(25) }, "shortn", Duration::ZERO)
            }
            Self::SlowAndLarge | Self::SlowAndLargest => {
                (Load { rate: Some(10), padding: LARGE_PADDING, ..Load::of(200) }, "shortn", Duration::from_millis(35))
            }
            Self::StalledClients => (for_seconds(25), "shortn", Duration::ZERO),
            _ => (for_seconds(10), "shortn", Duration::ZERO),
        }
    }

    async fn misbehave(self, setting: Setting<'_>) -> Result<String> {
        match self {
            Self::Tests => tenants::tests(setting).await,
            Self::LogReads => tenants::log_reads(setting).await,
            Self::Recoveries => tenants::recoveries(setting).await,
            Self::DeadHost => tenants::dead_host(setting, 50, 100).await,
            Self::DeadHostSpread => tenants::dead_host(setting, 5_000, 1).await,
            Self::SlowAndLarge => tenants::slow_and_large(setting, "shortn", LARGE_PADDING).await,
            Self::SlowAndLargest => tenants::slow_and_large(setting, "largest", LARGE_PADDING * 4).await,
            Self::LargeBatches => clients::large_batches(setting).await,
            Self::StalledClients => clients::stalled(setting).await,
            Self::KilledPublisher => clients::killed_publisher(setting).await,
        }
    }

    pub async fn run(self, storage: &Storage) -> Result<Compared> {
        storage.emptied().await?;
        let server = Server::start(storage, "all", &[]).await?;
        let ((prepared, is_prepared), (starts, start)) = (oneshot::channel(), oneshot::channel());
        let setting = Setting { storage, server: &server, prepared, start };
        // Each has a thread, or the neighbour's own work would delay the reading of the clock.
        let (outcome, latencies) = thread::scope(|scope| {
            let neighbour = scope.spawn(|| block_on(self.misbehave(setting)));
            let quiet = scope.spawn(|| block_on(self.run_quiet(storage, &server, is_prepared, starts)));
            (neighbour.join(), quiet.join())
        });
        let (outcome, latencies) = outcome.ok().zip(latencies.ok()).ok_or_else(|| anyhow!("a thread panicked"))?;
        // When one of them fails, the other only says so.
        let (outcome, [alone, beside]) = match (outcome, latencies) {
            (Err(one), Err(other)) => return Err(anyhow!("{one:#}; {other:#}")),
            (outcome, latencies) => (outcome?, latencies?),
        };
        let peak_mebibytes = usage::peak_mebibytes(&server.process);
        server.stop().await?;
        let p99 = |sorted: &[Duration]| sorted[sorted.len() * 99 / 100];
        let longest_beside = beside[beside.len() - 1];
        Ok(Compared { alone: p99(&alone), beside: p99(&beside), longest_beside, peak_mebibytes, outcome })
    }

    /// Returns the sorted latencies of both runs.
    async fn run_quiet(
        self,
        storage: &Storage,
        server: &Server,
        is_prepared: oneshot::Receiver<()>,
        starts: oneshot::Sender<Instant>,
    ) -> Result<[Vec<Duration>; 2]> {
        let (load, profile, delay) = self.quiet();
        let receiver = Receiver::start(&storage.authority, delay).await?;
        server.provision("w", load.workspaces, profile, &[(receiver.url(0), &[load.event_type])]).await?;
        is_prepared.await.context("the neighbour failed")?;
        let measure = async |load: Load| {
            receiver.ledger.start(load.events);
            load.publish(server.address, &receiver.ledger).await?;
            receiver.ledger.wait_for(load.events).await;
            let mut tally = receiver.ledger.close();
            ensure!(tally.delivered == load.events, "{} of {} arrived", tally.delivered, load.events);
            tally.latencies.sort();
            Ok(tally.latencies)
        };
        // This opens the connections, which would otherwise count against the run alone.
        measure(Load { events: load.events / 10, ..load }).await?;
        let alone = measure(load).await?;
        let _ = starts.send(Instant::now() + Duration::from_secs(load.events as u64) / load.rate.unwrap_or(1));
        Ok([alone, measure(load).await?])
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}
