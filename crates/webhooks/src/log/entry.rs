use std::{collections::HashMap, time::Duration};

use bson::doc;
use carteiro_model::{
    Attempt, Delivery, DeliveryId, DeliveryStatus, EndpointId, ErrorCode, EventId, LoggedAttempt, TemplateId,
    Timestamp, profile::Profile,
};
use carteiro_store::{Result, Store, all};
use mongodb::options::Hint;
use serde::Deserialize;

use crate::deliveries::{DeliveryKey, Ending, FinishedDelivery, QueuedDelivery, finished, manual_order};

/// A delivery in either state.
pub(crate) struct LogEntry {
    delivery: FinishedDelivery,
    next_attempt_at: Option<Timestamp>,
    /// Set by [`note_resolved`].
    pub is_resolved: bool,
}

impl From<QueuedDelivery> for LogEntry {
    fn from(queued: QueuedDelivery) -> Self {
        let (due_at, pending) =
            (queued.due_at, Ending { status: DeliveryStatus::Pending, error_code: queued.last_error() });
        let next_attempt_at = (!queued.exhausted).then_some(due_at.max(queued.key.delivery.created_at()));
        Self { delivery: queued.finish(pending, due_at, Duration::ZERO), next_attempt_at, is_resolved: false }
    }
}

impl From<FinishedDelivery> for LogEntry {
    fn from(delivery: FinishedDelivery) -> Self {
        Self { delivery, next_attempt_at: None, is_resolved: false }
    }
}

impl LogEntry {
    pub fn key(&self) -> DeliveryKey {
        self.delivery.key
    }

    pub fn id(&self) -> DeliveryId {
        self.delivery.key.delivery
    }

    pub fn event_id(&self) -> EventId {
        self.delivery.event_id
    }

    pub fn event_type(&self) -> &str {
        &self.delivery.event_type
    }

    pub fn template(&self) -> Option<TemplateId> {
        self.delivery.template
    }

    pub fn http_status(&self) -> Option<u16> {
        self.delivery.history.last().and_then(|attempt| attempt.http_status)
    }

    /// Whether it ended because its template made too large a body.
    pub fn was_too_large(&self) -> bool {
        self.delivery.error_code == Some(ErrorCode::TemplateTooLarge)
    }

    pub fn is_pending(&self) -> bool {
        self.next_attempt_at.is_some()
    }

    pub fn view(&self, profile: &Profile) -> Delivery {
        let FinishedDelivery { key, event_id, event_type, status, error_code, history, .. } = &self.delivery;
        let latest = history.last();
        Delivery {
            id: key.delivery,
            event_id: profile.show_event_id(*event_id),
            event_type: event_type.clone(),
            status: *status,
            attempts: history.len(),
            http_status: self.http_status(),
            error_code: *error_code,
            duration_ms: latest.map(|attempt| attempt.duration_ms),
            created_at: key.delivery.created_at(),
            last_attempt_at: latest.map(|attempt| attempt.at),
            next_attempt_at: self.next_attempt_at,
            trigger: self.delivery.trigger(),
            resolved: self.is_resolved,
        }
    }

    pub fn history(&self) -> &[Attempt] {
        &self.delivery.history
    }

    pub fn attempts(self) -> Vec<LoggedAttempt> {
        self.delivery.responses.beside(self.delivery.history)
    }
}

/// It is worked out when the log is read, so that a success need not update the deliveries before it. An event's
/// automatic delivery is its first, so only the others can resolve one.
pub(super) async fn note_resolved(store: &Store, entries: &mut [LogEntry]) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Success {
        #[serde(rename = "_id")]
        key: DeliveryKey,
        event_id: EventId,
    }
    if entries.is_empty() {
        return Ok(());
    }
    let events = Vec::from_iter(entries.iter().map(LogEntry::event_id));
    let filter = doc! { "eventId": { "$in": events }, "manual": true, "status": DeliveryStatus::Succeeded };
    let log = finished(store).clone_with_type::<Success>();
    let successes = log.find(filter).hint(Hint::Keys(manual_order())).projection(doc! { "eventId": 1 });
    let mut latest: HashMap<(EventId, EndpointId), DeliveryId> = HashMap::new();
    for Success { key, event_id } in all(successes.batch_size(10_000)).await? {
        let known = latest.entry((event_id, key.endpoint)).or_insert(key.delivery);
        *known = key.delivery.max(*known);
    }
    for entry in entries {
        entry.is_resolved = latest.get(&(entry.event_id(), entry.key().endpoint)).is_some_and(|id| *id > entry.id());
    }
    Ok(())
}
