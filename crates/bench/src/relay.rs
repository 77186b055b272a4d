//! An application's PostgreSQL, and the relay that empties its table.

use anyhow::Result;
use carteiro_store::embedded::Daemon;
use carteiro_testkit::Postgres;
use tokio::time::Instant;

use crate::{ledger::Ledger, load::Load, server::carteiro, storage::Storage};

pub struct Table(Postgres);

impl Table {
    /// With a committed row for each event of `load`.
    pub async fn filled(load: Load, ledger: &Ledger) -> Result<Self> {
        let (postgres, Load { events, event_type, workspaces, prefix, padding, .. }) = (Postgres::start().await, load);
        let rows = format!(
            r#"GRANT SELECT, UPDATE, DELETE ON carteiro_outbox TO relay;
               INSERT INTO carteiro_outbox (workspace_id, type, data)
               SELECT '{prefix}' || n % {workspaces}, '{event_type}',
                      format('{{"n":%s,"pad":"%s"}}', n, repeat('x', {padding}))::json
               FROM generate_series(0, {events} - 1) AS n"#
        );
        postgres.client().await.batch_execute(&[carteiro_relay::SCHEMA, &rows].concat()).await?;
        (0..events).for_each(|event| ledger.sent(event, Instant::now()));
        Ok(Self(postgres))
    }

    pub async fn relay(&self, storage: &Storage) -> Result<Daemon> {
        let mut command = carteiro(storage)?;
        command.args(["relay", "postgres"]).env("CARTEIRO_RELAY_URL", self.0.url());
        Ok(Daemon::start("carteiro-relay", command, &storage.dir).await?)
    }
}
