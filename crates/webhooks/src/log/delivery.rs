//! One delivery, with its body and its attempts.

use std::slice;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{DeliveryDetail, DeliveryId, EndpointId, LoggedDelivery};
use carteiro_store::Result;

use super::{
    entry::{LogEntry, note_resolved},
    not_found,
};
use crate::{
    Webhooks,
    deliveries::{DeliveryKey, finished},
    destination::{Message, curl_command},
    events::{self, EventRow},
    queue::lookup,
};

impl Webhooks {
    pub async fn logged_delivery(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        id: DeliveryId,
    ) -> Result<LoggedDelivery> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (mut entry, mut event) = self.entry_and_event(DeliveryKey { endpoint, delivery: id }).await?;
        note_resolved(&self.store, slice::from_mut(&mut entry)).await?;
        let (delivery, body) = (entry.view(&caller.workspace.profile), event.take_text()?);
        Ok(LoggedDelivery { delivery, body, history: entry.attempts() })
    }

    /// As [`Webhooks::logged_delivery`], without the responses.
    pub async fn delivery(&self, caller: &Caller, endpoint: EndpointId, id: DeliveryId) -> Result<DeliveryDetail> {
        Ok(self.logged_delivery(caller, endpoint, id).await?.into())
    }

    /// A shell command that makes the delivery's request. `None` if its body has been erased.
    ///
    /// A signed one is as good as a redelivery, so only a caller who may ask for that gets its signatures.
    pub async fn curl_command(&self, caller: &Caller, endpoint: EndpointId, id: DeliveryId) -> Result<Option<String>> {
        caller.may_read_webhooks()?;
        let record = self.owned_endpoint(caller, endpoint).await?;
        let (_, mut event) = self.entry_and_event(DeliveryKey { endpoint, delivery: id }).await?;
        let Some(body) = event.take_text()? else { return Ok(None) };
        let (clock, EventRow { event_type, sequence, .. }) = (self.store.clock(), &event);
        // A secret that cannot be opened must not keep anyone from reading the log.
        let signer =
            caller.may_change_webhooks().ok().and_then(|()| record.signer(self.store.vault(), clock.now()).ok());
        let message = Message {
            delivery: id,
            event: event.id,
            event_type,
            attempt_number: 1,
            sequence: *sequence,
            is_example: event.is_example,
        };
        let profile = caller.workspace.profile.clone();
        curl_command(&record.url, profile, signer, (&message, &body), clock.uncorrected_now()).map(Some)
    }

    async fn entry_and_event(&self, key: DeliveryKey) -> Result<(LogEntry, EventRow)> {
        let entry = self.log_entry(key).await?;
        let event = events::rows(&self.store).find_one(doc! { "_id": entry.event_id() }).await?;
        Ok((entry, event.ok_or_else(not_found)?))
    }

    pub(crate) async fn log_entry(&self, key: DeliveryKey) -> Result<LogEntry> {
        let queued = lookup::find(&self.store, key).await?;
        let retained = doc! { "_id": key, "expiresAt": { "$gt": self.store.clock().now() } };
        let finished = finished(&self.store).find_one(retained).await?;
        Ok(finished.map(LogEntry::from).or(queued.map(LogEntry::from)).ok_or_else(not_found)?)
    }
}
