//! A sharded cluster: two shards, a config server and a `mongos`.

use bson::{Document, doc};
use carteiro_store::{
    all,
    embedded::{Daemon, free_port},
};
use carteiro_testkit::start_daemon;
use mongodb::{Client, Database};

use super::{kill, replica_set::ReplicaSet};
use crate::harness::Deployment;

pub const SHARDS: [&str; 2] = ["a", "b"];

pub struct Cluster {
    pub shards: [ReplicaSet; 2],
    /// These two lead to the `mongos`.
    pub uri: String,
    pub database: Database,
    config: ReplicaSet,
    mongos: Daemon,
}

impl Cluster {
    /// The deployment moves to it. The first shard has `members`, and is the database's primary shard. The balancer is
    /// off, so that rows move only when the test says so.
    pub async fn start(deployment: &mut Deployment, members: usize) -> Self {
        let (dir, port) = (deployment.files.path(), free_port().unwrap());
        let shard =
            ["--shardsvr", "--setParameter", "orphanCleanupDelaySecs=0", "--setParameter", "ttlMonitorEnabled=false"];
        let (config, first, second) = tokio::join!(
            ReplicaSet::of(1, "config", &["--configsvr"], dir),
            ReplicaSet::of(members, SHARDS[0], &shard, dir),
            ReplicaSet::of(1, SHARDS[1], &shard, dir),
        );
        let (config_address, port_text) = (config.address(), port.to_string());
        let arguments =
            ["--configdb", &config_address, "--port", &port_text, "--bind_ip", "127.0.0.1", "--nounixsocket"];
        let mongos = start_daemon("mongos", &arguments, dir, port).await;
        // A retryable insert of several rows trips an assertion that only a debug build of `mongod` has.
        let uri = format!("mongodb://127.0.0.1:{port}/carteiro?retryWrites=false");
        deployment.set("MONGODB_URI", &uri);
        let database = Client::with_uri_str(&uri).await.unwrap().default_database().unwrap();
        let cluster = Self { shards: [first, second], uri, database, config, mongos };
        cluster.run(doc! { "balancerStop": 1 }).await;
        cluster.add_shard(0).await;
        cluster.run(doc! { "enableSharding": "carteiro" }).await;
        cluster
    }

    pub async fn add_shard(&self, number: usize) {
        self.run(doc! { "addShard": self.shards[number].address() }).await;
    }

    pub async fn run(&self, command: Document) -> Document {
        self.database.client().database("admin").run_command(command).await.unwrap()
    }

    pub async fn config(&self, collection: &str, filter: Document) -> Vec<Document> {
        all(self.database.client().database("config").collection(collection).find(filter)).await.unwrap()
    }

    /// Moves each of the collection's chunks to the other shard.
    pub async fn swap_chunks(&self, collection: &str) {
        let namespace = format!("carteiro.{collection}");
        let uuid = self.config("collections", doc! { "_id": &namespace }).await[0].get("uuid").cloned();
        let chunks = self.config("chunks", doc! { "uuid": uuid }).await;
        assert_eq!(chunks.len(), 2, "{collection}");
        for chunk in chunks {
            let to = SHARDS.into_iter().find(|shard| chunk.get_str("shard").unwrap() != *shard);
            self.run(doc! { "moveRange": &namespace, "min": chunk.get("min"), "max": chunk.get("max"), "toShard": to })
                .await;
        }
    }

    /// The shards that `explain` says a query goes to.
    pub async fn shards_asked(&self, collection: &str, filter: &Document) -> Vec<String> {
        let explain = doc! { "explain": { "find": collection, "filter": filter }, "verbosity": "queryPlanner" };
        let explained = self.database.run_command(explain).await.unwrap();
        let plan =
            explained.get_document("queryPlanner").and_then(|planner| planner.get_document("winningPlan")).unwrap();
        let name = |shard: &bson::Bson| shard.as_document().unwrap().get_str("shardName").unwrap().to_owned();
        plan.get_array("shards").unwrap().iter().map(name).collect()
    }

    pub async fn kill(self) {
        kill(self.mongos).await;
        for set in self.shards.into_iter().chain([self.config]) {
            set.kill().await;
        }
    }
}
