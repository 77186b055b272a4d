//! One reading of an endpoint, its lease and its gates, and what it means for a delivery.

use std::{collections::HashMap, time::Duration};

use bson::doc;
use carteiro_accounts::{Accounts, Workspace};
use carteiro_model::{DeliveryStatus, DisabledReason, EndpointId, ErrorCode, Timestamp, WorkerId, profile::Profile};
use carteiro_store::{Batcher, Result, Store, all};
use tokio::time::Instant;

use crate::{
    deliveries::QueueRow,
    endpoints::{EndpointRecord, FRESH_FOR, Failing, records},
};

#[derive(Clone)]
pub(super) struct Standing {
    pub endpoint: EndpointRecord,
    pub workspace: Workspace,
    /// Taken before the read began, so that it errs on the side of age.
    read_at: Instant,
}

/// How a delivery ends without another attempt.
pub(super) type Verdict = (DeliveryStatus, Option<ErrorCode>);

impl Standing {
    pub fn is_fresh(&self) -> bool {
        self.read_at.elapsed() < FRESH_FOR
    }

    /// Who held an unexpired lease when this was read.
    pub fn holder(&self) -> Option<WorkerId> {
        self.endpoint.holder.filter(|_| self.lease_ends() > self.read_at)
    }

    pub fn lease_ends(&self) -> Instant {
        self.read_at + Duration::from_millis(self.endpoint.lease_left_ms.unwrap_or(0).try_into().unwrap_or(0))
    }

    /// Why `failing` switches the endpoint off now, if it does.
    pub fn doom(&self, failing: &Failing, now: Timestamp) -> Option<DisabledReason> {
        let is_sending = self.endpoint.enabled && self.workspace.is_open && self.endpoint.held_since.is_none();
        failing.doom(&self.workspace.profile, self.endpoint.open_time(now)).filter(|_| is_sending)
    }

    /// `None` when the delivery is to be sent.
    pub fn verdict(&self, row: &QueueRow, now: Timestamp) -> Option<Verdict> {
        let endpoint = &self.endpoint;
        if row.exhausted {
            Some((DeliveryStatus::Failed, row.history.last().and_then(|attempt| attempt.error_code)))
        } else if row.epoch < endpoint.epoch {
            Some((DeliveryStatus::Cancelled, Some(ErrorCode::EndpointDisabled)))
        } else if !row.manual && !self.workspace.profile.subscribes(&endpoint.events, &row.event_type) {
            Some((DeliveryStatus::Cancelled, Some(ErrorCode::Unsubscribed)))
        } else if row.window_start.is_some_and(|start| endpoint.open_time(now).since(start) > Profile::RETRY_WINDOW) {
            Some((DeliveryStatus::Failed, Some(ErrorCode::RetryWindowExpired)))
        } else {
            None
        }
    }
}

pub(super) struct Standings {
    reader: Reader,
    batcher: Batcher<EndpointId, Option<Standing>>,
}

impl Standings {
    pub fn new(store: Store, accounts: Accounts) -> Self {
        let reader = Reader { store, accounts };
        let shared = reader.clone();
        let batcher = Batcher::spawn(1_000, move |endpoints: Vec<EndpointId>| {
            let reader = shared.clone();
            async move {
                let found = reader.read(&endpoints).await?.into_iter();
                let mut found: HashMap<_, _> = found.map(|standing| (standing.endpoint.id, standing)).collect();
                Ok(endpoints.iter().map(|endpoint| found.remove(endpoint)).collect())
            }
        });
        Self { reader, batcher }
    }

    /// `None` when the endpoint is gone.
    pub async fn of(&self, endpoint: EndpointId) -> Result<Option<Standing>> {
        self.batcher.ask(endpoint).await
    }

    pub async fn of_all(&self, endpoints: &[EndpointId]) -> Result<Vec<Standing>> {
        self.reader.read(endpoints).await
    }
}

#[derive(Clone)]
struct Reader {
    store: Store,
    accounts: Accounts,
}

impl Reader {
    async fn read(&self, endpoints: &[EndpointId]) -> Result<Vec<Standing>> {
        let read_at = Instant::now();
        let pipeline = [
            doc! { "$match": { "_id": { "$in": endpoints } } },
            doc! { "$set": { "leaseLeftMs": { "$subtract": ["$leaseUntil", "$$NOW"] } } },
        ];
        let found =
            all(records(&self.store).aggregate(pipeline).with_type::<EndpointRecord>().batch_size(10_000)).await?;
        let ids: Vec<_> = found.iter().map(|endpoint| &endpoint.workspace_id).collect();
        let workspaces = self.accounts.workspaces(ids).await?;
        let standing = |endpoint: EndpointRecord| {
            Some(Standing { workspace: workspaces.get(&endpoint.workspace_id)?.clone(), endpoint, read_at })
        };
        Ok(found.into_iter().filter_map(standing).collect())
    }
}
