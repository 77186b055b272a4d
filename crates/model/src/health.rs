//! How an endpoint has been doing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{ErrorCode, ErrorDetail, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// The first failure since the last success.
    pub since: Timestamp,
    /// These three are from the latest one.
    pub error_code: ErrorCode,
    pub error_detail: Option<ErrorDetail>,
    pub http_status: Option<u16>,
}

/// The attempts of one hour.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hour {
    pub start: Timestamp,
    pub succeeded: u32,
    pub failed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub failure: Option<Failure>,
    /// The last 24, oldest first.
    pub hours: Vec<Hour>,
}

impl Health {
    /// Raises the counts so that they take in `attempts`, each of which is a time and whether it succeeded. The stored
    /// counts lag a few seconds behind the log.
    pub fn include(&mut self, attempts: &[(Timestamp, bool)]) {
        for hour in &mut self.hours {
            let times = hour.start..hour.start + Duration::from_hours(1);
            let count =
                |outcome| attempts.iter().filter(|(at, it)| times.contains(at) && *it == outcome).count() as u32;
            (hour.succeeded, hour.failed) = (hour.succeeded.max(count(true)), hour.failed.max(count(false)));
        }
    }

    pub fn succeeded(&self) -> u64 {
        self.hours.iter().map(|hour| u64::from(hour.succeeded)).sum()
    }

    pub fn failed(&self) -> u64 {
        self.hours.iter().map(|hour| u64::from(hour.failed)).sum()
    }

    /// As a percentage with one decimal. It is rounded down, so that 100 means no failure at all.
    pub fn success_rate(&self) -> Option<f64> {
        (self.succeeded() * 1000).checked_div(self.succeeded() + self.failed()).map(|tenths| tenths as f64 / 10.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_keeps_the_rate_under_a_hundred() {
        let rate = |succeeded, failed| {
            Health { failure: None, hours: vec![Hour { start: Timestamp::EPOCH, succeeded, failed }] }.success_rate()
        };
        assert_eq!([rate(0, 0), rate(5, 0), rate(99_999, 1), rate(2, 1)], [None, Some(100.0), Some(99.9), Some(66.6)]);
    }
}
