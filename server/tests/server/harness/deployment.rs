use std::{collections::BTreeMap, fs, ops::Deref};

use carteiro_store::embedded::{self, Daemon};
use carteiro_testkit::{NameServer, Storage, WORKSPACE, authority};
use tempfile::TempDir;

use super::{Api, Process, carteiro};

pub const OPERATOR_KEY: &str = "the-operator-key";

/// What the servers of one test share: a database, a name server, and the variables that lead to them.
pub struct Deployment {
    pub variables: BTreeMap<&'static str, String>,
    pub names: NameServer,
    pub files: TempDir,
    storage: Storage,
}

impl Deployment {
    pub async fn new() -> Self {
        let (storage, names, files) = (Storage::new().await, NameServer::start().await, TempDir::new().unwrap());
        let roots = files.path().join("roots.pem");
        fs::write(&roots, &authority().certificate).unwrap();
        let variables = BTreeMap::from([
            ("MONGODB_URI", storage.namespace.mongodb_uri.clone()),
            ("REDIS_URL", storage.namespace.redis_url.clone()),
            ("PLATFORM_WEBHOOKS_ENABLED", "1".into()),
            ("WEBHOOK_SECRET_KEY", "5e".repeat(32)),
            ("CARTEIRO_OPERATOR_KEY", OPERATOR_KEY.into()),
            ("CARTEIRO_SOURCES", "contacts".into()),
            ("CARTEIRO_LISTEN", "127.0.0.1:0".into()),
            ("CARTEIRO_ALLOW_NETWORKS", "127.0.0.1/32".into()),
            ("CARTEIRO_DNS_SERVERS", names.address.to_string()),
            ("CARTEIRO_CA_FILE", roots.display().to_string()),
        ]);
        Self { variables, names, files, storage }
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

    /// Puts a file beside the file of profiles.
    pub fn add_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.files.path().join(name), bytes).unwrap();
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
}

impl Deref for Deployment {
    type Target = Storage;

    fn deref(&self) -> &Storage {
        &self.storage
    }
}
