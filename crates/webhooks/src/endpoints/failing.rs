//! An endpoint's record of unresolved failure, and when that record switches it off.

use bson::{Document, doc};
use carteiro_model::{Attempt, DisabledReason, ErrorCode, EventId, Failure, Timestamp, profile::Profile};
use serde::{Deserialize, Serialize};

/// After this many failures in a row, an endpoint is only probed.
pub(crate) const PROBED_FROM: u32 = 20;
const SERIOUS_FROM: u32 = 3;

/// Matches the endpoints that have such a record, be they on or off.
pub(crate) fn has_failure() -> Document {
    doc! { "failing.latest": { "$exists": true } }
}

/// Matches the enabled endpoints that have such a record.
pub(crate) fn is_failing() -> Document {
    doc! { "enabled": true, "failing.openSince": { "$exists": true } }
}

/// One success removes it, and so does enabling the endpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Failing {
    pub latest: Failure,
    /// When it began, by the endpoint's open time.
    open_since: Timestamp,
    /// It stops at [`PROBED_FROM`], so that more of the same changes nothing and costs no write.
    pub in_a_row: u32,
    /// The different events that have run out of attempts, as far as the profile counts them.
    exhausted: Vec<EventId>,
}

impl Failing {
    /// The record that follows `attempt`, which began at `open_time`.
    pub fn after(before: Option<Self>, attempt: &Attempt, open_time: Timestamp) -> Option<Self> {
        let latest = Failure { since: attempt.at, error_code: attempt.error_code?, http_status: attempt.http_status };
        Some(match before {
            None => Self { latest, open_since: open_time, in_a_row: 1, exhausted: Vec::new() },
            Some(before) => Self {
                latest: Failure { since: before.latest.since, ..latest },
                in_a_row: (before.in_a_row + 1).min(PROBED_FROM),
                ..before
            },
        })
    }

    /// A stray error is not, and must not leave the endpoint waiting among those that hang.
    pub fn is_serious(&self) -> bool {
        self.in_a_row >= SERIOUS_FROM || self.latest.error_code == ErrorCode::Timeout
    }

    pub fn note_exhausted(&mut self, event: EventId, profile: &Profile) {
        if self.exhausted.len() < profile.disable_after_exhausted.unwrap_or(0) && !self.exhausted.contains(&event) {
            self.exhausted.push(event);
        }
    }

    /// Why the endpoint is to be switched off, if it is.
    pub fn doom(&self, profile: &Profile, open_time: Timestamp) -> Option<DisabledReason> {
        let is_gone = self.latest.error_code == ErrorCode::HttpStatus && self.latest.http_status == Some(410);
        if is_gone && profile.disable_on_gone {
            Some(DisabledReason::Gone)
        } else if profile.disable_after_exhausted.is_some_and(|most| self.exhausted.len() >= most) {
            Some(DisabledReason::Exhausted)
        } else if profile.disable_after_failing.is_some_and(|longest| open_time.since(self.open_since) >= longest) {
            Some(DisabledReason::Failing)
        } else {
            None
        }
    }
}
