//! How a database in an older format is upgraded. The server's tests open one that the released binary really wrote.

use bson::{Document, doc};
use carteiro_model::WorkerId;
use carteiro_store::{Error, FORMAT_VERSION, Migration, Result, Store, Table};
use carteiro_testkit::{Clock, Storage, eventually};
use futures_util::future::try_join_all;

use crate::harness::{open_store, tables};

async fn in_format_1() -> Storage {
    let storage = Storage::new().await;
    storage.collection("meta").insert_one(doc! { "_id": "format", "version": 1 }).await.unwrap();
    storage
}

async fn format(storage: &Storage) -> Document {
    storage.collection("meta").find_one(doc! {}).await.unwrap().unwrap()
}

/// Adds `step` to the one row of `steps`, unless it is there.
async fn note(store: Store, step: &str) -> Result<()> {
    let note = doc! { "$addToSet": { "done": step }, "$inc": { step: 1 } };
    store.collection::<Document>("steps").update_one(doc! { "_id": 1 }, note).upsert(true).await?;
    Ok(())
}

const FIRST: Migration = Migration { number: 101, description: "first", run: |store| Box::pin(note(store, "first")) };
const SECOND: Migration =
    Migration { number: 102, description: "second", run: |store| Box::pin(note(store, "second")) };
const CUT_SHORT: Migration = Migration { run: |_| Box::pin(async { Err(Error::fault("cut short")) }), ..SECOND };

fn with(migrations: [Migration; 2]) -> Vec<Table> {
    migrations.map(|migration| Table::new("steps").migration(migration)).into()
}

#[tokio::test]
async fn migrations_run_in_order_and_go_on_from_where_they_stopped() {
    let storage = in_format_1().await;
    let error = open_store(&storage, with([CUT_SHORT, FIRST])).await.err().unwrap().to_string();
    assert!(error.contains("\"second\" (cut short)") && error.contains("start Carteiro again"), "{error}");
    assert_eq!(format(&storage).await, doc! { "_id": "format", "version": FORMAT_VERSION, "migrations": [101] });

    for _ in 0..2 {
        open_store(&storage, with([SECOND, FIRST])).await.unwrap();
    }
    let steps = storage.collection("steps").find_one(doc! {}).await.unwrap().unwrap();
    assert_eq!(steps, doc! { "_id": 1, "done": ["first", "second"], "first": 1, "second": 1 });
}

#[tokio::test]
async fn several_processes_can_start_together() {
    let storage = in_format_1().await;
    try_join_all((0..6).map(|_| open_store(&storage, tables()))).await.unwrap();
    assert_eq!(
        format(&storage).await,
        doc! { "_id": "format", "version": FORMAT_VERSION, "migrations": [1, 2, 4, 5, 6, 7] }
    );
}

#[tokio::test]
async fn a_program_that_opens_only_the_outbox_leaves_the_format_alone() {
    let storage = in_format_1().await;
    open_store(&storage, carteiro_outbox::tables()).await.unwrap();
    assert_eq!(format(&storage).await, doc! { "_id": "format", "version": 1 });
}

/// The first process to start may come in the moment between one old worker's lease and the next one's.
#[tokio::test]
async fn it_still_waits_for_an_older_worker_that_takes_a_lease_just_after_the_version_was_raised() {
    for leased in ["leaders", "endpoints"] {
        let storage = Storage::new().await;
        let raised = doc! { "_id": "format", "version": FORMAT_VERSION, "olderWorkersMayRun": true };
        storage.collection("meta").insert_one(&raised).await.unwrap();
        let lease = doc! { "holder": Clock::system().new_id::<WorkerId>(), "leaseUntil": bson::DateTime::MAX };
        storage.collection(leased).insert_one(lease).await.unwrap();
        storage.start_profiling().await;

        let older_worker = async {
            // More looks than the quiet period has room for.
            let looks =
                async || storage.collection("system.profile").count_documents(doc! { "command.find": leased }).await;
            eventually("it to keep looking", async || looks().await.unwrap() > 16).await;
            assert_eq!(format(&storage).await, raised);
            storage.collection(leased).delete_one(doc! {}).await.unwrap();
        };
        tokio::join!(open_store(&storage, tables()), older_worker).0.unwrap();
    }
}
