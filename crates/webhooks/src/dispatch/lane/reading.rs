//! Takes due deliveries into the lane's hand, with their bodies.

use carteiro_model::{DeliveryStatus, Timestamp};
use carteiro_store::Result;
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use super::{FULL_HAND, Lane};
use crate::{
    deliveries::{AT_ONCE, QueueRow},
    dispatch::{
        attempt::Ready,
        due::{self, Request},
    },
};

/// How far ahead of its slots a lane reads.
const ROWS_PER_SLOT: usize = 16;
const PAGE_ROWS: usize = 512;
const PAGE_BYTES: u32 = 1024 * 1024;

impl Lane {
    pub(super) fn read_again_from(&mut self, floor: Option<Timestamp>) {
        self.unread_from = self.unread_from.into_iter().chain(floor).min();
    }

    /// Returns what was read ahead to the queue.
    pub(super) fn put_back(&mut self) {
        let earliest = self.ready.drain(..).map(|ready| ready.row.due_at).min();
        self.read_again_from(earliest);
    }

    /// A failing endpoint gets no reading ahead, which would hold memory for as long as it hangs.
    pub(super) fn wants_to_read(&self) -> bool {
        let has_room = self.hand.len() < FULL_HAND && (self.attempts.is_empty() || !self.is_failing());
        self.unread_from.is_some() && self.ready.is_empty() && has_room
    }

    pub(super) fn can_read(&self) -> bool {
        self.wants_to_read() && (!self.is_probing() || self.next_start() <= Instant::now())
    }

    fn most_ahead(&self) -> usize {
        let a_second = self.standing.endpoint.rate_limit.map_or(usize::MAX, |limit| limit as usize);
        (self.slots() * ROWS_PER_SLOT).min(PAGE_ROWS).min(a_second)
    }

    /// Takes the rows that this process has just committed, if they are next in line and no read can have had them.
    pub(super) async fn accept_offered(&mut self) -> Result<()> {
        let rows = self.signal.take_offered();
        let is_next = !rows.is_empty() && self.unread_from.is_none() && !self.is_failing();
        let is_unread = rows.iter().all(|row| row.due_at > self.read_up_to);
        if is_next
            && is_unread
            && let Some(memory) = self.room_for(&rows)
        {
            return self.load(rows, memory).await;
        }
        self.signal.decline(&rows);
        Ok(())
    }

    /// The memory for `rows`, if they and what is ready make no more than a page.
    fn room_for(&self, rows: &[QueueRow]) -> Option<OwnedSemaphorePermit> {
        let ready: u32 = self.ready.iter().map(|ready| ready.row.size).sum();
        let bytes: u32 = rows.iter().map(|row| row.size).sum();
        let fits = self.ready.len() + rows.len() <= self.most_ahead() && ready + bytes <= PAGE_BYTES;
        if !fits || self.hand.len() >= FULL_HAND {
            return None;
        }
        self.dispatch.budgets.spare.bytes.try_take_share(bytes, ready as usize + self.bytes_in_flight(rows))
    }

    /// The bodies in flight are taken to be like the next one.
    fn bytes_in_flight(&self, next: &[QueueRow]) -> usize {
        self.attempts.len() * next.first().map_or(0, |row| row.size as usize)
    }

    pub(super) async fn read(&mut self) -> Result<()> {
        let request = Request {
            endpoint: self.standing.endpoint.id,
            floor: self.unread_from.unwrap_or_default(),
            except: self.hand.keys(),
            limit: self.most_ahead(),
        };
        let due = self.dispatch.due.read(request, self.has_backlog).await?;
        (self.unread_from, self.has_backlog) = (due.rest_from, due.rest_from.is_some());
        let mut rows: Vec<_> = due.rows.into_iter().filter_map(|row| self.unless_closed(row)).collect();
        if self.is_probing() && !rows.is_empty() {
            self.read_again_from(Some(rows[0].due_at));
            rows = self.choose_probe(rows).await?.into_iter().collect();
        }
        let memory = self.reserve_memory(&mut rows).await;
        self.load(rows, memory).await
    }

    /// Every row that is read from the queue passes through here.
    pub(super) fn unless_closed(&mut self, row: QueueRow) -> Option<QueueRow> {
        let now = self.now();
        self.read_up_to = self.read_up_to.max(row.due_at.min(now));
        let Some(verdict) = self.standing.verdict(&row, now) else { return Some(row) };
        let ticket = self.hand.take(row.key);
        self.close(row, ticket, verdict);
        None
    }

    /// The oldest delivery runs through its schedule, and the newest shows whether only the old ones are refused.
    async fn choose_probe(&mut self, mut due: Vec<QueueRow>) -> Result<Option<QueueRow>> {
        let newest = self.probes % 2 == 1;
        if due[0].due_at == AT_ONCE {
            Ok(Some(due.swap_remove(0)))
        } else if self.has_backlog {
            let end =
                due::at_one_end(&self.dispatch.store, self.standing.endpoint.id, &self.hand.keys(), newest).await?;
            Ok(end.and_then(|row| self.unless_closed(row)))
        } else {
            due.sort_by_key(|row| row.key);
            Ok(if newest { due.pop() } else { due.into_iter().next() })
        }
    }

    /// Keeps as many of `rows` as there is memory for, which is at least one.
    async fn reserve_memory(&mut self, rows: &mut Vec<QueueRow>) -> OwnedSemaphorePermit {
        let dispatch = self.dispatch.clone();
        let budgets = &dispatch.budgets;
        if self.vitals.is_unhealthy() {
            return budgets.failing.bytes.take(self.keep_within(rows, 0)).await;
        }
        let held = self.bytes_in_flight(rows);
        let page = self.keep_within(rows, PAGE_BYTES.min(budgets.spare.bytes.share(held) / 2));
        if let Some(memory) = budgets.spare.bytes.try_take_share(page, held) {
            return memory;
        }
        self.throttle.shrink_to(1);
        budgets.first.bytes.take(self.keep_within(rows, 0)).await
    }

    /// Leaves in the queue the rows that follow the one which passes `most` bytes, and returns the size of the rest.
    fn keep_within(&mut self, rows: &mut Vec<QueueRow>, most: u32) -> u32 {
        let (mut kept, mut bytes) = (0, 0);
        while kept < rows.len() && bytes <= most {
            bytes += rows[kept].size;
            kept += 1;
        }
        if let Some(left_out) = rows.get(kept) {
            self.read_again_from(Some(left_out.due_at));
            self.has_backlog = true;
        }
        rows.truncate(kept);
        bytes
    }

    async fn load(&mut self, rows: Vec<QueueRow>, mut memory: OwnedSemaphorePermit) -> Result<()> {
        let bodies = self.dispatch.bodies.of(rows.iter().map(|row| row.event_id).collect()).await?;
        for row in rows {
            let ticket = self.hand.take(row.key);
            let Some(body) = bodies.get(&row.event_id).cloned() else {
                tracing::error!(delivery.id = %row.key.delivery, "a delivery's event is missing from the database");
                self.close(row, ticket, (DeliveryStatus::Failed, None));
                continue;
            };
            self.ready.push_back(Ready { _memory: memory.split(row.size as usize), row, body, ticket });
        }
        Ok(())
    }
}
