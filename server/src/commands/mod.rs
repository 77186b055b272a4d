//! The command line.

mod console_link;
mod data_dir;
mod import;
mod listen;
mod local;
mod publish;
mod relay;
mod samples;
mod secrets;
pub mod serve;
mod shard;
mod sign_in_link;
mod welcome;
mod workspace;

use std::{
    io::{self, Write},
    sync::LazyLock,
};

use anyhow::Result;
use carteiro_store::FORMAT_VERSION;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

const VARIABLES: &str = include_str!("variables.txt");
static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (data format {FORMAT_VERSION})", env!("CARGO_PKG_VERSION")));

/// A self-hosted outgoing-webhooks server.
///
/// To try it, run `carteiro local`. A running server has its REST reference at /docs.
#[derive(Parser)]
#[command(name = "carteiro", version, long_version = VERSION.as_str(), after_long_help = VARIABLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run everything on this machine, with a MongoDB and a Redis of its own
    Local(local::Local),
    /// Run in production, against MONGODB_URI and REDIS_URL
    #[command(after_long_help = VARIABLES)]
    Serve(serve::Serve),
    /// Beside `local`: receive, verify and print deliveries
    Listen(listen::Listen),
    /// Publish an event
    Publish(publish::Publish),
    /// Publish events from a table in your application's own database
    #[command(subcommand)]
    Relay(relay::Relay),
    /// Copy customers and their endpoints from another sender
    #[command(subcommand)]
    Import(import::Import),
    /// Manage workspaces
    #[command(subcommand)]
    Workspace(workspace::Workspace),
    /// Print a link that signs a member in to Settings, once, within 15 minutes
    SignInLink(sign_in_link::SignInLink),
    /// Print a link that signs you in to the console, once, within 15 minutes
    ConsoleLink(console_link::ConsoleLink),
    /// Manage the encryption of stored secrets
    #[command(subcommand)]
    Secrets(secrets::Secrets),
    /// Spread the workspaces over the shards of a MongoDB cluster; it is safe to repeat
    Shard(shard::Shard),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell that is to read it
        shell: Shell,
    },
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        match self.command {
            Command::Local(command) => command.run().await,
            Command::Serve(command) => command.run().await,
            Command::Listen(command) => command.run().await,
            Command::Publish(command) => command.run().await,
            Command::Relay(command) => command.run().await,
            Command::Import(command) => command.run().await,
            Command::Workspace(command) => command.run().await,
            Command::SignInLink(command) => command.run().await,
            Command::ConsoleLink(command) => command.run().await,
            Command::Secrets(command) => command.run().await,
            Command::Shard(command) => command.run().await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "carteiro", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}
