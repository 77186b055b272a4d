//! A recovery sends again what an endpoint has missed since some time. Asking for one stores a row. The holder of the
//! endpoint's lease then does the work in pages, and keeps its place in that row.

use std::collections::HashSet;

use bson::{Document, doc};
use carteiro_accounts::Caller;
use carteiro_model::{
    DeliveryId, EndpointId, RETENTION, Reason, Recovery, RecoveryId, RecoveryStatus, Timestamp, WorkspaceId, limits,
};
use carteiro_store::{Result, Stamp, Store, Table, Transaction, all, idempotency::IdempotencyKey};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::Webhooks;

const RECOVERIES: &str = "recoveries";

pub(crate) fn table() -> Table {
    Table::new(RECOVERIES)
        .expiring()
        .index(doc! { "endpointId": 1 })
        .partial(doc! { "status": 1, "endpointId": 1, "_id": 1 }, is_running())
}

pub(super) fn is_running() -> Document {
    doc! { "status": RecoveryStatus::Running }
}

pub(super) fn rows(store: &Store) -> Collection<RecoveryRow> {
    store.collection(RECOVERIES)
}

/// The endpoints that have a recovery to work on. It first ends the waits for fan-out that are over.
pub(crate) async fn endpoints_recovering(store: &Store) -> Result<HashSet<EndpointId>> {
    let mut endpoints = HashSet::new();
    for recovery in all(rows(store).find(is_running())).await? {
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
    pub status: RecoveryStatus,
    pub waits_for: Option<EarlierEvents>,
    /// Set only if it had to wait.
    pub started_at: Option<Timestamp>,
    /// The next delivery to look at: a pending one while there is no `total`, and then a failed or cancelled one.
    pub next: DeliveryId,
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
    async fn are_waiting(&self, store: &Store) -> Result<bool> {
        carteiro_outbox::is_any_waiting(store, &self.workspace, self.until).await
    }
}

impl RecoveryRow {
    fn view(self) -> Recovery {
        let Self { id, since, status, total, examined, redelivered, hastened, .. } = self;
        Recovery { id, since, status, total, examined, redelivered, hastened, created_at: id.created_at() }
    }

    pub fn end(&mut self, status: RecoveryStatus, now: Timestamp) {
        (self.status, self.expires_at) = (status, Some(now + RETENTION));
    }
}

impl Webhooks {
    pub async fn recover(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        since: Timestamp,
        key: Option<&IdempotencyKey>,
    ) -> Result<RecoveryId> {
        caller.may_change_webhooks()?;
        let claim = key.map(|key| key.claim(Some(&caller.workspace.id), "recover", &(endpoint, since))).transpose()?;
        let endpoint = &self.owned_endpoint(caller, endpoint).await?;
        if since > self.store.clock().now() {
            return Err(Reason::InTheFuture.on("since").into());
        }
        let earlier = EarlierEvents { workspace: endpoint.workspace_id.clone(), until: endpoint.enabled_at };
        let waits_for = earlier.are_waiting(&self.store).await?.then_some(earlier);
        let row = &RecoveryRow {
            id: self.store.clock().new_id(),
            endpoint_id: endpoint.id,
            epoch: endpoint.epoch,
            since,
            status: RecoveryStatus::Running,
            waits_for,
            started_at: None,
            next: DeliveryId::first_at(since),
            total: None,
            examined: 0,
            redelivered: 0,
            hastened: 0,
            expires_at: None,
        };
        let ask = |mut transaction: Transaction| async move {
            if !endpoint.enabled {
                return Err(Reason::EndpointDisabled.into());
            }
            transaction.lock(&endpoint.workspace_id, "recoveries").await?;
            let (recoveries, mut running) = (rows(&self.store), is_running());
            running.insert("endpointId", endpoint.id);
            if recoveries.count_documents(running).session(transaction.session()).await? >= limits::RECOVERIES as u64 {
                return Err(Reason::TooManyRecoveries { max: limits::RECOVERIES }.into());
            }
            recoveries.insert_one(row).session(transaction.session()).await?;
            Ok(row.id)
        };
        self.store.transact_claimed(claim, ask).await
    }

    pub async fn recovery(&self, caller: &Caller, endpoint: EndpointId, id: RecoveryId) -> Result<Recovery> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let found = rows(&self.store).find_one(doc! { "_id": id, "endpointId": endpoint }).await?;
        Ok(found.ok_or_else(|| Reason::not_found("recovery"))?.view())
    }
}
