use std::time::Duration;

use bson::{Document, doc};
use mongodb::{
    Database,
    options::{Acknowledgment, WriteConcern},
};

use crate::{Batcher, Result, Supervisor, transaction::LOCKS};

const MAJORITY_TIME: Duration = Duration::from_secs(2);

/// Finds out whether a write can reach a majority by making one. A primary that has lost its majority of data-bearing
/// members still answers a ping, and stays primary for as long as an arbiter votes for it.
///
/// Anyone may ask, so all who ask at the same time share one write.
pub(crate) fn checker(database: &Database, supervisor: &Supervisor) -> Batcher<(), ()> {
    let rows = database.collection::<Document>(LOCKS);
    let (batcher, task) = Batcher::new(usize::MAX, move |asked: Vec<()>| {
        let (rows, soon) = (rows.clone(), WriteConcern::builder().w(Acknowledgment::Majority).w_timeout(MAJORITY_TIME));
        async move {
            let write = rows.update_one(doc! { "_id": "readiness" }, doc! { "$inc": { "taken": 1_i64 } });
            write.upsert(true).write_concern(soon.build()).await?;
            Result::Ok(asked)
        }
    });
    supervisor.spawn("checking readiness", task);
    batcher
}
