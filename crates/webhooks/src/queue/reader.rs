//! How the holder of a lease takes an endpoint's deliveries from the queue.

use std::{mem, sync::Arc};

use bson::doc;
use carteiro_model::{DeliveryId, Ordering, Timestamp};
use carteiro_store::{Store, all};
use mongodb::options::Hint;
use tokio::time::{Instant, sleep_until};

use super::{
    DueReads, Inbox, Lease, LeaseError, Overdue, Taken,
    due::Request,
    due_order,
    in_flight::InFlight,
    ordered::OrderedReader,
    packing::{self, PackedRow, QueueRow, packed_rows},
    reminders, rows,
};
use crate::{
    deliveries::{DeliveryKey, QueueKey},
    endpoints::EndpointRecord,
};

/// What a worker is ready for.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// How many deliveries it wants. It may be given more, and drops those.
    pub most: usize,
    /// Whether it is likely to put most of them back.
    pub is_failing: bool,
}

pub(crate) struct Reader {
    store: Store,
    due: Arc<DueReads>,
    inbox: Arc<Inbox>,
    in_flight: Arc<InFlight>,
    /// The time from which the queue may hold due deliveries that are not in flight.
    unread_from: Option<Timestamp>,
    has_backlog: bool,
    /// The average of the last page, which tells how many rows to ask for.
    deliveries_per_row: usize,
    /// Only for an endpoint that is ordered, or once was.
    ordered: Option<Box<OrderedReader>>,
    ordering: Ordering,
}

impl Reader {
    pub fn new(store: Store, due: Arc<DueReads>, inbox: Arc<Inbox>) -> Self {
        Self {
            in_flight: InFlight::new(inbox.clone()),
            store,
            due,
            inbox,
            unread_from: None,
            has_backlog: false,
            deliveries_per_row: 1,
            ordered: None,
            ordering: Ordering::None,
        }
    }

    /// It must be shown each snapshot of the endpoint.
    pub fn follow(&mut self, endpoint: &EndpointRecord) {
        if endpoint.was_ordered && self.ordered.is_none() {
            self.ordered = Some(OrderedReader::new(self.store.clone(), endpoint).into());
        }
        if mem::replace(&mut self.ordering, endpoint.ordering) != endpoint.ordering {
            self.forget_ordered();
        }
    }

    /// Drops the ordered deliveries that wait in memory, since someone else may have ended them.
    pub fn forget_ordered(&mut self) {
        self.ordered.iter_mut().for_each(|ordered| ordered.start_over());
    }

    /// For after ordered deliveries were closed out of turn. Those behind them are then looked at.
    pub async fn resume_ordered(&mut self, lease: &Lease) -> Result<(), LeaseError> {
        if let Some(ordered) = &mut self.ordered {
            ordered.start_over();
            reminders::make_due(&self.store, lease.endpoint(), None).await?;
        }
        Ok(())
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    pub async fn in_flight_down_to(&self, most: usize) {
        self.in_flight.down_to(most).await;
    }

    pub fn has_unread(&self) -> bool {
        self.unread_from.is_some() || self.ordered.as_ref().is_some_and(|ordered| ordered.has_work())
    }

    pub fn unread_from(&self) -> Option<Timestamp> {
        self.unread_from.or_else(|| self.has_unread().then(|| self.store.clock().now()))
    }

    /// Whether the last read left due deliveries behind.
    pub fn has_backlog(&self) -> bool {
        self.has_backlog
    }

    pub fn has_rows_in_inbox(&self) -> bool {
        self.inbox.has_handed()
    }

    /// Notes the due times in the inbox that have come, and returns whether there were any.
    pub fn check_inbox(&mut self) -> bool {
        self.inbox.take_due(self.store.clock().now()).inspect(|due_at| self.read_again_from(*due_at)).is_some()
    }

    pub fn read_again_from(&mut self, due_at: Timestamp) {
        self.unread_from = Some(self.unread_from.map_or(due_at, |known| known.min(due_at)));
        self.ordered.iter_mut().for_each(|ordered| ordered.look_again());
    }

    /// For deliveries that were taken or read, and that there is no room for.
    pub fn leave_from(&mut self, due_at: Timestamp) {
        self.read_again_from(due_at);
        self.has_backlog = true;
    }

    /// Waits until the inbox has news, or until fewer than `in_flight` deliveries are in flight.
    pub async fn changed(&self, in_flight: usize) {
        let next_due = self.inbox.next_due().map(|due_at| Instant::now() + due_at.since(self.store.clock().now()));
        tokio::select! {
            biased;
            () = self.inbox.changed.notified() => {}
            () = self.in_flight.down_to(in_flight.saturating_sub(1)), if in_flight > 0 => {}
            () = async { sleep_until(next_due.unwrap_or_else(Instant::now)).await }, if next_due.is_some() => {}
        }
    }

    /// The next due deliveries, in the order in which they came due. Of ordered ones, it takes only heads.
    pub async fn take_due(&mut self, lease: &Lease, demand: Demand) -> Result<Vec<Taken>, LeaseError> {
        // This read finds them too.
        self.inbox.decline(&self.inbox.take_handed());
        self.check_inbox();
        if self.ordered.is_none() {
            return self.take_unordered(lease, demand).await;
        }
        // Boxed, or every read would carry the size of these queries.
        let mut taken = Box::pin(self.take_heads(demand)).await?;
        taken.extend(self.take_unordered(lease, demand).await?);
        taken.sort_by_key(|taken| taken.delivery.due_at);
        Ok(taken)
    }

    async fn take_heads(&mut self, demand: Demand) -> Result<Vec<Taken>, LeaseError> {
        let Some(ordered) = &mut self.ordered else { return Ok(Vec::new()) };
        if self.ordering != Ordering::None {
            let heads = ordered.take(demand.most, &self.inbox).await?;
            return Ok(heads.into_iter().map(|head| self.in_flight.take_head(head)).collect());
        }
        if ordered.has_work() && ordered.unorder_page(self.in_flight.keys()).await? {
            self.read_again_from(Timestamp::EPOCH);
        }
        Ok(Vec::new())
    }

    /// For a probe: the head that the newest ordered delivery waits for, if that has not been tried.
    pub async fn take_newest_head(&mut self) -> Result<Option<Taken>, LeaseError> {
        let Some(ordered) = self.ordered.as_mut().filter(|_| self.ordering != Ordering::None) else { return Ok(None) };
        Ok(Box::pin(ordered.take_newest()).await?.map(|head| self.in_flight.take_head(head)))
    }

    async fn take_unordered(&mut self, lease: &Lease, demand: Demand) -> Result<Vec<Taken>, LeaseError> {
        let Some(due_from) = self.unread_from else { return Ok(Vec::new()) };
        let request = Request {
            endpoint: lease.endpoint(),
            workspace: lease.workspace().clone(),
            due_from,
            except: self.in_flight.keys(),
            limit: demand.most.div_ceil(self.deliveries_per_row),
        };
        let page = self.due.read(request, self.has_backlog).await?;
        (self.unread_from, self.has_backlog) = (page.rest_from, page.rest_from.is_some());
        let rows = self.cut_page(page.rows, demand.most);
        self.take(lease, rows, demand).await
    }

    /// The deliveries that this process has just written, with no read. `reserve` is told their count and the size of
    /// their bodies. If it has no room, or if they are not next in line, they are left for [`Reader::take_due`].
    pub fn take_handed<Room>(&self, reserve: impl FnOnce(usize, u32) -> Option<Room>) -> Option<(Vec<Taken>, Room)> {
        let rows = self.inbox.take_handed();
        let is_next = self.unread_from.is_none() && rows.iter().all(|row| row.due_at() > self.inbox.read_up_to());
        let room =
            is_next.then(|| reserve(rows.iter().map(QueueRow::count).sum(), rows.iter().map(QueueRow::bytes).sum()));
        let Some(room) = room.flatten() else {
            self.inbox.decline(&rows);
            return None;
        };
        let (mut taken, now) = (Vec::new(), Instant::now());
        for row in rows {
            match row {
                QueueRow::Single(delivery) => taken.push(self.in_flight.take(delivery, now)),
                QueueRow::Packed(row) => {
                    taken.extend(self.in_flight.take_packed(&row, row.deliveries().collect(), now))
                }
            }
        }
        Some((taken, room))
    }

    /// The due, unordered delivery that was made first, or last. Call [`Reader::take_due`] first, which unpacks the oldest rows.
    pub async fn take_oldest_or_newest(&mut self, lease: &Lease, newest: bool) -> Result<Option<Taken>, LeaseError> {
        let (queue, one) = (rows(&self.store), Demand { most: 1, is_failing: true });
        if newest {
            let mut keys = packing::key_range(lease.endpoint(), DeliveryId::MIN, DeliveryId::MAX);
            keys.insert("$nin", self.in_flight.keys());
            let packed = queue.find_one(lease.narrowed(doc! { "_id": keys })).sort(doc! { "_id": -1 }).await?;
            // Taking it unpacks it, so that the next query can find its deliveries.
            self.take(lease, packed.into_iter().collect(), one).await?;
        }
        let mut keys = DeliveryKey::range(lease.endpoint(), DeliveryId::MIN, DeliveryId::MAX);
        keys.insert("$nin", self.in_flight.keys());
        let mut due = lease.narrowed(doc! { "_id": keys, "dueAt": { "$lte": self.store.clock().now() } });
        // Ordered deliveries are not in the index of due times, so that way they need not be read past.
        let (index, field) = match self.ordered {
            Some(_) => (due_order(), "dueAt"),
            None => (doc! { "_id": 1 }, "_id"),
        };
        due.insert("queueKey", QueueKey::of(lease.endpoint()));
        let row = queue.find_one(due).hint(Hint::Keys(index)).sort(doc! { field: if newest { -1 } else { 1 } }).await?;
        Ok(self.take(lease, row.into_iter().collect(), one).await?.pop())
    }

    /// Up to about `most` deliveries that were queued before the endpoint's `epoch`, due or not. `None` if there are no
    /// more, other than those in flight.
    pub async fn take_from_before(
        &mut self,
        lease: &Lease,
        epoch: i32,
        most: usize,
    ) -> Result<Option<Vec<Taken>>, LeaseError> {
        let except = self.in_flight.keys();
        let filter =
            doc! { "queueKey": QueueKey::of(lease.endpoint()), "epoch": { "$lt": epoch }, "_id": { "$nin": &except } };
        let limit = most.div_ceil(self.deliveries_per_row) as i64;
        let mut found =
            all(rows(&self.store).find(lease.narrowed(filter)).hint(Hint::Keys(due_order())).limit(limit)).await?;
        if found.is_empty() && self.ordered.is_some() {
            let mut keys = DeliveryKey::range(lease.endpoint(), DeliveryId::MIN, DeliveryId::MAX);
            keys.insert("$nin", except);
            let ordered = lease.narrowed(doc! { "_id": keys, "epoch": { "$lt": epoch } });
            found = all(rows(&self.store).find(ordered).limit(limit)).await?;
        }
        if found.is_empty() {
            return Ok(None);
        }
        let found = self.cut_page(found, most);
        self.take(lease, found, Demand { most, is_failing: false }).await.map(Some)
    }

    /// Nothing may be in flight.
    pub async fn take_overdue(&mut self, lease: &Lease, overdue: Overdue) -> Result<Vec<Taken>, LeaseError> {
        let found = all(rows(&self.store).find(lease.narrowed(overdue.filter))).await?;
        self.take(lease, found, Demand { most: usize::MAX, is_failing: false }).await
    }

    /// Unpacks the rows that were sent only in part. Nothing but its row in the log says that a delivery has left a
    /// packed row, and a closed gate can keep the packed row for longer than the log keeps that one.
    pub async fn unpack_partly_sent_rows(self, lease: &Lease) -> Result<(), LeaseError> {
        let (store, keys) = (&self.store, self.in_flight.packed_rows_put_back());
        if keys.is_empty() {
            return Ok(());
        }
        let found = all(packed_rows(store).find(lease.narrowed(doc! { "_id": { "$in": &keys } }))).await?;
        let owed = packing::still_packed(store, found.iter().flat_map(PackedRow::deliveries).collect()).await?;
        packing::unpack(store, lease, keys, &owed).await
    }

    /// Leaves in the queue the rows that would make more than `most` deliveries, but never the first.
    fn cut_page(&mut self, mut rows: Vec<QueueRow>, most: usize) -> Vec<QueueRow> {
        let mut count = 0;
        let fitting = rows.iter().take_while(|row| {
            count += row.count();
            count <= most
        });
        let kept = fitting.count().max(1);
        if let Some(left_out) = rows.get(kept) {
            self.leave_from(left_out.due_at());
        }
        rows.truncate(kept);
        self.deliveries_per_row = rows.iter().map(QueueRow::count).sum::<usize>().checked_div(rows.len()).unwrap_or(1);
        rows
    }

    /// Puts the deliveries that `rows` still owe in flight. Every row that is read from the queue passes through here.
    async fn take(&mut self, lease: &Lease, rows: Vec<QueueRow>, demand: Demand) -> Result<Vec<Taken>, LeaseError> {
        let (now, taken_at) = (self.store.clock().now(), Instant::now());
        rows.iter().for_each(|row| self.inbox.note_read_up_to(row.due_at().min(now)));
        let (mut single, mut packed) = (Vec::new(), Vec::new());
        for row in rows {
            match row {
                QueueRow::Single(delivery) => single.push(delivery),
                QueueRow::Packed(row) => packed.push(row),
            }
        }

        let left =
            packing::having_left(&self.store, &Vec::from_iter(packed.iter().flat_map(PackedRow::deliveries))).await?;
        let (mut taken, mut to_unpack, mut unpacked) = (Vec::new(), Vec::new(), Vec::new());
        for row in packed {
            let mut owed: Vec<_> = row.deliveries().filter(|delivery| !left.contains(&delivery.key)).collect();
            self.in_flight.has_read_again(row.key);
            // A worker that sends only part of a packed row at a time would have to look up the same keys every time.
            if owed.is_empty() || owed.len() > demand.most || demand.is_failing {
                to_unpack.push(row.key);
                unpacked.append(&mut owed);
            } else {
                taken.extend(self.in_flight.take_packed(&row, owed, taken_at));
            }
        }
        packing::unpack(&self.store, lease, to_unpack, &unpacked).await?;

        taken.extend(single.into_iter().chain(unpacked).map(|delivery| self.in_flight.take(delivery, taken_at)));
        taken.sort_by_key(|taken| taken.delivery.due_at);
        Ok(taken)
    }
}
