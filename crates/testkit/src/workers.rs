//! The rows of `workers`, which say what each worker holds.

use std::ops::Range;

use bson::{Bson, DateTime, Document, doc};
use carteiro_model::{Timestamp, WorkerId};
use carteiro_store::{Store, all, wakeups::Wake};

use crate::{Clock, Storage, eventually};

impl Storage {
    /// Oldest first.
    pub async fn workers(&self) -> Vec<Document> {
        all(self.collection("workers").find(doc! {}).sort(doc! { "_id": 1 })).await.unwrap()
    }

    /// Waits until the workers, oldest first, have so many partitions each.
    pub async fn workers_have(&self, counts: &[usize]) {
        let count = |row: &Document| row.get_array("partitions").map_or(0, Vec::len);
        let is_so = async || self.workers().await.iter().map(count).eq(counts.iter().copied());
        eventually(&format!("workers with {counts:?} partitions"), is_so).await;
    }

    /// Has the only worker renew its lease, however long that is, and returns its row.
    pub async fn renewed_worker(&self, store: &Store) -> Document {
        eventually("a worker", async || self.count("workers").await == 1).await;
        // It stores what it holds just after a renewal, so that is there by the end of the next.
        for _ in 0..2 {
            let before = self.workers().await.remove(0);
            let id = WorkerId::from_bytes(before.get_binary_generic("_id").unwrap().as_slice().try_into().unwrap());
            let has_renewed = async || {
                store.wakeups().pass_to(id, Wake::queue(Vec::new(), Timestamp::EPOCH));
                self.workers().await[0].get("renewedAt") != before.get("renewedAt")
            };
            eventually("a renewal", has_renewed).await;
        }
        self.workers().await.remove(0)
    }

    /// How many endpoints the only worker is serving.
    pub async fn endpoints_served(&self, store: &Store) -> i32 {
        self.renewed_worker(store).await.get_i32("endpoints").unwrap()
    }

    /// Adds the row of a worker that has `partitions` for ever, asks for no others, and does nothing.
    pub async fn add_idle_worker(&self, partitions: Range<i32>) {
        let (id, far): (WorkerId, _) = (Clock::system().new_id(), DateTime::from_millis(1 << 45));
        let partitions = Bson::from(Vec::from_iter(partitions));
        let row = doc! { "_id": id, "holder": id, "renewedAt": far, "leaseUntil": far, "partitions": partitions };
        self.collection("workers").insert_one(row).await.unwrap();
    }
}
