//! When the operator hears that an endpoint is failing, and that it has recovered.
//!
//! The two always alternate, and are sent at once. An endpoint that fails again within an hour of recovering is
//! *flapping*. Its spell then lasts until it has gone an hour without failing, however often it succeeds meanwhile.

use std::time::Duration;

use carteiro_model::Timestamp;
use serde::{Deserialize, Serialize};

const QUIET_FOR: Duration = Duration::from_hours(1);

/// What the operator has last been told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Spell {
    #[default]
    None,
    Failing {
        since: Timestamp,
        flapping: bool,
    },
    /// It is flapping and has succeeded, which counts as a recovery at `until`.
    Settling {
        since: Timestamp,
        until: Timestamp,
    },
    Recovered {
        at: Timestamp,
    },
}

impl Spell {
    /// If a spell begins, this returns whether the endpoint is flapping.
    pub fn fail(&mut self, since: Timestamp, now: Timestamp) -> Option<bool> {
        let flapping = match *self {
            Self::None => false,
            Self::Recovered { at } => now.since(at) < QUIET_FOR,
            Self::Failing { .. } => return None,
            Self::Settling { since, .. } => {
                *self = Self::Failing { since, flapping: true };
                return None;
            }
        };
        *self = Self::Failing { since, flapping };
        Some(flapping)
    }

    /// If the spell ends, this returns when it began.
    pub fn succeed(&mut self, now: Timestamp) -> Option<Timestamp> {
        let Self::Failing { since, flapping } = *self else { return None };
        *self = if flapping { Self::Settling { since, until: now + QUIET_FOR } } else { Self::Recovered { at: now } };
        (!flapping).then_some(since)
    }

    /// The same, for the time that has passed.
    pub fn settle(&mut self, now: Timestamp) -> Option<Timestamp> {
        let Self::Settling { since, until } = *self else { return None };
        (until <= now).then(|| {
            *self = Self::Recovered { at: until };
            since
        })
    }

    pub fn due_at(self) -> Option<Timestamp> {
        if let Self::Settling { until, .. } = self { Some(until) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is sent for an endpoint that fails and succeeds in turn at these minutes, by the end of the second day.
    fn told(minutes: impl IntoIterator<Item = u64>) -> Vec<&'static str> {
        let (mut spell, mut told) = (Spell::None, Vec::new());
        let time = |minute| Timestamp::EPOCH + Duration::from_mins(minute);
        for (index, now) in minutes.into_iter().map(time).enumerate() {
            told.extend(spell.settle(now).map(|_| "recovered"));
            told.extend(match index % 2 {
                0 => spell.fail(now, now).map(|flapping| if flapping { "flapping" } else { "failing" }),
                _ => spell.succeed(now).map(|_| "recovered"),
            });
        }
        told.extend(spell.settle(time(48 * 60)).map(|_| "recovered"));
        told
    }

    #[test]
    fn spells_that_are_an_hour_apart_are_each_told() {
        assert_eq!(told([0, 1, 61, 62]), ["failing", "recovered", "failing", "recovered"]);
    }

    #[test]
    fn a_day_of_flapping_is_four_events() {
        assert_eq!(told(0..24 * 60), ["failing", "recovered", "flapping", "recovered"]);
    }

    #[test]
    fn one_that_flaps_and_then_stays_down_has_not_recovered() {
        assert_eq!(told([0, 1, 2, 3, 62]), ["failing", "recovered", "flapping"]);
    }
}
