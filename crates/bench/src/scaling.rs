//! What more workers add, how soon they share the work, and what each costs while idle.
//!
//! The receiver is so slow that a worker runs out of sockets, and not of CPU. So two cores can stand for three machines.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bson::{Document, doc};
use carteiro_store::{Partition, all, embedded::Daemon};
use futures_util::future::try_join_all;
use rustix::process::{Pid, Signal, kill_process};
use tokio::time::{Instant, sleep};

use crate::{ledger::Ledger, load::Load, receiver::Receiver, server::Server, storage::Storage, usage};

const ENDPOINTS: usize = 300;
/// More than the workers get through.
const BACKLOG: usize = 150_000;
const ANSWER_TIME: Duration = Duration::from_secs(3);
/// For endpoints to earn their slots. Their requests come in waves, and it ends between two.
const WARM_UP: Duration = Duration::from_millis(19_500);
const MEASURED_FOR: Duration = ANSWER_TIME.saturating_mul(5);
const LONGEST_REBALANCE: Duration = Duration::from_secs(30);
const NAMES: [&str; 8] =
    ["worker-1", "worker-2", "worker-3", "worker-4", "worker-5", "worker-6", "worker-7", "worker-8"];

const HEAD: &str = "\
| One worker, a second | Three | Times | Least share | Even after two join, s | After one stops | After one is killed |
|--:|--:|--:|--:|--:|--:|--:|";

pub async fn run(storage: &Storage, runs: u8) -> Result<()> {
    let mut rows = Vec::new();
    for run in 1..=runs {
        let (times, row) = busy(storage).await?;
        eprintln!("{run}/{runs} {row}");
        rows.push((times, row));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (times, row) = &rows[rows.len() / 2];
    println!("\n{HEAD}\n{row}\n\n| Idle workers | Each one's CPU | MongoDB's, for each |\n|--:|--:|--:|");
    for count in [1, 3, NAMES.len()] {
        println!("{}", idle(storage, count).await?);
    }
    ensure!(*times >= 2.5, "three workers delivered only {times:.1} times what one did");
    Ok(())
}

async fn start_workers(storage: &Storage, names: &[&'static str]) -> Result<Vec<Server>> {
    try_join_all(names.iter().map(|name| Server::start_as(name, storage, "worker", &[]))).await
}

/// Returns how many times one worker's rate three had, and the table's row.
async fn busy(storage: &Storage) -> Result<(f64, String)> {
    storage.emptied().await?;
    let (api, receiver) =
        (Server::start(storage, "api", &[]).await?, Receiver::start(&storage.authority, ANSWER_TIME).await?);
    let load = Load { workspaces: ENDPOINTS, per_request: 100, ..Load::of(BACKLOG) };
    api.provision(load.prefix, ENDPOINTS, "shortn", &[(receiver.url(0), &[load.event_type])]).await?;
    receiver.ledger.start(load.events);
    load.publish(api.address, &receiver.ledger).await?;
    api.stop().await?;

    let mut workers = start_workers(storage, &NAMES[..1]).await?;
    let (alone, _) = measure(&workers, &receiver.ledger).await?;
    workers.extend(start_workers(storage, &NAMES[1..3]).await?);
    let after_joining = until_even(storage, 3).await?;
    let (together, least_share) = measure(&workers, &receiver.ledger).await?;
    ensure!(least_share >= 0.2, "one of three workers had only {least_share:.2} of the work");

    let (stopped, after_stopping) = tokio::join!(workers.remove(0).stop(), until_even(storage, 2));
    let (after_stopping, twice) = (stopped.and(after_stopping)?, receiver.ledger.duplicates());
    ensure!(twice == 0, "{twice} deliveries were sent twice");
    let killed =
        workers[0].process.process_id().and_then(|id| Pid::from_raw(id as i32)).context("a worker has ended")?;
    kill_process(killed, Signal::KILL)?;
    let after_killing = until_even(storage, 1).await?;
    try_join_all(workers.into_iter().map(Server::stop)).await?;

    let (times, share) = (together / alone, least_share * 100.0);
    let waits = [after_joining, after_stopping, after_killing].map(|wait| format!("{:.1}", wait.as_secs_f64()));
    Ok((times, format!("| {alone:.0} | {together:.0} | {times:.1} | {share:.0}% | {} |", waits.join(" | "))))
}

/// Their deliveries a second once they have warmed up, and the least share that one has of those. The rate is counted at
/// the receiver, since a worker's own count lags while it stores outcomes.
async fn measure(workers: &[Server], ledger: &Ledger) -> Result<(f64, f64)> {
    sleep(WARM_UP).await;
    let before = try_join_all(workers.iter().map(Server::delivered)).await?;
    let (started, arrived) = (Instant::now(), ledger.delivered());
    sleep(MEASURED_FOR).await;
    let rate = (ledger.delivered() - arrived) as f64 / started.elapsed().as_secs_f64();
    let after = try_join_all(workers.iter().map(Server::delivered)).await?;
    let each = Vec::from_iter(before.into_iter().zip(after).map(|(before, after)| after - before));
    Ok((rate, each.iter().copied().min().unwrap_or(0) as f64 / each.iter().sum::<u64>() as f64))
}

/// How long it takes until `count` workers have all the partitions, in equal shares.
async fn until_even(storage: &Storage, count: usize) -> Result<Duration> {
    let (workers, started) = (storage.database.collection::<Document>("workers"), Instant::now());
    loop {
        let rows = all(workers.find(doc! { "partitions.0": { "$exists": true } }).projection(doc! { "partitions": 1 }))
            .await?;
        let shares = Vec::from_iter(rows.iter().map(|row| row.get_array("partitions").map_or(0, Vec::len)));
        let has_all = shares.iter().sum::<usize>() == Partition::COUNT;
        if shares.len() == count && has_all && shares.iter().all(|it| *it >= Partition::COUNT / count) {
            return Ok(started.elapsed());
        }
        ensure!(started.elapsed() < LONGEST_REBALANCE, "{count} workers still have {shares:?} partitions");
        sleep(Duration::from_millis(20)).await;
    }
}

/// MongoDB's figure leaves out what it uses with no worker at all.
async fn idle(storage: &Storage, count: usize) -> Result<String> {
    let used = async |processes: &[&Daemon]| {
        let before = Vec::from_iter(processes.iter().map(|process| usage::cpu(process)));
        sleep(MEASURED_FOR * 2).await;
        let share = |(process, before)| {
            usage::cpu_since(process, before).unwrap_or_default().div_duration_f64(MEASURED_FOR * 2)
        };
        Vec::from_iter(processes.iter().copied().zip(before).map(share))
    };
    storage.emptied().await?;
    let workers = start_workers(storage, &NAMES[..count]).await?;
    until_even(storage, count).await?;
    let with = used(&Vec::from_iter([&storage.mongodb].into_iter().chain(workers.iter().map(|it| &it.process)))).await;
    try_join_all(workers.into_iter().map(Server::stop)).await?;
    let without = used(&[&storage.mongodb]).await[0];
    let [own, mongodb] = [with[1..].iter().sum(), with[0] - without].map(|total| total * 100.0 / count as f64);
    Ok(format!("| {count} | {own:.2}% | {mongodb:.2}% |"))
}
