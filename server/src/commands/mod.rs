//! The command line.

mod data_dir;
mod listen;
mod local;
mod serve;
mod workspace;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// A self-hosted outgoing-webhooks server.
///
/// Settings come from environment variables, which docs/configuration.md lists.
#[derive(Parser)]
#[command(name = "carteiro", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run everything on this machine, with a MongoDB and a Redis of its own
    Local(local::Local),
    /// Run in production, against MONGODB_URI and REDIS_URL
    Serve(serve::Serve),
    /// Beside `local`: receive, verify and print deliveries
    Listen(listen::Listen),
    /// Manage workspaces
    #[command(subcommand)]
    Workspace(workspace::Workspace),
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        match self.command {
            Command::Local(command) => command.run().await,
            Command::Serve(command) => command.run().await,
            Command::Listen(command) => command.run().await,
            Command::Workspace(command) => command.run().await,
        }
    }
}
