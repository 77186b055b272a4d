//! What an owner can see of an ordered endpoint's queue, and how they get it moving.

use bson::doc;
use carteiro_accounts::{AuditRecord, Caller, Workspace};
use carteiro_model::{AuditAction, BlockingDelivery, Delivery, DeliveryId, EndpointId, ErrorCode, Reason};
use carteiro_store::Result;

use crate::{
    Webhooks,
    deliveries::{DeliveryKey, Ending},
    events,
    log::LogEntry,
    queue::{self, lookup, reminders},
};

impl Webhooks {
    /// The failed deliveries that later ones are waiting for, up to twenty of them.
    pub async fn blocking_deliveries(&self, caller: &Caller, endpoint: EndpointId) -> Result<Vec<BlockingDelivery>> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (events, mut found) = (events::rows(&self.store), Vec::new());
        for (head, waiting) in
            reminders::blocking(&self.store, &caller.request, (endpoint, &caller.workspace.id)).await?
        {
            let event = events.find_one(doc! { "_id": head.event_id }).projection(doc! { "body": 0 }).await?;
            let delivery = LogEntry::from(head).view(&caller.workspace.profile);
            found.push(BlockingDelivery { delivery, subject: event.and_then(|event| event.subject), waiting });
        }
        found.sort_by_key(|blocking| blocking.delivery.id);
        Ok(found)
    }

    /// Cancels a pending delivery, which lets the next one of its subject go. It can still be redelivered. An attempt
    /// that is under way is not interrupted, and if that succeeds, the delivery has succeeded.
    pub async fn skip(&self, caller: &Caller, endpoint: EndpointId, delivery: DeliveryId) -> Result<Delivery> {
        caller.may_change_webhooks()?;
        let (store, workspace, key) = (&self.store, &caller.workspace, DeliveryKey { endpoint, delivery });
        let record = self.owned_endpoint(caller, endpoint).await?;
        let is_skipped = |delivery: &Delivery| delivery.error_code == Some(ErrorCode::Skipped);
        let before = self.log_entry(key).await?;
        if !before.is_pending() && !is_skipped(&before.view(&workspace.profile)) {
            return Err(Reason::NotPending.into());
        }
        // A repeat takes these steps too, since the first request may have been cut short between them.
        queue::cancel(store, Vec::from_iter(lookup::find(store, key).await?), Ending::SKIPPED, workspace).await?;
        Workspace::note_cancellations(store, &workspace.id).await?;
        let after =
            Some(self.log_entry(key).await?.view(&workspace.profile)).filter(is_skipped).ok_or(Reason::NotPending)?;
        if before.is_pending() {
            let entry = caller.did(store, AuditAction::DeliverySkipped, endpoint).named(&record.name);
            AuditRecord::write_all(store, &[entry.with("eventId", &after.event_id).with("deliveryId", delivery)])
                .await?;
        } else {
            reminders::make_due(store, endpoint, None).await?;
        }
        Ok(after)
    }
}
