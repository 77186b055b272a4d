//! The one connection that a process's visits share.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use carteiro_store::{Error, Result, RetryLog, Store};
use parking_lot::RwLock;
use redis::{AsyncConnectionConfig, Cmd, FromRedisValue, RedisError, aio::MultiplexedConnection};
use tokio::{sync::Mutex, time::Instant};

use super::apply_queue;
use crate::Links;

const PATIENCE: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_millis(200);

pub(crate) struct Cache {
    current: RwLock<Option<MultiplexedConnection>>,
    /// Held by whoever is connecting.
    retry_at: Mutex<Instant>,
    /// While it is, visits do not wait for that.
    is_down: AtomicBool,
    pub(super) retry_log: RetryLog,
}

impl Cache {
    pub fn new() -> Self {
        let retry_log = RetryLog::new("using the link cache");
        Self {
            current: RwLock::new(None),
            retry_at: Mutex::new(Instant::now()),
            is_down: AtomicBool::new(false),
            retry_log,
        }
    }

    pub(super) fn distrust(&self) {
        *self.current.write() = None;
    }

    pub(super) fn current(&self) -> Option<MultiplexedConnection> {
        self.current.read().clone()
    }
}

impl Links {
    /// `None` when Redis gives no answer. The command may run twice, since a broken connection is replaced at once.
    pub(crate) async fn ask<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        for _ in 0..2 {
            match command.query_async(&mut self.connection().await?).await {
                Ok(value) => return Some(value),
                Err(error) if needs_new_connection(&error) => self.cache.distrust(),
                Err(error) => return self.cache.retry_log.note(Err(error)),
            }
        }
        None
    }

    async fn connection(&self) -> Option<MultiplexedConnection> {
        let cache = &self.cache;
        if let Some(connection) = cache.current() {
            return Some(connection);
        }
        let mut retry_at = match cache.is_down.load(Ordering::Relaxed) {
            true => cache.retry_at.try_lock().ok()?,
            false => cache.retry_at.lock().await,
        };
        if cache.current().is_none() && Instant::now() >= *retry_at {
            let is_down = cache.retry_log.note(self.connect().await).is_none();
            cache.is_down.store(is_down, Ordering::Relaxed);
            *retry_at = Instant::now() + if is_down { RETRY_AFTER } else { Duration::ZERO };
        }
        cache.current()
    }

    /// Redis may have come back with entries that changed while it was away, so the queue is applied first.
    pub(super) async fn connect(&self) -> Result<()> {
        let mut connection = own_connection(&self.store, PATIENCE).await?;
        // This deletes nothing, but a replica refuses it. That counts as being down, so not every visit connects anew.
        redis::cmd("DEL").arg(self.store.redis_key("none")).exec_async(&mut connection).await?;
        apply_queue(&self.store, &mut connection).await?;
        *self.cache.current.write() = Some(connection);
        Ok(())
    }
}

/// After a failover, an open connection still leads to the old primary, while the address leads to the new one.
fn needs_new_connection(error: &RedisError) -> bool {
    let is_replica = matches!(error.code(), Some("READONLY" | "MASTERDOWN" | "MOVED"));
    is_replica || error.is_io_error() || error.is_unrecoverable_error()
}

pub(crate) async fn own_connection(store: &Store, patience: Duration) -> Result<MultiplexedConnection> {
    let client = store.redis().ok_or_else(|| Error::fault("REDIS_URL is not set"))?;
    let config =
        AsyncConnectionConfig::new().set_connection_timeout(Some(PATIENCE)).set_response_timeout(Some(patience));
    Ok(client.get_multiplexed_async_connection_with_config(&config).await?)
}
