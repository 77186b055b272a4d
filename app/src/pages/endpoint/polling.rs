//! Keeps an endpoint's page up to date for as long as something on it is about to change.

use std::time::Duration;

use carteiro_model::{Delivery, DeliveryId, RecoveryStatus};

use crate::page_data::EndpointDetail;

const SOONEST: Duration = Duration::from_millis(700);
const LATEST: Duration = Duration::from_secs(15);
/// The chart's counts are written up to four seconds after the log.
const COUNTS_LAG: Duration = Duration::from_secs(6);

fn is_recovering(detail: &EndpointDetail) -> bool {
    detail.recovery.as_ref().is_some_and(|recovery| recovery.status == RecoveryStatus::Running)
}

/// How long to wait before the next poll, if there is to be one.
pub fn next_poll(detail: &EndpointDetail) -> Option<Duration> {
    let (log, now) = (&detail.log, detail.log.read_at);
    let until_change = |delivery: &Delivery| match delivery.next_attempt_at {
        // One that has long been waiting in the queue is not about to change.
        Some(due) => Some(due.since(now).max(now.since(due) / 4)),
        None => delivery.last_attempt_at.filter(|at| now.since(*at) < COUNTS_LAG).map(|_| COUNTS_LAG / 3),
    };
    let deliveries = log.rows().iter().chain(log.opened.as_ref().map(|opened| &opened.delivery));
    let wait = if is_recovering(detail) { Duration::ZERO } else { deliveries.filter_map(until_change).min()? };
    detail.rules.is_open.then(|| wait.clamp(SOONEST, LATEST))
}

/// The `from` of that poll. New rows would move the buttons under the reader's pointer, so only a recovery adds any.
pub fn held_from(detail: &EndpointDetail) -> Option<DeliveryId> {
    detail.log.rows().first().filter(|_| !is_recovering(detail)).map(|newest| newest.id.successor())
}
