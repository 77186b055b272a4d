//! Reads the stream in a consumer group. An entry is acknowledged, and only then deleted, once MongoDB has all of it.

use std::{collections::HashSet, time::Duration};

use carteiro_store::{Error, Purge, Result, wakeups::create_group};
use futures_util::future::BoxFuture;
use redis::{Value, aio::MultiplexedConnection};
use tokio_util::sync::CancellationToken;

use super::{
    STREAM,
    entry::{Entry, Visit},
};
use crate::{Links, cache::own_connection};

const GROUP: &str = "workers";
/// Entries are reclaimed by how long they have been idle, so one name serves all and a crash leaves none behind.
const CONSUMER: &str = "worker";
const PAGE: usize = 2_000;
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

impl Links {
    /// Reads until `stop` or a failure, after which it is to be called again: that recreates a group that was lost.
    /// With no `wait` for new entries, it returns once there are none.
    ///
    /// The future is boxed so that its code is compiled in this crate, which is optimised, and not in the caller's.
    pub(crate) fn consume<'a>(
        &'a self,
        wait: Option<Duration>,
        abandoned_after: Duration,
        stop: &'a CancellationToken,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.read_until(wait, abandoned_after, stop))
    }

    async fn read_until(
        &self,
        wait: Option<Duration>,
        abandoned_after: Duration,
        stop: &CancellationToken,
    ) -> Result<()> {
        // A blocked read stalls its connection, so it has one to itself.
        let (mut redis, stream) = (own_connection(&self.store, PATIENCE).await?, self.store.redis_key(STREAM));
        create_group(&mut redis, &stream, GROUP).await?;
        while !stop.is_cancelled() {
            let entries = next_entries(&mut redis, &stream, wait, abandoned_after).await?;
            if !entries.is_empty() {
                self.take_in(&entries).await?;
                let ids: Vec<_> = entries.iter().map(|entry| &entry.id).collect();
                remove(&mut redis, &stream, &ids).await?;
            } else if wait.is_none() {
                break;
            }
        }
        Ok(())
    }

    async fn take_in(&self, entries: &[Entry]) -> Result<()> {
        let mut visits = Vec::new();
        for entry in entries {
            match Visit::read(entry) {
                Ok(visit) => visits.push((visit, entry.id.as_str())),
                Err(field) => tracing::warn!(entry.id = entry.id, field, "a malformed visit was skipped"),
            }
        }
        let readable = visits.len();
        let codes = self.qr_codes_among(visits.iter().filter_map(|(visit, _)| visit.visited.qr_id).collect()).await?;
        let named: HashSet<_> = visits.iter().map(|(visit, _)| &visit.workspace).collect();
        let retired = self.store.retired_among(&Vec::from_iter(named)).await?;
        visits.retain(|(Visit { workspace, visited, .. }, _)| {
            !retired.contains(workspace)
                && visited
                    .qr_id
                    .is_none_or(|id| codes.get(&id).is_some_and(|code| code.is_backed_by(workspace, visited.link_id)))
        });

        self.save_analytics(visits.iter().map(|(visit, _)| visit).collect()).await?;
        self.outbox.record_receipts(visits.iter().map(|(visit, id)| visit.receipt(id)).collect::<Result<_>>()?).await?;
        self.meters.count("malformed", entries.len() - readable);
        self.meters.count("rejected", readable - visits.len());
        self.meters.count("recorded", visits.len());
        Ok(())
    }
}

/// Those that a consumer took and never acknowledged come first.
async fn next_entries(
    redis: &mut MultiplexedConnection,
    stream: &str,
    wait: Option<Duration>,
    abandoned_after: Duration,
) -> Result<Vec<Entry>> {
    let claim = (stream, GROUP, CONSUMER, abandoned_after.as_millis() as u64, "0-0", "COUNT", PAGE);
    // The entries come second. Redis 6.2 has no third element, and gives a nil for an entry that has been deleted.
    let reply: Vec<Value> = redis::cmd("XAUTOCLAIM").arg(claim).query_async(redis).await?;
    let abandoned: Vec<Option<Entry>> =
        redis::from_redis_value(reply.into_iter().nth(1).unwrap_or(Value::Nil)).map_err(Error::fault)?;
    let abandoned: Vec<_> = abandoned.into_iter().flatten().collect();
    if !abandoned.is_empty() {
        return Ok(abandoned);
    }
    let (mut read, block) = (redis::cmd("XREADGROUP"), wait.map(|wait| ("BLOCK", wait.as_millis() as u64)));
    read.arg(("GROUP", GROUP, CONSUMER, "COUNT", PAGE)).arg(block).arg(("STREAMS", stream, ">"));
    let new: Vec<(Value, Vec<Entry>)> = read.query_async(redis).await?;
    Ok(new.into_iter().flat_map(|(_, entries)| entries).collect())
}

/// Redis 6.2 would keep an entry that was only deleted among the pending ones for good.
async fn remove(redis: &mut MultiplexedConnection, stream: &str, ids: &[&String]) -> Result<()> {
    Ok(redis::pipe().atomic().xack(stream, GROUP, ids).xdel(stream, ids).exec_async(redis).await?)
}

pub(crate) async fn remove_unread(purge: &Purge, redis: &mut MultiplexedConnection) -> Result<()> {
    let (stream, mut from) = (purge.store().redis_key(STREAM), "-".to_owned());
    loop {
        let page: Vec<Entry> =
            redis::cmd("XRANGE").arg((&stream, &from, "+", "COUNT", PAGE)).query_async(redis).await?;
        let is_theirs = |entry: &&Entry| Visit::read(entry).is_ok_and(|visit| visit.workspace == purge.workspace);
        let ids = purge.unless_finished(page.iter().filter(is_theirs).map(|entry| &entry.id).collect()).await?;
        if !ids.is_empty() {
            remove(redis, &stream, &ids).await?;
        }
        let Some(last) = page.get(PAGE - 1) else { return Ok(()) };
        from = format!("({}", last.id);
    }
}
