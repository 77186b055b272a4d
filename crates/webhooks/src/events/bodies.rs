use std::{
    collections::{BTreeSet, HashMap},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bson::doc;
use bytes::Bytes;
use carteiro_accounts::Workspace;
use carteiro_model::{EventId, WorkspaceId};
use carteiro_store::{Batcher, Result, Store, all};
use mongodb::options::Hint;
use quick_cache::{OptionsBuilder, Weighter, sync::Cache};
use tokio::time::sleep;

use super::{EventRow, rows};

const CACHE_BYTES: u64 = 8 * 1024 * 1024;
/// Each holds only its share of the bytes. With the default of four for each core, a large body would fit in none.
const SHARDS: usize = 2;
const REQUESTS_IN_A_READ: usize = 200;
const TYPICAL_BODY: u64 = 1024;
/// No body stays in memory for longer, so that one which has been erased or has expired is soon in no process.
const CACHED_FOR: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Body {
    pub bytes: Bytes,
    pub sequence: Option<i64>,
    pub channels: Option<Arc<[String]>>,
    pub is_erased: bool,
    pub traceparent: Option<Arc<str>>,
    pub content_type: Option<Arc<str>>,
    /// Once that endpoint has taken it, the cache need not keep it.
    pub is_for_one_endpoint: bool,
}

impl From<EventRow> for Body {
    fn from(event: EventRow) -> Self {
        Self {
            bytes: event.body.into(),
            sequence: event.sequence,
            channels: (!event.channels.is_empty()).then(|| event.channels.into()),
            is_erased: event.erased,
            traceparent: event.traceparent.map(Into::into),
            content_type: event.content_type.map(Into::into),
            is_for_one_endpoint: event.endpoints.len() == 1,
        }
    }
}

/// An event, and its workspace's [`cancellations`](Workspace::cancellations) from before its body was read or written.
/// An erasure raises that count, so nothing that was cached before it is found again.
type Key = (EventId, i64);

#[derive(Clone)]
struct BySize;

impl Weighter<Key, Body> for BySize {
    fn weight(&self, _: &Key, body: &Body) -> u64 {
        body.bytes.len() as u64 + 128
    }
}

/// A cache of recent bodies, so that a process that wrote an event need not read it back to send it.
pub(crate) struct Bodies {
    store: Store,
    shared: Arc<Shared>,
}

struct Shared {
    cache: Cache<Key, Body, BySize>,
    will_be_cleared: AtomicBool,
}

impl Bodies {
    pub fn new(store: Store) -> Self {
        let mut options = OptionsBuilder::new();
        options
            .shards(SHARDS)
            .weight_capacity(CACHE_BYTES)
            .estimated_items_capacity((CACHE_BYTES / TYPICAL_BODY) as usize);
        let options = options.build().expect("every option is given");
        let cache = Cache::with_options(options, BySize, Default::default(), Default::default());
        Self { store, shared: Arc::new(Shared { cache, will_be_cleared: false.into() }) }
    }

    pub fn cache(&self, event: EventRow, cancellations: i64) {
        self.insert((event.id, cancellations), event.into());
    }

    fn insert(&self, key: Key, body: Body) {
        self.shared.cache.insert(key, body);
        if !self.shared.will_be_cleared.swap(true, Ordering::SeqCst) {
            let shared = self.shared.clone();
            self.store.supervisor().spawn("clearing cached bodies", async move {
                sleep(CACHED_FOR).await;
                shared.will_be_cleared.store(false, Ordering::SeqCst);
                shared.cache.clear();
            });
        }
    }

    /// `events` must all be of `workspace`.
    pub async fn of(&self, events: Vec<EventId>, workspace: &Workspace) -> Result<HashMap<EventId, Body>> {
        self.found_or_read(events, workspace, async |missing| {
            Ok(read(&self.store, vec![missing]).await?.swap_remove(0))
        })
        .await
    }

    /// The same for a few small bodies, which share a query with those that others ask `reads` for.
    pub async fn of_small(
        &self,
        events: Vec<EventId>,
        workspace: &Workspace,
        reads: &BodyReads,
    ) -> Result<HashMap<EventId, Body>> {
        self.found_or_read(events, workspace, |missing| reads.0.ask(missing)).await
    }

    async fn found_or_read<Read: Future<Output = Result<Vec<EventRow>>>>(
        &self,
        events: Vec<EventId>,
        workspace: &Workspace,
        read: impl FnOnce(Missing) -> Read,
    ) -> Result<HashMap<EventId, Body>> {
        let (mut found, mut missing) = (HashMap::new(), Vec::new());
        for id in events {
            let (cache, key) = (&self.shared.cache, (id, workspace.cancellations));
            match cache
                .remove_if(&key, |body| body.is_for_one_endpoint)
                .map(|(_, body)| body)
                .or_else(|| cache.get(&key))
            {
                Some(body) => drop(found.insert(id, body)),
                None => missing.push(id),
            }
        }
        if !missing.is_empty() {
            // Boxed, or every use of the cache would carry the size of this query.
            let stored = Box::pin(read((workspace.id.clone(), missing))).await?;
            for event in stored {
                let (id, body) = (event.id, Body::from(event));
                if !body.is_for_one_endpoint {
                    self.insert((id, workspace.cancellations), body.clone());
                }
                found.insert(id, body);
            }
        }
        Ok(found)
    }
}

type Missing = (WorkspaceId, Vec<EventId>);

pub(crate) struct BodyReads(Batcher<Missing, Vec<EventRow>>);

impl BodyReads {
    /// Also returns the task that makes the shared queries.
    pub fn new(store: Store) -> (Self, impl Future<Output = ()> + Send) {
        let (batcher, task) = Batcher::new(REQUESTS_IN_A_READ, move |requests| {
            let store = store.clone();
            async move { read(&store, requests).await }
        });
        (Self(batcher), task)
    }
}

async fn read(store: &Store, requests: Vec<Missing>) -> Result<Vec<Vec<EventRow>>> {
    let ids = BTreeSet::from_iter(requests.iter().flat_map(|(_, ids)| ids));
    let these = store.narrowed(doc! { "_id": { "$in": Vec::from_iter(ids) } }, requests.iter().map(|(it, _)| it));
    let found = all(rows(store).find(these).hint(Hint::Keys(doc! { "_id": 1 })).batch_size(10_000)).await?;
    if requests.len() == 1 {
        return Ok(vec![found]);
    }
    // Two endpoints may want the same event.
    let found: HashMap<_, _> = found.into_iter().map(|event| (event.id, event)).collect();
    Ok(requests.iter().map(|(_, ids)| ids.iter().filter_map(|id| found.get(id).cloned()).collect()).collect())
}
