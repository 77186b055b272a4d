//! A recovery as it is stored. The holder of the endpoint's lease does its work in pages, and keeps its place here.

use std::{collections::HashSet, time::Duration};

use bson::{Document, doc};
use carteiro_model::{
    DeliveryId, EndpointId, EventId, Include, RETENTION, Recovery, RecoveryId, RecoveryPlan, RecoveryStatus, Timestamp,
    WorkspaceId,
};
use carteiro_store::{Result, Stamp, Store, Table, all};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{endpoints::EndpointRecord, queue::lookup};

const RECOVERIES: &str = "recoveries";

pub(crate) fn table() -> Table {
    Table::new(RECOVERIES)
        .expiring()
        .index(doc! { "endpointId": 1 })
        .partial(doc! { "status": 1, "endpointId": 1, "_id": 1 }, is_running())
        .partial(doc! { "withdrawing": 1, "endpointId": 1 }, is_withdrawing())
}

pub(super) fn is_running() -> Document {
    doc! { "status": RecoveryStatus::Running }
}

/// It has been cancelled, and some of the deliveries that it made may still be queued.
pub(super) fn is_withdrawing() -> Document {
    doc! { "withdrawing": true }
}

pub(super) fn rows(store: &Store) -> Collection<RecoveryRow> {
    store.collection(RECOVERIES)
}

/// The endpoints that have a recovery to work on. It first ends the waits for fan-out that are over.
pub(crate) async fn endpoints_recovering(store: &Store) -> Result<HashSet<EndpointId>> {
    let mut endpoints = HashSet::new();
    for recovery in all(rows(store).find(doc! { "$or": [is_running(), is_withdrawing()] })).await? {
        if let Some(events) = &recovery.waits_for {
            if events.are_waiting(store).await? {
                continue;
            }
            let still_waiting = doc! { "_id": recovery.id, "waitsFor": { "$ne": null } };
            let start = doc! { "$set": { "waitsFor": null, "startedAt": store.clock().now() } };
            rows(store).update_one(still_waiting, start).await?;
        }
        endpoints.insert(recovery.endpoint_id);
    }
    Ok(endpoints)
}

pub(crate) async fn remove_recoveries(store: &Store, endpoint: EndpointId) -> Result<()> {
    rows(store).delete_many(doc! { "endpointId": endpoint }).await?;
    Ok(())
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RecoveryRow {
    #[serde(rename = "_id")]
    pub id: RecoveryId,
    pub endpoint_id: EndpointId,
    /// The endpoint's epoch when this was asked for.
    pub epoch: i32,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
    #[serde(default)]
    pub event_types: Vec<String>,
    #[serde(default)]
    pub include: Include,
    pub status: RecoveryStatus,
    pub waits_for: Option<EarlierEvents>,
    /// Set only if it had to wait.
    pub started_at: Option<Timestamp>,
    /// The next delivery to look at: a pending one while there is no `total`, and then a failed or cancelled one.
    pub next: DeliveryId,
    /// With [`Include::All`], the next event to look at once there is a `total`.
    pub next_event: Option<EventId>,
    pub total: Option<u64>,
    pub examined: u64,
    pub redelivered: u64,
    pub hastened: u64,
    /// Set when it ends.
    pub expires_at: Option<Timestamp>,
}

/// The events from before the endpoint was last enabled. Those that fan-out has yet to reach will get cancelled
/// deliveries, and a recovery that started before then would miss them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EarlierEvents {
    workspace: WorkspaceId,
    until: Stamp,
}

impl EarlierEvents {
    /// `None` if there are none to wait for.
    pub async fn of(store: &Store, endpoint: &EndpointRecord) -> Result<Option<Self>> {
        let this = Self { workspace: endpoint.workspace_id.clone(), until: endpoint.enabled_at };
        Ok(this.are_waiting(store).await?.then_some(this))
    }

    async fn are_waiting(&self, store: &Store) -> Result<bool> {
        carteiro_outbox::is_any_waiting(store, &self.workspace, self.until).await
    }
}

impl RecoveryRow {
    pub fn new(id: RecoveryId, endpoint: &EndpointRecord, plan: RecoveryPlan) -> Self {
        let RecoveryPlan { since, until, event_types, include } = plan;
        Self {
            id,
            endpoint_id: endpoint.id,
            epoch: endpoint.epoch,
            since,
            until,
            event_types,
            include,
            status: RecoveryStatus::Running,
            waits_for: None,
            started_at: None,
            next: DeliveryId::first_at(since),
            next_event: None,
            total: None,
            examined: 0,
            redelivered: 0,
            hastened: 0,
            expires_at: None,
        }
    }

    pub async fn view(self, store: &Store) -> Result<Recovery> {
        let Self { id, since, until, event_types, include, status, total, examined, redelivered, hastened, .. } = self;
        let (sending, created_at) = (!lookup::of_recovery(store, id, 1).await?.is_empty(), id.created_at());
        Ok(Recovery {
            id,
            since,
            until,
            event_types,
            include,
            status,
            sending,
            total,
            examined,
            redelivered,
            hastened,
            created_at,
        })
    }

    pub fn start(&self) -> Timestamp {
        self.started_at.unwrap_or(self.id.created_at())
    }

    /// It leaves alone the deliveries that were made after it started.
    pub fn end_of_range(&self) -> DeliveryId {
        DeliveryId::first_at(self.start() + Duration::from_millis(1))
    }

    pub fn end(&mut self, status: RecoveryStatus, now: Timestamp) {
        (self.status, self.expires_at) = (status, Some(now + RETENTION));
    }
}
