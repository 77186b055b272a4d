use std::{
    fmt::{self, Display},
    str::FromStr,
};

use serde::{Deserialize, Serialize};

use crate::{OnField, Reason, Refusal, Timestamp, limits, text};

/// Part of a list, newest first. The list goes on for as long as there is a cursor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub data: Vec<T>,
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub fn map<View>(self, view: impl FnMut(T) -> View) -> Page<View> {
        Page { data: self.data.into_iter().map(view).collect(), next_cursor: self.next_cursor }
    }
}

/// The page that ends where another begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviousPage {
    /// `None` for the list's first page.
    pub cursor: Option<String>,
}

/// A place in a list whose rows are ordered by a time, since their ids do not say how old they are.
pub struct TimeCursor<Id>(pub Timestamp, pub Id);

impl<Id: Display> Display for TimeCursor<Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0.millis(), self.1)
    }
}

impl<Id: FromStr<Err = Reason>> FromStr for TimeCursor<Id> {
    type Err = Reason;

    fn from_str(text: &str) -> Result<Self, Reason> {
        let (millis, id) = text.split_once('.').ok_or(Reason::BadCursor)?;
        Ok(Self(Timestamp::from_millis(millis.parse().map_err(|_| Reason::BadCursor)?), id.parse()?))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PageRequest<Id> {
    /// Only rows older than this one.
    pub before: Option<Id>,
    pub limit: usize,
}

impl<Id: FromStr + Display> PageRequest<Id> {
    pub fn parse(cursor: Option<&str>, limit: Option<&str>) -> Result<Self, Refusal> {
        let before = text::given(cursor).map(str::parse).transpose().map_err(|_| Reason::BadCursor.on("cursor"))?;
        let limit = text::given(limit).map_or(limits::DEFAULT_PAGE.into(), |limit| limit.parse().unwrap_or(0));
        Ok(Self { before, limit: text::number_up_to(limit, limits::PAGE).on("limit")? as usize })
    }

    /// How many rows to read: one more than fits shows whether another page follows.
    pub fn probe(&self) -> i64 {
        self.limit as i64 + 1
    }

    /// The page before this one. `newer` is the ids from this one's cursor on, oldest first.
    pub fn previous(&self, newer: impl IntoIterator<Item = Id>) -> Option<PreviousPage> {
        let mut newer = newer.into_iter().peekable();
        newer.peek()?;
        Some(PreviousPage { cursor: newer.nth(self.limit).map(|id| id.to_string()) })
    }

    pub fn page<T>(&self, mut data: Vec<T>, id: impl Fn(&T) -> Id) -> Page<T> {
        let more = data.len() > self.limit;
        data.truncate(self.limit);
        let next_cursor = data.last().filter(|_| more).map(|last| id(last).to_string());
        Page { data, next_cursor }
    }
}
