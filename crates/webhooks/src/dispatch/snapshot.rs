//! An endpoint, its lease and its workspace as they were at one moment, and what follows from that for a delivery.

use std::{collections::HashMap, sync::Arc, time::Duration};

use carteiro_accounts::{Accounts, Workspace};
use carteiro_model::{DisabledReason, EndpointId, ErrorCode, Timestamp, Trigger};
use carteiro_outbox::routing::{Content, Event, Route, Stage, route};
use carteiro_store::{Batcher, CACHE_LIFETIME, Clock, Result};
use tokio::time::Instant;

use super::{budget::Need, capacity::Owner, uptime::Uptime};
use crate::{
    deliveries::Ending,
    endpoints::{EndpointRecord, FailureRecord},
    events::{Body, Envelope},
    queue::{LeaseHolder, LeasedEndpoint, Leases, Taken},
};

/// A delivery that was made this long after a change to its endpoint was routed by the new rules.
const ROUTED_WITHIN: Duration = CACHE_LIFETIME.saturating_mul(2);

pub(super) struct EndpointSnapshot {
    pub endpoint: EndpointRecord,
    pub workspace: Workspace,
    pub holder: LeaseHolder,
    pub uptime: Timestamp,
    pub owner: Owner,
    /// Just before the read began, by both clocks. Only the second goes on while the machine is suspended.
    asked_at: (Instant, Timestamp),
}

/// What to do with a delivery that is due.
pub(super) enum Verdict {
    Send,
    Close(Ending),
    /// The snapshot would end the delivery, but may be older than it. Take a new one, and ask again.
    SnapshotTooOld,
}

impl EndpointSnapshot {
    pub fn is_fresh(&self, clock: &Clock) -> bool {
        self.asked_at.0.elapsed().max(clock.now().since(self.asked_at.1)) < CACHE_LIFETIME
    }

    pub fn need(&self) -> Need {
        Need::of(self.owner, self.endpoint.enabled, self.endpoint.failing.as_ref())
    }

    pub fn timeout(&self) -> Duration {
        self.workspace.profile.timeout_for(self.endpoint.timeout_seconds)
    }

    pub fn service_time(&self) -> Timestamp {
        self.endpoint.service_time(self.uptime)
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

#[derive(Default)]
pub(super) struct Found {
    pub snapshots: Vec<EndpointSnapshot>,
    /// Their workspaces have been deleted, or have a profile that this process lacks.
    pub without_workspace: Vec<LeasedEndpoint>,
}

pub(super) struct Snapshots {
    source: Arc<Source>,
    batcher: Batcher<EndpointId, Option<EndpointSnapshot>>,
}

struct Source {
    leases: Leases,
    accounts: Accounts,
    uptime: Uptime,
}

impl Snapshots {
    /// Also returns the task that makes the shared queries.
    pub fn new(leases: Leases, accounts: Accounts) -> (Self, impl Future<Output = ()> + Send) {
        let source = Arc::new(Source { uptime: Uptime::new(leases.store.clone()), leases, accounts });
        let shared = source.clone();
        let (batcher, task) = Batcher::new(1_000, move |endpoints: Vec<EndpointId>| {
            let source = shared.clone();
            async move {
                let found = source.read(&endpoints).await?.snapshots.into_iter();
                let mut found: HashMap<_, _> = found.map(|snapshot| (snapshot.endpoint.id, snapshot)).collect();
                Ok(endpoints.iter().map(|endpoint| found.remove(endpoint)).collect())
            }
        });
        (Self { source, batcher }, task)
    }

    /// The read begins after this call. `None` when the endpoint or its workspace is gone.
    pub async fn of(&self, endpoint: EndpointId) -> Result<Option<EndpointSnapshot>> {
        self.batcher.ask(endpoint).await
    }

    pub async fn read(&self, endpoints: &[EndpointId]) -> Result<Found> {
        self.source.read(endpoints).await
    }

    pub fn uptime(&self) -> &Uptime {
        &self.source.uptime
    }
}

impl Source {
    async fn read(&self, endpoints: &[EndpointId]) -> Result<Found> {
        let asked_at = (Instant::now(), self.leases.store.clock().now());
        let uptime = self.uptime.now().await?;
        let endpoints = self.leases.read(endpoints).await?;
        let ids: Vec<_> = endpoints.iter().map(|it| &it.endpoint.workspace_id).collect();
        let workspaces = self.accounts.workspaces(ids).await?;
        let mut found = Found::default();
        for leased in endpoints {
            match workspaces.get(&leased.endpoint.workspace_id).cloned() {
                Some(workspace) => {
                    let LeasedEndpoint { endpoint, holder } = leased;
                    let owner = Owner::new(endpoint.id, &workspace.id, &endpoint.url);
                    found.snapshots.push(EndpointSnapshot { endpoint, workspace, holder, uptime, owner, asked_at });
                }
                None => found.without_workspace.push(leased),
            }
        }
        Ok(found)
    }
}
