use std::process;

use carteiro::commands::Cli;
use carteiro_allocator as _;
use clap::Parser;

#[tokio::main]
async fn main() {
    let outcome = Cli::parse().run().await;
    if let Err(error) = &outcome {
        eprintln!("carteiro: {}", format!("{error:#}").replace('\n', " "));
    }
    carteiro_traces::stop();
    // Returning would drop the runtime's tasks in any order, and the MongoDB driver's panic when they lose each other.
    process::exit(outcome.is_err().into());
}
