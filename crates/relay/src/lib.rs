//! Publishes the rows of a table in the application's PostgreSQL, so that its events commit with its data.
//!
//! A *pass* is one transaction there. It takes a lock, reads the oldest rows, publishes them and deletes them. Each row
//! has an idempotency key, so a pass that is cut short and repeated makes no second event. The lock has any number of
//! relays take turns, which keeps the rows in order.

mod address;
mod connection;
mod metrics;
mod pass;
mod tls;

use std::{sync::Arc, time::Duration};

pub use address::Address;
use anyhow::Result;
use carteiro_store::RetryLog;
use carteiro_webhooks::Publisher;
use connection::Connection;
use futures_util::future::BoxFuture;
pub use metrics::Metrics;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub const SCHEMA: &str = include_str!("schema.sql");

const RETRY_AFTER: Duration = Duration::from_secs(1);
/// A pass that takes longer has met a connection that died without a word.
const LONGEST_PASS: Duration = Duration::from_secs(60);

pub struct Relay {
    address: Address,
    publisher: Publisher,
    pub metrics: Arc<Metrics>,
    connection: Option<Connection>,
}

impl Relay {
    /// Fails unless the table can be read and changed, so that a mistake shows at start-up.
    pub async fn connect(address: Address, publisher: Publisher) -> Result<Self> {
        let mut connection = Connection::open(&address).await?;
        pass::check_table(&mut connection.client).await?;
        Ok(Self { address, publisher, metrics: Arc::default(), connection: Some(connection) })
    }

    /// Works until `stop`, through any outage of either database. It is safe to drop this future.
    ///
    /// It is boxed so that its code is optimised with this crate, and not with its caller.
    pub fn run(mut self, poll_every: Duration, stop: CancellationToken) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let log = RetryLog::new("relaying");
            while !stop.is_cancelled() {
                let outcome = timeout(LONGEST_PASS, self.pass()).await.map_err(Into::into).flatten();
                self.metrics.passed(outcome.is_ok());
                match (log.note(outcome.map_err(|error| format!("{error:#}"))), &self.connection) {
                    (Some(true), _) => {}
                    (Some(false), Some(connection)) => {
                        stop.run_until_cancelled(timeout(poll_every, connection.notified())).await;
                    }
                    _ => _ = stop.run_until_cancelled(sleep(RETRY_AFTER)).await,
                }
            }
        })
    }

    /// Returns whether it found rows. After a failure there is no connection, and the next pass makes one.
    async fn pass(&mut self) -> Result<bool> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&self.address).await?,
        };
        let found_rows = pass::run(&mut connection.client, &self.publisher, &self.metrics).await?;
        self.connection = Some(connection);
        Ok(found_rows)
    }
}
