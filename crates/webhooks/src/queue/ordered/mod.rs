//! How the holder of a lease takes the deliveries of an ordered endpoint.
//!
//! The first delivery of an ordering key is its *head*. Only a head is ever in flight, and the next becomes the head
//! once that one's outcome is stored.
//!
//! Fan-out inserts a delivery as *new*, and new ones are read in the order of their positions. A few of each key wait
//! in memory, so an endpoint that keeps up needs no further write. The others are *deferred*: those whose head has
//! failed, those that do not fit, and every later one of their keys. A deferred delivery is no longer new, so other keys
//! need not read past it. Its key has a [reminder](super::reminders), through which it is read when its turn comes.

mod keys;
mod unordering;

use std::{collections::HashSet, mem, time::Duration};

use bson::{Document, doc};
use carteiro_model::{EndpointId, WorkspaceId};
use carteiro_store::{Result, Store, all};
pub(super) use keys::{HeadEnd, HeadGuard};
use keys::{Keys, MOST_OF_A_KEY};
use mongodb::options::{Hint, UpdateManyModel};

use super::{
    Inbox, key_order, new_order,
    reminders::{self, Reminder},
    single_rows,
};
use crate::{
    deliveries::{DeliveryKey, OrderingKey, QueueKey, QueuedDelivery},
    endpoints::EndpointRecord,
};

const NEW_AT_ONCE: usize = 512;
const NEWEST_AT_ONCE: i64 = 100;
const REMINDERS_AT_ONCE: usize = 64;
/// Whoever ends a head out of turn then makes its reminder due. This limits the delay if they die before that.
const LONGEST_POSTPONEMENT: Duration = Duration::from_mins(10);

pub(super) type Head = (QueuedDelivery, HeadGuard);

pub(super) struct OrderedReader {
    store: Store,
    endpoint: EndpointId,
    workspace: WorkspaceId,
    keys: Keys,
    /// Every new delivery up to this position has been read.
    read_up_to: i64,
    may_have_new: bool,
    may_have_reminders: bool,
    /// No new delivery is read until a head has ended.
    has_enough: bool,
    must_start_over: bool,
}

impl OrderedReader {
    pub fn new(store: Store, endpoint: &EndpointRecord) -> Self {
        let keys = Keys::default();
        Self {
            store,
            endpoint: endpoint.id,
            workspace: endpoint.workspace_id.clone(),
            keys,
            read_up_to: 0,
            may_have_new: true,
            may_have_reminders: true,
            has_enough: false,
            must_start_over: false,
        }
    }

    fn queue_key(&self) -> QueueKey {
        QueueKey::of(self.endpoint)
    }

    fn narrowed(&self, filter: Document) -> Document {
        self.store.narrowed(filter, [&self.workspace])
    }

    pub fn has_work(&self) -> bool {
        (self.may_have_new && !self.has_enough)
            || self.may_have_reminders
            || self.keys.has_heads()
            || self.keys.has_ended_heads()
    }

    pub fn look_again(&mut self) {
        (self.may_have_new, self.may_have_reminders) = (true, true);
    }

    /// For when deliveries that wait in memory may have been ended by someone else.
    pub fn start_over(&mut self) {
        self.must_start_over = true;
        self.look_again();
    }

    /// Up to `most` heads that are due. `inbox` is told when the others will be.
    pub async fn take(&mut self, most: usize, inbox: &Inbox) -> Result<Vec<Head>> {
        self.settle().await?;
        // Both get a turn, so that neither new nor deferred deliveries can keep the others waiting.
        if !self.keys.has_heads() {
            self.read_reminders(inbox).await?;
            self.read_new().await?;
        }
        Ok(self.keys.take_heads(most))
    }

    /// The head of the key of one of the newest deliveries, if that can be sent now, without reading all that is before it.
    pub async fn take_newest(&mut self) -> Result<Option<Head>> {
        let queue = single_rows(&self.store);
        let newest = queue.find(self.narrowed(doc! { "newFor": self.queue_key() })).hint(Hint::Keys(new_order()));
        let newest = all(newest.sort(doc! { "order.position": -1 }).limit(NEWEST_AT_ONCE)).await?;
        let keys = Vec::from_iter(newest.iter().filter_map(|delivery| Some(delivery.order?.key)));
        let deferred = reminders::among(&self.store, keys.clone()).await?;
        let is_unread = |key: &OrderingKey| !self.keys.has(*key) && !deferred.contains(key);
        let Some(key) = keys.into_iter().find(is_unread) else { return Ok(None) };
        let head = queue.find_one(self.narrowed(doc! { "order.key": key })).hint(Hint::Keys(key_order()));
        let head = head.sort(doc! { "order.position": 1 }).await?;
        // Any other is for its reminder to find.
        let is_untouched = |head: &QueuedDelivery| {
            head.new_for.is_some() && head.history.is_empty() && head.due_at <= self.store.clock().now()
        };
        Ok(head.filter(is_untouched).map(|head| self.keys.add_and_take(key, head)))
    }

    /// Acts on the heads that have left flight.
    async fn settle(&mut self) -> Result<()> {
        let settled = self.keys.settle();
        self.may_have_reminders |= settled.has_emptied_reminded_key || !settled.to_defer.is_empty();
        self.defer(settled.to_defer).await?;
        if mem::take(&mut self.must_start_over) {
            self.keys.forget_all_but_in_flight();
            self.read_up_to = 0;
        }
        self.has_enough = self.keys.has_enough();
        Ok(())
    }

    async fn read_new(&mut self) -> Result<()> {
        if self.has_enough || !mem::take(&mut self.may_have_new) {
            return Ok(());
        }
        let queue = single_rows(&self.store);
        let next = doc! { "newFor": self.queue_key(), "order.position": { "$gt": self.read_up_to } };
        let next = queue.find(self.narrowed(next)).hint(Hint::Keys(new_order())).sort(doc! { "order.position": 1 });
        let page = all(next.limit(NEW_AT_ONCE as i64).batch_size(NEW_AT_ONCE as u32 + 1)).await?;
        let Some(last) = page.last().and_then(|delivery| delivery.order) else { return Ok(()) };
        (self.read_up_to, self.may_have_new) = (last.position, page.len() == NEW_AT_ONCE);

        let keys: HashSet<_> = page.iter().filter_map(|delivery| Some(delivery.order?.key)).collect();
        let mut deferred: HashSet<_> = reminders::among(&self.store, Vec::from_iter(keys)).await?.into_iter().collect();
        let (now, has_room, mut to_defer) = (self.store.clock().now(), self.keys.has_room(), Vec::new());
        for delivery in page {
            let Some(order) = delivery.order else { continue };
            let (id, is_waiting) = (delivery.key, delivery.due_at > now && !self.keys.has(order.key));
            if deferred.contains(&order.key) || is_waiting || !self.keys.add(order, delivery, has_room) {
                self.may_have_reminders |= deferred.insert(order.key);
                self.keys.note_reminder(order.key);
                to_defer.push((order.key, id));
            }
        }
        self.defer(to_defer).await
    }

    async fn read_reminders(&mut self, inbox: &Inbox) -> Result<()> {
        if !self.may_have_reminders {
            return Ok(());
        }
        let (store, now) = (&self.store, self.store.clock().now());
        let due =
            doc! { "queueKey": self.queue_key(), "dueAt": { "$lte": now }, "_id": { "$nin": self.keys.reminded() } };
        let pipeline = [
            doc! { "$match": due },
            doc! { "$sort": { "dueAt": 1 } },
            doc! { "$limit": REMINDERS_AT_ONCE as i64 },
            reminders::with_first(store, &self.workspace, if self.keys.has_room() { MOST_OF_A_KEY } else { 1 }),
        ];
        let found = all(reminders::rows(store).aggregate(pipeline).with_type::<Reminder>()).await?;
        self.may_have_reminders = found.len() == REMINDERS_AT_ONCE;

        let (mut writes, mut started) = (Vec::new(), Vec::new());
        for reminder in found {
            match reminder.first.first().map(|head| head.due_at) {
                _ if self.keys.has(reminder.key) => self.keys.note_reminder(reminder.key),
                None => writes.push(reminder.removal(store)),
                Some(due_at) if due_at > now => {
                    let due_at = due_at.min(now + LONGEST_POSTPONEMENT);
                    writes.push(reminder.postponement(store, due_at));
                    inbox.notify(due_at);
                }
                Some(_) => {
                    started.push(reminder.key);
                    self.keys.add_deferred(reminder.key, reminder.first);
                }
            }
        }
        if self.may_have_reminders {
            writes.push(reminders::moving_to_the_back(store, started));
        }
        if !writes.is_empty() {
            store.client().bulk_write(writes).await?;
        }
        Ok(())
    }

    /// The reminders are written first, so that no crash leaves a deferred delivery without one.
    async fn defer(&self, deliveries: Vec<(OrderingKey, DeliveryKey)>) -> Result<()> {
        if deliveries.is_empty() {
            return Ok(());
        }
        let (keys, ids): (HashSet<_>, Vec<_>) = deliveries.into_iter().unzip();
        let update = UpdateManyModel::builder().namespace(single_rows(&self.store).namespace());
        let update =
            update.filter(self.narrowed(doc! { "_id": { "$in": ids } })).update(doc! { "$unset": { "newFor": "" } });
        let reminders = keys.into_iter().map(|key| reminders::creation(&self.store, self.endpoint, key));
        self.store.client().bulk_write(Vec::from_iter(reminders.chain([update.build().into()]))).await?;
        Ok(())
    }
}
