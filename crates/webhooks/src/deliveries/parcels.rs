//! A *parcel* is one row of the queue that stands for many untried deliveries to one endpoint. Inserting and deleting
//! their own rows would be half of all that MongoDB does for them.
//!
//! A parcel never changes. A delivery leaves it by getting a row of its own, in the queue or the log, and the parcel is
//! deleted once they all have. So a reader looks at parcels first, then at the queue and then at the log.

use std::{collections::HashSet, time::Duration};

use bson::{Document, doc};
use carteiro_model::{DeliveryId, EndpointId, EventId, Timestamp};
use carteiro_store::{Result, Store, all, insert_new};
use mongodb::options::Hint;
use serde::Deserialize;

use super::{DeliveryKey, QueueRow, both_by_key, queue};

/// Fewer would not repay the reads that tell which of them are still owed.
const FEWEST: usize = 8;
const MOST: usize = 64;
/// A lane holds all of a parcel's bodies at once.
const LARGEST_BODY: u32 = 8 * 1024;
/// A parcel's deliveries were all made within one of these, which bounds the search for any of them.
const SECOND: Duration = Duration::from_secs(1);

pub(crate) fn is_parcel() -> Document {
    doc! { "parcel": { "$exists": true } }
}

pub(crate) fn by_event() -> Document {
    doc! { "eventId": 1, "endpointId": 1 }
}

/// A parcel has the key of its newest delivery, with the endpoint's bits inverted. No endpoint has that id, so a range
/// of keys holds either deliveries or parcels.
fn shelf(endpoint: EndpointId) -> EndpointId {
    EndpointId::from_bytes(endpoint.to_bytes().map(|byte| !byte))
}

pub(crate) fn every_key(endpoint: EndpointId) -> Document {
    DeliveryKey::range(shelf(endpoint), DeliveryId::MIN, DeliveryId::MAX)
}

fn end_of_second(time: Timestamp) -> Timestamp {
    Timestamp::from_millis(time.seconds() * 1_000) + SECOND
}

impl QueueRow {
    pub fn is_parcel(&self) -> bool {
        !self.parcel.is_empty()
    }

    /// How many deliveries it stands for.
    pub fn count(&self) -> usize {
        self.parcel.len().max(1)
    }

    /// All that a parcel was made of, whether or not they have left it.
    pub fn contents(&self) -> impl Iterator<Item = Self> {
        let row = |(key, &event)| Self::new(key, event, self.event_type.clone(), self.size, self.epoch, self.due_at);
        self.keys_of_contents().zip(&self.parcel).map(row)
    }

    pub fn keys_of_contents(&self) -> impl Iterator<Item = DeliveryKey> {
        self.parcel.iter().map(|&event| DeliveryKey::automatic(event, self.endpoint_id))
    }
}

/// Makes parcels of those new automatic deliveries that are alike.
pub(crate) fn pack(mut rows: Vec<QueueRow>) -> Vec<QueueRow> {
    fn kind(row: &QueueRow) -> impl Ord {
        let made_in = row.event_id.created_at().seconds();
        (row.endpoint_id, row.epoch, row.due_at, row.size > LARGEST_BODY, made_in, &row.event_type)
    }
    rows.sort_by(|a, b| kind(a).cmp(&kind(b)).then(a.key.cmp(&b.key)));
    let alike = rows.chunk_by(|a, b| kind(a) == kind(b));
    let mut packed = Vec::new();
    for part in alike.flat_map(|run| run.chunks(run.len().div_ceil(run.len().div_ceil(MOST)))) {
        match part.last() {
            Some(newest) if part.len() >= FEWEST && newest.size <= LARGEST_BODY => packed.push(QueueRow {
                key: DeliveryKey { endpoint: shelf(newest.endpoint_id), ..newest.key },
                size: part.iter().map(|row| row.size).fold(0, u32::max),
                parcel: part.iter().map(|row| row.event_id).collect(),
                ..newest.clone()
            }),
            _ => packed.extend_from_slice(part),
        }
    }
    packed
}

/// Those of `keys` that have rows of their own.
pub(crate) async fn having_left(store: &Store, keys: Vec<DeliveryKey>) -> Result<HashSet<DeliveryKey>> {
    let mut left = HashSet::new();
    if !keys.is_empty() {
        let (count, these) = (keys.len() as u32, doc! { "_id": { "$in": keys } });
        for rows in both_by_key(store) {
            let found = all(rows.find(these.clone()).projection(doc! { "_id": 1 }).batch_size(count + 1)).await?;
            left.extend(found.into_iter().map(|row| row.key));
        }
    }
    Ok(left)
}

/// Those of a parcel's contents that have not left it.
pub(crate) async fn still_inside(store: &Store, mut rows: Vec<QueueRow>) -> Result<Vec<QueueRow>> {
    let left = having_left(store, rows.iter().map(|row| row.key).collect()).await?;
    rows.retain(|row| !left.contains(&row.key));
    Ok(rows)
}

/// Replaces `parcels` with the rows of what they still owe. It is safe to repeat.
pub(crate) async fn unpack(store: &Store, parcels: Vec<DeliveryKey>, owed: &[QueueRow]) -> Result<()> {
    if !parcels.is_empty() {
        insert_new(&queue(store), owed).await?;
        queue(store).delete_many(doc! { "_id": { "$in": parcels } }).await?;
    }
    Ok(())
}

pub(crate) async fn newest(store: &Store, endpoint: EndpointId, except: &[DeliveryKey]) -> Result<Option<QueueRow>> {
    let mut keys = every_key(endpoint);
    keys.insert("$nin", except);
    Ok(queue(store).find_one(doc! { "_id": keys }).sort(doc! { "_id": -1 }).await?)
}

/// The deliveries of `events` that are in parcels, whether or not they have left them.
pub(crate) async fn of_events(store: &Store, events: &[EventId]) -> Result<Vec<QueueRow>> {
    let Some((first, last)) = events.iter().min().zip(events.iter().max()) else { return Ok(Vec::new()) };
    let filter = doc! {
        "eventId": { "$gte": *first, "$lt": EventId::first_at(end_of_second(last.created_at())) },
        "parcel": { "$exists": true, "$in": events },
    };
    let (found, wanted) =
        (all(queue(store).find(filter).hint(Hint::Keys(by_event()))).await?, HashSet::<_>::from_iter(events));
    Ok(found.iter().flat_map(QueueRow::contents).filter(|row| wanted.contains(&row.event_id)).collect())
}

/// The parcels that match `filter` and have a key from `delivery` to the end of its second. Any of them may hold it.
pub(super) async fn around(store: &Store, key: DeliveryKey, mut filter: Document) -> Result<Vec<QueueRow>> {
    let end = DeliveryId::first_at(end_of_second(key.delivery.created_at()));
    filter.insert("_id", DeliveryKey::range(shelf(key.endpoint), key.delivery, end));
    all(queue(store).find(filter).hint(Hint::Keys(doc! { "_id": 1 }))).await
}

/// The newest parcels that match `filter` and have a key from `from` up to `before`.
pub(super) async fn before(
    store: &Store,
    from: DeliveryId,
    before: DeliveryKey,
    mut filter: Document,
    limit: i64,
) -> Result<Vec<QueueRow>> {
    filter.insert("_id", DeliveryKey::range(shelf(before.endpoint), from, before.delivery));
    all(queue(store).find(filter).hint(Hint::Keys(doc! { "_id": 1 })).sort(doc! { "_id": -1 }).limit(limit)).await
}

/// How many more deliveries than rows there are among the queue's rows that match `filter`.
pub(crate) async fn count_beyond_rows(store: &Store, mut filter: Document) -> Result<u64> {
    #[derive(Deserialize)]
    struct Sum {
        beyond: u64,
    }
    filter.extend(is_parcel());
    let beyond = doc! { "$sum": { "$subtract": [{ "$size": "$parcel" }, 1] } };
    let sum = [doc! { "$match": filter }, doc! { "$group": { "_id": null, "beyond": beyond } }];
    let sums = all(queue(store).aggregate(sum).hint(Hint::Keys(by_event())).with_type::<Sum>()).await?;
    Ok(sums.first().map_or(0, |sum| sum.beyond))
}
