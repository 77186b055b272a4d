//! The real binary under steady publishing, while things around it die. Nothing that was acknowledged may go missing.

mod ledger;
mod mongodb;
mod processes;
mod redis;

use carteiro_store::embedded::Daemon;
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::Deployment;

/// Leases of five seconds, and deadlines and sweeps to match.
async fn hurried() -> Deployment {
    let mut deployment = Deployment::new().await;
    deployment.set("CARTEIRO_TEST_SPEEDUP", 4);
    deployment
}

async fn kill(daemon: Daemon) {
    kill_process(Pid::from_raw(daemon.process_id().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
    daemon.stop().await.unwrap();
}
