//! Which worker does which work.
//!
//! Each worker has one lease, which covers its share of the [partitions](Partition). It alone sends to their endpoints,
//! so starting on an endpoint needs no write. It also fans out their workspaces' events, and sweeps only those.
//!
//! An endpoint can also be *kept*: its worker has it by name, whoever holds its partition. That is how a partition
//! passes on at once although one of its endpoints has a request hanging, and how a request can take longer than the
//! worker's lease.

mod eviction;
mod lease;
mod renewal;
mod shares;
pub(crate) mod workers;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::RangeInclusive,
    sync::{Arc, Weak},
    time::Duration,
};

use carteiro_model::{EndpointId, Timestamp, WorkerId, WorkspaceId};
use carteiro_store::{Partition, Result, Store};
use lease::{EndpointLease, Term};
pub(crate) use lease::{Lease, LeaseError};
use parking_lot::{Mutex, RwLock};
pub(crate) use renewal::Renewal;
use shares::Shares;
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use crate::periodic::{FirstError, Periodic};

/// The pause between looks while partitions or endpoints are on their way from one worker to another.
const HANDOVER_PAUSE: Duration = Duration::from_millis(50);

/// What one worker holds. [`Renewal`] changes it, and all else only reads it.
pub(crate) struct Leases {
    pub worker: WorkerId,
    /// How long each renewal lasts.
    pub length: Duration,
    pub renewal: Periodic,
    /// Notified when it has been given partitions or endpoints, whose work no wake-up will announce.
    pub gained: Notify,
    store: Store,
    stop: CancellationToken,
    held: RwLock<Held>,
    /// The leases that have been given out, some of which have since been dropped.
    given: Mutex<Vec<Weak<EndpointLease>>>,
}

struct Held {
    term: Arc<Term>,
    partitions: BTreeSet<Partition>,
    kept_by_others: HashSet<EndpointId>,
    /// When it last gained anything, by both clocks. Until then, another worker may have had any endpoint.
    since: (Instant, Timestamp),
    shares: Shares,
    /// Whether the last renewal succeeded.
    is_renewed: bool,
}

impl Held {
    fn has_endpoint(&self, endpoint: EndpointId) -> bool {
        self.partitions.contains(&Partition::of_endpoint(endpoint)) && !self.kept_by_others.contains(&endpoint)
    }
}

impl Leases {
    /// After `stop`, every [`Lease`] is [recalled](Lease::recalled).
    pub fn new(store: Store, length: Duration, first_error: &FirstError, stop: &CancellationToken) -> Arc<Self> {
        let held = Held {
            term: Arc::default(),
            partitions: BTreeSet::new(),
            kept_by_others: HashSet::new(),
            since: (Instant::now(), store.clock().now()),
            shares: Shares::default(),
            is_renewed: false,
        };
        Arc::new(Self {
            worker: store.clock().new_id(),
            length,
            renewal: Periodic::new("renewing the lease", first_error),
            gained: Notify::new(),
            store,
            stop: stop.clone(),
            held: held.into(),
            given: Mutex::default(),
        })
    }

    /// From its first partition to its last. They have no gap, except while it is waiting for one.
    pub fn range(&self) -> Option<RangeInclusive<Partition>> {
        let partitions = &self.held.read().partitions;
        Some(*partitions.first()?..=*partitions.last()?)
    }

    pub fn has(&self, partition: Partition) -> bool {
        self.held.read().partitions.contains(&partition)
    }

    pub fn has_endpoint(&self, endpoint: EndpointId) -> bool {
        self.held.read().has_endpoint(endpoint)
    }

    /// Whether it has all of its share, as far as it knows the other workers.
    fn has_its_share(&self) -> bool {
        let Held { partitions, shares, .. } = &*self.held.read();
        *partitions == shares.of(self.worker)
    }

    pub async fn wait_for_its_share(&self, first_error: &FirstError) -> Result<()> {
        loop {
            self.renewal.run_now().await;
            if self.is_renewed() && self.has_its_share() {
                return Ok(());
            }
            first_error.check()?;
            sleep(HANDOVER_PAUSE).await;
        }
    }

    pub fn is_renewed(&self) -> bool {
        self.held.read().is_renewed
    }

    /// Takes those of `items` that are in other workers' partitions out, and returns them by worker. Any that are in a
    /// partition which this worker is about to get are dropped, since it will sweep that.
    pub fn split_off_others<Item>(
        &self,
        items: &mut Vec<Item>,
        partition_of: impl Fn(&Item) -> Partition,
    ) -> HashMap<WorkerId, Vec<Item>> {
        let (held, mut others) = (self.held.read(), HashMap::<_, Vec<_>>::new());
        for item in items.extract_if(.., |item| !held.partitions.contains(&partition_of(item))) {
            if let Some(worker) = held.shares.owner(partition_of(&item)).filter(|worker| *worker != self.worker) {
                others.entry(worker).or_default().push(item);
            }
        }
        others
    }

    /// `None` unless this worker has had the endpoint since `read_at`, which is when the caller began to read it.
    pub fn take(self: &Arc<Self>, endpoint: EndpointId, workspace: &WorkspaceId, read_at: Instant) -> Option<Lease> {
        // It stays locked until the lease is listed, so that whoever gives the partition up finds it.
        let held = self.held.read();
        if !held.has_endpoint(endpoint) || held.since.0 > read_at {
            return None;
        }
        let lease = Arc::new(EndpointLease {
            endpoint,
            workspace: workspace.clone(),
            since: held.since.1,
            term: held.term.clone(),
            recalled: self.stop.child_token(),
            extension: Mutex::default(),
            leases: self.clone(),
        });
        self.given.lock().push(Arc::downgrade(&lease));
        Some(Lease(lease))
    }

    /// Those that have not been dropped.
    fn in_use(&self) -> Vec<Lease> {
        let mut in_use = Vec::new();
        self.given.lock().retain(|lease| lease.upgrade().map(|lease| in_use.push(Lease(lease))).is_some());
        in_use
    }
}
