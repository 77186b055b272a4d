//! Erases events that have not been fanned out: rows of the outbox, rows that were set aside, and receipts.
//!
//! Fan-out removes a row in a transaction, which a write from here makes start again. So either fan-out sees the erased
//! row, or the write finds nothing and the event is already in the next place. Places are visited in that order.

use std::time::Duration;

use bson::{Bson, Document, RawBsonRef, RawDocument, RawDocumentBuf, doc};
use carteiro_model::{EventId, WorkspaceId};
use carteiro_store::{Error, Result, Stamp, Store};
use serde::{Deserialize, Serialize};

use crate::{OUTBOX, RECEIPTS, SET_ASIDE, SearchKey, receipts::waiting_in, row::ERASED, row_id, subject_of};

/// An erased receipt stays for this long, so that one which is recorded again is known to be a repeat.
const RECEIPT_KEPT_FOR: Duration = Duration::from_hours(24);

/// Which events an erasure is of. It holds no text that the erasure is to remove.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ErasureTarget {
    /// The id of an event or of a batch's entry, as receivers see it.
    Event(String),
    Subject(SearchKey),
}

impl ErasureTarget {
    pub fn event_id(&self) -> Option<EventId> {
        match self {
            Self::Event(id) => EventId::parse_shown(id).ok(),
            Self::Subject(_) => None,
        }
    }

    pub fn search_key(&self) -> SearchKey {
        match self {
            Self::Event(id) => SearchKey::entry(id),
            Self::Subject(key) => *key,
        }
    }

    fn outbox_rows(&self, workspace: &WorkspaceId) -> Option<Document> {
        match self {
            Self::Event(_) => self.event_id().map(|id| doc! { "_id": row_id(id), "workspaceId": workspace }),
            Self::Subject(_) => Some(doc! { "workspaceId": workspace }),
        }
    }

    fn receipts(&self, workspace: &WorkspaceId) -> Document {
        let mut filter = waiting_in(workspace);
        match (self, self.event_id()) {
            (_, Some(id)) => filter.insert("_id", id),
            (Self::Event(id), None) => filter.insert("entryId", id),
            (Self::Subject(key), None) => filter.insert("searchKeys", *key),
        };
        filter
    }

    /// The row may be wrong in any way.
    fn matches(&self, row: &RawDocument) -> bool {
        match self {
            Self::Event(_) => {
                let own = row.get_binary("_id").ok().map(|id| id.to_binary());
                self.event_id().is_some_and(|id| own == Some(row_id(id)))
            }
            Self::Subject(key) => subject_key(row) == Some(*key),
        }
    }
}

fn subject_key(row: &RawDocument) -> Option<SearchKey> {
    let id_in = |member| row.get_document(member).and_then(|object| object.get_str("id")).ok();
    // A common reason for setting a row aside is that its `data` is a document instead of text.
    let subject = subject_of(id_in("aggregate").or(id_in("data")), row.get_str("data").unwrap_or_default())?;
    Some(SearchKey::subject(&subject))
}

/// Whether one of the target's events waits in the outbox or as a receipt. It is quick only for a single event.
pub async fn is_waiting(store: &Store, workspace: &WorkspaceId, target: &ErasureTarget) -> Result<bool> {
    for (collection, filter) in [(OUTBOX, target.outbox_rows(workspace)), (RECEIPTS, Some(target.receipts(workspace)))]
    {
        if let Some(filter) = filter
            && store.collection::<RawDocumentBuf>(collection).find_one(filter).await?.is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Erases those of the target's events that were recorded before `until`, and returns how many there were. It is safe
/// to repeat.
pub async fn erase_waiting(
    store: &Store,
    workspace: &WorkspaceId,
    target: &ErasureTarget,
    until: Stamp,
) -> Result<u64> {
    let earlier = |mut filter: Document| {
        filter.insert("stamp", doc! { "$lte": until.0 });
        filter
    };
    let mut count = 0;
    if let Some(rows) = target.outbox_rows(workspace) {
        count += empty_rows(store, earlier(rows), target).await?;
    }
    count += remove_set_aside(store, workspace, target).await?;
    let erase = doc! {
        "$unset": { "pile": "", "entry": "", "searchKeys": "" },
        "$set": { "erased": true, "expiresAt": store.clock().now() + RECEIPT_KEPT_FOR },
    };
    let receipts = store.collection::<Document>(RECEIPTS);
    Ok(count + receipts.update_many(earlier(target.receipts(workspace)), erase).await?.modified_count)
}

/// The rows stay, so that fan-out gives each an entry in the event log and its cancelled deliveries.
async fn empty_rows(store: &Store, filter: Document, target: &ErasureTarget) -> Result<u64> {
    let outbox = store.collection::<RawDocumentBuf>(OUTBOX);
    let (mut rows, mut count) = (outbox.find(filter).await?, 0);
    while rows.advance().await? {
        let row = rows.current();
        if target.matches(row) {
            let keys = Vec::from_iter(subject_key(row));
            let known = doc! { "$cond": [{ "$isArray": "$searchKeys" }, "$searchKeys", []] };
            let empty =
                doc! { "data": "{}", "aggregate": null, ERASED: true, "searchKeys": { "$setUnion": [known, keys] } };
            let update = vec![doc! { "$set": empty }, doc! { "$unset": "options.body" }];
            count += outbox.update_one(same_row(row)?, update).await?.modified_count;
        }
    }
    Ok(count)
}

async fn remove_set_aside(store: &Store, workspace: &WorkspaceId, target: &ErasureTarget) -> Result<u64> {
    let set_aside = store.collection::<RawDocumentBuf>(SET_ASIDE);
    let (mut records, mut count) = (set_aside.find(doc! { "workspaceId": workspace }).await?, 0);
    while records.advance().await? {
        let record = records.current();
        let from_bytes = || RawDocument::from_bytes(record.get_binary("bytes")?.bytes);
        if record.get_document("row").or_else(|_| from_bytes()).is_ok_and(|row| target.matches(row)) {
            count += set_aside.delete_one(same_row(record)?).await?.deleted_count;
        }
    }
    Ok(count)
}

fn same_row(row: &RawDocument) -> Result<Document> {
    let id = row.get("_id").and_then(|id| Bson::try_from(id.unwrap_or(RawBsonRef::Null))).map_err(Error::fault)?;
    // On a sharded cluster, another workspace's row can have the same id.
    Ok(doc! { "_id": { "$eq": id }, "workspaceId": row.get_str("workspaceId").map_err(Error::fault)? })
}
