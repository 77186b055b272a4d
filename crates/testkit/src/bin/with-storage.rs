//! Runs a command with a MongoDB replica set and a Redis that last as long as it does.

use std::{env, process::ExitCode};

use anyhow::{Context, Result};
use carteiro_store::embedded;
use carteiro_testkit::{MONGODB_PORT, REDIS_PORT};
use tokio::process::Command;

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    let program = arguments.next().context("usage: with-storage COMMAND [ARG...]")?;
    let dir = tempfile::tempdir()?;
    let mongodb_port = embedded::free_port()?;
    let mongodb = embedded::mongodb(dir.path(), mongodb_port).await?;
    let redis_port = embedded::free_port()?;
    let redis = embedded::redis(dir.path(), redis_port).await?;

    let mut command = Command::new(program);
    command.args(arguments).env(MONGODB_PORT, mongodb_port.to_string()).env(REDIS_PORT, redis_port.to_string());
    // Ctrl-C reaches the command too. Outliving it leaves time to remove the data.
    let _interrupts = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    let status = command.status().await;
    redis.stop().await?;
    mongodb.stop().await?;
    Ok(if status?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
