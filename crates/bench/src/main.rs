//! Measures the release binary against real storage, with TLS and its default settings. Everything shares this machine.
//!
//! Each run has a new database and a new server process, and fails if anything that was acknowledged does not arrive.

mod baseline;
mod cases;
mod client;
mod ledger;
mod load;
mod neighbours;
mod receiver;
mod relay;
mod report;
mod scaling;
mod searches;
mod server;
mod storage;
mod usage;

use std::{path::PathBuf, process::ExitCode, sync::LazyLock};

use anyhow::{Result, ensure};
use cases::Case;
use clap::{Parser, ValueEnum, builder::PossibleValue};
use neighbours::Neighbour;
use storage::Storage;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "./x bench")]
struct Options {
    /// The cases to run [default: all]
    cases: Vec<AnyCase>,
    /// How often to run each. The table shows the median run.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The `carteiro` to measure
    #[arg(long)]
    binary: PathBuf,
    /// An empty folder for the storage, on the disk that is to be measured
    #[arg(long)]
    data_dir: PathBuf,
}

#[derive(Clone, Copy)]
enum AnyCase {
    Speed(Case),
    Beside(Neighbour),
    Searches,
    Scaling,
}

impl ValueEnum for AnyCase {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<AnyCase>> = LazyLock::new(|| {
            let neighbours = Neighbour::value_variants().iter().copied().map(AnyCase::Beside);
            Case::value_variants()
                .iter()
                .copied()
                .map(AnyCase::Speed)
                .chain(neighbours)
                .chain([AnyCase::Searches, AnyCase::Scaling])
                .collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Speed(case) => case.to_possible_value(),
            Self::Beside(neighbour) => neighbour.to_possible_value(),
            Self::Searches => Some(PossibleValue::new("searches")),
            Self::Scaling => Some(PossibleValue::new("scaling")),
        }
    }
}

// One thread, which leaves the most to what is measured.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = measure(Options::parse()).await;
    outcome.inspect_err(|error| eprintln!("bench: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn measure(Options { cases, runs, binary, data_dir }: Options) -> Result<()> {
    let (mut speeds, mut neighbours, mut has_searches, mut has_scaling) = (Vec::new(), Vec::new(), false, false);
    for case in if cases.is_empty() { AnyCase::value_variants() } else { &cases } {
        match *case {
            AnyCase::Speed(case) => speeds.push(case),
            AnyCase::Beside(neighbour) => neighbours.push(neighbour),
            AnyCase::Searches => has_searches = true,
            AnyCase::Scaling => has_scaling = true,
        }
    }
    let storage = Storage::start(&data_dir, binary).await?;
    let outcome = async {
        run_speeds(&storage, &speeds, runs).await?;
        run_neighbours(&storage, &neighbours, runs).await?;
        if has_scaling {
            scaling::run(&storage, runs).await?;
        }
        if has_searches { searches::run(&storage).await } else { Ok(()) }
    }
    .await;
    storage.stop().await?;
    outcome
}

/// The cases take turns, so that a machine which slows down does so for all of them.
async fn run_speeds(storage: &Storage, cases: &[Case], runs: u8) -> Result<()> {
    let mut results = vec![Vec::new(); cases.len()];
    for run in 1..=runs {
        for (case, results) in cases.iter().zip(&mut results).filter(|(case, _)| run == 1 || !case.is_long()) {
            let result = case.run(storage).await?;
            eprintln!("{run}/{runs} {}", report::row(case.title(), &result));
            ensure!(result.lost == 0, "{} acknowledged deliveries never arrived", result.lost);
            results.push(result);
        }
    }
    if !cases.is_empty() {
        println!("\n{}", report::table(cases.iter().map(|case| case.title()).zip(results)));
    }
    Ok(())
}

/// Fails if a neighbour's median run was over its limit.
async fn run_neighbours(storage: &Storage, neighbours: &[Neighbour], runs: u8) -> Result<()> {
    let (mut rows, mut hurtful) = (Vec::new(), Vec::new());
    for neighbour in neighbours {
        let mut results = Vec::new();
        for run in 1..=runs {
            let result = neighbour.run(storage).await?;
            eprintln!("{run}/{runs} {}", report::neighbour_row(neighbour.title(), &result));
            results.push(result);
        }
        results.sort_by_key(|result| result.beside);
        let median = &results[results.len() / 2];
        rows.push(report::neighbour_row(neighbour.title(), median));
        hurtful.extend((!neighbour.was_contained(median)).then(|| neighbour.title()));
    }
    if !rows.is_empty() {
        println!("\n{}\n{}", report::NEIGHBOURS_HEAD, rows.join("\n"));
    }
    ensure!(hurtful.is_empty(), "over their limits: {}", hurtful.join("; "));
    Ok(())
}
