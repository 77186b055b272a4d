//! Takes rows of the queue into the lane's hand, which opens any parcels among them.

use bson::doc;
use carteiro_store::{Result, all};
use tokio::time::Instant;

use super::Lane;
use crate::{
    deliveries::{QueueRow, parcels, queue},
    dispatch::hand::Taken,
};

impl Lane {
    /// Leaves in the queue the rows that would make more than `most` deliveries, but never the first.
    pub(super) fn cut_page(&mut self, mut rows: Vec<QueueRow>, most: usize) -> Vec<QueueRow> {
        let mut count = 0;
        let fitting = rows.iter().take_while(|row| {
            count += row.count();
            count <= most
        });
        let kept = fitting.count().max(1);
        if let Some(left_out) = rows.get(kept) {
            self.leave_from(left_out.due_at);
        }
        rows.truncate(kept);
        self.deliveries_a_row = rows.iter().map(QueueRow::count).sum::<usize>().checked_div(rows.len()).unwrap_or(1);
        rows
    }

    /// Every row that is read from the queue passes through here. It returns the deliveries that are to be sent, in
    /// the order in which they came due, and ends the others.
    pub(super) async fn take(&mut self, rows: Vec<QueueRow>) -> Result<Vec<Taken>> {
        let (store, now) = (&self.dispatch.store, self.now());
        self.read_up_to = rows.iter().map(|row| row.due_at.min(now)).fold(self.read_up_to, Ord::max);
        let (parcels, mut single): (Vec<_>, Vec<_>) = rows.into_iter().partition(QueueRow::is_parcel);
        let keys = parcels.iter().flat_map(QueueRow::keys_of_contents).collect();
        let left = parcels::having_left(store, keys).await?;
        let (mut taken, mut unpacked, mut loose) = (Vec::new(), Vec::new(), Vec::new());
        for parcel in parcels {
            let mut owed: Vec<_> = parcel.contents().filter(|row| !left.contains(&row.key)).collect();
            self.hand.has_read_again(parcel.key);
            // A lane that goes slowly would open the same parcel again and again.
            let is_slow = owed.len() > self.most_ahead() || self.is_failing();
            if owed.is_empty() || (is_slow && self.standing.verdict(&parcel, now).is_none()) {
                unpacked.push(parcel.key);
                loose.append(&mut owed);
            } else {
                taken.extend(self.hand.open(&parcel, owed));
            }
        }
        parcels::unpack(store, unpacked, &loose).await?;
        single.append(&mut loose);
        taken.extend(single.into_iter().map(|row| self.hand.take(row)));
        taken.sort_by_key(|taken| taken.row.due_at);
        Ok(taken.into_iter().filter_map(|taken| self.unless_closed(taken)).collect())
    }

    /// Only its row in the log says that a delivery has left a parcel, and a closed gate can outlast that row.
    pub(super) async fn unpack_returned(&self) -> Result<()> {
        let (store, keys) = (&self.dispatch.store, self.hand.returned_parcels());
        if keys.is_empty() || self.standing.lease_ends() <= Instant::now() {
            return Ok(());
        }
        let found = all(queue(store).find(doc! { "_id": { "$in": &keys } })).await?;
        let owed = parcels::still_inside(store, found.iter().flat_map(QueueRow::contents).collect()).await?;
        parcels::unpack(store, keys, &owed).await
    }

    /// For rows that no lane has had.
    pub(super) fn take_new(&self, rows: Vec<QueueRow>) -> Vec<Taken> {
        let take = |row: QueueRow| match row.is_parcel() {
            true => self.hand.open(&row, row.contents().collect()),
            false => vec![self.hand.take(row)],
        };
        rows.into_iter().flat_map(take).collect()
    }

    fn unless_closed(&self, taken: Taken) -> Option<Taken> {
        let Some(verdict) = self.standing.verdict(&taken.row, self.now()) else { return Some(taken) };
        self.close(taken.row, taken.ticket, verdict);
        None
    }
}
