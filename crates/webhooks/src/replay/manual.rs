//! Tests and redeliveries, which are queued here ahead of any backlog, and early retries. A worker sends them.

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    DeliveryId, EndpointId, EventId, Queued, RETENTION, Reason,
    profile::{EventFacts, TEST_EVENT},
};
use carteiro_store::{Error, Result, Transaction, idempotency::IdempotencyKey};
use mongodb::options::WriteConcern;
use serde_json::value::RawValue;

use super::recipient;
use crate::{
    Webhooks,
    deliveries::DeliveryKey,
    endpoints::EndpointRecord,
    events::{self, EventRow},
    log::not_found,
    queue::{self, DeliveryWrites, Trigger},
};

impl Webhooks {
    pub async fn send_test(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        key: Option<&IdempotencyKey>,
    ) -> Result<Queued> {
        caller.may_change_webhooks()?;
        let claim = key.map(|key| key.claim(Some(&caller.workspace.id), "test", &endpoint)).transpose()?;
        let endpoint = &self.owned_endpoint(caller, endpoint).await?;
        let send = |mut transaction: Transaction| async move {
            // Here, since a repeat gets its first answer even if the endpoint has been paused since.
            if !endpoint.enabled {
                return Err(Reason::EndpointDisabled.into());
            }
            let event = &self.test_event(caller, endpoint).await?;
            events::rows(&self.store).insert_one(event).session(transaction.session()).await?;
            self.enqueue(transaction, caller, endpoint, event).await
        };
        self.store.transact_claimed(claim, send).await
    }

    async fn test_event(&self, caller: &Caller, endpoint: &EndpointRecord) -> Result<EventRow> {
        let profile = &caller.workspace.profile;
        let sequence = match profile.is_sequenced() {
            true => Some(events::take_sequences(&self.store, 1, WriteConcern::majority()).await?),
            false => None,
        };
        let id: EventId = self.store.clock().new_id();
        let facts = EventFacts {
            id,
            event_type: TEST_EVENT,
            time: id.created_at(),
            workspace: &caller.workspace.id,
            sequence,
            environment: Some(endpoint.environment),
            aggregate: None,
            data: &RawValue::from_string("{}".into()).map_err(Error::fault)?,
        };
        Ok(EventRow::new(profile, facts))
    }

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
        let event_id = self.log_entry(original).await?.event_id();
        let send = |mut transaction: Transaction| async move {
            // Written, not just read, so that the body cannot be removed while this commits.
            let keep = doc! { "$set": { "keepUntil": self.store.clock().now() + RETENTION } };
            let events = events::rows(&self.store);
            let event = events.find_one_and_update(doc! { "_id": event_id }, keep).session(transaction.session());
            let event = event.await?.ok_or_else(not_found)?;
            self.enqueue(transaction, caller, endpoint, &event).await
        };
        self.store.transact_claimed(claim, send).await
    }

    /// Makes a pending delivery due now. Unlike a redelivery, that cannot make its event arrive twice.
    pub async fn retry(&self, caller: &Caller, endpoint: EndpointId, delivery: DeliveryId) -> Result<Queued> {
        caller.may_change_webhooks()?;
        let is_enabled = self.owned_endpoint(caller, endpoint).await?.enabled;
        let key = DeliveryKey { endpoint, delivery };
        let entry = self.log_entry(key).await?;
        if !entry.is_pending() {
            return Err(Reason::NotPending.into());
        }
        if !is_enabled {
            return Err(Reason::EndpointDisabled.into());
        }
        queue::hasten_one(&self.store, key).await?;
        Ok(Queued { delivery_id: delivery, event_id: caller.workspace.profile.show_event_id(entry.event_id()) })
    }

    async fn enqueue(
        &self,
        mut transaction: Transaction,
        caller: &Caller,
        endpoint: &EndpointRecord,
        event: &EventRow,
    ) -> Result<Queued> {
        let (profile, mut writes) = (&caller.workspace.profile, DeliveryWrites::new(&self.store));
        let key = writes.add(&event.into(), recipient(endpoint, &event.event_type, profile), Trigger::Manual);
        let key = key.ok_or(Reason::EndpointDisabled)?;
        writes.write(transaction.session(), Vec::new()).await?.announce_on_commit(&mut transaction);
        Ok(Queued { delivery_id: key.delivery, event_id: profile.show_event_id(event.id) })
    }
}
