use std::process::ExitCode;

use carteiro::commands::Cli;
use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    match Cli::parse().run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("carteiro: {}", format!("{error:#}").replace('\n', " "));
            ExitCode::FAILURE
        }
    }
}
