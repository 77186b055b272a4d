//! The right to send to one endpoint. While a worker has it no other touches the endpoint's deliveries, so sending one
//! needs no write to claim it.

use std::{sync::Arc, time::Duration};

use bson::{Document, doc};
use carteiro_model::{EndpointId, Timestamp, WorkspaceId};
use carteiro_store::{Error, Partition, Result};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Leases, workers};

/// What must be left of a lease for a write to start.
const TIME_FOR_A_WRITE: Duration = Duration::from_millis(500);

/// One unbroken run of a worker's lease, and when that ends by this machine's clock and by MongoDB's. A worker that has
/// been evicted starts another, and the old one stays `None`.
#[derive(Default)]
pub(super) struct Term(Mutex<Option<(Instant, Timestamp)>>);

impl Term {
    pub fn set_end(&self, end: Option<(Instant, Timestamp)>) {
        *self.0.lock() = end;
    }

    fn end(&self) -> Option<(Instant, Timestamp)> {
        *self.0.lock()
    }
}

/// The endpoint stays with this worker until every clone has been dropped, unless the worker is evicted.
#[derive(Clone)]
pub(crate) struct Lease(pub(super) Arc<EndpointLease>);

pub(super) struct EndpointLease {
    pub endpoint: EndpointId,
    pub workspace: WorkspaceId,
    pub since: Timestamp,
    pub term: Arc<Term>,
    pub recalled: CancellationToken,
    pub extension: Mutex<Extension>,
    pub leases: Arc<Leases>,
}

/// How much longer than the worker's own lease it lasts.
#[derive(Clone, Copy, Default)]
pub(super) struct Extension {
    pub wanted: Duration,
    /// What the other workers can see.
    pub stored: Duration,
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
        self.0.endpoint
    }

    pub fn workspace(&self) -> &WorkspaceId {
        &self.0.workspace
    }

    /// No other worker has had the endpoint after this time.
    pub fn since(&self) -> Timestamp {
        self.0.since
    }

    /// Cancelled when the endpoint is to go to another worker, as soon as the requests that are under way have ended.
    pub fn recalled(&self) -> &CancellationToken {
        &self.0.recalled
    }

    pub fn outlasts(&self, time: Duration) -> bool {
        self.0.term.end().is_some_and(|(end, _)| end + self.extension() > Instant::now() + time)
    }

    pub fn extension(&self) -> Duration {
        self.0.extension.lock().stored
    }

    /// Makes it last longer than the worker's lease by `wanted`. Only lengthening it has to wait for a write.
    pub async fn extend(&self, wanted: Duration) -> Result<(), LeaseError> {
        let stored = self.extension().min(wanted);
        *self.0.extension.lock() = Extension { wanted, stored };
        if stored < wanted {
            self.0.leases.renewal.run_now().await;
        }
        if self.extension() == wanted { Ok(()) } else { Err(LeaseError::Lost) }
    }

    /// Has a query for the endpoint's rows go only to their shard.
    pub fn narrowed(&self, filter: Document) -> Document {
        self.0.leases.store.narrowed(filter, [self.workspace()])
    }

    /// Matches the endpoint's own document until the lease ends, as far as it has been renewed by now.
    pub fn filter(&self) -> Document {
        let end = self.0.term.end().map_or(Timestamp::EPOCH, |(_, end)| end + self.extension());
        doc! { "_id": self.endpoint(), "workspaceId": self.workspace(), "$expr": { "$lt": ["$$NOW", end] } }
    }

    /// Asks MongoDB whether the lease is still held. A write to the queue cannot check that for itself, since the lease
    /// is in another collection.
    pub async fn confirm(&self) -> Result<(), LeaseError> {
        if Self::still_held(&[self]).await?.is_empty() { Err(LeaseError::Lost) } else { Ok(()) }
    }

    /// The endpoints of those of `leases` that are still held. They must all be one worker's.
    pub async fn still_held(leases: &[&Self]) -> Result<Vec<EndpointId>> {
        let Some(Leases { store, worker, .. }) = leases.first().map(|first| &*first.0.leases) else {
            return Ok(Vec::new());
        };
        let Some(row) = workers::find(store, *worker).await? else { return Ok(Vec::new()) };
        let is_listed = |id: &_| row.partitions.contains(&Partition::of_endpoint(*id)) || row.kept.contains(id);
        Ok(leases.iter().filter(|it| it.outlasts(TIME_FOR_A_WRITE)).map(|it| it.endpoint()).filter(is_listed).collect())
    }
}

impl Leases {
    /// After an outage of MongoDB the lease may have run out although nobody has taken it. A write that is made under
    /// it would be refused until the next renewal.
    pub async fn renew_if_ending(&self) {
        let end = self.held.read().term.end();
        if end.is_some_and(|(end, _)| end < Instant::now() + TIME_FOR_A_WRITE) {
            self.renewal.run_now().await;
        }
    }
}
