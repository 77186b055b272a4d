//! Reads due deliveries from the queue.

use std::collections::HashMap;

use bson::doc;
use carteiro_model::{DeliveryId, EndpointId, Timestamp};
use carteiro_store::{Batcher, Result, Store, all};
use mongodb::options::Hint;

use crate::deliveries::{DeliveryKey, QueueRow, due_order, queue};

/// MongoDB merges at most 200 index scans into one sorted stream. Past that it would read and sort every row.
const MOST_ENDPOINTS: usize = 200;
const MOST_ROWS: usize = 1_000;

pub(super) struct Request {
    pub endpoint: EndpointId,
    /// The index keeps the entries of deleted rows for a while, and a read from the start would walk over them all.
    pub floor: Timestamp,
    pub except: Vec<DeliveryKey>,
    pub limit: usize,
}

#[derive(Default)]
pub(super) struct Due {
    /// Oldest first.
    pub rows: Vec<QueueRow>,
    /// Where to go on from, when there may be more.
    pub rest_from: Option<Timestamp>,
}

pub(super) struct DueReader {
    store: Store,
    batcher: Batcher<Request, Due>,
}

impl DueReader {
    pub fn new(store: Store) -> Self {
        let shared = store.clone();
        Self { store, batcher: Batcher::spawn(MOST_ENDPOINTS, move |requests| read(shared.clone(), requests)) }
    }

    /// An endpoint with a backlog reads alone, or it would fill every shared page.
    pub async fn read(&self, request: Request, has_backlog: bool) -> Result<Due> {
        if has_backlog {
            Ok(read(self.store.clone(), vec![request]).await?.pop().unwrap_or_default())
        } else {
            self.batcher.ask(request).await
        }
    }
}

/// The due delivery that was made first, or last.
pub(super) async fn at_one_end(
    store: &Store,
    endpoint: EndpointId,
    except: &[DeliveryKey],
    newest: bool,
) -> Result<Option<QueueRow>> {
    let mut keys = DeliveryKey::range(endpoint, DeliveryId::MIN, DeliveryId::MAX);
    keys.insert("$nin", except);
    let queue = queue(store);
    let due = queue.find_one(doc! { "_id": keys, "dueAt": { "$lte": store.clock().now() } });
    Ok(due.hint(Hint::Keys(doc! { "_id": 1 })).sort(doc! { "_id": if newest { -1 } else { 1 } }).await?)
}

async fn read(store: Store, requests: Vec<Request>) -> Result<Vec<Due>> {
    let limit = requests.iter().map(|request| request.limit).sum::<usize>().min(MOST_ROWS);
    let filter = doc! {
        "endpointId": { "$in": requests.iter().map(|request| request.endpoint).collect::<Vec<_>>() },
        "dueAt": { "$gte": requests.iter().map(|request| request.floor).min(), "$lte": store.clock().now() },
        "_id": { "$nin": requests.iter().flat_map(|request| &request.except).collect::<Vec<_>>() },
    };
    let queue = queue(&store);
    let query = queue.find(filter).hint(Hint::Keys(due_order())).sort(doc! { "dueAt": 1 });
    let rows = all(query.limit(limit as i64).batch_size(limit as u32 + 1)).await?;

    let page_end = rows.last().filter(|_| rows.len() == limit).map(|row| row.due_at);
    let mut by_endpoint: HashMap<_, Vec<_>> = HashMap::new();
    rows.into_iter().for_each(|row| by_endpoint.entry(row.endpoint_id).or_default().push(row));
    let answer = |request: &Request| {
        let mut rows = by_endpoint.remove(&request.endpoint).unwrap_or_default();
        let rest_from = rows.get(request.limit).map(|left_out| left_out.due_at).or(page_end);
        rows.truncate(request.limit);
        Due { rows, rest_from }
    };
    Ok(requests.iter().map(answer).collect())
}
