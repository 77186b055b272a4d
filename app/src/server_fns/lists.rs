//! What the functions that read a list have in common.

use std::{fmt::Display, str::FromStr};

use carteiro_model::{Page, PageRequest, PreviousPage, Refusal};
use carteiro_store::Error;

use crate::page_data::{Cursors, PAGE_ROWS, Rows};

pub fn page_request<Id: FromStr + Display>(cursor: Option<&str>) -> Result<PageRequest<Id>, Refusal> {
    Ok(PageRequest { limit: PAGE_ROWS, ..PageRequest::parse(cursor, None)? })
}

pub fn rows<Row>(page: Page<Row>, previous: Option<PreviousPage>) -> Rows<Row> {
    Rows { rows: page.data, cursors: Cursors { previous, next: page.next_cursor } }
}

/// Keeps a refusal of the query's own fields for the list to show, and lets any other fail the page.
pub fn within_list<T>(outcome: Result<T, Error>) -> Result<Result<T, Refusal>, Error> {
    match outcome {
        Err(Error::Refused(refusal)) if refusal.field.is_some() => Ok(Err(refusal)),
        outcome => outcome.map(Ok),
    }
}
