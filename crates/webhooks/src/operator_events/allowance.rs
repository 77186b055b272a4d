//! Limits the events of one kind about one thing. The first ten in an hour are sent at once. One more, at the end of
//! that hour, counts all the rest.

use std::time::Duration;

use carteiro_model::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const PERIOD: Duration = Duration::from_hours(1);
pub(crate) const EVENTS_IN_A_PERIOD: u32 = 10;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Allowance {
    period_ends: Option<Timestamp>,
    sent: u32,
    /// How many things the events that were held back stand for, and the `data` of the last of them, as JSON.
    held: Option<(i64, String)>,
}

impl Allowance {
    /// `data` stands for `count` things. Returns the `data` of each event that is to be sent now.
    pub fn take(&mut self, mut data: Value, count: u32, now: Timestamp) -> Vec<Value> {
        let mut due = Vec::from_iter(self.release(now));
        if self.period_ends.is_none_or(|end| end <= now) {
            *self = Self { period_ends: Some(now + PERIOD), sent: 0, held: None };
        }
        if self.sent < EVENTS_IN_A_PERIOD {
            self.sent += 1;
            data["count"] = count.into();
            due.push(data);
        } else {
            self.held = Some((self.held.as_ref().map_or(0, |held| held.0) + i64::from(count), data.to_string()));
        }
        due
    }

    /// The `data` of the event that counts those which were held back, once it is due.
    pub fn release(&mut self, now: Timestamp) -> Option<Value> {
        self.due_at().filter(|due_at| *due_at <= now)?;
        let (count, last) = self.held.take()?;
        let mut data: Value = serde_json::from_str(&last).ok()?;
        data["count"] = count.into();
        Some(data)
    }

    pub fn due_at(&self) -> Option<Timestamp> {
        self.period_ends.filter(|_| self.held.is_some())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_million_in_a_day_are_eleven_events_an_hour_and_are_all_counted() {
        let (mut allowance, mut sent) = (Allowance::default(), Vec::new());
        for second in (0..86_400).step_by(10) {
            sent.extend(allowance.take(json!({}), 116, Timestamp::EPOCH + Duration::from_secs(second)));
        }
        assert_eq!(allowance.release(Timestamp::EPOCH + (PERIOD * 24 - Duration::from_millis(1))), None);
        sent.extend(allowance.release(Timestamp::EPOCH + PERIOD * 24));
        assert_eq!(sent.len(), 24 * 11);
        assert_eq!(sent.iter().filter_map(|data| data["count"].as_u64()).sum::<u64>(), 8_640 * 116);
        assert_eq!(allowance.due_at(), None);
    }
}
