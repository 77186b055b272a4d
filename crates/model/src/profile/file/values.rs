//! The values of a profile that have rules of their own. Each error ends with its fix.

use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, de};
use toml::Value;

use crate::{
    Scope, limits,
    profile::{Profile, ResponseCapture},
    text::check_key,
};

const LONGEST_PERIOD: Duration = Duration::from_hours(365 * 24);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60);
/// An endpoint's record lists the events that it counts.
const MOST_EXHAUSTED: i64 = 1_000;

/// The shortest text that a file can have for it.
pub(in crate::profile) fn as_written(duration: Duration) -> String {
    humantime::format_duration(duration).to_string().replace("days", "d").replace("day", "d")
}

/// `examples` must all be within `longest`.
fn duration(value: &Value, longest: Duration, examples: &str) -> Result<Duration, String> {
    match value.as_str().map(|text| humantime::parse_duration(text.trim())) {
        Some(Ok(duration)) if duration <= longest => Ok(duration),
        // Its `M` is months, which is the likeliest way to get here.
        Some(Ok(_)) => {
            let limit = match longest.as_secs() {
                seconds @ ..86_400 => format!("{seconds} seconds"),
                seconds => format!("{} days", seconds / 86_400),
            };
            Err(format!("{value} is over the limit of {limit}; write one such as {examples}"))
        }
        _ => Err(format!("{value} is not a duration; write one such as {examples}")),
    }
}

fn nonzero(duration: Duration, example: &str) -> Result<Duration, String> {
    Some(duration).filter(|it| !it.is_zero()).ok_or(format!("it cannot be zero; write one such as {example}"))
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Wait(pub Duration);

impl TryFrom<Value> for Wait {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let wait = duration(&value, Profile::LONGEST_RETRY_WINDOW, r#""30s", "5m" or "1h 30m""#)?;
        nonzero(wait, r#""1s""#).map(Self)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Window(pub Duration);

impl TryFrom<Value> for Window {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        nonzero(duration(&value, Profile::LONGEST_RETRY_WINDOW, r#""24h""#)?, r#""24h""#).map(Self)
    }
}

/// Whole seconds, as an endpoint's own is.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Timeout(pub Duration);

impl TryFrom<Value> for Timeout {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match nonzero(duration(&value, LONGEST_TIMEOUT, r#""30s""#)?, r#""30s""#)? {
            timeout if timeout.subsec_nanos() == 0 => Ok(Self(timeout)),
            _ => Err(format!(r#"{value} is not a whole number of seconds; write one such as "30s""#)),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Payload(pub usize);

impl TryFrom<Value> for Payload {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let parsed = value.as_str().and_then(|text| text.trim().parse::<ByteSize>().ok()?.as_u64().try_into().ok());
        let bytes = parsed.or(value.as_integer().and_then(|bytes| bytes.try_into().ok()));
        let bytes = bytes.filter(|bytes| (1024..=limits::LARGEST_DATA_SIZE).contains(bytes));
        bytes
            .map(Self)
            .ok_or_else(|| format!(r#"{value} is not a size from 1 KiB to 1 MiB; write one such as "512KiB""#))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct SecretSize(pub usize);

impl TryFrom<Value> for SecretSize {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let (least, most) = (limits::SECRET_SIZE, limits::LARGEST_SECRET_SIZE);
        let bytes = value.as_integer().and_then(|bytes| bytes.try_into().ok());
        let bytes = bytes.filter(|bytes| (least..=most).contains(bytes));
        bytes
            .map(Self)
            .ok_or_else(|| format!("{value} is not a number from {least} to {most}; write one such as {most}"))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct WebhooksScope(pub Scope);

impl TryFrom<Value> for WebhooksScope {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let scope = Scope::deserialize(value).ok().filter(|scope| Scope::WebhooksManage.covers(*scope));
        scope.map(Self).ok_or(r#"choose "webhooks:read", "webhooks:write" or "webhooks:manage""#)
    }
}

/// One of a few names. A value of any other type is told what they are too, which `toml` would not do.
#[derive(Clone, Copy)]
pub(super) struct Choice<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = match Value::deserialize(deserializer)? {
            Value::String(name) => name.trim().into(),
            table @ Value::Table(_) => table,
            other => other.to_string().into(),
        };
        T::deserialize(value).map(Self).map_err(|error| de::Error::custom(error.message()))
    }
}

/// A value, or `false` to take back the one that is inherited.
pub(super) struct Removable<T>(pub Option<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Removable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Boolean(false) => Ok(Self(None)),
            value => T::deserialize(value).map(Some).map(Self).map_err(|error| de::Error::custom(error.message())),
        }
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
        let period = duration(&value, LONGEST_PERIOD, r#""30s", "5m", "1h 30m" or "3d""#)
            .map_err(|advice| advice + ", or false for none")?;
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
        let retention = duration(&value, day * most, "").ok().filter(|retention| *retention >= day);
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
pub(super) struct HeaderPrefix(pub String);

impl TryFrom<String> for HeaderPrefix {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let prefix = text.trim().trim_end_matches('-');
        if check_key(prefix).is_err() {
            Err(format!(r#"{text:?} cannot begin a header's name; use up to 64 letters, digits and `-`, as in "Acme""#))
        } else if prefix.eq_ignore_ascii_case("webhook") {
            Err(r#"it would collide with the standard `webhook-signature`; use your brand, as in "Acme", or false for none"#.into())
        } else {
            Ok(Self(prefix.into()))
        }
    }
}
