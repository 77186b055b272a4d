//! Spares publishing a query for each request's key.

use std::sync::Arc;

use bson::{Bson, doc};
use carteiro_store::{Batcher, KEY_CACHE_LIFETIME, Pool, Result, Store, all};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{KeyRecord, records};

const HASHES_AT_ONCE: usize = 1_000;

pub(crate) struct KeyCache {
    /// The keys that were found, each with a time from before it was read. Only those in use now are here.
    recent: Mutex<Vec<(Instant, Arc<KeyRecord>)>>,
    /// One query at a time, however many requests come with unknown keys.
    reads: Batcher<Bson, Option<Arc<KeyRecord>>>,
}

impl KeyCache {
    pub fn new(store: &Store) -> Self {
        let records = records(&store.through(Pool::Publishing));
        let (reads, task) = Batcher::new(HASHES_AT_ONCE, move |hashes: Vec<Bson>| {
            let records = records.clone();
            async move {
                let found = all(records.find(doc! { "hash": { "$in": &hashes } })).await?;
                let found: Vec<_> = found.into_iter().map(Arc::new).collect();
                Ok(hashes.iter().map(|hash| found.iter().find(|record| record.hash == *hash).cloned()).collect())
            }
        });
        store.supervisor().spawn("reading the operator's keys", task);
        Self { recent: Mutex::default(), reads }
    }

    pub(super) async fn get(&self, hash: Bson) -> Result<Option<Arc<KeyRecord>>> {
        let now = Instant::now();
        let is_fresh = |read_at: &Instant| now - *read_at < KEY_CACHE_LIFETIME;
        if let Some((_, record)) = self.recent.lock().iter().find(|(at, record)| record.hash == hash && is_fresh(at)) {
            return Ok(Some(record.clone()));
        }
        let found = self.reads.ask(hash.clone()).await?;
        let mut recent = self.recent.lock();
        recent.retain(|(read_at, record)| record.hash != hash && is_fresh(read_at));
        recent.extend(found.clone().map(|record| (now, record)));
        Ok(found)
    }
}
