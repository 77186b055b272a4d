//! What the functions that read a list have in common.

use std::{fmt::Display, str::FromStr};

use carteiro_model::{
    Endpoint, EventFilter, OnField, Page, PageRequest, PreviousPage, Refusal, Search, TimeRange, text,
};
use carteiro_store::Error;

use crate::{
    page_data::{Cursors, PAGE_ROWS, Rows},
    queries::LogFilter,
};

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

pub fn unless_gone<T>(read: Result<T, Error>) -> Result<Option<T>, Error> {
    match read {
        Err(error) if error.is_not_found() => Ok(None),
        read => read.map(Some),
    }
}

pub fn checked(LogFilter { search, event_type, start, end }: LogFilter) -> Result<EventFilter, Refusal> {
    Ok(EventFilter {
        search: Search::parse(search.as_deref())?,
        event_type: text::optional_name(event_type.as_deref()).on("type")?,
        range: TimeRange::new(start.first_instant().on("start")?, end.last_instant().on("end")?)?,
    })
}

/// Without its largest fields, which no list shows.
pub fn for_a_list(endpoint: Endpoint) -> Endpoint {
    Endpoint { filter: None, template: None, metadata: Default::default(), ..endpoint }
}
