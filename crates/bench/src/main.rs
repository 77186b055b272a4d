//! Measures the release binary against real storage, with TLS and its default settings. Everything shares this machine.
//!
//! Each run has a new database and a new server process, and fails if anything that was acknowledged does not arrive.

mod baseline;
mod cases;
mod client;
mod ledger;
mod load;
mod receiver;
mod report;
mod server;
mod storage;
mod usage;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use cases::Case;
use clap::{Parser, ValueEnum};
use storage::Storage;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "./x bench")]
struct Options {
    /// The cases to run [default: all]
    cases: Vec<Case>,
    /// How often to run each. The table shows the run with the median rate.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The `carteiro` to measure
    #[arg(long)]
    binary: PathBuf,
    /// An empty folder for the storage, on the disk that is to be measured
    #[arg(long)]
    data_dir: PathBuf,
}

// One thread, which leaves the most to what is measured.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = measure(Options::parse()).await;
    outcome.inspect_err(|error| eprintln!("bench: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn measure(Options { cases, runs, binary, data_dir }: Options) -> Result<()> {
    let cases = if cases.is_empty() { Case::value_variants().into() } else { cases };
    let storage = Storage::start(&data_dir, binary).await?;
    let outcome = run_all(&storage, &cases, runs).await;
    storage.stop().await?;
    outcome
}

/// The cases take turns, so that a machine which slows down does so for all of them.
async fn run_all(storage: &Storage, cases: &[Case], runs: u8) -> Result<()> {
    let mut results = vec![Vec::new(); cases.len()];
    for run in 1..=runs {
        for (case, results) in cases.iter().zip(&mut results).filter(|(case, _)| run == 1 || !case.is_long()) {
            let result = case.run(storage).await?;
            eprintln!("{run}/{runs} {}", report::row(case.title(), &result));
            ensure!(result.lost == 0, "{} acknowledged deliveries never arrived", result.lost);
            results.push(result);
        }
    }
    println!("\n{}", report::table(cases.iter().map(|case| case.title()).zip(results)));
    Ok(())
}
