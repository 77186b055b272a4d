use std::path::{Path, PathBuf};

use bson::doc;
use carteiro_store::embedded::{self, Daemon};
use carteiro_testkit::eventually;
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
        let arguments = ["--replSet", SET, "--wiredTigerCacheSizeGB", "0.25"];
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

/// Three members that a deployment has moved to.
pub struct ReplicaSet {
    dir: PathBuf,
    ports: [u16; 3],
    members: Vec<Member>,
}

impl ReplicaSet {
    pub async fn start(deployment: &mut Deployment) -> Self {
        let (dir, mut members) = (deployment.files.path().to_owned(), Vec::new());
        let ports = [(); 3].map(|()| embedded::free_port().unwrap());
        for port in ports {
            members.push(Member::start(&dir, port).await);
        }
        let hosts = ports.map(|port| format!("127.0.0.1:{port}"));
        let listed: Vec<_> = hosts.iter().zip(0..).map(|(host, id)| doc! { "_id": id, "host": host }).collect();
        let settings = doc! { "electionTimeoutMillis": 2_000, "heartbeatIntervalMillis": 500 };
        let initiate = doc! { "replSetInitiate": { "_id": SET, "members": listed, "settings": settings } };
        members[0].client.database("admin").run_command(initiate).await.unwrap();
        primary(&members).await;
        // Carteiro must ask for a majority whatever the address says.
        deployment.set("MONGODB_URI", format!("mongodb://{}/carteiro?replicaSet={SET}&w=1", hosts.join(",")));
        Self { dir, ports, members }
    }

    /// Kills the primary, and starts it again once `meanwhile` has ended.
    pub async fn fail_over(&mut self, meanwhile: impl Future) {
        let at = primary(&self.members).await;
        kill(self.members.remove(at).daemon).await;
        meanwhile.await;
        self.members.insert(at, Member::start(&self.dir, self.ports[at]).await);
    }

    pub async fn kill(self) {
        for member in self.members {
            kill(member.daemon).await;
        }
    }
}
