//! A recovery sends an endpoint the events of a window of time again. These are the requests that start, count, read and
//! cancel one.

use std::time::Duration;

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{
    AuditAction, EndpointId, OnField, RETENTION, Reason, Recovery, RecoveryCount, RecoveryId, RecoveryPlan,
    RecoveryStatus, TimeRange, Timestamp, limits,
    profile::{UnknownTypes, check_type_name},
};
use carteiro_store::{Result, Transaction, all, idempotency::IdempotencyKey};
use tokio::time::Instant;

use super::{
    recovery_page::withdraw_page,
    recovery_row::{EarlierEvents, RecoveryRow, is_running, rows},
};
use crate::{Webhooks, catalog, endpoints::EndpointRecord, queue};

const COUNTED_FOR: Duration = Duration::from_secs(5);
/// After this, a worker cancels the rest of a cancelled recovery's deliveries.
const WITHDRAWN_FOR: Duration = Duration::from_secs(2);

impl Webhooks {
    /// Recovers all that has failed since `since`.
    pub async fn recover(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        since: Timestamp,
        key: Option<&IdempotencyKey>,
    ) -> Result<RecoveryId> {
        self.start_recovery(caller, endpoint, &RecoveryPlan { since, ..RecoveryPlan::default() }, key).await
    }

    pub async fn start_recovery(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        plan: &RecoveryPlan,
        key: Option<&IdempotencyKey>,
    ) -> Result<RecoveryId> {
        caller.may_change_webhooks()?;
        // A request that names only `since` has the fingerprint that it had in format 1.
        let is_plain = *plan == RecoveryPlan { since: plan.since, ..RecoveryPlan::default() };
        let claim = key.map(|key| match is_plain {
            true => key.claim(Some(&caller.workspace.id), "recover", &(endpoint, plan.since)),
            false => key.claim(Some(&caller.workspace.id), "recover", &(endpoint, plan)),
        });
        let endpoint = &self.owned_endpoint(caller, endpoint).await?;
        let row = self.planned(caller, endpoint, plan).await?;
        let row = &RecoveryRow { waits_for: EarlierEvents::of(&self.store, endpoint).await?, ..row };
        let entry = caller.did(&self.store, AuditAction::RecoveryStarted, endpoint.id).named(&endpoint.name);
        let entry = entry.with("recoveryId", row.id).with("since", row.since).with_any("until", row.until);
        let types = Some(row.event_types.join(", ")).filter(|types| !types.is_empty());
        let entry = &entry.with("include", row.include).with_any("eventTypes", types);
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
            entry.write(&self.store, &mut transaction).await.map(|()| row.id)
        };
        self.store.transact_claimed(claim.transpose()?, ask).await
    }

    /// It goes through the pages that the recovery would, and writes nothing.
    pub async fn count_recovery(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        plan: &RecoveryPlan,
    ) -> Result<RecoveryCount> {
        let (store, profile, started) = (&self.store, &caller.workspace.profile, Instant::now());
        let (endpoint, mut recovery) = self.unstarted(caller, endpoint, plan).await?;
        let mut count =
            queue::count_waiting(store, &caller.request, &endpoint, recovery.wanted(&endpoint, profile)).await?;
        while recovery.status == RecoveryStatus::Running && started.elapsed() < COUNTED_FOR {
            let candidates = recovery.next_candidates(store, &endpoint).await?;
            count += recovery.sendable(store, &endpoint, profile, candidates).await?.len() as u64;
        }
        Ok(RecoveryCount { count, exact: recovery.status != RecoveryStatus::Running })
    }

    /// Refuses what starting it would, and does nothing.
    pub async fn check_recovery(&self, caller: &Caller, endpoint: EndpointId, plan: &RecoveryPlan) -> Result<()> {
        self.unstarted(caller, endpoint, plan).await.map(drop)
    }

    async fn unstarted(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        plan: &RecoveryPlan,
    ) -> Result<(EndpointRecord, RecoveryRow)> {
        caller.may_change_webhooks()?;
        let endpoint = self.owned_endpoint(caller, endpoint).await?;
        let recovery = self.planned(caller, &endpoint, plan).await?;
        if endpoint.enabled { Ok((endpoint, recovery)) } else { Err(Reason::EndpointDisabled.into()) }
    }

    async fn planned(&self, caller: &Caller, endpoint: &EndpointRecord, plan: &RecoveryPlan) -> Result<RecoveryRow> {
        let mut plan = plan.clone();
        TimeRange::new(Some(plan.since), plan.until)?;
        if plan.since > self.store.clock().now() {
            return Err(Reason::InTheFuture.on("since").into());
        }
        if !plan.event_types.is_empty() {
            let (profile, types) = (&caller.workspace.profile, &plan.event_types);
            let registered = self.event_types.ever_registered_among(catalog::reader(caller), types).await?;
            let accepts_any = profile.unknown_types == UnknownTypes::Accept;
            let may_be_stored =
                |name: &str| registered.contains(name) || (accepts_any && check_type_name(name).is_ok());
            let types = profile.subscription_among(types, Some(&endpoint.events), may_be_stored);
            plan.event_types = types.on("eventTypes")?;
        }
        Ok(RecoveryRow::new(self.store.clock().new_id(), endpoint, plan))
    }

    pub async fn recovery(&self, caller: &Caller, endpoint: EndpointId, id: RecoveryId) -> Result<Recovery> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        self.read_recovery(endpoint, id).await
    }

    async fn read_recovery(&self, endpoint: EndpointId, id: RecoveryId) -> Result<Recovery> {
        let found = rows(&self.store).find_one(doc! { "_id": id, "endpointId": endpoint }).await?;
        found.ok_or_else(|| Reason::not_found("recovery"))?.view(&self.store).await
    }

    /// The latest of the endpoint's recent recoveries that can still be cancelled.
    pub async fn active_recovery(&self, caller: &Caller, endpoint: EndpointId) -> Result<Option<Recovery>> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let recoveries = rows(&self.store);
        let recent = recoveries.find(doc! { "endpointId": endpoint }).sort(doc! { "_id": -1 });
        for row in all(recent.limit(limits::RECOVERIES as i64)).await? {
            let recovery = row.view(&self.store).await?;
            if recovery.is_active() {
                return Ok(Some(recovery));
            }
        }
        Ok(None)
    }

    /// It also cancels the deliveries that the recovery made and that are still pending. One that has nothing left to
    /// do stays as it is.
    pub async fn cancel_recovery(&self, caller: &Caller, endpoint: EndpointId, id: RecoveryId) -> Result<()> {
        caller.may_delete_webhooks()?;
        let (store, name) = (&self.store, self.owned_endpoint(caller, endpoint).await?.name);
        if !self.read_recovery(endpoint, id).await?.is_active() {
            return Ok(());
        }
        let entry = &caller.did(store, AuditAction::RecoveryCancelled, endpoint).named(&name).with("recoveryId", id);
        let cancel = |mut transaction: Transaction| async move {
            let (status, expires_at) = (RecoveryStatus::Cancelled, store.clock().now() + RETENTION);
            let set = doc! { "status": status, "withdrawing": true, "waitsFor": null, "expiresAt": expires_at };
            let recoveries = rows(store);
            let update = recoveries.update_one(doc! { "_id": id, "status": { "$ne": status } }, doc! { "$set": set });
            if update.session(transaction.session()).await?.modified_count == 1 {
                entry.write(store, &mut transaction).await?;
            }
            Ok(())
        };
        store.transact(cancel).await?;
        let started = Instant::now();
        while withdraw_page(store, id, &caller.workspace).await? && started.elapsed() < WITHDRAWN_FOR {}
        Workspace::note_cancellations(store, &caller.workspace.id).await
    }
}
