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

/// Asks for a page of a list that is read in either direction, in the order of its ids. The page's cursor is the next
/// request's `after`.
#[derive(Clone, Copy, Debug)]
pub struct Walk<Id> {
    /// Only rows that come after this id in that direction. No row need have it.
    pub after: Option<Id>,
    pub is_descending: bool,
    pub limit: usize,
}

impl<Id: Ord + Display> Walk<Id> {
    /// The page of `rows`, which may be in any order, and must have the first `limit + 1` that it asks for.
    pub fn page<T>(&self, mut rows: Vec<T>, id: impl Fn(&T) -> Id) -> Page<T> {
        let in_order = |one: &Id, other: &Id| if self.is_descending { other.cmp(one) } else { one.cmp(other) };
        rows.retain(|row| self.after.as_ref().is_none_or(|after| in_order(after, &id(row)).is_lt()));
        rows.sort_by(|one, other| in_order(&id(one), &id(other)));
        first_rows(rows, self.limit, id)
    }
}

#[cfg(feature = "bson")]
impl<Id> Walk<Id> {
    /// The filter and the sort that read it, where `stored` gives the `_id` of a row.
    pub fn by_key<Key: Into<bson::Bson>>(&self, stored: impl Fn(&Id) -> Key) -> (bson::Document, bson::Document) {
        let (operator, direction) = if self.is_descending { ("$lt", -1) } else { ("$gt", 1) };
        let filter = self.after.as_ref().map(|after| bson::doc! { "_id": { operator: stored(after).into() } });
        (filter.unwrap_or_default(), bson::doc! { "_id": direction })
    }
}

fn first_rows<T, Id: Display>(mut data: Vec<T>, limit: usize, id: impl Fn(&T) -> Id) -> Page<T> {
    let more = data.len() > limit;
    data.truncate(limit);
    let next_cursor = data.last().filter(|_| more).map(|last| id(last).to_string());
    Page { data, next_cursor }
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

    pub fn page<T>(&self, data: Vec<T>, id: impl Fn(&T) -> Id) -> Page<T> {
        first_rows(data, self.limit, id)
    }
}
