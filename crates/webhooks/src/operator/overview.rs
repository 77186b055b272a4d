//! How the whole system is doing. The cost of reading that has a limit, however much is stored or waiting.

use std::time::Duration;

use bson::doc;
use carteiro_accounts::Accounts;
use carteiro_model::{Health, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::Result;
use mongodb::options::Hint;

use super::failing;
use crate::{
    LiveWorker, WaitReason, Webhooks,
    endpoints::{by_failure, records},
    leases::workers,
    log::health,
    metrics::Waiting,
};

pub struct Overview {
    /// The attempts of all endpoints.
    pub attempts: Health,
    /// How long the oldest work has waited, for each reason that any is waiting for.
    pub waits: Vec<(WaitReason, Duration)>,
    /// More than [`Overview::MOST_COUNTED`] endpoints or workspaces have work, and the others may have waited longer.
    pub are_waits_partial: bool,
    pub workers: Vec<LiveWorker>,
    /// Counted only as far as [`Overview::MOST_COUNTED`].
    pub failing_endpoints: usize,
    pub is_own_endpoint_failing: bool,
}

impl Overview {
    pub const MOST_COUNTED: usize = 2_000;
}

impl Webhooks {
    pub async fn overview(&self, operator: &Operator, accounts: &Accounts) -> Result<Overview> {
        operator.may_read()?;
        let (store, endpoints, most) = (&self.store, records(&self.store), Overview::MOST_COUNTED);
        let (waiting, now) = (Waiting::read(store, accounts, Some(most)).await?, store.clock().now());
        let wait = |reason| waiting.oldest(reason).map(|since| (reason, now.since(since)));
        let own = doc! { "$and": [failing(), { "workspaceId": WorkspaceId::of_operator() }] };
        let all_failing = endpoints.count_documents(failing()).hint(Hint::Keys(by_failure())).limit(most as u64);
        Ok(Overview {
            attempts: health::of_all(store).await?,
            waits: WaitReason::ALL.into_iter().filter_map(wait).collect(),
            are_waits_partial: waiting.is_partial,
            workers: workers::list(store).await?,
            failing_endpoints: operator.request.count(all_failing).await? as usize,
            is_own_endpoint_failing: endpoints.find_one(own).await?.is_some(),
        })
    }
}
