use std::{collections::BTreeMap, fs};

use bson::{Document, RawDocumentBuf, doc};
use carteiro_model::EventId;
use carteiro_outbox::row_id;
use carteiro_store::embedded::{self, Daemon};
use carteiro_testkit::{Clock, NameServer, Namespace, authority};
use futures_util::TryStreamExt;
use mongodb::{Collection, Database};
use tempfile::TempDir;

use super::{Api, Process, carteiro};

pub const OPERATOR_KEY: &str = "the-operator-key";
pub const WORKSPACE: &str = "acme";

/// What the servers of one test share: a database, a name server, and the variables that lead to them.
pub struct Deployment {
    pub variables: BTreeMap<&'static str, String>,
    pub database: Database,
    pub names: NameServer,
    pub files: TempDir,
    pub namespace: Namespace,
}

impl Deployment {
    pub async fn new() -> Self {
        let (namespace, names, files) = (Namespace::default(), NameServer::start().await, TempDir::new().unwrap());
        let roots = files.path().join("roots.pem");
        fs::write(&roots, &authority().certificate).unwrap();
        let variables = BTreeMap::from([
            ("MONGODB_URI", namespace.mongodb_uri.clone()),
            ("REDIS_URL", namespace.redis_url.clone()),
            ("PLATFORM_WEBHOOKS_ENABLED", "1".into()),
            ("WEBHOOK_SECRET_KEY", "5e".repeat(32)),
            ("CARTEIRO_OPERATOR_KEY", OPERATOR_KEY.into()),
            ("CARTEIRO_SOURCES", "contacts".into()),
            ("CARTEIRO_LISTEN", "127.0.0.1:0".into()),
            ("CARTEIRO_ALLOW_NETWORKS", "127.0.0.1/32".into()),
            ("CARTEIRO_DNS_SERVERS", names.address.to_string()),
            ("CARTEIRO_CA_FILE", roots.display().to_string()),
        ]);
        Self { variables, database: namespace.database().await, names, files, namespace }
    }

    /// A blank value unsets it.
    pub fn set(&mut self, name: &'static str, value: impl ToString) {
        self.variables.insert(name, value.to_string());
    }

    /// Writes the file of custom profiles, and returns its path.
    pub fn configure(&mut self, toml: &str) -> String {
        let path = self.files.path().join("profiles.toml").display().to_string();
        fs::write(&path, toml).unwrap();
        self.set("CARTEIRO_CONFIG", &path);
        path
    }

    /// Starts the real binary.
    pub fn run(&self, arguments: &[&str]) -> Process {
        Process::spawn(carteiro(arguments).envs(&self.variables).current_dir(self.files.path()))
    }

    /// Starts `carteiro serve`, and returns it with a client that is the operator, acting in [`WORKSPACE`].
    pub async fn serve(&self, role: &str) -> (Process, Api) {
        let server = self.run(&["serve", "--role", role]);
        let api = Api::at(server.address().await).with_key(OPERATOR_KEY).with("Carteiro-Workspace", WORKSPACE);
        (server, api)
    }

    /// Moves to a MongoDB that the test may stop. Returns it and its port.
    pub async fn use_own_mongodb(&mut self) -> (Daemon, u16) {
        let port = embedded::free_port().unwrap();
        let mongodb = embedded::mongodb(self.files.path(), port).await.unwrap();
        self.set("MONGODB_URI", embedded::mongodb_uri(port, &self.namespace.name));
        (mongodb, port)
    }

    pub fn collection(&self, name: &str) -> Collection<Document> {
        self.database.collection(name)
    }

    /// Has MongoDB refuse every write to a collection that does not match `rule`.
    pub async fn allow_only(&self, collection: &str, rule: Document) {
        self.database.run_command(doc! { "collMod": collection, "validator": rule }).await.unwrap();
    }

    pub async fn break_collection(&self, collection: &str) {
        self.allow_only(collection, doc! { "never": { "$exists": true } }).await;
    }

    /// Has MongoDB list every operation in `system.profile`, until [`Deployment::stop_profiling`].
    pub async fn start_profiling(&self) {
        self.database.create_collection("system.profile").capped(true).size(64 << 20).await.unwrap();
        self.database.run_command(doc! { "profile": 2 }).await.unwrap();
    }

    pub async fn stop_profiling(&self) {
        self.database.run_command(doc! { "profile": 0 }).await.unwrap();
    }

    /// Moves to a Redis that the test may stop. Returns it and its port.
    pub async fn use_own_redis(&mut self) -> (Daemon, u16) {
        let port = embedded::free_port().unwrap();
        let redis = embedded::redis(self.files.path(), port).await.unwrap();
        self.set("REDIS_URL", embedded::redis_url(port));
        (redis, port)
    }

    pub async fn redis(&self) -> redis::aio::MultiplexedConnection {
        let patient = redis::AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(None);
        let client = redis::Client::open(self.variables["REDIS_URL"].as_str()).unwrap();
        client.get_multiplexed_async_connection_with_config(&patient).await.unwrap()
    }

    pub async fn count(&self, collection: &str) -> u64 {
        self.collection(collection).count_documents(doc! {}).await.unwrap()
    }

    /// Both those that wait in the outbox and those that have their deliveries.
    pub async fn stored_events(&self) -> u64 {
        self.count("outbox").await + self.count("events").await
    }

    /// Inserts an event into the outbox, as an application's transaction does, and returns its id.
    pub async fn record(&self, event_type: &str) -> EventId {
        let id = Clock::system().new_id();
        let stamp = bson::Timestamp { time: 0, increment: 0 };
        let row =
            doc! { "_id": row_id(id), "workspaceId": WORKSPACE, "type": event_type, "data": "{}", "stamp": stamp };
        self.collection("outbox").insert_one(row).await.unwrap();
        id
    }

    /// The collections in which `text` can be read.
    pub async fn collections_holding(&self, text: &str) -> Vec<String> {
        let mut holding = Vec::new();
        for name in self.database.list_collection_names().await.unwrap() {
            let rows = self.database.collection::<RawDocumentBuf>(&name).find(doc! {}).await.unwrap();
            let rows: Vec<_> = rows.try_collect().await.unwrap();
            if rows.iter().any(|row| String::from_utf8_lossy(row.as_bytes()).contains(text)) {
                holding.push(name);
            }
        }
        super::sorted(holding)
    }
}
