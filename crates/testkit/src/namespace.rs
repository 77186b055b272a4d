use std::{env, thread};

use bson::doc;
use carteiro_store::{all, embedded};
use mongodb::{Client, Database};

/// The variables in which `with-storage` hands over its servers.
pub const MONGODB_PORT: &str = "CARTEIRO_TEST_MONGODB_PORT";
pub const REDIS_PORT: &str = "CARTEIRO_TEST_REDIS_PORT";

/// A database of one test's own, which also prefixes its Redis keys. It is dropped along with this.
pub struct Namespace {
    pub name: String,
    pub mongodb_uri: String,
    pub redis_url: String,
}

pub(crate) fn port(variable: &str) -> u16 {
    let port = env::var(variable).ok().and_then(|port| port.parse().ok());
    port.expect("this test needs MongoDB and Redis: run it with `./x test`")
}

impl Default for Namespace {
    fn default() -> Self {
        let name = format!("test_{:016x}", rand::random::<u64>());
        let mongodb_uri = embedded::mongodb_uri(port(MONGODB_PORT), &name);
        Self { name, mongodb_uri, redis_url: embedded::redis_url(port(REDIS_PORT)) }
    }
}

impl Namespace {
    /// A connection of the test's own, for looking at what was stored.
    pub async fn database(&self) -> Database {
        Client::with_uri_str(&self.mongodb_uri).await.unwrap().database(&self.name)
    }

    /// What the test has just stopped may have left a transaction open, for which the drop would wait a minute.
    async fn drop_database(&self) -> carteiro_store::Result<()> {
        let database = self.database().await;
        let (admin, theirs) = (database.client().database("admin"), doc! { "$regex": format!("/{}$", self.name) });
        let open = [
            doc! { "$currentOp": {} },
            doc! { "$match": { "type": "idleSession", "clientMetadata.driver.name": theirs } },
        ];
        for transaction in all(admin.aggregate(open)).await? {
            admin.run_command(doc! { "killSessions": [transaction.get("lsid")] }).await?;
        }
        Ok(database.drop().await?)
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        // On a thread, since the test's own runtime cannot be blocked on from inside.
        thread::scope(|scope| {
            scope.spawn(|| {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
                drop(runtime.block_on(self.drop_database()));
            });
        });
    }
}
