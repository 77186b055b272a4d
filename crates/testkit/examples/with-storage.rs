//! Runs a command with a MongoDB replica set and a Redis that last as long as it does.

use std::{env, process::ExitCode};

use anyhow::{Context, Result};
use carteiro_store::embedded;
use carteiro_testkit::{MONGODB_PORT, REDIS_PORT};
use mongodb::bson::doc;
use tokio::process::Command;

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    let program = arguments.next().context("usage: with-storage COMMAND [ARG...]")?;
    let dir = tempfile::tempdir()?;
    let mongodb_port = embedded::free_port()?;
    let mongodb = embedded::mongodb(dir.path(), mongodb_port).await?;
    // A dropped database's files stay open until a checkpoint has passed this window. With the defaults, five minutes
    // and one, the tests' databases add up to more files than a process may open.
    let admin = mongodb::Client::with_uri_str(embedded::mongodb_uri(mongodb_port, "admin")).await?.database("admin");
    admin.run_command(doc! { "setParameter": 1, "minSnapshotHistoryWindowInSeconds": 5, "syncdelay": 10 }).await?;
    let redis_port = embedded::free_port()?;
    let redis = embedded::redis(dir.path(), redis_port).await?;
    // Its file is never read, and writing it would stall Redis whenever a test keeps the disk busy.
    let mut connection =
        redis::Client::open(embedded::redis_url(redis_port))?.get_multiplexed_async_connection().await?;
    redis::cmd("CONFIG").arg(("SET", "appendonly", "no")).exec_async(&mut connection).await?;

    let mut command = Command::new(program);
    command.args(arguments).env(MONGODB_PORT, mongodb_port.to_string()).env(REDIS_PORT, redis_port.to_string());
    // Ctrl-C reaches the command too. Outliving it leaves time to remove the data.
    let _interrupts = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    let status = command.status().await;
    redis.stop().await?;
    mongodb.stop().await?;
    Ok(if status?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
