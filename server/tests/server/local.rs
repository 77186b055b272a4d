//! `carteiro local`, with the MongoDB and Redis that it starts.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt, process::Command};

use carteiro_testkit::{NameServer, eventually};
use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Api, Process, carteiro, column, text};

/// A folder to run the commands in.
pub struct Machine {
    home: TempDir,
    names: NameServer,
}

impl Machine {
    pub async fn new() -> Self {
        Self { home: TempDir::with_prefix("it's a folder").unwrap(), names: NameServer::start().await }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = carteiro(arguments);
        command.current_dir(&self.home).env("CARTEIRO_LISTEN", "127.0.0.1:0");
        command.env("CARTEIRO_DNS_SERVERS", self.names.address.to_string());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Process {
        Process::spawn(&mut self.command(arguments))
    }

    /// Starts `local`, and returns it with a client that is the operator, acting in the workspace `shortn`.
    pub async fn up(&self) -> (Process, Api) {
        let local = self.run(&["local"]);
        let api = self.client(&local).await;
        (local, api)
    }

    /// That client, once `local` is running.
    pub async fn client(&self, local: &Process) -> Api {
        let banner = local.line_with("is running at").await;
        let address = banner.split("http://").nth(1).unwrap().split(',').next().unwrap();
        Api::at(address).with_key(&self.setting("CARTEIRO_OPERATOR_KEY")).with("Carteiro-Workspace", "shortn")
    }

    pub fn setting(&self, name: &str) -> String {
        let settings = fs::read_to_string(self.home.path().join(".carteiro/env")).unwrap();
        settings.lines().find_map(|line| line.strip_prefix(&format!("{name}="))).unwrap().into()
    }

    /// Takes the ports of MongoDB and Redis, unless something is listening there.
    fn take_storage_ports(&self) -> Option<Vec<TcpListener>> {
        let port = |name| url::Url::parse(&self.setting(name)).unwrap().port().unwrap();
        ["MONGODB_URI", "REDIS_URL"].into_iter().map(|name| TcpListener::bind(("127.0.0.1", port(name))).ok()).collect()
    }
}

pub fn paste(line: &str) -> Process {
    let path = std::env::var_os("PATH").unwrap();
    Process::spawn(Command::new("sh").args(["-c", &format!("exec {line}")]).env_clear().env("PATH", path))
}

#[tokio::test]
async fn the_printed_lines_give_a_verified_delivery_whose_log_survives_a_restart() {
    let machine = Machine::new().await;
    let (local, api) = machine.up().await;
    api.delete("/v1/admin/profiles/standard/event-types/customer.created").await.expect(204);
    let listen = paste(&local.line_with(" listen --data-dir").await);
    listen.line_with("Listening at").await;
    let first = paste(&local.line_with(" publish --data-dir").await).output().await.trim().to_owned();
    assert!(listen.line_with("verified").await.ends_with(&format!("{first}  verified  -> 204")));
    assert!(listen.line_with("invoice.paid").await.contains(r#""total":4200"#));
    let published = paste(&local.line_with("curl ").await).output().await;
    let event = text(&serde_json::from_str::<serde_json::Value>(&published).unwrap()["id"]);
    listen.line_with(&event).await;
    listen.stop().await;

    let mode = fs::metadata(machine.home.path().join(".carteiro")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    assert!(machine.run(&["local"]).complaint().await.contains("in use"));
    assert!(machine.take_storage_ports().is_none());
    let first_key = local.line_with("API key of standard").await;
    local.signal(Signal::INT);
    local.output().await;
    let _taken = machine.take_storage_ports().expect("MongoDB and Redis have stopped");

    let (local, api) = machine.up().await;
    assert_eq!(local.line_with("API key of standard").await, first_key);
    let api = api.with_key(first_key.rsplit(' ').next().unwrap()).with("Carteiro-Workspace", "standard");
    let log = format!("/v1/webhooks/{}/deliveries", text(&api.list("/v1/webhooks").await[0]["id"]));
    assert_eq!(column(&api.list(&log).await, "eventId"), [event, first]);
    assert_eq!(column(&api.list("/v1/webhooks/events").await, "type"), ["invoice.created", "invoice.paid"]);
    local.stop().await;
}

#[tokio::test]
async fn a_kill_leaves_nothing_running_and_the_next_start_has_the_data() {
    let machine = Machine::new().await;
    let (local, api) = machine.up().await;
    let endpoint = api.with("Carteiro-Workspace", "userkit").endpoint(json!({ "events": [] })).await;
    drop(local);
    let (local, api) = machine.up().await;
    api.with("Carteiro-Workspace", "userkit").get(&format!("{endpoint}/secret")).await.expect(200);
    drop(local);
    eventually("MongoDB and Redis to stop", async || machine.take_storage_ports().is_some()).await;
}

#[tokio::test]
async fn a_real_variable_wins_over_the_saved_one() {
    let machine = Machine::new().await;
    let local = Process::spawn(machine.command(&["local"]).env("CARTEIRO_OPERATOR_KEY", "from-outside"));
    assert!(local.line_with("Operator key").await.ends_with(" from-outside"));
    assert!(machine.setting("CARTEIRO_OPERATOR_KEY").starts_with("op_"));
    local.stop().await;
}

#[tokio::test]
async fn a_missing_mongod_or_redis_server_is_explained() {
    let (machine, database) = (Machine::new().await, carteiro_testkit::Namespace::default());
    for (program, mongodb_uri) in [("mongod", ""), ("redis-server", &database.mongodb_uri)] {
        let mut local = machine.command(&["local"]);
        let complaint =
            Process::spawn(local.env("PATH", machine.home.path()).env("MONGODB_URI", mongodb_uri)).complaint().await;
        assert!(
            complaint.contains(&format!("{program} is not on PATH")) && complaint.contains("conda-forge"),
            "{complaint}"
        );
    }
}
