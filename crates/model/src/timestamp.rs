use std::{
    fmt,
    ops::{Add, Sub},
    str::FromStr,
    time::Duration,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use crate::Reason;

/// An instant in whole milliseconds, which is all that MongoDB keeps. Shown as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

/// The last instant of the year 9999, where RFC 3339 ends.
const LAST_MILLIS: i64 = 253_402_300_799_999;

impl Timestamp {
    pub const EPOCH: Self = Self(0);

    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, LAST_MILLIS))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn seconds(self) -> i64 {
        self.0 / 1000
    }

    /// Zero when `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).try_into().unwrap_or(0))
    }

    /// The instant whose reading in UTC is this one's reading in a zone that is `minutes` ahead.
    pub fn shifted(self, minutes: i32) -> Self {
        Self::from_millis(self.0 + i64::from(minutes) * 60_000)
    }

    pub fn calendar(self) -> OffsetDateTime {
        OffsetDateTime::UNIX_EPOCH + time::Duration::milliseconds(self.0)
    }
}

fn whole_millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self::from_millis(self.0.saturating_add(whole_millis(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self::from_millis(self.0.saturating_sub(whole_millis(duration)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calendar = self.calendar();
        let (year, month, day) = calendar.to_calendar_date();
        let (hour, minute, second, milli) = calendar.to_hms_milli();
        write!(f, "{year:04}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z", u8::from(month))
    }
}

impl FromStr for Timestamp {
    type Err = Reason;

    fn from_str(text: &str) -> Result<Self, Reason> {
        let parsed = OffsetDateTime::parse(crate::text::trim(text), &Rfc3339).map_err(|_| Reason::BadTime)?;
        Ok(Self::from_millis(parsed.unix_timestamp() * 1000 + i64::from(parsed.millisecond())))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[cfg(feature = "bson")]
        if !serializer.is_human_readable() {
            return bson::DateTime::from_millis(self.0).serialize(serializer);
        }
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[cfg(feature = "bson")]
        if !deserializer.is_human_readable() {
            return bson::DateTime::deserialize(deserializer).map(|date| Self::from_millis(date.timestamp_millis()));
        }
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[cfg(feature = "bson")]
impl From<Timestamp> for bson::Bson {
    fn from(timestamp: Timestamp) -> Self {
        bson::DateTime::from_millis(timestamp.0).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn always_shows_three_decimals_in_utc() {
        for typed in ["2026-10-13T12:00:00Z", " 2026-10-13t09:00:00-03:00 ", "2026-10-13T17:30:00.0009+05:30"] {
            assert_eq!(typed.parse::<Timestamp>().unwrap().to_string(), "2026-10-13T12:00:00.000Z");
        }
    }

    #[test]
    fn stays_within_what_it_can_show() {
        assert_eq!((Timestamp::EPOCH + Duration::MAX).to_string(), "9999-12-31T23:59:59.999Z");
        assert_eq!(Timestamp::from_millis(5) - Duration::MAX, Timestamp::EPOCH);
    }
}
