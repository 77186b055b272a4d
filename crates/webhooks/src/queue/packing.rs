//! A [`PackedRow`] is one row of the queue that stands for 8 to 64 untried deliveries to one endpoint. Inserting and
//! deleting a row for each would be half of all that MongoDB does for them.
//!
//! A packed row never changes. A delivery *leaves* it by getting a row of its own, in the log when it finishes or in
//! the queue when it fails, and the packed row is deleted once they all have. So whoever looks for a delivery reads
//! packed rows first, then the queue's other rows, and then the log.

use std::{collections::HashSet, time::Duration};

use bson::{Document, RawDocumentBuf, doc};
use carteiro_model::{Attempt, DeliveryId, EndpointId, EventId, TemplateId, Timestamp, WorkspaceId};
use carteiro_store::{Result, Store, all, insert_new};
use mongodb::{Collection, options::Hint};
use serde::{Deserialize, Serialize};

use super::{Lease, LeaseError, QUEUE, queue_then_log, single_rows};
use crate::deliveries::{DeliveryKey, QueueKey, QueuedDelivery, Responses};

/// Fewer would not repay the reads that tell which of them are still owed.
const FEWEST: usize = 8;
const MOST: usize = 64;
/// A worker holds all of a packed row's bodies in memory at once.
const LARGEST_BODY: u32 = 8 * 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, try_from = "RawDocumentBuf")]
pub(super) enum QueueRow {
    Single(QueuedDelivery),
    Packed(PackedRow),
}

/// Its deliveries are of one type and template, and their events were all made in the same second. That bounds the search for one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PackedRow {
    /// The key of its newest delivery, under [`packed_endpoint`].
    #[serde(rename = "_id")]
    pub key: DeliveryKey,
    endpoint_id: EndpointId,
    /// Format 1 had neither of these two.
    workspace_id: Option<WorkspaceId>,
    queue_key: Option<QueueKey>,
    pub due_at: Timestamp,
    #[serde(rename = "eventId")]
    newest_event: EventId,
    #[serde(rename = "type")]
    event_type: String,
    epoch: i32,
    /// The size of its largest body.
    size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<TemplateId>,
    /// Always empty. An API process of format 1 needs it to show the row.
    history: Vec<Attempt>,
    #[serde(rename = "parcel")]
    events: Vec<EventId>,
}

impl TryFrom<RawDocumentBuf> for QueueRow {
    type Error = bson::error::Error;

    fn try_from(row: RawDocumentBuf) -> Result<Self, Self::Error> {
        match row.get("parcel")? {
            Some(_) => bson::deserialize_from_slice(row.as_bytes()).map(Self::Packed),
            None => bson::deserialize_from_slice(row.as_bytes()).map(Self::Single),
        }
    }
}

impl QueueRow {
    pub fn key(&self) -> DeliveryKey {
        let (Self::Single(QueuedDelivery { key, .. }) | Self::Packed(PackedRow { key, .. })) = self;
        *key
    }

    pub fn endpoint(&self) -> EndpointId {
        match self {
            Self::Single(delivery) => delivery.key.endpoint,
            Self::Packed(row) => row.endpoint_id,
        }
    }

    pub fn workspace(&self) -> Option<&WorkspaceId> {
        let (Self::Single(QueuedDelivery { workspace_id, .. }) | Self::Packed(PackedRow { workspace_id, .. })) = self;
        workspace_id.as_ref()
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Single(QueuedDelivery { order: Some(_), .. }))
    }

    pub fn due_at(&self) -> Timestamp {
        let (Self::Single(QueuedDelivery { due_at, .. }) | Self::Packed(PackedRow { due_at, .. })) = self;
        *due_at
    }

    /// How many deliveries it stands for.
    pub fn count(&self) -> usize {
        match self {
            Self::Single(_) => 1,
            Self::Packed(row) => row.events.len(),
        }
    }

    /// The most that their bodies can come to.
    pub fn bytes(&self) -> u32 {
        let (Self::Single(QueuedDelivery { size, .. }) | Self::Packed(PackedRow { size, .. })) = self;
        size * self.count() as u32
    }
}

impl PackedRow {
    fn of(deliveries: &[QueuedDelivery], newest: &QueuedDelivery) -> Self {
        Self {
            key: DeliveryKey { endpoint: packed_endpoint(newest.key.endpoint), ..newest.key },
            endpoint_id: newest.key.endpoint,
            workspace_id: newest.workspace_id.clone(),
            queue_key: newest.queue_key,
            due_at: newest.due_at,
            newest_event: newest.event_id,
            event_type: newest.event_type.clone(),
            epoch: newest.epoch,
            size: deliveries.iter().map(|delivery| delivery.size).fold(0, u32::max),
            template: newest.template,
            history: Vec::new(),
            events: deliveries.iter().map(|delivery| delivery.event_id).collect(),
        }
    }

    /// All the deliveries that it was made of, whether or not they have left it.
    pub fn deliveries(&self) -> impl Iterator<Item = QueuedDelivery> {
        self.keys().zip(&self.events).map(|(key, &event_id)| QueuedDelivery {
            key,
            endpoint_id: self.endpoint_id,
            workspace_id: self.workspace_id.clone(),
            queue_key: self.queue_key,
            order: None,
            new_for: None,
            due_at: self.due_at,
            event_id,
            event_type: self.event_type.clone(),
            epoch: self.epoch,
            size: self.size,
            template: self.template,
            manual: false,
            request: None,
            history: Vec::new(),
            responses: Responses::default(),
            window_start: None,
            exhausted: false,
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = DeliveryKey> {
        self.events.iter().map(|&event| DeliveryKey::automatic(event, self.endpoint_id))
    }
}

pub(super) fn is_packed() -> Document {
    doc! { "parcel": { "$exists": true } }
}

pub(super) fn event_order() -> Document {
    doc! { "eventId": 1, "endpointId": 1 }
}

pub(super) fn packed_rows(store: &Store) -> Collection<PackedRow> {
    store.collection(QUEUE)
}

/// The endpoint's id with its bits inverted. No endpoint has that id, so a range of keys holds either packed rows or
/// single ones, and never both.
fn packed_endpoint(endpoint: EndpointId) -> EndpointId {
    EndpointId::from_bytes(endpoint.to_bytes().map(|byte| !byte))
}

/// Matches the keys of an endpoint's packed rows whose newest delivery is from `from` up to, but not including,
/// `before`.
pub(super) fn key_range(endpoint: EndpointId, from: DeliveryId, before: DeliveryId) -> Document {
    DeliveryKey::range(packed_endpoint(endpoint), from, before)
}

fn end_of_second(time: Timestamp) -> Timestamp {
    Timestamp::from_millis(time.seconds() * 1_000) + Duration::from_secs(1)
}

/// The rows for some new deliveries, packed where enough of them are alike.
pub(super) fn pack(mut deliveries: Vec<QueuedDelivery>) -> Vec<QueueRow> {
    fn can_be_packed(delivery: &QueuedDelivery) -> bool {
        !delivery.manual && delivery.order.is_none() && delivery.size <= LARGEST_BODY
    }
    fn kind(delivery: &QueuedDelivery) -> impl Ord {
        let QueuedDelivery { key, epoch, due_at, template, event_id, event_type, .. } = delivery;
        (key.endpoint, epoch, due_at, template, can_be_packed(delivery), event_id.created_at().seconds(), event_type)
    }
    deliveries.sort_by(|a, b| kind(a).cmp(&kind(b)).then(a.key.cmp(&b.key)));
    let mut rows = Vec::new();
    for alike in deliveries.chunk_by(|a, b| kind(a) == kind(b)) {
        // Equal parts, so that the last is not left too small to pack.
        for part in alike.chunks(alike.len().div_ceil(alike.len().div_ceil(MOST))) {
            match part.last() {
                Some(newest) if part.len() >= FEWEST && can_be_packed(newest) => {
                    rows.push(QueueRow::Packed(PackedRow::of(part, newest)));
                }
                _ => rows.extend(part.iter().cloned().map(QueueRow::Single)),
            }
        }
    }
    rows
}

/// Those of some packed rows' deliveries that have rows of their own.
pub(super) async fn having_left(store: &Store, deliveries: &[QueuedDelivery]) -> Result<HashSet<DeliveryKey>> {
    let mut left = HashSet::new();
    if !deliveries.is_empty() {
        let mut these = doc! { "_id": { "$in": Vec::from_iter(deliveries.iter().map(|delivery| delivery.key)) } };
        if let Some(workspaces) = deliveries.iter().map(|it| it.workspace_id.as_ref()).collect::<Option<HashSet<_>>>() {
            these = store.narrowed(these, workspaces);
        }
        for rows in queue_then_log(store) {
            let found = rows.find(these.clone()).hint(Hint::Keys(doc! { "_id": 1 })).projection(doc! { "_id": 1 });
            left.extend(all(found.batch_size(deliveries.len() as u32 + 1)).await?.into_iter().map(|row| row.key));
        }
    }
    Ok(left)
}

/// Those of some packed rows' deliveries that have not left them.
pub(super) async fn still_packed(store: &Store, mut deliveries: Vec<QueuedDelivery>) -> Result<Vec<QueuedDelivery>> {
    let left = having_left(store, &deliveries).await?;
    deliveries.retain(|delivery| !left.contains(&delivery.key));
    Ok(deliveries)
}

/// Replaces the packed rows that have `keys` with a row for each delivery that they still owe. It is safe to repeat.
///
/// If another worker held the lease, it could be sending from these packed rows. It would not know of the new rows, and
/// each delivery would be sent a second time.
pub(super) async fn unpack(
    store: &Store,
    lease: &Lease,
    keys: Vec<DeliveryKey>,
    owed: &[QueuedDelivery],
) -> Result<(), LeaseError> {
    if !keys.is_empty() {
        lease.confirm().await?;
        insert_new(&single_rows(store), owed).await?;
        packed_rows(store).delete_many(lease.narrowed(doc! { "_id": { "$in": keys } })).await?;
    }
    Ok(())
}

/// The deliveries of `events` to `endpoints` that packed rows were made of, whether or not they have left them.
pub(super) async fn of_events(
    store: &Store,
    events: &[EventId],
    endpoints: Vec<EndpointId>,
) -> Result<Vec<QueuedDelivery>> {
    let Some((first, last)) = events.iter().min().zip(events.iter().max()) else { return Ok(Vec::new()) };
    let filter = doc! {
        "eventId": { "$gte": *first, "$lt": EventId::first_at(end_of_second(last.created_at())) },
        "endpointId": { "$in": endpoints },
        "parcel": { "$exists": true, "$in": events },
    };
    let found = all(packed_rows(store).find(filter).hint(Hint::Keys(event_order()))).await?;
    let wanted: HashSet<_> = events.iter().collect();
    Ok(found.iter().flat_map(PackedRow::deliveries).filter(|delivery| wanted.contains(&delivery.event_id)).collect())
}

/// The packed rows that match `filter` and could hold the delivery with this key.
pub(super) async fn that_may_hold(store: &Store, key: DeliveryKey, mut filter: Document) -> Result<Vec<PackedRow>> {
    let end = DeliveryId::first_at(end_of_second(key.delivery.created_at()));
    filter.insert("_id", key_range(key.endpoint, key.delivery, end));
    all(packed_rows(store).find(filter).hint(Hint::Keys(doc! { "_id": 1 }))).await
}

/// How many more deliveries than rows there are among the rows that match `filter`.
pub(super) async fn count_beyond_rows(store: &Store, mut filter: Document) -> Result<u64> {
    #[derive(Deserialize)]
    struct Sum {
        beyond: u64,
    }
    filter.extend(is_packed());
    let beyond = doc! { "$sum": { "$subtract": [{ "$size": "$parcel" }, 1] } };
    let sum = [doc! { "$match": filter }, doc! { "$group": { "_id": null, "beyond": beyond } }];
    let sums = all(packed_rows(store).aggregate(sum).hint(Hint::Keys(event_order())).with_type::<Sum>()).await?;
    Ok(sums.first().map_or(0, |sum| sum.beyond))
}
