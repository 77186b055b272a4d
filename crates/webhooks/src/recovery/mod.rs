//! Sends again what an endpoint has missed since some time. Asking stores one row; the holder of the endpoint's lease
//! then works through it in pages.

mod page;

use bson::{Document, doc};
use carteiro_accounts::Caller;
use carteiro_model::{DeliveryId, EndpointId, Reason, Recovery, RecoveryId, RecoveryStatus, Timestamp};
use carteiro_store::{Result, Store, Table, Transaction, idempotency::IdempotencyKey};
use mongodb::Collection;
pub(crate) use page::{Step, advance};
use serde::{Deserialize, Serialize};

use crate::{Webhooks, deliveries::RETENTION};

const RECOVERIES: &str = "recoveries";

pub(crate) fn table() -> Table {
    Table::new(RECOVERIES)
        .expiring()
        .index(doc! { "endpointId": 1 })
        .partial(doc! { "status": 1, "endpointId": 1, "_id": 1 }, is_running())
}

pub(crate) fn is_running() -> Document {
    doc! { "status": RecoveryStatus::Running }
}

pub(crate) fn rows(store: &Store) -> Collection<RecoveryRow> {
    store.collection(RECOVERIES)
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RecoveryRow {
    #[serde(rename = "_id")]
    id: RecoveryId,
    endpoint_id: EndpointId,
    /// The endpoint's epoch when this was asked for.
    epoch: i32,
    since: Timestamp,
    status: RecoveryStatus,
    /// The next delivery to look at: a pending one while there is no `total`, and then a failed or cancelled one.
    next: DeliveryId,
    total: Option<u64>,
    examined: u64,
    redelivered: u64,
    hastened: u64,
    /// Set when it ends.
    expires_at: Option<Timestamp>,
}

impl RecoveryRow {
    fn view(self) -> Recovery {
        let Self { id, since, status, total, examined, redelivered, hastened, .. } = self;
        Recovery { id, since, status, total, examined, redelivered, hastened, created_at: id.created_at() }
    }

    fn end(&mut self, status: RecoveryStatus, now: Timestamp) {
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
        let row = &RecoveryRow {
            id: self.store.clock().new_id(),
            endpoint_id: endpoint.id,
            epoch: endpoint.epoch,
            since,
            status: RecoveryStatus::Running,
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
            rows(&self.store).insert_one(row).session(transaction.session()).await?;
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
