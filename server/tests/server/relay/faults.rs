use std::time::Duration;

use bson::doc;
use carteiro_testkit::eventually;
use futures_util::TryStreamExt;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Relayed, insert};
use crate::{harness::sorted, metrics};

impl Relayed {
    /// The `n` of each event that has been stored.
    async fn numbers(&self) -> Vec<usize> {
        let events: Vec<_> = self.app.collection("events").find(doc! {}).await.unwrap().try_collect().await.unwrap();
        let body = |event: &bson::Document| serde_json::from_slice::<Value>(event.get_binary_generic("body").unwrap());
        sorted(events.iter().map(|event| body(event).unwrap()["data"]["n"].as_u64().unwrap() as usize))
    }
}

#[tokio::test]
async fn with_relays_killed_at_random_under_load_each_committed_row_is_exactly_one_event() {
    let relayed = Relayed::start("shortn").await;
    relayed.app.api.endpoint(json!({})).await;
    let (mut committed, mut next) = (Vec::new(), 0);
    let load = async {
        loop {
            let (numbers, commits) = (next..next + 20, next % 100 != 0);
            next = numbers.end;
            committed.extend(numbers.clone().filter(|_| commits));
            let end = if commits { "COMMIT" } else { "ROLLBACK" };
            relayed.sql.batch_execute(&format!("BEGIN; {} {end}", insert(numbers))).await.unwrap();
            sleep(Duration::from_millis(40)).await;
        }
    };
    let keep_killing = async |seed| {
        let mut random = StdRng::seed_from_u64(seed);
        for _ in 0..6 {
            let (relay, _) = relayed.relay().await;
            sleep(Duration::from_millis(random.random_range(0..600))).await;
            relay.signal(Signal::KILL);
        }
    };
    // A statement that has been sent still runs when `load` is dropped, and later ones on its connection wait for it.
    tokio::select! {
        never = load => never,
        _ = async { tokio::join!(keep_killing(1), keep_killing(2)) } => {}
    }
    assert!(relayed.app.stored_events().await > 0, "the relays that were killed did no work");
    let _relay = relayed.relay().await;
    relayed.until_relayed().await;
    assert_eq!((relayed.numbers().await, relayed.count("true").await), (committed, 0));
}

#[tokio::test]
async fn a_relay_that_dies_between_publishing_and_deleting_makes_no_second_event() {
    let relayed = Relayed::start("shortn").await;
    relayed.app.api.endpoint(json!({})).await;
    relayed.sql.batch_execute(&insert(0..50)).await.unwrap();
    let blocker = relayed.postgres.client().await;
    blocker.batch_execute("BEGIN; SELECT FROM carteiro_outbox FOR UPDATE").await.unwrap();
    let (relay, _) = relayed.relay().await;
    eventually("the events", async || relayed.app.stored_events().await == 50).await;
    drop(relay);
    blocker.batch_execute("ROLLBACK").await.unwrap();
    assert_eq!(relayed.count("true").await, 50);
    let _relay = relayed.relay().await;
    relayed.until_relayed().await;
    assert_eq!((relayed.numbers().await, relayed.count("true").await), (Vec::from_iter(0..50), 0));
}

#[tokio::test]
async fn it_goes_on_after_either_database_has_failed_and_marks_no_row_for_that() {
    let mut relayed = Relayed::start("shortn").await;
    relayed.app.api.endpoint(json!({})).await;
    let (_relay, scraper) = relayed.relay().await;
    let until_up =
        async |up: f64| eventually("a pass", async || metrics::read(&scraper, ["relay_up"]).await == [up]).await;
    until_up(1.0).await;
    relayed.postgres.kill().await;
    until_up(0.0).await;
    assert_eq!(scraper.get("/healthz").await.status, 200);
    relayed.postgres.start_again().await;
    relayed.sql = relayed.postgres.client().await;
    until_up(1.0).await;

    relayed.app.break_collection("events").await;
    relayed.sql.batch_execute(&insert(0..5)).await.unwrap();
    until_up(0.0).await;
    assert!(relayed.count("error IS NULL").await == 5 && metrics::read(&scraper, ["relay_age_seconds"]).await[0] > 0.0);
    relayed.app.allow_only("events", doc! {}).await;
    relayed.until_relayed().await;
    assert_eq!(relayed.numbers().await, Vec::from_iter(0..5));
}
