//! What the holder of a lease does besides sending: disabling the endpoint, cancelling, purging and recovering.

use bson::{Document, doc};
use carteiro_accounts::AuditRecord;
use carteiro_model::{Actor, AuditAction, DisabledReason, Failure, Timestamp};
use carteiro_outbox::OUTBOX;
use carteiro_store::{Result, to_bson};

use super::{EndpointWorker, decide::MOST_IN_FLIGHT};
use crate::{
    dispatch::holds,
    endpoints::{Cleanup, Notice, audit, former_rules, records},
    leases::LeaseError,
    maintenance,
    queue::lookup,
    replay::{self, Step},
};

impl EndpointWorker {
    pub(super) fn disable_reason(&self) -> Option<(DisabledReason, Failure)> {
        let failures = self.failures.record()?;
        Some((self.snapshot.disable_reason(&failures)?, failures.latest))
    }

    /// Whether fan-out is behind, or has only just caught up. The endpoint might accept one of those events.
    pub(super) async fn has_waiting_events(&self) -> Result<bool> {
        let (store, endpoint) = (&self.dispatcher.store, &self.snapshot.endpoint);
        let (outbox, theirs) = (store.collection::<Document>(OUTBOX), doc! { "workspaceId": &endpoint.workspace_id });
        let is_waiting = outbox.find_one(theirs).projection(doc! { "_id": 1 }).await?.is_some();
        Ok(is_waiting || lookup::has_due(store, endpoint.id).await?)
    }

    pub(super) async fn disable(&mut self) -> Result<(), LeaseError> {
        // An attempt that is under way may yet succeed, and a gate may have closed.
        self.finish_attempts().await;
        self.refresh().await?;
        let Some((reason, failure)) = self.disable_reason() else { return Ok(()) };
        let store = &self.dispatcher.store;
        let notice = to_bson(&Notice { id: store.clock().new_id(), reason, failure })?;
        // One write, so that the endpoint is never off without its notice.
        let mut set = doc! {
            "enabled": false,
            "disabledReason": reason,
            "chore": Cleanup::Cancel,
            "updatedAt": store.clock().now(),
            "epoch": { "$add": ["$epoch", 1] },
            "revision": { "$add": ["$revision", 1] },
            "notices": { "$concatArrays": [{ "$ifNull": ["$notices", []] }, { "$literal": [notice] }] },
        };
        set.extend(former_rules::remember());
        let endpoint = &self.snapshot.endpoint;
        let entry = AuditRecord::new(
            store,
            &endpoint.workspace_id,
            &Actor::system(),
            AuditAction::EndpointDisabled,
            endpoint.id,
        );
        set.extend(audit::append(&entry.named(&endpoint.name).changing(["enabled"]).with("reason", reason))?);
        let mut still_on = self.lease.filter();
        still_on.extend(self.failures.still_on());
        let write = async {
            let is_off = records(store).update_one(still_on, vec![doc! { "$set": set }]).await?.modified_count == 1;
            // At once, since it stays off even if the steps after the write fail.
            if is_off {
                tracing::warn!(endpoint.id = %self.lease.endpoint(), %reason, "endpoint switched off");
                self.dispatcher.metrics.switched_off();
            }
            Ok(is_off)
        };
        // No caller is waiting for an answer, so there is no need to wait until other processes have seen it.
        let _unpropagated = store.change_with_stamp(&endpoint.workspace_id, write).await?;
        self.refresh().await
    }

    pub(super) async fn end_hold(&mut self) -> Result<(), LeaseError> {
        holds::end(&self.dispatcher.store, &self.lease, &self.snapshot.endpoint, self.snapshot.uptime()).await?;
        self.refresh().await
    }

    pub(super) async fn purge_page(&mut self) -> Result<(), LeaseError> {
        self.finish_attempts().await;
        // Or the hourly counters of its last attempts would be written after they had been removed.
        self.dispatcher.recorder.forget_counters(self.lease.endpoint()).await;
        let has_more = maintenance::purge_page(&self.dispatcher.store, self.lease.endpoint()).await?;
        // With the last page, the endpoint's document has gone.
        if has_more { Ok(()) } else { Err(LeaseError::Lost) }
    }

    /// Cancels a page of the deliveries that were queued before the endpoint was last switched off.
    pub(super) async fn cancel_page(&mut self) -> Result<(), LeaseError> {
        self.ready.clear();
        // It may be on again already, with new deliveries among the old.
        self.queue.read_again_from(Timestamp::EPOCH);
        self.queue.in_flight_down_to(MOST_IN_FLIGHT - 1).await;
        let (epoch, had_in_flight) = (self.snapshot.endpoint.epoch, self.queue.in_flight() > 0);
        match self.queue.take_from_before(&self.lease, epoch, MOST_IN_FLIGHT).await? {
            Some(taken) => drop(self.keep_sendable(taken).await?),
            // An attempt that is under way may yet fail, and then its delivery is cancelled too.
            None if had_in_flight => self.finish_attempts().await,
            None => {
                self.queue.resume_ordered(&self.lease).await?;
                // It has more to do if it has been switched off again, or deleted, meanwhile.
                let mut unchanged = self.lease.filter();
                unchanged.extend(doc! { "epoch": epoch, "chore": Cleanup::Cancel });
                records(&self.dispatcher.store).update_one(unchanged, doc! { "$unset": { "chore": "" } }).await?;
                self.refresh().await?;
            }
        }
        Ok(())
    }

    pub(super) async fn recover_page(&mut self) -> Result<(), LeaseError> {
        let (dispatcher, snapshot) = (&self.dispatcher, &self.snapshot);
        let turn = dispatcher.recovery_pages.acquire(snapshot.workspace.id.clone());
        let Some(page) = self.lease.recalled().run_until_cancelled(turn).await else { return Ok(()) };
        let (store, started) = (&dispatcher.store, dispatcher.store.clock().now());
        match replay::advance(store, &self.lease, &snapshot.endpoint, &snapshot.workspace, snapshot.service_time())
            .await?
        {
            Step::Withdrew => {
                drop(page);
                self.put_back_ready();
                // Nothing is sent between its pages, since the next delivery may be one that it has yet to cancel.
                self.recent.recovery_went_last = false;
            }
            Step::Advanced(redeliveries) => {
                redeliveries.announce(&dispatcher.handoff);
                self.queue.read_again_from(started);
            }
            Step::CloseFirst(overdue) => {
                drop(page);
                self.finish_attempts().await;
                let overdue = self.queue.take_overdue(&self.lease, overdue).await?;
                drop(self.keep_sendable(overdue).await?);
                self.queue.in_flight_down_to(0).await;
                self.queue.resume_ordered(&self.lease).await?;
            }
            Step::NoneRunning => _ = dispatcher.recovering.lock().remove(&snapshot.endpoint.id),
        }
        Ok(())
    }
}
