//! A MongoDB and a Redis of our own on loopback, for `carteiro local` and for tests.

mod daemon;

use std::{fs, io, net::TcpListener, path::Path, time::Duration};

use bson::doc;
pub use daemon::Daemon;
use mongodb::Client;

use crate::Error;

const REPLICA_SET: &str = "carteiro";
const NOT_YET_INITIALIZED: i32 = 94;

/// It is below the ports that the system hands out by itself, so it stays free until its server has bound it.
pub fn free_port() -> io::Result<u16> {
    let mut candidates = (0..100).map(|_| rand::random_range(10_000..32_000));
    candidates
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .ok_or_else(|| io::Error::other("no loopback port is free"))
}

/// The address of `database` on a server that [`mongodb`] started.
pub fn mongodb_uri(port: u16, database: &str) -> String {
    format!("mongodb://127.0.0.1:{port}/{database}?directConnection=true")
}

pub fn redis_url(port: u16) -> String {
    format!("redis://127.0.0.1:{port}")
}

/// Starts a one-member replica set with its data in `dir`, and waits until it takes writes.
pub async fn mongodb(dir: &Path, port: u16) -> io::Result<Daemon> {
    let mut daemon = standalone_or_member(dir, port, &["--replSet", REPLICA_SET]).await?;
    let uri = format!("{}&serverSelectionTimeoutMS=500&heartbeatFrequencyMS=500", mongodb_uri(port, "admin"));
    let client = Client::with_uri_str(uri).await.map_err(io::Error::other)?;
    daemon.wait_until(|| async { matches!(become_primary(&client, port).await, Ok(true)) }).await?;
    Ok(daemon)
}

/// Starts `mongod` with `arguments`, and waits until it listens.
pub async fn standalone_or_member(dir: &Path, port: u16, arguments: &[&str]) -> io::Result<Daemon> {
    let data = dir.join("mongodb");
    fs::create_dir_all(&data)?;
    let mut command = Daemon::command("mongod");
    command.arg("--dbpath").arg(data).args(["--port", &port.to_string(), "--bind_ip", "127.0.0.1"]);
    command.args(["--nounixsocket", "--quiet", "--oplogSize", "1024"]).args(arguments);
    // By default it lingers for 15 seconds, to let clients move to other members.
    command.args(["--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"]);
    let mut daemon = Daemon::start("mongod", command, dir).await?;
    daemon.wait_until(|| async { tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok() }).await?;
    Ok(daemon)
}

/// Takes the next step towards being primary. The set's configuration names a port, which may have changed.
async fn become_primary(client: &Client, port: u16) -> crate::Result<bool> {
    let admin = client.database("admin");
    if admin.run_command(doc! { "hello": 1 }).await?.get_bool("isWritablePrimary").unwrap_or(false) {
        return Ok(true);
    }
    let host = format!("127.0.0.1:{port}");
    let config = doc! { "_id": REPLICA_SET, "version": 1, "members": [{ "_id": 0, "host": &host }] };
    let stored = client.database("local").collection::<bson::Document>("system.replset");
    if stored.find_one(doc! { "members.host": &host }).await.is_ok_and(|found| found.is_some()) {
        return Ok(false);
    }
    match admin.run_command(doc! { "replSetReconfig": &config, "force": true }).await.map_err(Error::from) {
        Err(error) if error.code() == Some(NOT_YET_INITIALIZED) => {
            admin.run_command(doc! { "replSetInitiate": config }).await?;
        }
        outcome => drop(outcome?),
    }
    Ok(false)
}

/// Starts Redis with its append-only file in `dir`, and waits until it answers.
pub async fn redis(dir: &Path, port: u16) -> io::Result<Daemon> {
    let data = dir.join("redis");
    fs::create_dir_all(&data)?;
    let mut command = Daemon::command("redis-server");
    command.arg("--dir").arg(data).args(["--port", &port.to_string(), "--bind", "127.0.0.1"]);
    command.args(["--appendonly", "yes", "--save", ""]);
    let mut daemon = Daemon::start("redis-server", command, dir).await?;
    let client = redis::Client::open(redis_url(port)).map_err(io::Error::other)?;
    let ping = || async { redis::cmd("PING").exec_async(&mut client.get_multiplexed_async_connection().await?).await };
    daemon.wait_until(|| async { ping().await.is_ok() }).await?;
    Ok(daemon)
}

const POLL: Duration = Duration::from_millis(50);
