//! What limits an endpoint's attempts: its slots, its rate limit and the process's sockets.

use carteiro_store::{Error, Result};
use tokio::{sync::OwnedSemaphorePermit, task::JoinError, time::Instant};

use super::EndpointWorker;
use crate::endpoints::PROBED_FROM;

impl EndpointWorker {
    pub(super) fn is_probing(&self) -> bool {
        self.failures.in_a_row() >= PROBED_FROM
    }

    pub(super) fn slots(&self) -> usize {
        if self.is_probing() { 1 } else { self.throttle.slots(self.snapshot.endpoint.max_concurrency) }
    }

    pub(super) fn next_start(&self) -> Instant {
        self.throttle.next_start(self.is_probing().then_some(self.dispatcher.timing.probe))
    }

    pub(super) fn free_socket(&mut self) -> Option<OwnedSemaphorePermit> {
        let budgets = &self.dispatcher.budgets;
        self.socket.take().or_else(|| match (self.failures.is_serious(), self.sending.len()) {
            (true, _) => budgets.failing.sockets.try_take(1),
            (false, 0) => budgets.first.sockets.try_take(1),
            (false, held) => budgets.spare.sockets.try_take_share(1, held),
        })
    }

    pub(super) fn attempt_ended(&mut self, ended: Result<Result<bool>, JoinError>) -> Result<()> {
        let succeeded = ended.map_err(Error::fault)??;
        self.throttle.ended(succeeded, self.snapshot.endpoint.max_concurrency);
        self.recent.has_attempted = true;
        self.recent.has_new_failure |= !succeeded;
        // One failure may be chance. After two, what was read ahead could sit in memory for minutes.
        if !succeeded && self.failures.in_a_row() > 1 {
            self.put_back_ready();
        }
        Ok(())
    }
}
