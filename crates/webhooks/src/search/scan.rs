//! Fills a page of a log from rows that no index can pick out. It reads them in growing parts, and stops with a cursor
//! once it has looked at enough of them.

use std::{fmt::Display, ops::Range, str::FromStr, time::Duration};

use bson::{Document, doc};
use carteiro_model::{Page, PageRequest, PreviousPage};
use tokio::time::Instant;

const MOST_ROWS: usize = 50_000;
const LONGEST: Duration = Duration::from_millis(500);
/// However slow MongoDB is, a page looks at this many rows or bytes, so that a small log is always searched whole.
const FEWEST_ROWS: usize = 1_000;
const FEWEST_BYTES: usize = 8 * 1024 * 1024;
const LARGEST_PART: usize = 2_000;

/// The end of a part of a log from which a read starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    NewestFirst,
    /// For finding the page before a cursor.
    OldestFirst,
}

impl Order {
    pub fn by_key(self) -> Document {
        doc! { "_id": if self == Self::NewestFirst { -1 } else { 1 } }
    }

    /// Puts `rows`, which are oldest first, in this order.
    pub fn arrange<Row>(self, rows: &mut [Row]) {
        if self == Self::NewestFirst {
            rows.reverse();
        }
    }
}

/// How far one part got.
pub(crate) struct Examined<Id> {
    /// The last row that it looked at. `None` if no row comes after those that it did.
    pub last: Option<Id>,
    pub rows: usize,
    pub bytes: usize,
}

pub(crate) struct Scan<Id, Row> {
    page: PageRequest<Id>,
    order: Order,
    successor: fn(Id) -> Id,
    /// The ids that have not been looked at.
    rest: Range<Id>,
    /// Where it must stop, if that is before the end of the log.
    limit: Option<Id>,
    found: Vec<(Id, Row)>,
    rows: usize,
    bytes: usize,
    started: Instant,
}

impl<Id: Copy + Ord + Display + FromStr, Row> Scan<Id, Row> {
    /// Looks at those of `ids` that are on `order`'s side of the page's cursor.
    pub fn new(ids: Range<Id>, page: PageRequest<Id>, order: Order, successor: fn(Id) -> Id) -> Self {
        let rest = match (order, page.before) {
            (_, None) => ids,
            (Order::NewestFirst, Some(cursor)) => ids.start..ids.end.min(cursor),
            (Order::OldestFirst, Some(cursor)) => ids.start.max(cursor)..ids.end,
        };
        let started = Instant::now();
        Self { page, order, successor, rest, limit: None, found: Vec::new(), rows: 0, bytes: 0, started }
    }

    pub fn rest(&self) -> Range<Id> {
        self.rest.clone()
    }

    pub fn stop_at(&mut self, limit: Id) {
        *(if self.order == Order::NewestFirst { &mut self.rest.start } else { &mut self.rest.end }) = limit;
        self.limit = Some(limit);
    }

    /// The ids that the next part starts from, and the most rows that it may read.
    pub fn next_part(&self) -> Option<(Range<Id>, i64)> {
        let has_done_its_least = self.rows >= FEWEST_ROWS || self.bytes >= FEWEST_BYTES;
        let is_spent = self.rows >= MOST_ROWS || (has_done_its_least && self.started.elapsed() >= LONGEST);
        let size = (self.rows * 4).clamp(self.page.limit + 1, LARGEST_PART);
        (!self.rest.is_empty() && !self.is_full() && !is_spent).then(|| (self.rest(), size as i64))
    }

    pub fn add(&mut self, matching: impl IntoIterator<Item = (Id, Row)>, Examined { last, rows, bytes }: Examined<Id>) {
        self.found.extend(matching);
        (self.rows, self.bytes) = (self.rows + rows, self.bytes + bytes);
        match (self.order, last) {
            (_, None) => self.rest.end = self.rest.start,
            (Order::NewestFirst, Some(last)) => self.rest.end = last,
            (Order::OldestFirst, Some(last)) => self.rest.start = (self.successor)(last),
        }
    }

    fn is_full(&self) -> bool {
        self.found.len() > self.page.limit
    }

    /// Where to go on from, if it stopped before it had filled the page or reached the end.
    fn stopped_at(&self) -> Option<String> {
        let reached = if self.order == Order::NewestFirst { self.rest.end } else { self.rest.start };
        let cursor = if self.rest.is_empty() { self.limit } else { Some(reached) };
        cursor.filter(|_| !self.is_full()).map(|cursor| cursor.to_string())
    }

    /// It can be short, or empty, and still have a cursor.
    pub fn page(self) -> Page<Row> {
        let stopped_at = self.stopped_at();
        let page = self.page.page(self.found, |(id, _)| *id).map(|(_, row)| row);
        Page { next_cursor: page.next_cursor.or(stopped_at), ..page }
    }

    pub fn previous_page(self) -> Option<PreviousPage> {
        match self.stopped_at() {
            Some(cursor) => Some(PreviousPage { cursor: Some(cursor) }),
            None => self.page.previous(self.found.into_iter().map(|(id, _)| id)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scans the numbers below 120,000 for multiples of `of`.
    fn scan(of: u32, before: Option<u32>, order: Order) -> Scan<u32, u32> {
        let mut scan = Scan::new(0..120_000, PageRequest { before, limit: 3 }, order, |id| id + 1);
        while let Some((ids, most)) = scan.next_part() {
            let part: Vec<_> = match order {
                Order::NewestFirst => ids.rev().take(most as usize).collect(),
                Order::OldestFirst => ids.take(most as usize).collect(),
            };
            let examined = Examined { last: part.last().copied(), rows: part.len(), bytes: 0 };
            scan.add(part.into_iter().filter(|id| id % of == 0).map(|id| (id, id)), examined);
        }
        scan
    }

    #[tokio::test(start_paused = true)]
    async fn following_the_cursors_finds_every_match_once() {
        for (of, expected_pages) in [(7_000, 6), (40_001, 3), (119_999, 3)] {
            let (mut found, mut before, mut pages) = (Vec::new(), None, 0);
            while pages == 0 || before.is_some() {
                let page = scan(of, before, Order::NewestFirst).page();
                (before, pages) = (page.next_cursor.map(|cursor| cursor.parse().unwrap()), pages + 1);
                found.extend(page.data);
            }
            assert_eq!((found, pages), ((0..120_000).rev().filter(|id| id % of == 0).collect(), expected_pages));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn the_previous_page_ends_where_this_one_begins() {
        let previous = |before| scan(10, Some(before), Order::OldestFirst).previous_page().map(|page| page.cursor);
        assert_eq!([previous(100), previous(119_970), previous(119_991)], [Some(Some("130".into())), Some(None), None]);
    }
}
