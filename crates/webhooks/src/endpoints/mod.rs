//! The addresses that a workspace has registered.
//!
//! Once an endpoint exists, no transaction writes its document. One that a crash left open would lock it for a minute,
//! and would block the write that stores a worker's outcomes.

pub(crate) mod audit;
mod change;
pub(crate) mod content;
mod create;
mod credentials;
mod failing;
mod fields;
pub(crate) mod former_rules;
mod import;
mod read;
mod record;
mod reencrypt;
mod search;
mod secret;

use bson::{Document, doc};
use carteiro_accounts::{AuditRecord, Caller};
use carteiro_model::{EndpointId, Reason};
use carteiro_outbox::ENDPOINTS;
use carteiro_store::{Error, Result, Store, Table, Unpropagated};
pub use create::named_after_host;
pub(crate) use failing::{FailureRecord, Notice, PROBED_FROM, by_failure, has_failure, has_notice, is_failing};
use mongodb::Collection;
pub(crate) use record::{Cleanup, EndpointRecord};
pub use reencrypt::Reencrypted;

use crate::{
    Webhooks,
    operator_events::{by_observation, has_observations},
};

pub(crate) fn table() -> Table {
    Table::new(ENDPOINTS)
        // Format 1 had a lease on each.
        .leased()
        .sharded_by_workspace()
        .index(doc! { "workspaceId": 1, "_id": 1 })
        .unique_among(doc! { "workspaceId": 1, "uid": 1 }, doc! { "uid": { "$type": "string" } })
        .partial(doc! { "chore": 1 }, has_cleanup())
        .partial(doc! { "failing.openSince": 1 }, is_failing())
        .partial(by_failure(), has_failure())
        .partial(doc! { "notices.id": 1 }, has_notice())
        .partial(audit::by_entry(), audit::has_entries())
        .partial(by_observation(), has_observations())
        .migration(former_rules::MIGRATION)
}

pub(crate) fn has_cleanup() -> Document {
    doc! { "chore": { "$exists": true } }
}

pub(crate) fn records(store: &Store) -> Collection<EndpointRecord> {
    store.collection(ENDPOINTS)
}

/// The write behind every change that an endpoint's owner makes. `None` if no endpoint matched `filter`.
async fn write_change(
    store: &Store,
    caller: &Caller,
    filter: Document,
    mut set: Document,
    (id, entry): (EndpointId, AuditRecord),
) -> Result<Option<Unpropagated<()>>> {
    set.extend(audit::append(&entry)?);
    let write = async {
        Ok(records(store).update_one(filter, vec![doc! { "$set": set }]).await.map_err(or_taken)?.matched_count == 1)
    };
    let Some(change) = store.change_with_stamp(&caller.workspace.id, write).await? else { return Ok(None) };
    // The change is in force, so its request must not fail now.
    if let Err(error) = audit::move_to_log(store, Some(id)).await {
        tracing::warn!(endpoint.id = %id, %error, "an entry of the audit log is left for a worker to move");
    }
    Ok(Some(change))
}

/// Only a unique index can keep two changes from giving two endpoints one uid, since changes are not transactions.
fn or_taken(error: mongodb::error::Error) -> Error {
    let is_of_uid = error.to_string().contains("uid_1");
    match Error::from(error) {
        error if error.is_duplicate_key() => Reason::Taken.on(if is_of_uid { "uid" } else { "id" }).into(),
        other => other,
    }
}

fn not_found() -> Reason {
    Reason::not_found("endpoint")
}

/// The caller's endpoints that have not been deleted.
pub(crate) fn owned_by(caller: &Caller) -> Document {
    doc! { "workspaceId": &caller.workspace.id, "chore": { "$ne": Cleanup::Purge } }
}

fn one_owned_by(caller: &Caller, id: EndpointId) -> Document {
    let mut filter = owned_by(caller);
    filter.insert("_id", id);
    filter
}

impl Webhooks {
    pub(crate) async fn owned_endpoint(&self, caller: &Caller, id: EndpointId) -> Result<EndpointRecord> {
        Ok(self.find_owned(caller, id).await?.ok_or_else(not_found)?)
    }

    async fn find_owned(&self, caller: &Caller, id: EndpointId) -> Result<Option<EndpointRecord>> {
        Ok(records(&self.store).find_one(one_owned_by(caller, id)).await?)
    }
}
