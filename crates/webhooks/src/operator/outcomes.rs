//! What has become of each event of a list, in a few reads for all of them.

use std::collections::HashMap;

use bson::doc;
use carteiro_model::{DeliveryStatus, EventId};
use carteiro_operator::Operator;
use carteiro_store::{Result, all};

use crate::{
    Webhooks,
    events::{self, Routed},
    queue::lookup::OfEvents,
};

/// How many of an event's endpoints stand each way.
pub type Outcomes = HashMap<DeliveryStatus, usize>;

/// An endpoint stands as the first of these that any of its deliveries of the event does.
const BEST_FIRST: [DeliveryStatus; 4] =
    [DeliveryStatus::Succeeded, DeliveryStatus::Pending, DeliveryStatus::Failed, DeliveryStatus::Cancelled];

impl Webhooks {
    pub async fn outcomes_of(&self, operator: &Operator, ids: &[EventId]) -> Result<HashMap<EventId, Outcomes>> {
        operator.may_read()?;
        let (events, mut deliveries) = (events::rows(&self.store).clone_with_type::<Routed>(), OfEvents::default());
        for event in all(events.find(doc! { "_id": { "$in": ids } }).projection(doc! { "endpoints": 1 })).await? {
            deliveries.add(event.id, &event.endpoints);
        }
        // The log is read last, so its row replaces that of a delivery which was also still in the queue.
        let statuses = deliveries.statuses(&self.store).await?.into_iter();
        let by_delivery: HashMap<_, _> = statuses.map(|it| (it.key, (it.event_id, it.status))).collect();
        let mut by_endpoint: HashMap<_, Vec<_>> = HashMap::new();
        for (key, (event, status)) in by_delivery {
            by_endpoint.entry((event, key.endpoint)).or_default().push(status.unwrap_or(DeliveryStatus::Pending));
        }
        let mut outcomes: HashMap<_, Outcomes> = HashMap::new();
        for ((event, _), statuses) in by_endpoint {
            if let Some(best) = BEST_FIRST.into_iter().find(|status| statuses.contains(status)) {
                *outcomes.entry(event).or_default().entry(best).or_default() += 1;
            }
        }
        Ok(outcomes)
    }
}
