//! How many of an endpoint's deliveries are in each state.

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{DeliveryId, DeliveryStatus, EndpointId, TimeRange};
use carteiro_store::Result;
use mongodb::options::Hint;

use crate::{
    Webhooks,
    deliveries::{DeliveryKey, finished, unsuccessful_order},
    queue::lookup,
};

#[derive(Clone, Copy, Debug)]
pub struct DeliveryCounts {
    /// Those that are pending and have had no attempt.
    pub waiting: u64,
    /// Those that are pending and have had one.
    pub retrying: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub cancelled: u64,
}

impl Webhooks {
    /// Counts those that were made in `range`. One that finishes meanwhile may be counted twice.
    pub async fn count_deliveries(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        range: TimeRange,
    ) -> Result<DeliveryCounts> {
        caller.may_read_webhooks()?;
        self.owned_endpoint(caller, endpoint).await?;
        let (log, request) = (finished(&self.store), &caller.request);
        let ids = DeliveryId::first_at(range.start())..DeliveryId::first_at(range.end());
        let (waiting, retrying) = lookup::count_pending(&self.store, request, endpoint, &ids).await?;
        // These three read an index alone, so they also count what has expired within the last minute or so.
        let keys = DeliveryKey::range(endpoint, ids.start, ids.end);
        let with = |status| {
            log.count_documents(doc! { "status": status, "_id": &keys }).hint(Hint::Keys(unsuccessful_order()))
        };
        let failed = request.count(with(DeliveryStatus::Failed)).await?;
        let cancelled = request.count(with(DeliveryStatus::Cancelled)).await?;
        let all = request.count(log.count_documents(doc! { "_id": &keys })).await?;
        Ok(DeliveryCounts { waiting, retrying, succeeded: all.saturating_sub(failed + cancelled), failed, cancelled })
    }
}
