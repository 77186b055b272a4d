//! One connection to PostgreSQL, which also listens for new rows.

use std::{future::poll_fn, sync::Arc};

use anyhow::{Context, Result};
use tokio::sync::Notify;
use tokio_postgres::{AsyncMessage, Client};
use tokio_util::task::AbortOnDropHandle;

use crate::Address;

/// Dropping it closes the socket, which ends its transaction and frees the lock.
pub(crate) struct Connection {
    pub client: Client,
    notified: Arc<Notify>,
    _socket: AbortOnDropHandle<()>,
}

impl Connection {
    pub async fn open(address: &Address) -> Result<Self> {
        let connected = address.config.connect(address.tls.clone()).await;
        let (client, mut socket) = connected.context("PostgreSQL could not be reached, or refused the connection")?;
        let notified = Arc::new(Notify::new());
        let notify = notified.clone();
        // If the socket fails, the client's next call says so.
        let socket = tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await {
                if matches!(message, AsyncMessage::Notification(_)) {
                    notify.notify_one();
                }
            }
        });
        let this = Self { client, notified, _socket: AbortOnDropHandle::new(socket) };
        // Some poolers refuse it, and polling still finds every row.
        if let Err(error) = this.client.batch_execute("LISTEN carteiro_outbox").await {
            tracing::warn!(
                error = format!("{:#}", anyhow::Error::from(error)),
                "LISTEN failed, so rows are only polled for"
            );
        }
        Ok(this)
    }

    /// Returns at once if rows have been inserted since it last returned.
    pub async fn notified(&self) {
        self.notified.notified().await;
    }
}
