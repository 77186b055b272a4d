//! How many requests and body bytes one process has going at once.
//!
//! An endpoint can start to hang at any moment, and then keeps what it holds. So there are three budgets. One is for
//! what a healthy endpoint needs to make progress: its first request and one body. One is for what it uses only to go
//! faster, and one is for endpoints that fail.
//!
//! Of the second, an endpoint may hold no more than is still free. Endpoints that take all they can thus end up with
//! equal shares, and leave one share for a newcomer.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MIB: usize = 1024 * 1024;

pub(super) struct Pool(Arc<Semaphore>);

impl Pool {
    pub fn try_take(&self, count: u32) -> Option<OwnedSemaphorePermit> {
        self.0.clone().try_acquire_many_owned(count).ok()
    }

    /// How much more an endpoint that has `held` may take.
    pub fn share(&self, held: usize) -> u32 {
        (self.0.available_permits().saturating_sub(held) / 2) as u32
    }

    pub fn try_take_share(&self, count: u32, held: usize) -> Option<OwnedSemaphorePermit> {
        if count <= self.share(held) { self.try_take(count) } else { None }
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
    /// For endpoints that hang or keep failing.
    pub failing: Budget,
}

impl Budgets {
    pub fn new(endpoints: usize) -> Self {
        let pool = |size| Pool(Semaphore::new(size).into());
        let budget = |sockets, bytes| Budget { sockets: pool(sockets), bytes: pool(bytes) };
        Self { first: budget(endpoints, 32 * MIB), spare: budget(2_048, 32 * MIB), failing: budget(1_024, 16 * MIB) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endpoints_that_never_give_back_leave_a_newcomer_its_share() {
        let pool = Budgets::new(1).spare.sockets;
        let take = |held: &mut Vec<_>| held.extend(pool.try_take_share(1, held.len()));
        let mut slow: [Vec<_>; 16] = Default::default();
        (0..256).for_each(|_| slow.iter_mut().for_each(take));
        let mut newcomer = Vec::new();
        (0..32).for_each(|_| take(&mut newcomer));
        assert_eq!(newcomer.len(), 32);
        assert!(slow.iter().all(|held| held.len() >= 120));
    }
}
