//! How a change to a workspace, an endpoint or an event type reaches every process before it is acknowledged.
//!
//! Publishers and workers cache what they have read of them, and trust it for [`CACHE_LIFETIME`] after they last checked
//! its [version](crate::Versions). Whoever changes one raises the version, and waits longer than that before answering.
//! So an event that is published after a `PATCH` has answered is routed by the new rules, and no request starts after a
//! pause has answered.

use std::time::Duration;

use carteiro_model::WorkspaceId;
use tokio::time::sleep;

use crate::{Result, Store};

pub const CACHE_LIFETIME: Duration = Duration::from_millis(50);
/// The operator's keys are cached for longer, since every request that publishes has one, and they seldom change.
pub const KEY_CACHE_LIFETIME: Duration = Duration::from_millis(500);

/// What a change makes out of date, which says how long to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outdated {
    /// Only those who take events in have cached it.
    EventTypes,
    /// A new endpoint is missing from what publishers have cached.
    Subscribers,
    /// Workers have cached it too. One may have just decided to send, so the wait also lets that request start.
    Settings,
    OperatorKeys,
}

/// The result of a change that other processes may not have seen yet. The only way to the result is to wait until they
/// have, so the wait cannot be forgotten.
#[must_use = "the change may not be acknowledged until `propagated` has returned"]
pub struct Unpropagated<T> {
    result: T,
    outdated: Outdated,
}

impl<T> Unpropagated<T> {
    pub fn new(result: T, outdated: Outdated) -> Self {
        Self { result, outdated }
    }

    pub async fn propagated(self) -> T {
        let wait = match self.outdated {
            Outdated::EventTypes | Outdated::Subscribers => CACHE_LIFETIME,
            Outdated::Settings => CACHE_LIFETIME * 2,
            Outdated::OperatorKeys => KEY_CACHE_LIFETIME,
        };
        sleep(wait).await;
        self.result
    }
}

impl Store {
    /// For after a change to `workspace` or to one of its endpoints that was not made in a transaction. It returns once
    /// every process goes by the change.
    pub async fn propagate(&self, workspace: &WorkspaceId) -> Result<()> {
        self.raise_version(workspace).await?;
        Unpropagated::new((), Outdated::Settings).propagated().await;
        Ok(())
    }

    /// Makes a change to `workspace` or to one of its endpoints that may take a stamp, outside a transaction. `write`
    /// returns whether it changed anything.
    pub async fn change_with_stamp(
        &self,
        workspace: &WorkspaceId,
        write: impl Future<Output = Result<bool>>,
    ) -> Result<Option<Unpropagated<()>>> {
        self.align_shard_clocks().await?;
        if !write.await? {
            return Ok(None);
        }
        self.align_shard_clocks().await?;
        self.raise_version(workspace).await?;
        Ok(Some(Unpropagated::new((), Outdated::Settings)))
    }
}
