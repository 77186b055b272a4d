//! Svix's lists. An `iterator` is the id of the row to go on from, and a `-` before it asks for the page before that row.

use carteiro_model::{Reason, Walk, limits, text};
use serde::{Deserialize, Serialize};

use crate::{error::Answer, input::Params};

pub(crate) const LARGEST_PAGE: u32 = 250;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct List<Row> {
    pub data: Vec<Row>,
    pub iterator: Option<String>,
    pub prev_iterator: Option<String>,
    pub done: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    Ascending,
    Descending,
}

pub(crate) struct Paging<Id> {
    /// For the page before a row, it goes against the list's order.
    pub walk: Walk<Id>,
    is_backward: bool,
}

impl<Id> Paging<Id> {
    pub fn parse(params: &Params, default: Order, read_id: impl Fn(&str) -> Option<Id>) -> Answer<Self> {
        let order = params.read("order", |order| match order.to_ascii_lowercase().as_str() {
            "ascending" => Ok(Order::Ascending),
            "descending" => Ok(Order::Descending),
            _ => Err(Reason::NotOneOf { choices: "ascending, descending".into() }),
        })?;
        let limit = params.read("limit", |limit| text::number_up_to(limit.parse().unwrap_or(0), LARGEST_PAGE))?;
        let is_backward = params.text("iterator").is_some_and(|iterator| iterator.starts_with('-'));
        let unknown = || Reason::Malformed { detail: "it is not from an earlier page of this list".into() };
        let after = params.read("iterator", |iterator| read_id(&iterator[is_backward.into()..]).ok_or_else(unknown))?;
        let is_descending = (order.unwrap_or(default) == Order::Descending) != is_backward;
        let walk = Walk { after, is_descending, limit: limit.unwrap_or(limits::DEFAULT_PAGE) as usize };
        Ok(Self { walk, is_backward })
    }

    /// `rows` are in the order of the walk. `resume_after` is where that goes on, unless it has ended. That is a later
    /// row than the last of them if it stopped before it had filled the page.
    pub fn list<Row>(&self, mut rows: Vec<Row>, id: impl Fn(&Row) -> &str, resume_after: Option<String>) -> List<Row> {
        let (done, id) = (resume_after.is_none(), |row: &Row| id(row).to_owned());
        let (mut first, mut last) = (rows.first().map(id), resume_after.or_else(|| rows.last().map(id)));
        if self.is_backward {
            rows.reverse();
            (first, last) = (last, first);
        }
        List { data: rows, iterator: last, prev_iterator: first.map(|id| format!("-{id}")), done }
    }
}
