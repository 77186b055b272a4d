//! How many requests and body bytes one process has going at once.
//!
//! There are three budgets. One is for what a healthy endpoint needs to make progress: its first request and one body.
//! One is for what it uses only to go faster, and one is for endpoints that fail. Each is shared as a [`Capacity`] is.
//!
//! Nothing waits for a budget while it holds any. An endpoint worker that cannot get its first socket or one body
//! stops, and its endpoint waits in the [`Schedule`](super::schedule::Schedule) until [`Budgets::grant`] has both.

use tokio::time::Instant;

use super::{
    capacity::{Capacity, Owner, Permit},
    host_pacing::HostPacing,
};
use crate::endpoints::FailureRecord;

const MIB: usize = 1024 * 1024;

pub(super) struct Budget {
    pub sockets: Capacity,
    pub bytes: Capacity,
}

pub(super) struct Budgets {
    first: Budget,
    /// For a healthy endpoint's further requests, and for the bodies that it reads ahead.
    pub spare: Budget,
    failing: Budget,
    /// Not sockets, but the endpoint workers that stay in case more events come.
    pub idle: Capacity,
    pub hosts: HostPacing,
}

/// What an endpoint needs before its worker can start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Need {
    pub owner: Owner,
    /// It hangs, or keeps failing.
    pub is_failing: bool,
    /// The size of its next body, if there was no memory for that.
    pub bytes: usize,
}

impl Need {
    /// An endpoint that is off keeps its record of failure, but has only cleanup to do.
    pub fn of(owner: Owner, is_enabled: bool, failures: Option<&FailureRecord>) -> Self {
        Self { owner, is_failing: is_enabled && failures.is_some_and(FailureRecord::is_serious), bytes: 0 }
    }
}

pub(super) struct Grant {
    pub is_failing: bool,
    pub socket: Permit,
    pub memory: Permit,
}

impl Budgets {
    pub fn new(endpoints: usize) -> Self {
        let budget = |sockets, bytes, factor| Budget {
            sockets: Capacity::new(sockets, factor),
            bytes: Capacity::new(bytes, factor),
        };
        // Running out of the spare one only slows endpoints down, so a workspace may take far more of that.
        Self {
            first: budget(endpoints, 32 * MIB, 8),
            spare: budget(2_048, 32 * MIB, 1),
            failing: budget(1_024, 16 * MIB, 8),
            idle: Capacity::new(endpoints, 1),
            hosts: HostPacing::default(),
        }
    }

    /// The one that an endpoint's first request comes from.
    pub fn basic(&self, is_failing: bool) -> &Budget {
        if is_failing { &self.failing } else { &self.first }
    }

    /// How many first sockets an endpoint like this could be given now.
    pub fn room_for(&self, need: Need, now: Instant) -> usize {
        if self.hosts.may_start(need.owner, now) { self.basic(need.is_failing).sockets.room(need.owner) } else { 0 }
    }

    /// What an endpoint worker starts with.
    pub fn grant(&self, Need { owner, is_failing, bytes }: Need) -> Option<Grant> {
        let budget = self.basic(is_failing);
        let memory = budget.bytes.try_take(owner, bytes)?;
        let socket = budget.sockets.try_take(owner, 1)?;
        self.hosts.try_start(owner, Instant::now()).then_some(Grant { is_failing, socket, memory })
    }
}
