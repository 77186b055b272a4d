use std::path::{Path, PathBuf};

use bson::doc;
use carteiro_store::embedded::{self, Daemon};
use carteiro_testkit::eventually;
use futures_util::future::join_all;
use mongodb::Client;

use super::kill;
use crate::harness::Deployment;

pub const SET: &str = "three";

pub struct Member {
    pub daemon: Daemon,
    pub client: Client,
}

impl Member {
    pub async fn start(dir: &Path, port: u16) -> Self {
        Self::start_with(dir, port, &["--replSet", SET]).await
    }

    async fn start_with(dir: &Path, port: u16, arguments: &[&str]) -> Self {
        let arguments = [arguments, &["--wiredTigerCacheSizeGB", "0.25"]].concat();
        let daemon = embedded::standalone_or_member(&dir.join(port.to_string()), port, &arguments).await.unwrap();
        Self { daemon, client: Client::with_uri_str(embedded::mongodb_uri(port, "admin")).await.unwrap() }
    }

    pub async fn is(&self, state: &str) -> bool {
        let hello = self.client.database("admin").run_command(doc! { "hello": 1 }).await;
        hello.is_ok_and(|hello| hello.get_bool(state).unwrap_or(false))
    }
}

/// Waits until every member is up, and returns where the primary is among them.
async fn primary(members: &[Member]) -> usize {
    let mut found = Vec::new();
    let is_settled = async || {
        found.clear();
        for (at, member) in members.iter().enumerate() {
            if member.is("isWritablePrimary").await {
                found.push(at);
            } else if !member.is("secondary").await {
                return false;
            }
        }
        found.len() == 1
    };
    eventually("a primary", is_settled).await;
    found[0]
}

pub struct ReplicaSet {
    dir: PathBuf,
    name: &'static str,
    arguments: Vec<&'static str>,
    ports: Vec<u16>,
    members: Vec<Member>,
}

impl ReplicaSet {
    /// Three members, which the deployment moves to.
    pub async fn start(deployment: &mut Deployment) -> Self {
        let set = Self::of(3, SET, &[], deployment.files.path()).await;
        // Carteiro must ask for a majority whatever the address says.
        deployment.set("MONGODB_URI", format!("mongodb://{}/carteiro?replicaSet={SET}&w=1", set.hosts().join(",")));
        set
    }

    pub async fn of(count: usize, name: &'static str, arguments: &[&'static str], dir: &Path) -> Self {
        let arguments = [&["--replSet", name], arguments].concat();
        let ports = Vec::from_iter((0..count).map(|_| embedded::free_port().unwrap()));
        let members = join_all(ports.iter().map(|port| Member::start_with(dir, *port, &arguments))).await;
        let set = Self { dir: dir.into(), name, arguments, ports, members };
        let listed: Vec<_> = set.hosts().iter().zip(0..).map(|(host, id)| doc! { "_id": id, "host": host }).collect();
        let settings = doc! { "electionTimeoutMillis": 2_000, "heartbeatIntervalMillis": 500 };
        let initiate = doc! { "replSetInitiate": { "_id": name, "members": listed, "settings": settings } };
        set.members[0].client.database("admin").run_command(initiate).await.unwrap();
        set.primary().await;
        set
    }

    fn hosts(&self) -> Vec<String> {
        self.ports.iter().map(|port| format!("127.0.0.1:{port}")).collect()
    }

    /// As a `mongos` is given it.
    pub fn address(&self) -> String {
        format!("{}/{}", self.name, self.hosts().join(","))
    }

    pub async fn primary(&self) -> &Client {
        &self.members[primary(&self.members).await].client
    }

    /// Kills the primary, and starts it again once `meanwhile` has ended.
    pub async fn fail_over(&mut self, meanwhile: impl Future) {
        let at = primary(&self.members).await;
        kill(self.members.remove(at).daemon).await;
        meanwhile.await;
        self.members.insert(at, Member::start_with(&self.dir, self.ports[at], &self.arguments).await);
    }

    pub async fn kill(self) {
        for member in self.members {
            kill(member.daemon).await;
        }
    }
}
