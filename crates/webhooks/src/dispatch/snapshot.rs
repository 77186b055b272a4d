//! An endpoint and its workspace as they were at one moment, and what follows from that for a delivery.

use std::time::Duration;

use carteiro_accounts::Workspace;
use carteiro_model::{DisabledReason, ErrorCode, Timestamp, Trigger};
use carteiro_outbox::routing::{Content, Event, Route, Stage, route};
use carteiro_store::{CACHE_LIFETIME, Clock, Version, Versions};
use tokio::time::Instant;

use super::{budget::Need, capacity::Owner};
use crate::{
    deliveries::Ending,
    endpoints::{EndpointRecord, FailureRecord},
    events::{Body, Envelope},
    queue::Taken,
};

/// A delivery that was made this long after a change to its endpoint was routed by the new rules.
const ROUTED_WITHIN: Duration = CACHE_LIFETIME.saturating_mul(2);

pub(super) struct EndpointSnapshot {
    pub endpoint: EndpointRecord,
    pub workspace: Workspace,
    pub owner: Owner,
    pub clock: Clock,
    /// The total time for which no worker has been able to work.
    pub downtime: Duration,
    pub version: Version,
    /// Just before the read began, by both clocks.
    pub asked_at: (Instant, Timestamp),
}

/// What to do with a delivery that is due.
pub(super) enum Verdict {
    Send,
    Close(Ending),
    /// The snapshot would end the delivery, but may be older than it. Take a new one, and ask again.
    SnapshotTooOld,
}

impl EndpointSnapshot {
    /// What a worker itself writes to an endpoint raises no version, so it takes a new snapshot after such a write.
    pub fn is_current(&self, versions: &Versions) -> bool {
        let is_overlapping = |at| self.endpoint.is_overlapping(at);
        versions.is_current(self.version) && is_overlapping(self.asked_at.1) == is_overlapping(self.clock.now())
    }

    pub fn uptime(&self) -> Timestamp {
        self.clock.now() - self.downtime
    }

    pub fn need(&self) -> Need {
        Need::of(self.owner, self.endpoint.enabled, self.endpoint.failing.as_ref())
    }

    pub fn timeout(&self) -> Duration {
        self.workspace.profile.timeout_for(self.endpoint.timeout_seconds)
    }

    pub fn service_time(&self) -> Timestamp {
        self.endpoint.service_time(self.uptime())
    }

    /// Why `failures` switch the endpoint off, if they do.
    pub fn disable_reason(&self, failures: &FailureRecord) -> Option<DisabledReason> {
        let is_sending = self.endpoint.enabled && self.workspace.is_open && self.endpoint.held_since.is_none();
        failures.disable_reason(&self.workspace.profile, self.service_time()).filter(|_| is_sending)
    }

    /// By all the rules but the endpoint's channels and filter.
    pub fn verdict(&self, taken: &Taken) -> Verdict {
        self.verdict_on(taken, None)
    }

    /// By those too, if they may have changed since the delivery was routed. Otherwise its body is not parsed again.
    pub fn verdict_with_body(&self, taken: &Taken, body: &Body) -> Verdict {
        let is_older = taken.delivery.key.delivery.created_at() <= self.endpoint.updated_at + ROUTED_WITHIN;
        if self.endpoint.rules().selection.takes_everything() || !is_older {
            return Verdict::Send;
        }
        let envelope = Envelope::new(&body.bytes, &self.workspace.profile);
        let data = self.endpoint.filter.as_ref().and_then(|_| envelope.data());
        self.verdict_on(taken, Some(Content { channels: body.channels.as_deref().unwrap_or_default(), data }))
    }

    fn verdict_on<'a>(&self, Taken { delivery, taken_at, .. }: &'a Taken, content: Option<Content<'a>>) -> Verdict {
        if delivery.exhausted {
            return Verdict::Close(Ending::failed(delivery.last_error()));
        }
        let was_requested = matches!(delivery.trigger(), Trigger::Test | Trigger::Redelivery);
        let stage = Stage::Queued { epoch: delivery.epoch, was_requested };
        let event = Event { event_type: &delivery.event_type, environment: None, content, stage };
        let has_expired = |start| self.service_time().since(start) > self.workspace.profile.retry_window;
        let ending = match route(event, self.endpoint.rules(), &self.workspace.profile) {
            Route::Cancel(reason) | Route::Skip(reason) => Ending::cancelled(reason),
            Route::Deliver if delivery.window_start.is_some_and(has_expired) => {
                Ending::failed(Some(ErrorCode::RetryWindowExpired))
            }
            Route::Deliver => return Verdict::Send,
        };
        // For example, the endpoint subscribed to a new type just after this snapshot, and the delivery is of that
        // type.
        if self.asked_at.0 < *taken_at { Verdict::SnapshotTooOld } else { Verdict::Close(ending) }
    }
}
