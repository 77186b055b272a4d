//! `carteiro relay postgres`, on a real PostgreSQL.

mod connecting;
mod faults;
mod rows;

use carteiro_testkit::{Postgres, eventually};
use tokio_postgres::Client;

use crate::harness::{Api, OPERATOR_KEY, Process, TestApp, WORKSPACE, carteiro};

/// An application whose database has the table, and a server for its events.
pub struct Relayed {
    pub app: TestApp,
    pub postgres: Postgres,
    pub sql: Client,
}

impl Relayed {
    pub async fn start(profile: &str) -> Self {
        let (mut app, postgres) = tokio::join!(TestApp::with_profile(profile), Postgres::start());
        let schema = Process::spawn(&mut carteiro(&["relay", "postgres", "--print-schema"])).output().await;
        let sql = postgres.client().await;
        // Twice, as a migration that is run again would.
        sql.batch_execute(&format!("{schema}{schema} GRANT SELECT, UPDATE, DELETE ON carteiro_outbox TO relay"))
            .await
            .unwrap();
        app.set("CARTEIRO_RELAY_URL", postgres.url());
        Self { app, postgres, sql }
    }

    pub fn spawn(&self) -> Process {
        self.app.run(&["relay", "postgres", "--listen", "127.0.0.1:0"])
    }

    /// A relay that has started, and a client for its metrics.
    pub async fn relay(&self) -> (Process, Api) {
        let relay = self.spawn();
        let api = Api::at(relay.address().await).with_key(OPERATOR_KEY);
        (relay, api)
    }

    pub async fn count(&self, condition: &str) -> i64 {
        self.sql
            .query_one(&format!("SELECT count(*) FROM carteiro_outbox WHERE {condition}"), &[])
            .await
            .unwrap()
            .get(0)
    }

    pub async fn until_relayed(&self) {
        eventually("every row to be relayed", async || self.count("error IS NULL").await == 0).await;
    }
}

/// The statement that inserts a `link.created` for each of these numbers, with the number as `n` in its data.
fn insert(numbers: std::ops::Range<usize>) -> String {
    format!(
        "INSERT INTO carteiro_outbox (workspace_id, type, data) \
         SELECT '{WORKSPACE}', 'link.created', json_build_object('n', n) FROM generate_series({}, {}) AS n;",
        numbers.start,
        numbers.end - 1
    )
}
