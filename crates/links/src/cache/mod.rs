//! What visitors see is cached in Redis. An entry is never served once the change that made it wrong has been answered.
//!
//! Three rules give that. A change queues its entries in MongoDB and deletes them after its commit. A new connection to
//! Redis applies that queue before it is used. And a visit that missed fills an entry only if nobody has deleted it since.

mod connection;
mod invalidations;

use std::time::Duration;

use carteiro_model::DomainId;
use carteiro_store::{Error, Result};
pub(crate) use connection::{Cache, own_connection};
use futures_util::future::BoxFuture;
pub(crate) use invalidations::{apply_queue, queue, table};
use serde::{Serialize, de::DeserializeOwned};

use crate::Links;

const KEPT_FOR: Duration = Duration::from_hours(1);
/// Far longer than a read of MongoDB takes.
const MARK_SECONDS: u64 = 10;
/// JSON never begins with it.
const MARK: char = '?';
const FILL_IF_MARKED: &str =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end";

pub(crate) fn link_entry(domain: Option<DomainId>, key: &str) -> String {
    format!("link:{}/{key}", domain.map(|domain| domain.to_string()).unwrap_or_default())
}

pub(crate) fn bio_entry(handle: &str) -> String {
    format!("bio:{handle}")
}

pub(crate) fn domain_entry(hostname: &str) -> String {
    format!("domain:{hostname}")
}

impl Links {
    /// The entry, or else what `load` reads from MongoDB. That it does not exist is remembered for `missing_for`.
    ///
    /// `load` comes boxed from a function that is not async, so its code is compiled once, here, and not by each caller.
    pub(crate) async fn cached<T: Serialize + DeserializeOwned>(
        &self,
        entry: &str,
        missing_for: Duration,
        load: BoxFuture<'_, Result<Option<T>>>,
    ) -> Result<Option<T>> {
        let key = self.store.redis_key(entry);
        let Some(found) = self.ask::<Option<String>>(redis::cmd("GET").arg(&key)).await else { return load.await };
        if let Some(text) = found {
            if let Ok(value) = serde_json::from_str(&text) {
                return Ok(value);
            }
            // What an older release wrote is removed, so that the next visit can fill the entry.
            if !text.starts_with(MARK) {
                self.ask::<()>(redis::cmd("DEL").arg(&key)).await;
            }
            return load.await;
        }
        let mark = format!("{MARK}{}", rand::random::<u64>());
        self.ask::<()>(redis::cmd("SET").arg((&key, &mark, "NX", "EX", MARK_SECONDS))).await;
        let value = load.await?;
        let (text, time) = (
            serde_json::to_string(&value).map_err(Error::fault)?,
            if value.is_some() { KEPT_FOR } else { missing_for },
        );
        if time.is_zero() {
            self.ask::<()>(redis::cmd("DEL").arg(&key)).await;
        } else {
            self.ask::<()>(redis::cmd("EVAL").arg((FILL_IF_MARKED, 1, &key, &mark, text, time.as_millis() as u64)))
                .await;
        }
        Ok(value)
    }
}
