//! Where deliveries are made. Publishing, fan-out and batches call [`DeliveryWrites::add_event`]. Tests, redeliveries
//! and recoveries call [`DeliveryWrites::add_request`].
//!
//! The types fix the order of the steps: add deliveries, write them once, and then tell the workers.

use bson::{Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{
    DeliveryId, EndpointId, EventId, Ordering, RecoveryId, Timestamp, Trigger, WorkspaceId, profile::Profile,
};
use carteiro_outbox::{Subscriber, TemplateSummary, routing::Route};
use carteiro_store::{Result, Retry, Store, Transaction, Write, wakeups::Wake};
use mongodb::ClientSession;
use serde::Deserialize;

use super::{
    Handoff, Lease, LeaseError, QUEUE,
    packing::{QueueRow, pack},
};
use crate::{
    deliveries::{
        AHEAD_OF_BACKLOG, DeliveryKey, Ending, FINISHED, FinishedDelivery, Order, OrderingKey, QueueKey,
        QueuedDelivery, Request, Responses,
    },
    endpoints::EndpointRecord,
    events::{EVENTS, EventRow},
    templates,
};

/// What a delivery needs to know of its event.
#[derive(Deserialize)]
pub(crate) struct EventSummary {
    #[serde(rename = "_id")]
    pub id: EventId,
    #[serde(rename = "type")]
    pub event_type: String,
    pub size: u32,
    #[serde(default, rename = "isExample")]
    pub is_example: bool,
}

impl EventSummary {
    /// The projection that reads one from an event's row.
    pub fn fields() -> Document {
        doc! { "type": 1, "isExample": 1, "size": { "$binarySize": "$body" } }
    }
}

impl From<&EventRow> for EventSummary {
    fn from(event: &EventRow) -> Self {
        Self {
            id: event.id,
            event_type: event.event_type.clone(),
            size: event.body.len() as u32,
            is_example: event.is_example,
        }
    }
}

/// An endpoint, and what [`route`](carteiro_outbox::routing::route) said of it.
#[derive(Clone, Copy)]
pub(crate) struct Recipient {
    pub endpoint: EndpointId,
    pub epoch: i32,
    pub ordering: Ordering,
    pub template: Option<TemplateSummary>,
    pub route: Route,
}

impl Recipient {
    pub fn is_ordered(&self) -> bool {
        self.ordering != Ordering::None && self.route == Route::Deliver
    }
}

impl From<(&Subscriber, Route)> for Recipient {
    fn from((subscriber, route): (&Subscriber, Route)) -> Self {
        let &Subscriber { id: endpoint, epoch, ordering, template, .. } = subscriber;
        Self { endpoint, epoch, ordering, template, route }
    }
}

/// New events and deliveries, gathered for one write.
#[must_use = "nothing is stored until `write` is called"]
pub(crate) struct DeliveryWrites {
    store: Store,
    now: Timestamp,
    /// Each with its workspace's count of cancellations, which its body is cached under.
    events: Vec<(EventRow, i64)>,
    queued: Vec<QueuedDelivery>,
    cancelled: Vec<FinishedDelivery>,
}

/// Deliveries that have been written, and that no worker has been told of.
#[derive(Default)]
#[must_use = "without `announce`, the deliveries wait for the next sweep"]
pub(crate) struct Written {
    events: Vec<(EventRow, i64)>,
    rows: Vec<QueueRow>,
}

impl DeliveryWrites {
    pub fn new(store: &Store) -> Self {
        let now = store.clock().now();
        Self { store: store.clone(), now, events: Vec::new(), queued: Vec::new(), cancelled: Vec::new() }
    }

    /// Stores a new event's body, and gives each of `recipients` its automatic delivery. The event must have a
    /// `position` if one of them [is ordered](Recipient::is_ordered).
    pub fn add_event(
        &mut self,
        mut event: EventRow,
        position: Option<i64>,
        recipients: &[Recipient],
        workspace: &Workspace,
    ) {
        let summary = EventSummary::from(&event);
        for &Recipient { endpoint, epoch, ordering, template, route } in recipients {
            let key = DeliveryKey::automatic(event.id, endpoint);
            let mut delivery = self.delivery((key, &workspace.id), &summary, epoch, None);
            use_template(&mut delivery, template, &workspace.profile);
            if let Some((key, position)) = OrderingKey::of(endpoint, ordering, event.subject.as_deref()).zip(position) {
                (delivery.order, delivery.new_for) = (Some(Order { key, position }), delivery.queue_key.take());
            }
            let ending = match route {
                Route::Skip(_) => continue,
                _ if event.erased => Some(Ending::ERASED),
                Route::Cancel(reason) => Some(Ending::cancelled(reason)),
                Route::Deliver => None,
            };
            match ending {
                Some(ending) => self.cancelled.push(delivery.finish(ending, self.now, workspace.retention)),
                None => self.queued.push(delivery),
            }
            event.endpoints.push(endpoint);
        }
        self.events.push((event, workspace.cancellations));
    }

    /// Makes a delivery that someone asked for, of an event that is stored and that routing gives the endpoint.
    pub fn add_request(
        &mut self,
        event: &EventSummary,
        endpoint: &EndpointRecord,
        profile: &Profile,
        trigger: Trigger,
        recovery: Option<RecoveryId>,
    ) -> DeliveryId {
        let id = self.store.clock().new_id();
        let key = DeliveryKey { endpoint: endpoint.id, delivery: id };
        let request = Request { id, trigger, recovery, example: event.is_example };
        let mut delivery = self.delivery((key, &endpoint.workspace_id), event, endpoint.epoch, Some(request));
        use_template(&mut delivery, endpoint.template_summary, profile);
        self.queued.push(delivery);
        id
    }

    fn delivery(
        &self,
        (key, workspace): (DeliveryKey, &WorkspaceId),
        event: &EventSummary,
        epoch: i32,
        request: Option<Request>,
    ) -> QueuedDelivery {
        let is_awaited = request.is_some_and(|request| request.trigger != Trigger::Recovery);
        QueuedDelivery {
            key,
            endpoint_id: key.endpoint,
            workspace_id: Some(workspace.clone()),
            queue_key: Some(QueueKey::of(key.endpoint)),
            order: None,
            new_for: None,
            // A person is waiting for a test or a redelivery, so it gets the earliest due time that there is.
            due_at: if is_awaited { AHEAD_OF_BACKLOG } else { self.now },
            event_id: event.id,
            event_type: event.event_type.clone(),
            epoch,
            size: event.size,
            template: None,
            manual: request.is_some(),
            request,
            // It has had no attempts, so its retry window has not started and its retries are not used up.
            history: Vec::new(),
            responses: Responses::default(),
            window_start: None,
            exhausted: false,
        }
    }

    /// Writes everything, and then `also`, in one round trip.
    pub async fn write(self, session: &mut ClientSession, retry: Retry, also: Vec<Write>) -> Result<Written> {
        let Self { store, events, queued, cancelled, .. } = self;
        let mut new_rows = pack(queued);
        // MongoDB batches only neighbouring inserts into one collection, and is quicker with neighbouring keys.
        new_rows.sort_by_key(QueueRow::key);
        let new_bodies = events.iter().map(|(event, _)| Write::insert(EVENTS, event)).collect::<Result<_>>()?;
        let deliveries = new_rows.iter().map(|row| Write::insert(QUEUE, row));
        let deliveries = deliveries.chain(cancelled.iter().map(|delivery| Write::insert(FINISHED, delivery)));
        // Bodies go first, so that a write which fails midway leaves no delivery without its body.
        store.write_in_steps([new_bodies, deliveries.collect::<Result<_>>()?, also], session, retry).await?;
        Ok(Written { events, rows: new_rows })
    }

    /// For deliveries that only the holder of the lease may make, since two workers would each make their own.
    pub async fn write_under(self, lease: &Lease, also: Vec<Write>) -> Result<Written, LeaseError> {
        lease.confirm().await?;
        let mut session = self.store.client().start_session().await?;
        Ok(self.write(&mut session, Retry::Driver, also).await?)
    }
}

fn use_template(delivery: &mut QueuedDelivery, template: Option<TemplateSummary>, profile: &Profile) {
    if let Some(template) = template {
        (delivery.template, delivery.size) =
            (Some(template.id), templates::rendered_size(template, delivery.size, profile));
    }
}

impl Written {
    /// Tells the workers. If the write was in a transaction, that must have committed.
    ///
    /// The handoff puts the rows of this process's own endpoints in their inboxes. For the other endpoints it sends a
    /// wake-up, which ends in a call of `Dispatcher::wake` in another process.
    pub fn announce(self, handoff: &Handoff) {
        handoff.pass(self.events, self.rows);
    }

    /// Sends wake-ups once `transaction` has committed. The rows are then read from MongoDB, not from an inbox.
    pub fn announce_on_commit(self, transaction: &mut Transaction) {
        for row in self.rows {
            transaction.announce(Wake::queue(vec![row.endpoint()], row.due_at()));
        }
    }
}
