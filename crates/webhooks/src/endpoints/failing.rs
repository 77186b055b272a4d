//! An endpoint's record of unresolved failure, and when that record switches it off.

use bson::{Document, doc};
use carteiro_model::{
    Attempt, DisabledReason, ErrorCode, ErrorDetail, EventId, Failure, NoticeId, Timestamp, profile::Profile,
};
use serde::{Deserialize, Serialize};

use crate::destination;

/// After this many failures in a row, an endpoint is only probed: it gets one request a second.
pub(crate) const PROBED_FROM: u32 = 20;
const SERIOUS_FROM: u32 = 3;

/// Matches the endpoints that have such a record, be they on or off.
pub(crate) fn has_failure() -> Document {
    doc! { "failing.latest": { "$exists": true } }
}

/// The keys of the index that has only those.
pub(crate) fn by_failure() -> Document {
    doc! { "_id": 1, "enabled": 1 }
}

/// Matches the enabled endpoints that have such a record.
pub(crate) fn is_failing() -> Document {
    doc! { "enabled": true, "failing.openSince": { "$exists": true } }
}

/// Matches the endpoints whose owners have yet to be told of a [`Notice`].
pub(crate) fn has_notice() -> Document {
    doc! { "notices.id": { "$exists": true } }
}

/// Says that an endpoint was switched off, and why. The write that switches it off adds this to its `notices`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Notice {
    pub id: NoticeId,
    pub reason: DisabledReason,
    pub failure: Failure,
}

/// One success removes it, and so does enabling the endpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FailureRecord {
    pub latest: Failure,
    /// The endpoint's service time at the first failure.
    #[serde(rename = "openSince")]
    began_at: Timestamp,
    /// It stops counting at [`PROBED_FROM`], so that further failures of the same kind need no write.
    pub in_a_row: u32,
    /// The different events that have run out of attempts, as far as the profile counts them.
    exhausted: Vec<EventId>,
}

impl FailureRecord {
    /// The record that follows `attempt`, which began at `service_time`.
    pub fn after(before: Option<Self>, attempt: &Attempt, service_time: Timestamp) -> Option<Self> {
        let Attempt { at, error_code, error_detail, http_status, .. } = *attempt;
        let latest = Failure { since: at, error_code: error_code?, error_detail, http_status };
        Some(match before {
            None => Self { latest, began_at: service_time, in_a_row: 1, exhausted: Vec::new() },
            Some(before) => Self {
                latest: Failure { since: before.latest.since, ..latest },
                in_a_row: (before.in_a_row + 1).min(PROBED_FROM),
                ..before
            },
        })
    }

    /// Whether the endpoint must share the small budget of those that fail. One or two quick errors are not enough.
    pub fn is_serious(&self) -> bool {
        let has_hung = self.latest.error_code == ErrorCode::Timeout
            || matches!(self.latest.error_detail, Some(ErrorDetail::ConnectionTimeout | ErrorDetail::DnsTimeout));
        has_hung || self.in_a_row >= SERIOUS_FROM
    }

    /// Whether the operator is to hear of it.
    pub fn is_spell(&self) -> bool {
        self.in_a_row >= SERIOUS_FROM
    }

    pub fn note_exhausted(&mut self, event: EventId, profile: &Profile) {
        if self.exhausted.len() < profile.disable_after_exhausted.unwrap_or(0) && !self.exhausted.contains(&event) {
            self.exhausted.push(event);
        }
    }

    /// Why the endpoint is to be switched off, if it is.
    pub fn disable_reason(&self, profile: &Profile, service_time: Timestamp) -> Option<DisabledReason> {
        if destination::is_gone(&self.latest) && profile.disable_on_gone {
            Some(DisabledReason::Gone)
        } else if profile.disable_after_exhausted.is_some_and(|most| self.exhausted.len() >= most) {
            Some(DisabledReason::Exhausted)
        } else if profile.disable_after_failing.is_some_and(|longest| service_time.since(self.began_at) >= longest) {
            Some(DisabledReason::Failing)
        } else {
            None
        }
    }
}
