//! Starts attempts, as far as the lane's slots, its pace and the process's sockets allow.

use carteiro_store::{Error, Result};
use tokio::{sync::OwnedSemaphorePermit, task::JoinError, time::Instant};

use super::Lane;
use crate::dispatch::attempt::{Target, attempt};

impl Lane {
    pub(super) fn slots(&self) -> usize {
        if self.is_probing() { 1 } else { self.throttle.slots(self.standing.endpoint.max_concurrency) }
    }

    pub(super) fn has_free_slot(&self) -> bool {
        !self.ready.is_empty() && self.attempts.len() < self.slots()
    }

    pub(super) fn next_start(&self) -> Instant {
        let paced = self.throttle.next_start();
        if self.is_probing() { paced.max(self.next_probe) } else { paced }
    }

    pub(super) fn can_send(&self) -> bool {
        self.has_free_slot() && self.next_start() <= Instant::now()
    }

    /// Fills the free slots. Nothing is awaited between the reading of the endpoint and the last start.
    pub(super) async fn send_group(&mut self) -> Result<()> {
        while self.can_send() {
            let Some(socket) = self.free_socket() else {
                self.throttle.shrink_to(self.attempts.len());
                if self.attempts.is_empty() {
                    self.socket = self.stop.run_until_cancelled(self.dispatch.budgets.failing.sockets.take(1)).await;
                }
                break;
            };
            let Some(ready) = self.ready.pop_front() else { break };
            let now = self.now();
            if let Some(verdict) = self.standing.verdict(&ready.row, now) {
                self.close(ready.row, ready.ticket, verdict);
                continue;
            }
            let target = match self.target.clone() {
                Some(target) => target,
                None => Target::new(&self.standing, self.vitals.clone(), self.dispatch.store.vault(), now)?.into(),
            };
            self.target = Some(target.clone());
            self.probes += u64::from(self.is_probing());
            let (endpoint, started) = (&self.standing.endpoint, Instant::now());
            self.next_probe = started + self.dispatch.timing.probe;
            self.throttle.started(started, endpoint.rate_limit);
            self.attempts.spawn(attempt(self.dispatch.clone(), target, ready, endpoint.open_time(now), socket));
        }
        Ok(())
    }

    fn free_socket(&mut self) -> Option<OwnedSemaphorePermit> {
        let budgets = &self.dispatch.budgets;
        self.socket.take().or_else(|| match (self.vitals.is_unhealthy(), self.attempts.len()) {
            (true, _) => budgets.failing.sockets.try_take(1),
            (false, 0) => budgets.first.sockets.try_take(1),
            (false, held) => budgets.spare.sockets.try_take_share(1, held),
        })
    }

    pub(super) fn note(&mut self, ended: Result<Result<bool>, JoinError>) -> Result<()> {
        let succeeded = ended.map_err(Error::fault)??;
        self.throttle.note(succeeded, self.standing.endpoint.max_concurrency);
        self.has_new_failure |= !succeeded;
        // One failure may be chance. After two, what was read ahead could sit in memory for minutes.
        if !succeeded && self.vitals.failures_in_a_row() > 1 {
            self.put_back();
        }
        Ok(())
    }
}
