//! The real binary under steady publishing, while things around it die. Nothing that was acknowledged may go missing.

pub mod cluster;
mod ledger;
mod mongodb;
mod ordering;
mod processes;
mod publishers;
mod redis;
mod replica_set;
mod shards;
mod takeover;
mod transactions;

use carteiro_store::embedded::Daemon;
use rustix::process::Signal;

use crate::harness::{Deployment, signal};

/// Leases of five seconds, and deadlines and sweeps to match.
async fn hurried() -> Deployment {
    let mut deployment = Deployment::new().await;
    deployment.set("CARTEIRO_TEST_SPEEDUP", 4);
    deployment
}

async fn kill(daemon: Daemon) {
    signal(&daemon, Signal::KILL);
    daemon.stop().await.unwrap();
}
