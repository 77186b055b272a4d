//! An event of a batched type waits as a *receipt*, until the engine puts it in a batch with others of its type.

use bson::doc;
use carteiro_model::{Environment, EventId, Timestamp, WorkspaceId};
use carteiro_store::{Error, Result, Stamp, Table, insert_new};
use serde::{Deserialize, Serialize};

use crate::{NewEvent, Outbox, SearchKey, Subscribers, workspaces_of};

pub const RECEIPTS: &str = "receipts";

pub fn receipt_order() -> bson::Document {
    doc! { "pile": 1, "stamp": 1 }
}

fn is_waiting() -> bson::Document {
    doc! { "pile": { "$exists": true } }
}

/// A batch key begins with the workspace's id and a space.
pub(crate) fn waiting_in(workspace: &WorkspaceId) -> bson::Document {
    doc! { "pile": { "$exists": true, "$gte": format!("{workspace} "), "$lt": format!("{workspace}!") } }
}

/// Only a receipt that has been batched or erased has an `expiresAt`.
pub(crate) fn table() -> Table {
    Table::new(RECEIPTS).of_workspaces().partial(receipt_order(), is_waiting()).expiring().sharded_by_workspace()
}

pub struct Receipt {
    /// Made by whoever saw the event happen. A receipt with the id of an earlier one is dropped.
    pub id: EventId,
    /// The `id` and `timestamp` of its entry in the batch.
    pub entry_id: String,
    pub time: Timestamp,
    pub event: NewEvent,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReceiptRow {
    #[serde(rename = "_id")]
    pub id: EventId,
    pub workspace_id: WorkspaceId,
    #[serde(rename = "type")]
    pub event_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    /// Receipts with the same key share batches. It is removed, along with its text and keys, once this one is in a batch.
    #[serde(rename = "pile")]
    batch_key: String,
    entry_id: String,
    /// JSON text.
    pub entry: String,
    /// Those of its subject and its idempotency keys, which its batch will be found by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub search_keys: Vec<SearchKey>,
    pub received_at: Timestamp,
    pub stamp: Stamp,
}

impl ReceiptRow {
    /// Its entry has `id` and `timestamp`, and then the members of the event's `data` as they came.
    pub fn new(Receipt { id, entry_id, time, event }: Receipt, received_at: Timestamp, stamp: Stamp) -> Self {
        let search_keys = event.subject().as_deref().map(SearchKey::subject).into_iter().collect();
        let NewEvent { workspace, event_type, data, environment, channels, .. } = event;
        let members = data.get().strip_prefix('{').unwrap_or("}");
        let comma = if members.trim_start().starts_with('}') { "" } else { "," };
        let entry =
            format!(r#"{{"id":{},"timestamp":"{time}"{comma}{members}"#, serde_json::Value::from(entry_id.as_str()));
        let mut batch_key = format!("{workspace} {} {event_type}", environment.unwrap_or_default());
        batch_key.extend(channels.iter().flat_map(|channel| [",", channel]));
        Self {
            id,
            workspace_id: workspace,
            event_type,
            environment,
            channels,
            batch_key,
            entry_id,
            entry,
            search_keys,
            received_at,
            stamp,
        }
    }

    pub fn all_search_keys(&self) -> impl Iterator<Item = SearchKey> {
        self.search_keys.iter().copied().chain([SearchKey::entry(&self.entry_id)])
    }
}

impl Outbox {
    /// Stores those that are to be kept, and returns once a majority has them. It is safe to repeat.
    ///
    /// If this process lacks the profile of one of their workspaces, it stores the others and then fails, so that the
    /// caller keeps them for a process that has it.
    pub async fn record_receipts(&self, mut receipts: Vec<Receipt>) -> Result<()> {
        let workspaces = workspaces_of(receipts.iter().map(|receipt| &receipt.event));
        // In this order, or a workspace that was made in between would be seen without its first endpoints.
        let profiles = self.profiles_of(&workspaces).await?;
        let mut session = self.store.client().start_session().await?;
        let subscribers = Subscribers::read(&self.store, &mut session, &workspaces).await?;
        receipts.retain(|Receipt { event, .. }| {
            let profile = profiles.get(&event.workspace).and_then(Option::as_ref);
            profile
                .is_some_and(|profile| profile.is_batched(&event.event_type) && subscribers.is_stored(event, profile))
        });
        let now = self.store.clock().now();
        let rows: Vec<_> = receipts.into_iter().map(|receipt| ReceiptRow::new(receipt, now, Stamp::ZERO)).collect();
        insert_new(&self.store.collection(RECEIPTS), &rows).await?;
        match profiles.iter().find(|(_, profile)| profile.is_none()) {
            Some((workspace, _)) => {
                Err(Error::fault(format!("this process lacks the profile of workspace {workspace}")))
            }
            None => Ok(()),
        }
    }
}
