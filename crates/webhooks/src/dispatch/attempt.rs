//! One attempt: sends a delivery to its destination, and decides when it is to be tried again if that fails.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use carteiro_accounts::Workspace;
use carteiro_model::{Timestamp, profile::Profile};
use carteiro_store::Result;

use super::{
    Dispatcher,
    capacity::{Owner, Permit},
    failure_state::FailureState,
    snapshot::EndpointSnapshot,
};
use crate::{
    deliveries::QueuedDelivery,
    destination::{Destination, Message, Sent, Settings},
    events::Body,
    leases::Lease,
    queue::{Change, Outcome, Taken},
    templates,
};

/// A delivery whose body has been read.
pub(super) struct Ready {
    /// The delivery. It counts as in flight until this is dropped.
    pub taken: Taken,
    /// As it is to be sent.
    pub body: Body,
    pub memory: Permit,
}

/// A body that gives its memory back to the budget when the HTTP client drops it, which is once it has been written.
struct Budgeted(Bytes, #[allow(dead_code, reason = "dropping it is its use")] Permit);

impl AsRef<[u8]> for Budgeted {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Dispatcher {
    /// The event's own body, or what the delivery's template makes of it. `None` if that is too large.
    pub(super) async fn body_to_send(
        &self,
        delivery: &QueuedDelivery,
        own: Bytes,
        profile: &Profile,
    ) -> Result<Option<Bytes>> {
        let Some(id) = delivery.template else { return Ok(Some(own)) };
        let (template, event) = (self.handoff.templates.get(id).await?, (delivery.event_id, &*delivery.event_type));
        Ok(templates::render(&template, event, (&own, profile), profile.max_payload).map(Bytes::from))
    }
}

/// What all the attempts that start under one snapshot have in common.
pub(super) struct AttemptContext {
    dispatcher: Arc<Dispatcher>,
    destination: Destination,
    workspace: Workspace,
    failures: Arc<FailureState>,
    lease: Lease,
    owner: Owner,
}

impl AttemptContext {
    pub fn new(
        dispatcher: Arc<Dispatcher>,
        snapshot: &EndpointSnapshot,
        failures: Arc<FailureState>,
        lease: Lease,
    ) -> Result<Arc<Self>> {
        let (store, endpoint, workspace) = (&dispatcher.store, &snapshot.endpoint, snapshot.workspace.clone());
        // The vault has the key with which the endpoint's secrets are encrypted.
        let settings = Settings {
            workspace: workspace.id.clone(),
            endpoint: endpoint.id,
            url: &endpoint.url,
            signer: endpoint.signer(store.vault(), &workspace.profile, store.clock().now())?,
            headers: endpoint.decrypt_headers(store.vault())?,
            profile: workspace.profile.clone(),
            timeout: dispatcher.timing.deadline(snapshot.timeout()),
        };
        let client = dispatcher.clients.of(endpoint.id, endpoint.client_settings(), &workspace.profile)?;
        let destination = Destination::new(settings, client, store.clock().clone())?;
        Ok(Arc::new(Self { dispatcher, destination, workspace, failures, lease, owner: snapshot.owner }))
    }

    /// `None` if there is no memory for it, or it cannot be read. The attempt has then failed, and is retried as usual.
    async fn body_again(&self, delivery: &QueuedDelivery) -> Option<Bytes> {
        let budget = self.dispatcher.budgets.basic(self.failures.is_serious());
        let memory = budget.bytes.try_take(self.owner, delivery.size as usize)?;
        // Boxed, or every attempt would carry the size of this rare query.
        let mut bodies =
            Box::pin(self.dispatcher.handoff.bodies.of(vec![delivery.event_id], &self.workspace)).await.ok()?;
        let body = bodies.remove(&delivery.event_id).filter(|body| !body.is_erased)?;
        let bytes = self.dispatcher.body_to_send(delivery, body.bytes, &self.workspace.profile).await.ok()??;
        Some(Bytes::from_owner(Budgeted(bytes, memory)))
    }

    /// Returns whether the endpoint accepted it. An error is a failure of ours, and leaves the delivery as it was.
    ///
    /// The endpoint worker holds the socket of its first request, and each further one comes with its own.
    pub async fn run(self: Arc<Self>, ready: Ready, service_time: Timestamp, _socket: Option<Permit>) -> Result<bool> {
        let Ready { taken, body: Body { bytes, sequence, traceparent, content_type, .. }, memory } = ready;
        let (delivery, attempt_number) = (&taken.delivery, taken.delivery.history.len() + 1);
        let (event, event_type, is_example) =
            (delivery.event_id, delivery.event_type.as_str(), delivery.is_of_example());
        let (id, has_template) = (delivery.key.delivery, delivery.template.is_some());
        let content_type = content_type.as_deref();
        let message = Message {
            delivery: id,
            event,
            event_type,
            attempt_number,
            sequence,
            is_example,
            has_template,
            content_type,
        };
        let body = Bytes::from_owner(Budgeted(bytes, memory));
        let span = self.destination.start_span(&message, traceparent.as_deref());
        let Sent { attempt, response, retry_after } =
            self.destination.send(message, body, || self.body_again(delivery)).await?;
        span.into_iter().for_each(|span| span.end(&attempt));
        self.failures.note(&attempt, service_time);

        let succeeded = attempt.error_code.is_none();
        let change = if succeeded {
            Change::Succeeded(attempt)
        } else {
            // Its retry window starts with its first attempt.
            let window_start = delivery.window_start.unwrap_or(service_time);
            // An attempt outlasts its deadline only if this process was frozen. That must not use up the window.
            let duration = Duration::from_millis(attempt.duration_ms.into()).min(self.destination.timeout());
            let elapsed = service_time.since(window_start) + duration;
            let wait = self.workspace.profile.next_wait(attempt_number, elapsed, retry_after, rand::random());
            Change::Retry {
                attempt: Some(attempt),
                // One that has run out of attempts is due at once, to be moved to the log as failed.
                due_at: self.dispatcher.store.clock().now() + wait.unwrap_or_default(),
                window_start: Some(window_start),
                exhausted: wait.is_none(),
            }
        };
        let outcome =
            Outcome { taken, change, response, lease: self.lease.clone(), retention: self.workspace.retention };
        self.dispatcher.recorder.record(outcome, self.failures.clone());
        Ok(succeeded)
    }
}
