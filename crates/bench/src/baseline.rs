//! What MongoDB alone can record, with no HTTP, signing or transactions: a 1 KiB insert for each event, and an insert
//! and an update for its delivery, under one partial index, in majority-committed batches from two connections.

use anyhow::Result;
use bson::{Document, doc};
use futures_util::{StreamExt, TryStreamExt, stream};
use mongodb::{
    IndexModel,
    options::{IndexOptions, UpdateOneModel},
};
use tokio::time::Instant;

use crate::{report::Measured, storage::Storage, usage};

const DELIVERIES: i32 = 30_000;
const BATCH: i32 = 500;

pub async fn run(storage: &Storage) -> Result<Measured> {
    let database = storage.emptied().await?;
    let (events, deliveries) = (database.collection::<Document>("events"), database.collection("deliveries"));
    let while_owed = IndexOptions::builder().partial_filter_expression(doc! { "owed": true }).build();
    deliveries
        .create_index(IndexModel::builder().keys(doc! { "endpoint": 1, "due": 1 }).options(while_owed).build())
        .await?;
    let record = async |first: i32| {
        let ids = first..first + BATCH;
        events
            .insert_many(ids.clone().map(|id| doc! { "_id": id, "body": carteiro_store::binary([b'x'; 1024]) }))
            .await?;
        deliveries
            .insert_many(ids.clone().map(|id| doc! { "_id": id, "endpoint": 0, "due": id, "owed": true }))
            .await?;
        let finish = |id| {
            let one = UpdateOneModel::builder().namespace(deliveries.namespace()).filter(doc! { "_id": id });
            one.update(doc! { "$set": { "owed": false, "status": 204 } }).build()
        };
        database.client().bulk_write(ids.map(finish)).ordered(false).await.map(drop)
    };
    let (started, cpu) = (Instant::now(), usage::cpu(&storage.mongodb));
    stream::iter((0..DELIVERIES).step_by(BATCH as usize)).map(record).buffer_unordered(2).try_collect::<()>().await?;
    Ok(Measured {
        deliveries: DELIVERIES as usize,
        elapsed: started.elapsed(),
        mongodb_cpu: usage::cpu_since(&storage.mongodb, cpu),
        ..Measured::default()
    })
}
