//! The values of a profile that have rules of their own. Each error ends with its fix.

use std::time::Duration;

use serde::Deserialize;
use toml::Value;

use crate::{
    limits,
    profile::{Profile, ResponseCapture},
    text::check_key,
};

const LONGEST_PERIOD: Duration = Duration::from_hours(365 * 24);
/// An endpoint's record lists the events that it counts.
const MOST_EXHAUSTED: i64 = 1_000;

fn duration(value: &Value, longest: Duration) -> Result<Duration, String> {
    let fix = r#"write one such as "30s", "5m", "1h 30m" or "3d""#;
    match value.as_str().map(|text| humantime::parse_duration(text.trim())) {
        Some(Ok(duration)) if duration <= longest => Ok(duration),
        // Its `M` is months, which is the likeliest way to get here.
        Some(Ok(_)) => Err(format!("{value} is over the limit of {} hours; {fix}", longest.as_secs() / 3600)),
        _ => Err(format!("{value} is not a duration; {fix}")),
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Wait(pub Duration);

impl TryFrom<Value> for Wait {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let wait = Some(duration(&value, Profile::RETRY_WINDOW)?).filter(|wait| !wait.is_zero());
        wait.map(Self).ok_or_else(|| r#"a wait cannot be zero; write one such as "1s""#.into())
    }
}

/// A duration, or else `false` or zero for none.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Period(Option<Duration>);

impl TryFrom<Value> for Period {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if value.as_bool() == Some(false) {
            return Ok(Self(None));
        }
        let period = duration(&value, LONGEST_PERIOD).map_err(|advice| advice + ", or false for none")?;
        Ok(Self((!period.is_zero()).then_some(period)))
    }
}

impl From<Period> for Option<Duration> {
    fn from(period: Period) -> Self {
        period.0
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Capture(pub ResponseCapture);

impl TryFrom<Value> for Capture {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.as_str() {
            Some("none") => Ok(Self(ResponseCapture::None)),
            Some("failures") => Ok(Self(ResponseCapture::Failures)),
            Some("all") => Ok(Self(ResponseCapture::All)),
            _ => Err(format!(r#"{value} is not one of "none", "failures" and "all""#)),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Retention(pub Duration);

impl TryFrom<Value> for Retention {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let (day, most) = (Duration::from_hours(24), limits::RETENTION_DAYS);
        let retention = duration(&value, day * most).ok().filter(|retention| *retention >= day);
        retention.map(Self).ok_or_else(|| format!(r#"{value} is not from 1 to {most} days; write one such as "7d""#))
    }
}

/// A number, or `false` for none.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Count(Option<usize>);

impl TryFrom<Value> for Count {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::Boolean(false) => Ok(Self(None)),
            Value::Integer(count @ 1..=MOST_EXHAUSTED) => Ok(Self(Some(count as usize))),
            _ => Err(format!("{value} is not a count; write a number from 1 to {MOST_EXHAUSTED}, or false for never")),
        }
    }
}

impl From<Count> for Option<usize> {
    fn from(count: Count) -> Self {
        count.0
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct HeaderPrefix(String);

impl TryFrom<String> for HeaderPrefix {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let prefix = text.trim().trim_end_matches('-');
        if check_key(prefix).is_err() {
            Err(format!(r#"{text:?} cannot begin a header's name; use up to 64 letters, digits and `-`, as in "Acme""#))
        } else if prefix.eq_ignore_ascii_case("webhook") {
            Err(r#"it would collide with the standard `webhook-signature`; use your brand, as in "Acme""#.into())
        } else {
            Ok(Self(prefix.into()))
        }
    }
}

impl From<HeaderPrefix> for String {
    fn from(prefix: HeaderPrefix) -> Self {
        prefix.0
    }
}
