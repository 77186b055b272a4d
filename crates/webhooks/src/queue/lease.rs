//! A worker leases an endpoint, not its deliveries. While it holds the lease no other worker touches them, so sending
//! one needs no write to claim it.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{EndpointId, WorkerId};
use carteiro_store::{Error, Result, Store, all, lease};
use tokio::time::Instant;

use crate::endpoints::{EndpointRecord, records};

/// What must be left of a lease for a write to start.
const TIME_FOR_A_WRITE: Duration = Duration::from_millis(500);

/// Proof that this worker held an endpoint's lease when it last read the endpoint. Only this file makes one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lease {
    endpoint: EndpointId,
    holder: WorkerId,
    ends: Instant,
}

#[derive(Debug)]
pub(crate) enum LeaseError {
    /// The lease has expired, or another worker has it. The write was not made.
    Lost,
    Failed(Error),
}

impl From<Error> for LeaseError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<mongodb::error::Error> for LeaseError {
    fn from(error: mongodb::error::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl Lease {
    pub fn endpoint(&self) -> EndpointId {
        self.endpoint
    }

    pub fn outlasts(&self, time: Duration) -> bool {
        self.ends > Instant::now() + time
    }

    /// Matches the endpoint's own document for as long as no other worker has taken the lease.
    pub fn filter(&self) -> Document {
        doc! { "_id": self.endpoint, "holder": self.holder }
    }

    /// Asks MongoDB whether the lease is still held. A write to the queue cannot check that for itself, since the lease
    /// is in another collection.
    pub(super) async fn confirm(&self, store: &Store) -> Result<(), LeaseError> {
        if still_held(store, &[*self]).await?.is_empty() { Err(LeaseError::Lost) } else { Ok(()) }
    }
}

/// The endpoints of those of `leases` that are still held. They must all be one worker's.
pub(super) async fn still_held(store: &Store, leases: &[Lease]) -> Result<Vec<EndpointId>> {
    let Some(first) = leases.first() else { return Ok(Vec::new()) };
    let endpoints: Vec<_> = leases.iter().map(Lease::endpoint).collect();
    let found = read(store, first.holder, &endpoints).await?.into_iter();
    let held =
        found.filter(|it| matches!(it.holder, LeaseHolder::ThisWorker(lease) if lease.outlasts(TIME_FOR_A_WRITE)));
    Ok(held.map(|it| it.endpoint.id).collect())
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum LeaseHolder {
    ThisWorker(Lease),
    Other(WorkerId),
    Nobody,
}

/// An endpoint, and who held its lease when it was read.
pub(crate) struct LeasedEndpoint {
    pub endpoint: EndpointRecord,
    pub holder: LeaseHolder,
}

/// One worker's way to the leases of endpoints. Each call is one round trip, however many endpoints it is given.
#[derive(Clone)]
pub(crate) struct Leases {
    pub store: Store,
    pub worker: WorkerId,
    pub length: Duration,
}

impl Leases {
    /// Takes those that are free. [`Leases::read`] then tells which they were.
    pub async fn acquire(&self, endpoints: &[EndpointId]) -> Result<()> {
        self.update(endpoints, lease::free_for(self.worker), lease::grant(self.worker, self.length)).await
    }

    pub async fn renew(&self, endpoints: &[EndpointId]) -> Result<()> {
        self.update(endpoints, doc! { "holder": self.worker }, lease::grant(self.worker, self.length)).await
    }

    /// Makes this lease of the endpoint, and each later one, longer than the usual by `extension_ms`.
    pub async fn resize(&self, held: &Lease, extension_ms: u64) -> Result<()> {
        let resize = doc! { "$set": { "leaseExtensionMs": extension_ms as i64 } };
        records(&self.store).update_one(held.filter(), vec![resize, lease::grant(self.worker, self.length)]).await?;
        Ok(())
    }

    pub async fn release(&self, endpoints: &[EndpointId]) -> Result<()> {
        self.update(endpoints, doc! { "holder": self.worker }, doc! { "$set": { "holder": null } }).await
    }

    async fn update(&self, endpoints: &[EndpointId], mut filter: Document, stage: Document) -> Result<()> {
        if !endpoints.is_empty() {
            filter.insert("_id", doc! { "$in": endpoints });
            records(&self.store).update_many(filter, vec![stage]).await?;
        }
        Ok(())
    }

    /// Those of `endpoints` that exist.
    pub async fn read(&self, endpoints: &[EndpointId]) -> Result<Vec<LeasedEndpoint>> {
        read(&self.store, self.worker, endpoints).await
    }

    /// For removing the deliveries of an endpoint that no longer exists, which no worker can be sending. `None` if it
    /// does exist.
    pub async fn of_removed(&self, endpoint: EndpointId) -> Result<Option<Lease>> {
        let is_removed = self.read(&[endpoint]).await?.is_empty();
        Ok(is_removed.then(|| Lease { endpoint, holder: self.worker, ends: Instant::now() + self.length }))
    }
}

async fn read(store: &Store, worker: WorkerId, endpoints: &[EndpointId]) -> Result<Vec<LeasedEndpoint>> {
    // Taken before the read, so that a slow one makes a lease seem shorter and never longer.
    let asked_at = Instant::now();
    let pipeline = [
        doc! { "$match": { "_id": { "$in": endpoints } } },
        doc! { "$set": { "leaseLeftMs": { "$subtract": ["$leaseUntil", "$$NOW"] }, "formerRules": "$$REMOVE", "observations": "$$REMOVE" } },
    ];
    let found = all(records(store).aggregate(pipeline).with_type::<EndpointRecord>().batch_size(10_000)).await?;
    let with_holder = |endpoint: EndpointRecord| {
        let left = endpoint.lease_left_ms.and_then(|left| left.try_into().ok()).map(Duration::from_millis);
        let holder = match endpoint.holder.zip(left) {
            Some((holder, left)) if holder == worker => {
                LeaseHolder::ThisWorker(Lease { endpoint: endpoint.id, holder, ends: asked_at + left })
            }
            Some((holder, _)) => LeaseHolder::Other(holder),
            None => LeaseHolder::Nobody,
        };
        LeasedEndpoint { endpoint, holder }
    };
    Ok(found.into_iter().map(with_holder).collect())
}
