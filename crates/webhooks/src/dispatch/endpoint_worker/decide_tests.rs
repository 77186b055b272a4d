use std::time::Duration;

use super::decide::{Action::*, *};
use crate::{
    Timing,
    endpoints::{Cleanup, PROBED_FROM},
};

const SECOND: Duration = Duration::from_secs(1);

/// The decision for a healthy endpoint with two slots, a fresh snapshot and no work, after `change`.
fn after(change: impl FnOnce(&mut State)) -> Action {
    let endpoint =
        Endpoint { is_fresh: true, lease_outlasts_a_request: true, gate_is_open: true, ..Default::default() };
    let mut state = State { endpoint, work: Work { slots: 2, ..Work::default() }, ..State::default() };
    change(&mut state);
    decide(&state, &Timing::default())
}

fn with(ready: usize, sending: usize) -> Work {
    Work { ready, sending, in_flight: ready + sending, slots: 2, ..Work::default() }
}

fn unread(work: Work) -> Work {
    Work { has_unread: true, ..work }
}

#[test]
fn it_reads_then_sends_then_waits_for_a_slot() {
    assert_eq!(after(|it| it.work = unread(with(0, 0))), Read);
    assert_eq!(after(|it| it.work = unread(with(5, 1))), Send);
    assert_eq!(after(|it| it.work = unread(with(5, 2))), Wait(None));
    assert_eq!(after(|it| it.work = Work { has_rows_in_inbox: true, ..with(5, 2) }), ReadInbox);
}

#[test]
fn it_reads_ahead_only_while_healthy_and_below_the_limit() {
    assert_eq!(after(|it| it.work = unread(with(0, 2))), Read);
    assert_eq!(after(|it| (it.work, it.endpoint.failures_in_a_row) = (unread(with(0, 1)), 1)), Wait(None));
    assert_eq!(after(|it| it.work = Work { in_flight: MOST_IN_FLIGHT, ..unread(with(0, 0)) }), Wait(None));
}

#[test]
fn nothing_is_done_on_a_stale_snapshot_and_none_is_taken_for_nothing() {
    for work in [unread(with(0, 0)), with(1, 0), Work { has_rows_in_inbox: true, ..with(0, 0) }] {
        assert_eq!(after(|it| (it.work, it.endpoint.is_fresh) = (work, false)), Refresh);
    }
    assert_eq!(after(|it| (it.work, it.endpoint.is_fresh) = (with(5, 2), false)), Wait(None));
}

#[test]
fn a_wake_up_is_checked_for_a_pause_even_when_every_slot_hangs() {
    let woken = |it: &mut State| (it.work, it.recent.was_woken, it.endpoint.is_fresh) = (with(5, 2), true, false);
    assert_eq!(after(woken), Refresh);
    let paused = Some(Cleanup::Cancel);
    assert_eq!(after(|it| (it.work, it.endpoint.cleanup) = (with(5, 2), paused)), Clean(Cleanup::Cancel));
}

#[test]
fn a_short_lease_stops_everything_and_a_closed_gate_all_but_cleanup() {
    let purge = Some(Cleanup::Purge);
    assert_eq!(after(|it| (it.work, it.endpoint.lease_outlasts_a_request) = (with(1, 0), false)), Stop);
    assert_eq!(after(|it| (it.endpoint.cleanup, it.endpoint.lease_outlasts_a_request) = (purge, false)), Stop);
    assert_eq!(after(|it| (it.work, it.endpoint.gate_is_open) = (with(1, 0), false)), Stop);
    assert_eq!(after(|it| (it.endpoint.cleanup, it.endpoint.gate_is_open) = (purge, false)), Clean(Cleanup::Purge));
}

#[test]
fn a_rate_limit_delays_sending_and_probing_delays_reading_too() {
    let paced = |work| Work { next_start_in: SECOND, ..work };
    assert_eq!(after(|it| it.work = paced(with(1, 0))), Wait(Some(SECOND)));
    assert_eq!(after(|it| it.work = paced(unread(with(0, 0)))), Read);
    let probed = |it: &mut State| (it.work, it.endpoint.failures_in_a_row) = (paced(unread(with(0, 0))), PROBED_FROM);
    assert_eq!(after(probed), Wait(Some(SECOND)));
}

#[test]
fn it_is_disabled_after_a_failure_or_when_idle_but_never_with_a_delivery_untried() {
    let failing = |work: Work, has_new_failure| {
        after(|it| (it.work, it.recent.has_new_failure, it.endpoint.must_be_disabled) = (work, has_new_failure, true))
    };
    assert_eq!(failing(unread(with(0, 0)), true), Disable);
    assert_eq!(failing(unread(with(0, 0)), false), Read);
    assert_eq!(failing(with(0, 1), false), Wait(None));
    assert_eq!(failing(with(0, 0), false), DisableUnlessEventsWait);
}

#[test]
fn a_hold_ends_only_once_an_attempt_has_been_made_or_nothing_is_due() {
    let held = |work: Work, has_attempted| {
        after(|it| (it.work, it.recent.has_attempted, it.endpoint.is_on_hold) = (work, has_attempted, true))
    };
    assert_eq!([held(with(1, 0), false), held(with(1, 0), true), held(with(0, 0), false)], [Send, EndHold, EndHold]);
}

#[test]
fn a_hold_does_not_end_while_outcomes_cannot_be_stored() {
    let unrecorded = |it: &mut State| {
        (it.work, it.recent.has_attempted, it.endpoint.is_on_hold) = (with(1, 0), true, true);
        it.process.cannot_record = true;
    };
    assert_eq!(after(unrecorded), Send);
}

#[test]
fn a_recovery_and_sending_take_turns() {
    let recovering = |work, recovery_went_last| {
        after(|it| (it.work, it.recent.recovery_went_last) = (Work { is_recovering: true, ..work }, recovery_went_last))
    };
    assert_eq!([recovering(with(1, 0), false), recovering(with(1, 0), true)], [Recover, Send]);
    assert_eq!(recovering(with(1, 2), true), Recover);
}

#[test]
fn it_lingers_when_idle_unless_it_is_failing() {
    let linger = Timing::default().linger;
    assert_eq!(after(|it| it.recent.idle_for = SECOND), Wait(Some(linger - SECOND)));
    assert_eq!(after(|it| it.recent.idle_for = linger), Stop);
    assert_eq!(after(|it| it.endpoint.is_failing = true), Stop);
}

#[test]
fn with_no_memory_for_a_body_it_waits_for_its_own_attempts_or_else_gives_way() {
    let lacking = |work| after(|it| it.work = Work { lacks_memory: true, ..unread(work) });
    assert_eq!([lacking(with(1, 0)), lacking(with(0, 1)), lacking(with(0, 0))], [Send, Wait(None), GiveWay]);
}

#[test]
fn a_busy_endpoint_gives_way_to_waiting_ones_when_it_fails_or_has_had_its_turn() {
    let crowded = |recent| after(|it| (it.work, it.process.is_crowded, it.recent) = (with(1, 0), true, recent));
    assert_eq!(crowded(Recent::default()), Send);
    assert_eq!(crowded(Recent { has_new_failure: true, ..Recent::default() }), GiveWay);
    assert_eq!(crowded(Recent { running_for: Timing::default().turn + SECOND, ..Recent::default() }), GiveWay);
    assert_eq!(after(|it| (it.work, it.process.is_stopping) = (with(1, 0), true)), Stop);
}

#[test]
fn a_lease_is_lengthened_before_any_attempt_and_shortened_only_between_them() {
    let with_misfit =
        |misfit, sending| after(|it| (it.work, it.endpoint.lease_misfit) = (with(1, sending), Some(misfit)));
    assert_eq!([0, 1].map(|sending| with_misfit(Misfit::TooShort, sending)), [ResizeLease; 2]);
    assert_eq!([0, 1].map(|sending| with_misfit(Misfit::TooLong, sending)), [ResizeLease, Send]);
}
