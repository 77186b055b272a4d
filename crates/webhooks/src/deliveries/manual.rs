//! Deliveries that someone asks for: tests and redeliveries. They are queued here and sent by a worker.

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    DeliveryId, EndpointId, EventId, Queued, Reason,
    profile::{EventFacts, TEST_EVENT},
};
use carteiro_store::{Error, Result, Transaction, idempotency::IdempotencyKey, wakeups::Wake};
use serde_json::value::RawValue;

use super::{AT_ONCE, DeliveryKey, QueueRow, RETENTION, log::not_found, queue};
use crate::{
    Webhooks,
    endpoints::EndpointRecord,
    events::{self, EventRow},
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
        let event = &self.test_event(caller, endpoint).await?;
        let send = |mut transaction: Transaction| async move {
            events::rows(&self.store).insert_one(event).session(transaction.session()).await?;
            self.enqueue(transaction, caller, endpoint, event).await
        };
        self.store.transact_claimed(claim, send).await
    }

    async fn test_event(&self, caller: &Caller, endpoint: &EndpointRecord) -> Result<EventRow> {
        let profile = &caller.workspace.profile;
        let sequence = match profile.is_sequenced() {
            true => {
                Some(events::take_sequences(&self.store, &mut self.store.client().start_session().await?, 1).await?)
            }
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
        Ok(EventRow::new(profile, facts, Vec::new()))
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
        let event_id = self.entry(original).await?.event_id();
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

    async fn enqueue(
        &self,
        mut transaction: Transaction,
        caller: &Caller,
        endpoint: &EndpointRecord,
        event: &EventRow,
    ) -> Result<Queued> {
        if !endpoint.enabled {
            return Err(Reason::EndpointDisabled.into());
        }
        let key = DeliveryKey { endpoint: endpoint.id, delivery: self.store.clock().new_id() };
        let row = QueueRow { key, manual: true, ..QueueRow::automatic(event, endpoint.id, endpoint.epoch, AT_ONCE) };
        queue(&self.store).insert_one(row).session(transaction.session()).await?;
        let queued = Queued { delivery_id: key.delivery, event_id: caller.workspace.profile.show_event_id(event.id) };
        transaction.announce(Wake::Queue { endpoints: vec![endpoint.id], floor: AT_ONCE });
        Ok(queued)
    }
}
