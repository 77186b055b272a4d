//! What narrows a log: the text of its search box, and a range of time.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{OnField, Reason, Refusal, Timestamp, limits, text};

const QUOTES: [char; 9] = ['"', '\'', '`', '“', '”', '‘', '’', '«', '»'];

/// What someone typed or pasted to find an event or a delivery. It may be an id of any kind, or any other text.
#[derive(Clone, Debug)]
pub struct Search(String);

impl Search {
    /// `None` when it is blank.
    pub fn parse(typed: Option<&str>) -> Result<Option<Self>, Refusal> {
        let Some(typed) = text::given(typed) else { return Ok(None) };
        match text::line(typed, limits::IDEMPOTENCY_KEY_LENGTH + 2) {
            Err(Reason::TooLong { .. }) => Err(Reason::TooLong { max: limits::SEARCH_LENGTH }.on("search")),
            line => Ok(Some(Self(line.on("search")?.into()))),
        }
    }

    /// Without the quotes that came along when it was copied.
    pub fn as_id(&self) -> &str {
        text::trim(self.0.trim_matches(QUOTES))
    }

    pub fn as_typed(&self) -> &str {
        &self.0
    }

    /// What to look for in bodies, once it is known not to be an id. An id may be longer than this may.
    ///
    /// Double quotes stay, since they are part of JSON. Other quotes are left out only around something like an id.
    pub fn as_text(&self) -> Result<&str, Refusal> {
        let (typed, id) = (self.as_typed(), self.as_id());
        let is_like_an_id = !id.is_empty() && id.chars().all(|it| it.is_alphanumeric() || "_-.:@".contains(it));
        let is_quoted = typed.starts_with(&QUOTES[1..]) && typed.ends_with(&QUOTES[1..]);
        text::line(if is_quoted && is_like_an_id { id } else { typed }, limits::SEARCH_LENGTH).on("search")
    }
}

/// Both of its ends are part of it, and either may be open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeRange {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl TimeRange {
    pub fn new(since: Option<Timestamp>, until: Option<Timestamp>) -> Result<Self, Refusal> {
        match since.zip(until) {
            Some((since, until)) if until < since => Err(Reason::BeforeSince.on("until")),
            _ => Ok(Self { since, until }),
        }
    }

    pub fn parse(since: Option<&str>, until: Option<&str>) -> Result<Self, Refusal> {
        let time = |typed: &str| {
            // In a query string, the `+` of an offset that nobody escaped arrives as a space.
            let with_plus = || typed.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}"));
            typed.parse().or_else(|reason| with_plus().ok_or(reason)?.parse())
        };
        let since = text::given(since).map(time).transpose().on("since")?;
        Self::new(since, text::given(until).map(time).transpose().on("until")?)
    }

    pub fn start(self) -> Timestamp {
        self.since.unwrap_or(Timestamp::EPOCH)
    }

    /// The first instant that is past it.
    pub fn end(self) -> Timestamp {
        self.until.unwrap_or(Timestamp::from_millis(i64::MAX)) + Duration::from_millis(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_go_from_an_id_and_stay_in_a_text() {
        for (typed, id, text) in [
            (" in_1 ", "in_1", "in_1"),
            ("“in_1”", "in_1", "in_1"),
            ("` in_1 `", "in_1", "in_1"),
            (r#""paid""#, "paid", r#""paid""#),
            ("'; drop", "; drop", "'; drop"),
            ("''", "", "''"),
        ] {
            let search = Search::parse(Some(typed)).unwrap().unwrap();
            assert_eq!((search.as_id(), search.as_text().unwrap()), (id, text));
        }
    }
}
