//! What limits an endpoint's attempts: its slots, its rate limit, its workspace's, and the process's sockets.

use std::sync::{Arc, atomic::Ordering};

use carteiro_store::{Error, Result};
use tokio::{task::JoinError, time::Instant};

use super::EndpointWorker;
use crate::{
    dispatch::{
        budget::{Budget, Need},
        capacity::Permit,
        workspace_rate::Reservation,
    },
    endpoints::PROBED_FROM,
};

/// Which capacity a worker holds its one permit from. Unless it is idle, that is the socket of its first request.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Activity {
    Idle,
    Working { is_failing: bool },
}

impl EndpointWorker {
    pub(super) fn is_probing(&self) -> bool {
        self.failures.in_a_row() >= PROBED_FROM
    }

    /// A subject that is stuck takes no slot from the others, even if each of its retries hangs.
    pub(super) fn slots(&self) -> usize {
        let most = self.snapshot.endpoint.max_concurrency;
        let earned = if self.is_probing() { 1 } else { self.throttle.slots(most) };
        (earned + self.blocking_attempts()).min(most as usize)
    }

    pub(super) fn blocking_attempts(&self) -> usize {
        Arc::strong_count(&self.blocking) - 1
    }

    pub(super) fn own_next_start(&self) -> Instant {
        self.throttle.next_start(self.is_probing().then_some(self.dispatcher.timing.probe))
    }

    pub(super) fn next_start(&self) -> Instant {
        let (own, reserved) = (self.own_next_start(), self.reservation.filter(|reservation| reservation.starts > 0));
        reserved.map_or(own, |reservation| reservation.next_start.max(own))
    }

    pub(super) fn may_start(&self) -> bool {
        !self.must_reserve() && self.next_start() <= Instant::now()
    }

    pub(super) fn must_reserve(&self) -> bool {
        self.snapshot.workspace.rate_limit.is_some()
            && self.reservation.is_none_or(|reservation| reservation.starts == 0)
    }

    pub(super) async fn reserve(&mut self) -> Result<()> {
        let (store, workspace) = (&self.dispatcher.store, &self.snapshot.workspace);
        if let Some(rate) = workspace.rate_limit {
            self.reservation = Some(Reservation::make(store, &workspace.id, rate, self.ready.len()).await?);
        }
        Ok(())
    }

    pub(super) fn basic_budget(&self) -> &Budget {
        self.dispatcher.budgets.basic(self.failures.is_serious())
    }

    /// Swaps the worker's permit for one that suits what it is about to do. Returns false if there is none to be had.
    pub(super) fn hold_permit(&mut self, is_idle: bool) -> bool {
        let activity =
            if is_idle { Activity::Idle } else { Activity::Working { is_failing: self.failures.is_serious() } };
        if self.permit.as_ref().is_some_and(|(held_for, _)| *held_for == activity) {
            return true;
        }
        let capacity = if is_idle { &self.dispatcher.budgets.idle } else { &self.basic_budget().sockets };
        let Some(permit) = capacity.try_take(self.snapshot.owner, 1) else { return false };
        self.permit = Some((activity, permit));
        true
    }

    /// For a request beside the first. An endpoint whose host is being paced gets none.
    pub(super) fn further_socket(&self) -> Option<Permit> {
        if self.dispatcher.budgets.hosts.is_paced(self.snapshot.owner) {
            return None;
        }
        let budget = if self.failures.is_serious() { self.basic_budget() } else { &self.dispatcher.budgets.spare };
        budget.sockets.try_take(self.snapshot.owner, 1)
    }

    /// Whether endpoints are waiting, and this one's workspace and host have their whole share.
    pub(super) fn is_crowding_others(&self) -> bool {
        self.dispatcher.has_waiting.load(Ordering::Relaxed)
            && self.basic_budget().sockets.room(self.snapshot.owner) == 0
    }

    pub(super) fn need(&self) -> Need {
        let bytes = self.lacking_bytes.unwrap_or(0);
        Need { owner: self.snapshot.owner, is_failing: self.failures.is_serious(), bytes }
    }

    pub(super) fn attempt_ended(&mut self, ended: Result<Result<bool>, JoinError>) -> Result<()> {
        let succeeded = ended.map_err(Error::fault)??;
        self.throttle.ended(succeeded, self.snapshot.endpoint.max_concurrency);
        if succeeded {
            self.dispatcher.budgets.hosts.note_success(self.snapshot.owner);
        }
        self.recent.has_attempted = true;
        self.recent.has_new_failure |= !succeeded;
        self.lacking_bytes = None;
        // One failure may be chance. After two, what was read ahead could sit in memory for minutes.
        if !succeeded && self.failures.in_a_row() > 1 {
            self.put_back_ready();
        }
        Ok(())
    }
}
