//! The large parts of the logs, for rows that have been picked: events' data, and responses.

use std::collections::HashMap;

use bson::doc;
use carteiro_accounts::{AuditRecord, Caller, Workspace};
use carteiro_model::{AuditAction, CapturedResponse, DeliveryId, EndpointId, EventId};
use carteiro_store::Result;
use serde::Deserialize;

use super::{Attempted, not_found};
use crate::{
    Webhooks,
    deliveries::{DeliveryKey, Responses},
    events::{self, Envelope},
    queue::{self, EventSummary},
};

const BYTES_AT_ONCE: usize = 16 * 1024 * 1024;

impl Webhooks {
    /// The published `data` of each of `ids`, or its own body if it has one. It is `None` if it has been erased or
    /// removed. If they come to over 16 MiB, it returns only the first of them.
    pub async fn data_of(&self, caller: &Caller, ids: &[EventId]) -> Result<Vec<Option<String>>> {
        caller.may_read_webhooks()?;
        let (events, request) = (events::rows(&self.store), &caller.request);
        let among = |ids: &[EventId]| doc! { "_id": { "$in": ids }, "workspaceId": &caller.workspace.id };
        let summaries = events.clone_with_type::<EventSummary>();
        let sizes = request.all(summaries.find(among(ids)).projection(EventSummary::fields())).await?;
        let (sizes, mut bytes) = (HashMap::<_, _>::from_iter(sizes.into_iter().map(|it| (it.id, it.size as usize))), 0);
        let too_much = ids.iter().position(|id| {
            bytes += sizes.get(id).unwrap_or(&0);
            bytes > BYTES_AT_ONCE
        });
        let (ids, mut texts) = (&ids[..too_much.unwrap_or(ids.len())], HashMap::new());
        for mut event in request.all(events.find(among(ids))).await? {
            let Some(body) = event.take_text()? else { continue };
            let data = Envelope::new(body.as_bytes(), &caller.workspace.profile).data().map(|it| it.text().to_owned());
            texts.insert(event.id, data.unwrap_or(body));
        }
        Ok(ids.iter().map(|id| texts.get(id).cloned()).collect())
    }

    /// The captured responses of `deliveries`, by delivery and by the attempt's index in its history.
    pub async fn responses_of(
        &self,
        caller: &Caller,
        deliveries: &[&Attempted],
    ) -> Result<HashMap<(DeliveryId, usize), CapturedResponse>> {
        #[derive(Deserialize)]
        struct Row {
            _id: DeliveryKey,
            #[serde(default)]
            responses: Responses,
        }
        caller.may_read_webhooks()?;
        let keys = deliveries.iter().map(|it| DeliveryKey { endpoint: it.endpoint, delivery: it.delivery.id });
        let (theirs, mut found) = (doc! { "_id": { "$in": Vec::from_iter(keys) } }, HashMap::new());
        for rows in queue::queue_then_log(&self.store).map(|rows| rows.clone_with_type::<Row>()) {
            for row in caller.request.all(rows.find(theirs.clone()).projection(doc! { "responses": 1 })).await? {
                found.extend(row.responses.numbered().map(|(attempt, it)| ((row._id.delivery, attempt), it)));
            }
        }
        Ok(found)
    }

    /// Removes the response to one attempt, which is named by its index in the delivery's history.
    pub async fn erase_response(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        delivery: DeliveryId,
        attempt: usize,
    ) -> Result<()> {
        caller.may_delete_webhooks()?;
        let (record, key) = (self.owned_endpoint(caller, endpoint).await?, DeliveryKey { endpoint, delivery });
        let entry = self.log_entry(key).await?;
        entry.history().get(attempt).ok_or_else(not_found)?;
        let remove = async || {
            for rows in queue::queue_then_log(&self.store) {
                rows.update_one(doc! { "_id": key }, doc! { "$pull": { "responses": { "attempt": attempt as i64 } } })
                    .await?;
            }
            Result::<()>::Ok(())
        };
        remove().await?;
        if entry.is_pending() {
            // A worker that has read the delivery ahead would write the response back with its next attempt.
            Workspace::note_cancellations(&self.store, &caller.workspace.id).await?;
            remove().await?;
        }
        let done = caller.did(&self.store, AuditAction::ResponseErased, endpoint).named(&record.name);
        let done = done.with("eventId", caller.workspace.profile.show_event_id(entry.event_id()));
        AuditRecord::write_all(&self.store, &[done.with("deliveryId", delivery)]).await
    }
}
