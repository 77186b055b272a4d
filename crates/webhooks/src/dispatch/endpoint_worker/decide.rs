//! What an endpoint's worker does next. It is a pure function of [`State`], so each rule is tested here with no I/O.

use std::time::Duration;

use crate::{
    Timing,
    endpoints::{Cleanup, PROBED_FROM},
};

/// A worker reads no more while it has this many deliveries in flight.
pub(super) const MOST_IN_FLIGHT: usize = 1_024;

/// Everything that the decision depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    pub process: Process,
    pub endpoint: Endpoint,
    pub work: Work,
    pub recent: Recent,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Process {
    /// The endpoint is to go to another worker, or the process is stopping.
    pub is_stopping: bool,
    /// Other endpoints are waiting for their turn, and this one's workspace and host have their whole share.
    pub is_crowded: bool,
    /// Outcomes cannot be stored at the moment.
    pub cannot_record: bool,
}

/// What the worker's snapshot says.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Endpoint {
    pub is_fresh: bool,
    pub lease_outlasts_a_request: bool,
    /// How the length of its lease compares with what its timeout calls for, if they differ.
    pub lease_misfit: Option<Misfit>,
    pub gate_is_open: bool,
    pub is_on_hold: bool,
    pub cleanup: Option<Cleanup>,
    pub failures_in_a_row: u32,
    /// It hangs or keeps failing, and so uses the budget of such endpoints.
    pub is_failing: bool,
    /// Its failures have reached the limit that its profile sets.
    pub must_be_disabled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Misfit {
    TooShort,
    TooLong,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Work {
    /// The queue may hold due deliveries that have not been read.
    pub has_unread: bool,
    /// This process has just written deliveries, and the handoff has put them in the inbox.
    pub has_rows_in_inbox: bool,
    pub is_recovering: bool,
    /// The budgets had no room for the next body.
    pub lacks_memory: bool,
    /// Deliveries that have been read, and whose outcomes are not yet stored. It includes the next two.
    pub in_flight: usize,
    /// Those that are waiting for a slot.
    pub ready: usize,
    /// Those that are being sent.
    pub sending: usize,
    /// Those among them that are retries which an ordering key waits for.
    pub blocking: usize,
    /// How many may be sent at once.
    pub slots: usize,
    /// How long the rate limit, or probing, holds back the next attempt.
    pub next_start_in: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Recent {
    pub running_for: Duration,
    pub idle_for: Duration,
    /// A wake-up came, and no fresh snapshot has been acted on since. It may have been for a pause or a deletion.
    pub was_woken: bool,
    /// An attempt has failed since the last decision.
    pub has_new_failure: bool,
    /// This worker has had an outcome from the endpoint, good or bad, so it is able to send.
    pub has_attempted: bool,
    pub recovery_went_last: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    /// Finish the attempts that are under way, and give up the lease.
    Stop,
    /// Stop, and have the endpoint wait in the schedule until there is room for it.
    GiveWay,
    /// Check that the snapshot is current, and take a new one if not.
    Refresh,
    /// Give the lease the length that the endpoint's timeout calls for.
    ResizeLease,
    Clean(Cleanup),
    EndHold,
    Disable,
    /// Disable the endpoint, unless an event that it has not been sent yet is on its way. In that case, stop.
    DisableUnlessEventsWait,
    /// Read a page of due deliveries.
    Read,
    ReadInbox,
    /// Start as many attempts as there are slots for.
    Send,
    /// Do a page of a recovery.
    Recover,
    /// Wait for an attempt to end, an outcome to be stored or a wake-up, but for no longer than this.
    Wait(Option<Duration>),
}

impl State {
    pub fn is_idle(&self) -> bool {
        let Work { in_flight, sending, has_unread, has_rows_in_inbox, .. } = self.work;
        in_flight == 0 && sending == 0 && !has_unread && !has_rows_in_inbox
    }

    fn has_free_slot(&self) -> bool {
        self.work.ready > 0 && self.work.sending < self.work.slots
    }

    /// A failing endpoint gets no reading ahead, which would hold memory for as long as it hangs.
    fn has_room_to_read(&self) -> bool {
        let is_reading_ahead = self.work.sending > self.work.blocking || self.work.sending >= self.work.slots.max(1);
        let may_read = !self.work.lacks_memory && (!is_reading_ahead || self.endpoint.failures_in_a_row == 0);
        self.work.has_unread && self.work.ready == 0 && self.work.in_flight < MOST_IN_FLIGHT && may_read
    }

    /// What there is to do, if the snapshot turns out to allow it.
    fn next_work(&self) -> Option<Action> {
        let may_start = self.work.next_start_in.is_zero();
        // A probe is chosen when it is read, so that waits until it can be sent.
        let may_read = may_start || self.endpoint.failures_in_a_row < PROBED_FROM;
        let nothing_blocks_us = !self.process.cannot_record && (self.recent.has_attempted || self.is_idle());
        if let Some(cleanup) = self.endpoint.cleanup {
            Some(Action::Clean(cleanup))
        } else if self.endpoint.is_on_hold && nothing_blocks_us {
            Some(Action::EndHold)
        } else if self.work.is_recovering && !self.recent.recovery_went_last {
            Some(Action::Recover)
        } else if self.has_free_slot() && may_start {
            Some(Action::Send)
        } else if self.has_room_to_read() && may_read {
            Some(Action::Read)
        } else if self.work.has_rows_in_inbox {
            Some(Action::ReadInbox)
        } else {
            self.work.is_recovering.then_some(Action::Recover)
        }
    }
}

pub(super) fn decide(state: &State, timing: &Timing) -> Action {
    let State { process, endpoint, work, recent } = state;
    let has_had_its_turn = recent.has_new_failure || recent.running_for > timing.turn;
    if process.is_stopping {
        return Action::Stop;
    }
    let is_stuck = work.lacks_memory && work.ready == 0 && work.sending == 0;
    if is_stuck || (process.is_crowded && has_had_its_turn && !endpoint.must_be_disabled) {
        return Action::GiveWay;
    }

    // It is disabled only right after a failure, or when all that is due has been tried. It may have recovered.
    if endpoint.must_be_disabled && recent.has_new_failure {
        return Action::Disable;
    }
    if endpoint.must_be_disabled && state.is_idle() {
        return Action::DisableUnlessEventsWait;
    }

    let next_work = state.next_work();
    if next_work.is_some() || recent.was_woken {
        if !endpoint.is_fresh {
            return Action::Refresh;
        }
        // An attempt that is under way may still count on the longer lease.
        if endpoint.lease_misfit.is_some_and(|misfit| misfit == Misfit::TooShort || work.sending == 0) {
            return Action::ResizeLease;
        }
        // A closed gate does not keep a paused or deleted endpoint from being cleaned up.
        if !endpoint.lease_outlasts_a_request || (!endpoint.gate_is_open && endpoint.cleanup.is_none()) {
            return Action::Stop;
        }
    }
    if let Some(action) = next_work {
        action
    } else if !state.is_idle() {
        Action::Wait((state.has_free_slot() || state.has_room_to_read()).then_some(work.next_start_in))
    } else if endpoint.is_failing || recent.idle_for >= timing.linger {
        Action::Stop
    } else {
        Action::Wait(Some(timing.linger - recent.idle_for))
    }
}
