//! The command line.

mod data_dir;
mod listen;
mod local;
mod secrets;
mod serve;
mod sign_in_link;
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
    /// Print a link that signs a member in to Settings, once, within 15 minutes
    SignInLink(sign_in_link::SignInLink),
    /// Manage the encryption of stored secrets
    #[command(subcommand)]
    Secrets(secrets::Secrets),
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        match self.command {
            Command::Local(command) => command.run().await,
            Command::Serve(command) => command.run().await,
            Command::Listen(command) => command.run().await,
            Command::Workspace(command) => command.run().await,
            Command::SignInLink(command) => command.run().await,
            Command::Secrets(command) => command.run().await,
        }
    }
}
