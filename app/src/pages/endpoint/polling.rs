//! Keeps an endpoint's page up to date for as long as something on it is about to change.

use std::time::Duration;

use carteiro_model::{Delivery, DeliveryId, Recovery, RecoveryStatus};

use crate::{
    page_data::EndpointDetail,
    pages::delivery_state::{POLLS, until_next_attempt},
};

/// The chart's counts are written up to four seconds after the log.
const COUNTS_LAG: Duration = Duration::from_secs(6);
/// For a recovery whose pending deliveries may not be among the rows.
const WHILE_SENDING: Duration = Duration::from_secs(3);

fn is_recovering(detail: &EndpointDetail) -> bool {
    detail.recovery.as_ref().is_some_and(|recovery| recovery.status == RecoveryStatus::Running)
}

/// How long to wait before the next poll, if there is to be one.
pub fn next_poll(detail: &EndpointDetail) -> Option<Duration> {
    let (log, now) = (&detail.log, detail.log.read_at);
    let until_counted =
        |it: &Delivery| it.last_attempt_at.filter(|at| now.since(*at) < COUNTS_LAG).map(|_| COUNTS_LAG / 3);
    let deliveries = log.rows().iter().chain(log.opened.as_ref().map(|opened| &opened.logged.delivery));
    let deliveries = deliveries.chain(detail.blocking.iter().map(|blocking| &blocking.delivery));
    let waits = deliveries.filter_map(|delivery| until_next_attempt(delivery, now).or(until_counted(delivery)));
    let sending = detail.recovery.as_ref().is_some_and(Recovery::is_active).then_some(WHILE_SENDING);
    let wait = if is_recovering(detail) { Duration::ZERO } else { waits.chain(sending).min()? };
    detail.rules.is_open.then(|| wait.clamp(POLLS.0, POLLS.1))
}

/// The `from` of that poll. New rows would move the buttons under the reader's pointer, so only a recovery adds any.
pub fn held_from(detail: &EndpointDetail) -> Option<DeliveryId> {
    detail.log.rows().first().filter(|_| !is_recovering(detail)).map(|newest| newest.id.successor())
}
