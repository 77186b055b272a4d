//! Decides how far ahead a lane reads, and makes those deliveries ready, with their bodies.

use carteiro_model::{DeliveryStatus, Timestamp};
use carteiro_store::Result;
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use super::{FULL_HAND, Lane};
use crate::{
    deliveries::{AT_ONCE, QueueRow, parcels},
    dispatch::{
        attempt::Ready,
        due::{self, Request},
        hand::Taken,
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

    pub(super) fn leave_from(&mut self, due_at: Timestamp) {
        self.read_again_from(Some(due_at));
        self.has_backlog = true;
    }

    pub(super) fn most_ahead(&self) -> usize {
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
            return self.load(self.take_new(rows), memory).await;
        }
        self.signal.decline(&rows);
        Ok(())
    }

    /// The memory for `rows`, if they and what is ready make no more than a page.
    fn room_for(&self, rows: &[QueueRow]) -> Option<OwnedSemaphorePermit> {
        let ready: u32 = self.ready.iter().map(|ready| ready.row.size).sum();
        let count: usize = rows.iter().map(QueueRow::count).sum();
        let bytes: u32 = rows.iter().map(|row| row.size * row.count() as u32).sum();
        let fits = self.ready.len() + count <= self.most_ahead() && ready + bytes <= PAGE_BYTES;
        if !fits || self.hand.len() >= FULL_HAND {
            return None;
        }
        self.dispatch.budgets.spare.bytes.try_take_share(bytes, ready as usize + self.bytes_in_flight(rows.first()))
    }

    /// The bodies in flight are taken to be like the next one.
    fn bytes_in_flight(&self, next: Option<&QueueRow>) -> usize {
        self.attempts.len() * next.map_or(0, |row| row.size as usize)
    }

    pub(super) async fn read(&mut self) -> Result<()> {
        let request = Request {
            endpoint: self.standing.endpoint.id,
            floor: self.unread_from.unwrap_or_default(),
            except: self.hand.keys(),
            limit: self.most_ahead().div_ceil(self.deliveries_a_row),
        };
        let due = self.dispatch.due.read(request, self.has_backlog).await?;
        (self.unread_from, self.has_backlog) = (due.rest_from, due.rest_from.is_some());
        let rows = self.cut_page(due.rows, self.most_ahead());
        let mut taken = self.take(rows).await?;
        if self.is_probing() && !taken.is_empty() {
            self.read_again_from(Some(taken[0].row.due_at));
            taken = self.choose_probe(taken).await?.into_iter().collect();
        }
        let memory = self.reserve_memory(&mut taken).await;
        self.load(taken, memory).await
    }

    /// The oldest delivery runs through its schedule, and the newest shows whether only the old ones are refused.
    async fn choose_probe(&mut self, mut due: Vec<Taken>) -> Result<Option<Taken>> {
        let newest = self.probes % 2 == 1;
        if due[0].row.due_at == AT_ONCE {
            Ok(Some(due.swap_remove(0)))
        } else if self.has_backlog {
            drop(due);
            let (store, endpoint) = (self.dispatch.store.clone(), self.standing.endpoint.id);
            if newest {
                // Taking it unpacks it.
                self.take(parcels::newest(&store, endpoint, &self.hand.keys()).await?.into_iter().collect()).await?;
            }
            let end = due::at_one_end(&store, endpoint, &self.hand.keys(), newest).await?;
            Ok(self.take(end.into_iter().collect()).await?.pop())
        } else {
            due.sort_by_key(|taken| taken.row.key);
            Ok(if newest { due.pop() } else { due.into_iter().next() })
        }
    }

    /// Keeps as many of `taken` as there is memory for, which is at least one.
    async fn reserve_memory(&mut self, taken: &mut Vec<Taken>) -> OwnedSemaphorePermit {
        let dispatch = self.dispatch.clone();
        let budgets = &dispatch.budgets;
        if self.vitals.is_unhealthy() {
            return budgets.failing.bytes.take(self.keep_within(taken, 0)).await;
        }
        let held = self.bytes_in_flight(taken.first().map(|taken| &taken.row));
        let page = self.keep_within(taken, PAGE_BYTES.min(budgets.spare.bytes.share(held) / 2));
        if let Some(memory) = budgets.spare.bytes.try_take_share(page, held) {
            return memory;
        }
        self.throttle.shrink_to(1);
        budgets.first.bytes.take(self.keep_within(taken, 0)).await
    }

    /// Leaves in the queue what follows a full page, or the delivery which passes `most` bytes. Returns the size of
    /// the rest.
    fn keep_within(&mut self, taken: &mut Vec<Taken>, most: u32) -> u32 {
        let (page, mut kept, mut bytes) = (taken.len().min(self.most_ahead()), 0, 0);
        while kept < page && bytes <= most {
            bytes += taken[kept].row.size;
            kept += 1;
        }
        if let Some(left_out) = taken.get(kept) {
            self.leave_from(left_out.row.due_at);
        }
        taken.truncate(kept);
        bytes
    }

    async fn load(&mut self, taken: Vec<Taken>, mut memory: OwnedSemaphorePermit) -> Result<()> {
        let bodies = self.dispatch.bodies.of(taken.iter().map(|taken| taken.row.event_id).collect()).await?;
        for Taken { row, ticket } in taken {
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
