use std::collections::HashMap;

use bson::doc;
use bytes::Bytes;
use carteiro_model::EventId;
use carteiro_store::{Result, Store, all};
use quick_cache::{Weighter, sync::Cache};

use super::{EventRow, rows};

const CACHE_BYTES: u64 = 8 * 1024 * 1024;
const TYPICAL_BODY: u64 = 1024;

#[derive(Clone)]
pub(crate) struct Body {
    pub bytes: Bytes,
    pub sequence: Option<i64>,
}

#[derive(Clone)]
struct BySize;

impl Weighter<EventId, Body> for BySize {
    fn weight(&self, _: &EventId, body: &Body) -> u64 {
        body.bytes.len() as u64 + 128
    }
}

/// A cache of recent bodies. They never change, so a process that wrote an event need not read it back to send it.
pub(crate) struct Bodies {
    store: Store,
    cache: Cache<EventId, Body, BySize>,
}

impl Bodies {
    pub fn new(store: Store) -> Self {
        Self { store, cache: Cache::with_weighter((CACHE_BYTES / TYPICAL_BODY) as usize, CACHE_BYTES, BySize) }
    }

    pub fn cache(&self, event: EventRow) -> Body {
        let body = Body { bytes: event.body.into(), sequence: event.sequence };
        self.cache.insert(event.id, body.clone());
        body
    }

    pub async fn of(&self, events: Vec<EventId>) -> Result<HashMap<EventId, Body>> {
        let (mut found, mut missing) = (HashMap::new(), Vec::new());
        for id in events {
            match self.cache.get(&id) {
                Some(body) => drop(found.insert(id, body)),
                None => missing.push(id),
            }
        }
        if !missing.is_empty() {
            let stored = all(rows(&self.store).find(doc! { "_id": { "$in": missing } }).batch_size(10_000)).await?;
            found.extend(stored.into_iter().map(|event| (event.id, self.cache(event))));
        }
        Ok(found)
    }
}
