//! Once an endpoint's ordering has been switched off, its ordered deliveries become ordinary ones.

use bson::doc;
use carteiro_model::Ordering;
use carteiro_store::{Result, all};
use mongodb::options::Hint;

use super::{OrderedReader, REMINDERS_AT_ONCE};
use crate::{
    deliveries::{DeliveryKey, KeyOnly},
    endpoints::records,
    queue::{
        key_order, new_order,
        reminders::{self, Reminder},
        single_rows,
    },
};

const AT_ONCE: i64 = 1_000;

impl OrderedReader {
    /// Changes a page of them, but none of those `in_flight`. Returns whether there were any.
    pub async fn unorder_page(&mut self, in_flight: Vec<DeliveryKey>) -> Result<bool> {
        self.must_start_over = true;
        self.settle().await?;
        let (store, endpoint) = (&self.store, self.queue_key());
        let first = doc! { "$match": { "queueKey": endpoint } };
        let pipeline =
            [first, doc! { "$limit": REMINDERS_AT_ONCE as i64 }, reminders::with_first(store, &self.workspace, 1)];
        let found = all(reminders::rows(store).aggregate(pipeline).with_type::<Reminder>()).await?;
        let (emptied, deferred): (Vec<_>, Vec<_>) = found.into_iter().partition(|reminder| reminder.first.is_empty());
        if !emptied.is_empty() {
            store.client().bulk_write(Vec::from_iter(emptied.iter().map(|reminder| reminder.removal(store)))).await?;
        }

        let (queue, mut page) = (single_rows(store).clone_with_type::<KeyOnly>(), Vec::new());
        let of_keys = doc! { "order.key": { "$in": Vec::from_iter(deferred.iter().map(|reminder| reminder.key)) } };
        let deferred = (!deferred.is_empty()).then_some((of_keys, key_order()));
        for (mut filter, index) in deferred.into_iter().chain([(doc! { "newFor": endpoint }, new_order())]) {
            filter.insert("_id", doc! { "$nin": &in_flight });
            let found = queue.find(filter).hint(Hint::Keys(index)).projection(doc! { "_id": 1 }).limit(AT_ONCE);
            page.extend(all(found).await?.into_iter().map(|row| row.key));
        }
        let has_more = !page.is_empty() || !emptied.is_empty();
        (self.may_have_new, self.may_have_reminders) = (has_more, has_more);

        // They may be from after ordering was switched on again.
        let still_off = doc! { "_id": self.endpoint, "ordering": Ordering::None };
        if page.is_empty() || records(store).find_one(still_off).await?.is_none() {
            return Ok(false);
        }
        let ordinary = doc! { "$set": { "queueKey": endpoint }, "$unset": { "order": "", "newFor": "" } };
        queue.update_many(self.narrowed(doc! { "_id": { "$in": page } }), ordinary).await?;
        Ok(true)
    }
}
