//! How many requests and body bytes one process has going at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MIB: usize = 1024 * 1024;

pub(super) struct Budget {
    sockets: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// Endpoints that are failing have a budget of their own, so they cannot use up that of the healthy ones.
pub(super) struct Budgets {
    pub healthy: Budget,
    pub failing: Budget,
}

impl Default for Budgets {
    fn default() -> Self {
        let budget =
            |sockets, bytes| Budget { sockets: Semaphore::new(sockets).into(), bytes: Semaphore::new(bytes).into() };
        Self { healthy: budget(3_072, 48 * MIB), failing: budget(1_024, 16 * MIB) }
    }
}

impl Budget {
    pub fn free_socket(&self) -> Option<OwnedSemaphorePermit> {
        self.sockets.clone().try_acquire_owned().ok()
    }

    pub async fn socket(&self) -> OwnedSemaphorePermit {
        take(&self.sockets, 1).await
    }

    pub async fn bytes(&self, count: u32) -> OwnedSemaphorePermit {
        take(&self.bytes, count).await
    }
}

async fn take(semaphore: &Arc<Semaphore>, count: u32) -> OwnedSemaphorePermit {
    semaphore.clone().acquire_many_owned(count).await.expect("a budget is never closed")
}
