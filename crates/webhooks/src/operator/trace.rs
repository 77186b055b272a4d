//! Where one event is. The collections are read in the order that it moves through them, so it is never missed.

use bson::{Bson, doc};
use carteiro_accounts::Accounts;
use carteiro_model::{EndpointDelivery, EndpointId, EventId, Reason, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_outbox::{OUTBOX, RECEIPTS, row_id};
use carteiro_store::Result;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Webhooks, events::EVENTS};

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Stage {
    /// In the outbox. If it stays there, a gate is closed or no worker runs.
    Waiting,
    AwaitingBatch,
    /// It is an entry of `batchId`, and the deliveries are that batch's.
    Batched,
    FannedOut,
    /// It was erased while it awaited its batch.
    Erased,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    id: String,
    pub workspace_id: WorkspaceId,
    #[serde(rename = "type")]
    event_type: String,
    stage: Stage,
    batch_id: Option<String>,
    deliveries: Vec<EndpointDelivery>,
}

impl Trace {
    /// Whether it is in the outbox or awaits a batch, and so is not in the event log yet.
    pub fn is_waiting(&self) -> bool {
        matches!(self.stage, Stage::Waiting | Stage::AwaitingBatch)
    }
}

/// A row of the outbox, a receipt or an event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredEvent {
    workspace_id: WorkspaceId,
    #[serde(rename = "type")]
    event_type: String,
    batch_id: Option<EventId>,
    #[serde(default)]
    endpoints: Vec<EndpointId>,
    #[serde(default)]
    erased: bool,
}

fn not_found() -> Reason {
    Reason::not_found("event; one that no enabled endpoint subscribed to is stored only with keep_unrouted")
}

impl Webhooks {
    pub async fn trace_event(&self, operator: &Operator, accounts: &Accounts, id: EventId) -> Result<Trace> {
        operator.may_read()?;
        let (stage, stored) = if let Some(row) = self.find_event(OUTBOX, row_id(id)).await? {
            (Stage::Waiting, row)
        } else if let Some(receipt) = self.find_event(RECEIPTS, id).await? {
            match receipt.batch_id {
                Some(_) => (Stage::Batched, receipt),
                None if receipt.erased => (Stage::Erased, receipt),
                None => (Stage::AwaitingBatch, receipt),
            }
        } else {
            (Stage::FannedOut, self.find_event(EVENTS, id).await?.ok_or_else(not_found)?)
        };
        let profile = accounts.workspace(&stored.workspace_id).await?.profile;
        let (sent, endpoints) = match stored.batch_id {
            Some(batch) => (batch, self.find_event(EVENTS, batch).await?.map_or(Vec::new(), |batch| batch.endpoints)),
            None => (id, stored.endpoints),
        };
        Ok(Trace {
            id: profile.show_event_id(id),
            workspace_id: stored.workspace_id,
            event_type: stored.event_type,
            stage,
            batch_id: stored.batch_id.map(|batch| profile.show_event_id(batch)),
            deliveries: self.deliveries_of(sent, &endpoints, &profile).await?,
        })
    }

    async fn find_event(&self, collection: &str, id: impl Into<Bson>) -> Result<Option<StoredEvent>> {
        Ok(self.store.collection(collection).find_one(doc! { "_id": id.into() }).await?)
    }
}
