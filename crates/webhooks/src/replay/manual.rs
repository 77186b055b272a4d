//! Redeliveries, which are queued ahead of any backlog, and early retries. A worker sends them.

use bson::doc;
use carteiro_accounts::{AuditRecord, Caller};
use carteiro_model::{AuditAction, DeliveryId, EndpointId, EventId, Queued, Reason, Trigger};
use carteiro_outbox::routing::{Event, Route, Stage, route};
use carteiro_store::{Result, Retry, Transaction, idempotency::IdempotencyKey};

use crate::{
    Webhooks,
    deliveries::DeliveryKey,
    endpoints::EndpointRecord,
    events::{self, EventRow},
    log::not_found,
    queue::{self, DeliveryWrites},
};

impl Webhooks {
    /// Queues the same body and event id again, under a new delivery id.
    pub async fn redeliver(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        delivery: DeliveryId,
        key: Option<&IdempotencyKey>,
    ) -> Result<Queued> {
        caller.may_change_webhooks()?;
        let original = DeliveryKey { endpoint, delivery };
        let claim =
            key.map(|key| key.claim(Some(&caller.workspace.id), "redeliver", &(endpoint, delivery))).transpose()?;
        let endpoint = &self.owned_endpoint(caller, endpoint).await?;
        let event = self.log_entry(original).await?.event_id();
        self.store.transact_claimed(claim, |transaction| self.send_stored(transaction, caller, endpoint, event)).await
    }

    /// Sends a stored event to an endpoint of its environment, whether or not that subscribes to it or has had it.
    pub async fn send_event(
        &self,
        caller: &Caller,
        event: &str,
        endpoint: EndpointId,
        key: Option<&IdempotencyKey>,
    ) -> Result<Queued> {
        caller.may_change_webhooks()?;
        let (event, endpoint) = (self.owned_event(caller, event).await?, &self.owned_endpoint(caller, endpoint).await?);
        if event.environment != endpoint.environment || !event.was_published() {
            return Err(Reason::NotForEndpoint.into());
        }
        let id = event.id;
        let claim =
            key.map(|key| key.claim(Some(&caller.workspace.id), "send event", &(endpoint.id, id))).transpose()?;
        self.store.transact_claimed(claim, |transaction| self.send_stored(transaction, caller, endpoint, id)).await
    }

    async fn send_stored(
        &self,
        mut transaction: Transaction,
        caller: &Caller,
        endpoint: &EndpointRecord,
        event: EventId,
    ) -> Result<Queued> {
        // Written, not just read, so that the body can be neither removed nor erased while this commits.
        let (events, mark) = (events::rows(&self.store), events::mark_requested(self.store.clock().now()));
        let event = events.find_one_and_update(doc! { "_id": event }, mark).session(transaction.session());
        let event = event.await?.ok_or_else(not_found)?;
        if event.erased {
            return Err(Reason::Erased.into());
        }
        let queued = self.enqueue(&mut transaction, caller, endpoint, &event, Trigger::Redelivery).await?;
        let entry = self.replayed(caller, AuditAction::EventRedelivered, endpoint, &queued);
        entry.write(&self.store, &mut transaction).await.map(|()| queued)
    }

    /// Makes a pending delivery due now. Unlike a redelivery, that cannot make its event arrive twice.
    pub async fn retry(&self, caller: &Caller, endpoint: EndpointId, delivery: DeliveryId) -> Result<Queued> {
        caller.may_change_webhooks()?;
        let record = self.owned_endpoint(caller, endpoint).await?;
        let key = DeliveryKey { endpoint, delivery };
        let entry = self.log_entry(key).await?;
        if !entry.is_pending() {
            return Err(Reason::NotPending.into());
        }
        if !record.enabled {
            return Err(Reason::EndpointDisabled.into());
        }
        queue::hasten_one(&self.store, key).await?;
        let queued =
            Queued { delivery_id: delivery, event_id: caller.workspace.profile.show_event_id(entry.event_id()) };
        let entry = self.replayed(caller, AuditAction::DeliveryRetried, &record, &queued);
        AuditRecord::write_all(&self.store, &[entry]).await.map(|()| queued)
    }

    fn replayed(
        &self,
        caller: &Caller,
        action: AuditAction,
        endpoint: &EndpointRecord,
        queued: &Queued,
    ) -> AuditRecord {
        let entry = caller.did(&self.store, action, endpoint.id).named(&endpoint.name);
        entry.with("eventId", &queued.event_id).with("deliveryId", queued.delivery_id)
    }

    pub(super) async fn enqueue(
        &self,
        transaction: &mut Transaction,
        caller: &Caller,
        endpoint: &EndpointRecord,
        event: &EventRow,
        trigger: Trigger,
    ) -> Result<Queued> {
        let (profile, mut writes) = (&caller.workspace.profile, DeliveryWrites::new(&self.store));
        let requested =
            Event { event_type: &event.event_type, environment: None, content: None, stage: Stage::Requested };
        if route(requested, endpoint.rules(), profile) != Route::Deliver {
            return Err(Reason::EndpointDisabled.into());
        }
        let delivery_id = writes.add_request(&event.into(), endpoint, profile, trigger, None);
        writes.write(transaction.session(), Retry::Transaction, Vec::new()).await?.announce_on_commit(transaction);
        Ok(Queued { delivery_id, event_id: profile.show_event_id(event.id) })
    }
}
