//! `compose.yaml`, as far as it can be checked with no container engine.

use carteiro_store::embedded::{self, Daemon};
use tokio::net::TcpStream;

const COMPOSE: &str = include_str!("../../../compose.yaml");

fn value_of(variable: &str) -> Option<&'static str> {
    COMPOSE.lines().find_map(|line| line.trim().strip_prefix(variable)?.strip_prefix(": "))
}

#[test]
fn every_variable_is_passed_on() {
    let listed = include_str!("../../src/commands/variables.txt").lines().skip(1);
    let listed: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    let left_out: Vec<_> = listed.into_iter().filter(|name| value_of(name).is_none()).collect();
    // The image sets the first, to match the published port.
    assert_eq!(left_out, ["CARTEIRO_LISTEN", "CARTEIRO_TEST_SPEEDUP"]);
}

#[tokio::test]
async fn mongodb_starts_on_this_kernel_with_the_tunables_that_it_is_given() {
    let (dir, port) = (tempfile::tempdir().unwrap(), embedded::free_port().unwrap());
    let mut command = Daemon::command("mongod");
    command.args(["--nounixsocket", "--port", &port.to_string(), "--dbpath"]).arg(dir.path());
    command.env("GLIBC_TUNABLES", value_of("GLIBC_TUNABLES").unwrap());
    let mut mongodb = Daemon::start("mongod", command, dir.path()).await.unwrap();
    mongodb.wait_until(|| async { TcpStream::connect(("127.0.0.1", port)).await.is_ok() }).await.unwrap();
    mongodb.stop().await.unwrap();
}
