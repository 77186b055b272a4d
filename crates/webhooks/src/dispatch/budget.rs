//! How many requests and body bytes one process has going at once.
//!
//! An endpoint can start to hang at any moment while it holds a lot, so what a healthy one needs to make progress, its
//! first request and one body, is kept apart from what it uses only to go faster.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::MOST_LANES;

const MIB: usize = 1024 * 1024;

pub(super) struct Pool(Arc<Semaphore>);

impl Pool {
    pub fn try_take(&self, count: u32) -> Option<OwnedSemaphorePermit> {
        self.0.clone().try_acquire_many_owned(count).ok()
    }

    pub async fn take(&self, count: u32) -> OwnedSemaphorePermit {
        self.0.clone().acquire_many_owned(count).await.expect("a budget is never closed")
    }
}

pub(super) struct Budget {
    pub sockets: Pool,
    pub bytes: Pool,
}

pub(super) struct Budgets {
    /// For a healthy endpoint's first request.
    pub first: Budget,
    /// For the rest of its requests. Nobody waits for it.
    pub spare: Budget,
    /// For endpoints whose latest attempt failed.
    pub failing: Budget,
}

impl Default for Budgets {
    fn default() -> Self {
        let pool = |size| Pool(Semaphore::new(size).into());
        let budget = |sockets, bytes| Budget { sockets: pool(sockets), bytes: pool(bytes) };
        Self { first: budget(MOST_LANES, 32 * MIB), spare: budget(2_048, 32 * MIB), failing: budget(1_024, 16 * MIB) }
    }
}
