//! Where one event is. The collections are read in the order that it moves through them, so it is never missed.

use std::collections::BTreeMap;

use bson::{Bson, doc};
use carteiro_accounts::Accounts;
use carteiro_model::{Delivery, EndpointId, EventId, Reason, WorkspaceId};
use carteiro_outbox::{OUTBOX, RECEIPTS, row_id};
use carteiro_store::{Result, all};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Webhooks,
    deliveries::{DeliveryKey, Entry, log, parcels, queue},
    events::EVENTS,
};

/// Of each collection. Only someone who keeps asking for redeliveries can pass it.
const MOST_DELIVERIES: i64 = 1_000;

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Stage {
    /// In the outbox. If it stays there, a gate is closed or no worker runs.
    Waiting,
    AwaitingBatch,
    /// It is an entry of `batchId`, and the deliveries are that batch's.
    Batched,
    FannedOut,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    id: String,
    workspace_id: WorkspaceId,
    #[serde(rename = "type")]
    event_type: String,
    stage: Stage,
    batch_id: Option<String>,
    deliveries: Vec<TracedDelivery>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct TracedDelivery {
    endpoint_id: EndpointId,
    #[serde(flatten)]
    delivery: Delivery,
}

/// A row of the outbox, a receipt or an event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sighting {
    workspace_id: WorkspaceId,
    #[serde(rename = "type")]
    event_type: String,
    batch_id: Option<EventId>,
    #[serde(default)]
    endpoints: Vec<EndpointId>,
}

fn not_found() -> Reason {
    Reason::not_found("event; one that no enabled endpoint subscribed to is not stored")
}

impl Webhooks {
    pub async fn trace(&self, accounts: &Accounts, id: EventId) -> Result<Trace> {
        let (stage, seen) = if let Some(row) = self.sighting(OUTBOX, row_id(id)).await? {
            (Stage::Waiting, row)
        } else if let Some(receipt) = self.sighting(RECEIPTS, id).await? {
            (if receipt.batch_id.is_some() { Stage::Batched } else { Stage::AwaitingBatch }, receipt)
        } else {
            (Stage::FannedOut, self.sighting(EVENTS, id).await?.ok_or_else(not_found)?)
        };
        let profile = accounts.workspace(&seen.workspace_id).await?.profile;
        let (sent, endpoints) = match seen.batch_id {
            Some(batch) => (batch, self.sighting(EVENTS, batch).await?.map_or(Vec::new(), |batch| batch.endpoints)),
            None => (id, seen.endpoints),
        };
        let traced = |(key, entry): (DeliveryKey, Entry)| TracedDelivery {
            endpoint_id: key.endpoint,
            delivery: entry.view(&profile).0,
        };
        Ok(Trace {
            id: profile.show_event_id(id),
            workspace_id: seen.workspace_id,
            event_type: seen.event_type,
            stage,
            batch_id: seen.batch_id.map(|batch| profile.show_event_id(batch)),
            deliveries: self.deliveries_of(sent, endpoints).await?.into_iter().map(traced).collect(),
        })
    }

    async fn sighting(&self, collection: &str, id: impl Into<Bson>) -> Result<Option<Sighting>> {
        Ok(self.store.collection(collection).find_one(doc! { "_id": id.into() }).await?)
    }

    async fn deliveries_of(&self, event: EventId, endpoints: Vec<EndpointId>) -> Result<BTreeMap<DeliveryKey, Entry>> {
        let automatic = |endpoint| DeliveryKey::automatic(event, endpoint);
        let automatic: Vec<_> = endpoints.into_iter().map(automatic).collect();
        let filter = doc! { "$or": [{ "_id": { "$in": automatic } }, { "eventId": event, "manual": true }] };
        let mut owed = parcels::of_events(&self.store, &[event]).await?;
        owed.extend(all(queue(&self.store).find(filter.clone()).limit(MOST_DELIVERIES)).await?);
        let finished = all(log(&self.store).find(filter).limit(MOST_DELIVERIES)).await?;
        let owed = owed.into_iter().map(|row| (row.key, row.into()));
        Ok(owed.chain(finished.into_iter().map(|row| (row.key, row.into()))).collect())
    }
}
