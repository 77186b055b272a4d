//! One delivery, with its body and its attempts.

use std::slice;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{DeliveryDetail, DeliveryId, EndpointId, LoggedDelivery, limits, profile::Profile};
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
    templates,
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
        let profile = &caller.workspace.profile;
        let (delivery, body) = (entry.view(profile), self.sent_text(&entry, &mut event, profile).await?);
        Ok(LoggedDelivery { delivery, body, history: entry.attempts() })
    }

    /// As [`Webhooks::logged_delivery`], without the responses.
    pub async fn delivery(&self, caller: &Caller, endpoint: EndpointId, id: DeliveryId) -> Result<DeliveryDetail> {
        Ok(self.logged_delivery(caller, endpoint, id).await?.into())
    }

    /// A shell command that makes the delivery's request. `None` if it has no body.
    ///
    /// A signed one is as good as a redelivery, so only a caller who may ask for that gets its signatures.
    pub async fn curl_command(&self, caller: &Caller, endpoint: EndpointId, id: DeliveryId) -> Result<Option<String>> {
        caller.may_read_webhooks()?;
        let record = self.owned_endpoint(caller, endpoint).await?;
        let (entry, mut event) = self.entry_and_event(DeliveryKey { endpoint, delivery: id }).await?;
        let Some(body) = self.sent_text(&entry, &mut event, &caller.workspace.profile).await? else { return Ok(None) };
        let (clock, EventRow { event_type, sequence, .. }) = (self.store.clock(), &event);
        // A secret that cannot be opened must not keep anyone from reading the log.
        let profile = caller.workspace.profile.clone();
        let signer = caller
            .may_change_webhooks()
            .ok()
            .and_then(|()| record.signer(self.store.vault(), &profile, clock.now()).ok());
        let message = Message {
            delivery: id,
            event: event.id,
            event_type,
            attempt_number: 1,
            sequence: *sequence,
            is_example: event.is_example,
            has_template: entry.template().is_some(),
            content_type: event.content_type.as_deref(),
        };
        curl_command(&record.url, profile, signer, (&message, &body), clock.uncorrected_now()).map(Some)
    }

    /// Takes the body out of `event`. `None` if that has been erased, or if the template makes too much of it.
    async fn sent_text(&self, entry: &LogEntry, event: &mut EventRow, profile: &Profile) -> Result<Option<String>> {
        let own = event.take_text()?.filter(|_| !entry.was_too_large());
        let (Some(own), Some(id)) = (&own, entry.template()) else { return Ok(own) };
        // The profile's limit may have been higher when it was sent.
        let (template, max) = (self.handoff.templates.get(id).await?, limits::LARGEST_DATA_SIZE);
        Ok(templates::render(&template, (event.id, &event.event_type), (own.as_bytes(), profile), max))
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
