//! How a change to an endpoint gets into the audit log.
//!
//! No transaction may write an endpoint. So the write that makes the change also adds its entry to the endpoint's own
//! document, and the entry is moved from there: by the request, or else by any worker. The operator's event about
//! the change commits with that move.

use bson::{Document, doc};
use carteiro_accounts::AuditRecord;
use carteiro_model::EndpointId;
use carteiro_store::{Result, Store, Transaction, all, audit, to_bson};
use serde::Deserialize;

use super::records;
use crate::operator_events::{self, OperatorEvents};

pub(super) fn by_entry() -> Document {
    doc! { "audit._id": 1 }
}

pub(super) fn has_entries() -> Document {
    doc! { "audit._id": { "$exists": true } }
}

/// What to add to the `$set` stage of the change.
pub(crate) fn append(entry: &AuditRecord) -> Result<Document> {
    Ok(doc! { "audit": { "$concatArrays": [{ "$ifNull": ["$audit", []] }, { "$literal": [to_bson(entry)?] }] } })
}

/// Moves the entries of one endpoint, or else of all.
pub(crate) async fn move_to_log(store: &Store, endpoint: Option<EndpointId>) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        _id: EndpointId,
        audit: Vec<AuditRecord>,
        #[serde(default)]
        observations: Vec<Document>,
    }
    let (rows, mut filter) = (records(store).clone_with_type::<Row>(), has_entries());
    filter.extend(endpoint.map(|id| ("_id".to_owned(), id.into())));
    let fields = doc! { "audit": 1, "observations": { "$slice": 1 } };
    for Row { _id, audit, observations } in all(rows.find(filter).projection(fields)).await? {
        // The operator must hear that an endpoint was failing before they hear that it was paused or deleted.
        if !observations.is_empty() {
            operator_events::report(store, &[_id]).await?;
        }
        store.transact(|transaction| write_new(transaction, store, _id, &audit)).await?;
        let moved = Vec::from_iter(audit.iter().map(|entry| entry.id));
        rows.update_one(doc! { "_id": _id }, doc! { "$pull": { "audit": { "_id": { "$in": moved } } } }).await?;
    }
    Ok(())
}

/// Whoever else is moving the same entries conflicts with this, and then finds them in the log.
async fn write_new(
    mut transaction: Transaction,
    store: &Store,
    endpoint: EndpointId,
    entries: &[AuditRecord],
) -> Result<()> {
    let (log, ids) = (audit::records(store), Vec::from_iter(entries.iter().map(|entry| entry.id)));
    let written = transaction.all(log.find(doc! { "_id": { "$in": ids } })).await?;
    let new: Vec<_> = entries.iter().filter(|entry| written.iter().all(|known| known.id != entry.id)).collect();
    write(&mut transaction, store, endpoint, &new).await
}

/// Writes entries about `endpoint`, with the operator's events about them.
pub(super) async fn write(
    transaction: &mut Transaction,
    store: &Store,
    endpoint: EndpointId,
    entries: &[&AuditRecord],
) -> Result<()> {
    for entry in entries {
        entry.write(store, transaction).await?;
    }
    let Some(mut events) = OperatorEvents::if_wanted(store, transaction.session()).await? else { return Ok(()) };
    entries.iter().try_for_each(|entry| events.add_change(endpoint, entry))?;
    events.write(store, transaction).await
}
