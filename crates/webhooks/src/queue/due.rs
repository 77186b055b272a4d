//! Reads pages of due rows. Endpoints with little to send share one query.

use std::collections::HashMap;

use bson::doc;
use carteiro_model::{EndpointId, Timestamp, WorkspaceId};
use carteiro_store::{Batcher, Result, Store, all};
use mongodb::options::Hint;

use super::{due_order, packing::QueueRow, rows};
use crate::deliveries::{DeliveryKey, QueueKey};

/// MongoDB merges at most 200 index scans into one sorted stream. Past that it would read and sort every row.
const MOST_ENDPOINTS: usize = 200;
const MOST_ROWS: usize = 1_000;

pub(super) struct Request {
    pub endpoint: EndpointId,
    pub workspace: WorkspaceId,
    /// The index keeps the entries of deleted rows for a while, and a read from the start would walk over them all.
    pub due_from: Timestamp,
    pub except: Vec<DeliveryKey>,
    pub limit: usize,
}

#[derive(Default)]
pub(super) struct Page {
    /// In the order in which they came due.
    pub rows: Vec<QueueRow>,
    /// Where to go on from, when there may be more.
    pub rest_from: Option<Timestamp>,
}

pub(crate) struct DueReads {
    store: Store,
    batcher: Batcher<Request, Page>,
}

impl DueReads {
    /// Also returns the task that makes the shared queries.
    pub fn new(store: Store) -> (Self, impl Future<Output = ()> + Send) {
        let shared = store.clone();
        let (batcher, task) = Batcher::new(MOST_ENDPOINTS, move |requests| read(shared.clone(), requests));
        (Self { store, batcher }, task)
    }

    /// An endpoint with a backlog reads alone, or its rows would fill every shared page.
    pub(super) async fn read(&self, request: Request, has_backlog: bool) -> Result<Page> {
        if has_backlog {
            Ok(read(self.store.clone(), vec![request]).await?.pop().unwrap_or_default())
        } else {
            self.batcher.ask(request).await
        }
    }
}

async fn read(store: Store, requests: Vec<Request>) -> Result<Vec<Page>> {
    let limit = requests.iter().map(|request| request.limit).sum::<usize>().min(MOST_ROWS);
    let filter = doc! {
        "queueKey": { "$in": requests.iter().map(|request| QueueKey::of(request.endpoint)).collect::<Vec<_>>() },
        "dueAt": { "$gte": requests.iter().map(|request| request.due_from).min(), "$lte": store.clock().now() },
        "_id": { "$nin": requests.iter().flat_map(|request| &request.except).collect::<Vec<_>>() },
    };
    let (queue, filter) = (rows(&store), store.narrowed(filter, requests.iter().map(|request| &request.workspace)));
    let query = queue.find(filter).hint(Hint::Keys(due_order())).sort(doc! { "dueAt": 1 });
    let found = all(query.limit(limit as i64).batch_size(limit as u32 + 1)).await?;

    let page_end = found.last().filter(|_| found.len() == limit).map(QueueRow::due_at);
    let mut by_endpoint: HashMap<_, Vec<_>> = HashMap::new();
    found.into_iter().for_each(|row| by_endpoint.entry(row.endpoint()).or_default().push(row));
    let answer = |request: &Request| {
        let mut rows = by_endpoint.remove(&request.endpoint).unwrap_or_default();
        let rest_from = rows.get(request.limit).map(QueueRow::due_at).or(page_end);
        rows.truncate(request.limit);
        Page { rows, rest_from }
    };
    Ok(requests.iter().map(answer).collect())
}
