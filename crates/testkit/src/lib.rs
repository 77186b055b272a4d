//! What tests need around the code under test. Everything is real, and everything stays on loopback.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

pub mod batches;
pub mod certificates;
mod collector;
mod daemons;
mod identity_files;
pub mod json;
mod mailpit;
mod mongodb_proxy;
mod name_server;
mod namespace;
mod postgres;
mod raw_receiver;
mod receiver;
mod silent_host;
mod storage;
mod tinyproxy;
mod workers;

use std::time::Duration;

pub use carteiro_store::Clock;
pub use collector::{Collector, Span};
pub use daemons::start_daemon;
pub use identity_files::IdentityFiles;
pub use mailpit::{Mail, Mailpit};
pub use mongodb_proxy::{HeldCommand, MongodbProxy};
pub use name_server::NameServer;
pub use namespace::{MONGODB_PORT, Namespace, REDIS_PORT};
pub use postgres::Postgres;
pub use raw_receiver::{RawReceiver, Then};
pub use receiver::{Answer, Received, Receiver, authority};
pub use silent_host::SilentHost;
pub use storage::{Storage, WORKSPACE};
pub use tinyproxy::Tinyproxy;
use tokio::time::{Instant, sleep};

/// Far longer than anything takes, so that only a real failure reaches it.
const PATIENCE: Duration = Duration::from_secs(90);

/// Waits for something that happens in the background.
pub async fn eventually(what: &str, mut has_happened: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !has_happened().await {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        sleep(Duration::from_millis(10)).await;
    }
}
