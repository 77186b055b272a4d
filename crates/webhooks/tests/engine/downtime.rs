//! Time in which we could not send uses up neither a retry window nor the time that an endpoint may fail for.

use std::time::Duration;

use bson::doc;
use carteiro_model::profile::Profiles;
use carteiro_testkit::{Receiver, eventually};
use carteiro_webhooks::Timing;
use serde_json::Value;

use crate::harness::{DAY, Endpoint, Engine, HOUR, MILLISECOND, column};

/// Five events of a `userkit` workspace, each of which has failed once. Five exhausted ones would switch it off.
async fn five_have_failed_once(engine: &Engine) -> (Receiver, Endpoint) {
    let (receiver, endpoint) = engine.subscriber(&[]).await;
    receiver.answer([500]);
    engine.publish_many("contact.merged", 5).await;
    engine.deliver_due().await;
    (receiver, endpoint)
}

/// The second attempt fails too, so that the test shows that the rest of the schedule is left.
async fn assert_they_are_retried(engine: &Engine, receiver: &Receiver, endpoint: Endpoint) {
    engine.come_back().await.unwrap();
    assert_eq!((receiver.count(), engine.disabled_reason(endpoint).await), (10, Value::Null));
    receiver.answer([204]);
    engine.deliver_after(23 * HOUR).await;
    assert_eq!(column(&engine.log(endpoint).await, "status"), ["succeeded"; 5]);
}

#[tokio::test]
async fn retries_go_on_after_a_day_with_no_worker() {
    let engine = Engine::with_profile("userkit").await;
    let (receiver, endpoint) = five_have_failed_once(&engine).await;
    engine.clock.advance(25 * HOUR);
    assert_they_are_retried(&engine, &receiver, endpoint).await;
}

#[tokio::test]
async fn retries_go_on_after_a_day_with_the_wrong_encryption_key() {
    let engine = Engine::with_profile("userkit").await;
    let (receiver, endpoint) = five_have_failed_once(&engine).await;
    let wrong = engine.another(|config| config.encryption_key = "00".repeat(32)).await;
    for wait in [Duration::from_secs(30), 12 * HOUR, 13 * HOUR] {
        engine.clock.advance(wait);
        assert!(wrong.fail_to_deliver().await.contains("another key"));
    }
    assert_they_are_retried(&engine, &receiver, endpoint).await;
}

#[tokio::test]
async fn retries_go_on_after_a_day_in_which_no_worker_had_the_profile() {
    let profiles = Profiles::built_in().with_file("[profiles.acme]\nextends = 'userkit'").unwrap();
    let engine = Engine::configured("acme", |config| config.profiles = profiles).await;
    let (receiver, endpoint) = five_have_failed_once(&engine).await;
    let lacking = engine.another(|config| config.profiles = Profiles::built_in()).await;
    lacking.deliver_due().await;
    lacking.deliver_after(25 * HOUR).await;
    assert_they_are_retried(&engine, &receiver, endpoint).await;
}

#[tokio::test]
async fn retries_go_on_after_a_day_in_which_outcomes_could_not_be_stored() {
    let engine = Engine::with_profile("userkit").await;
    let (receiver, endpoint) = five_have_failed_once(&engine).await;
    engine.allow_only("queue", doc! { "history.1": { "$exists": false } }).await;
    engine.let_pass(HOUR).await;
    let _worker = engine.spawn_worker(Timing::default());
    receiver.wait_for(10).await;
    let (endpoints, held) = (engine.collection("endpoints"), doc! { "heldSince": { "$ne": null } });
    eventually("a hold", async || endpoints.find_one(held.clone()).await.unwrap().is_some()).await;

    // It can still send a new event, but that must not end the hold.
    engine.let_pass(HOUR).await;
    engine.publish_many("contact.merged", 1).await;
    receiver.wait_for(11).await;
    assert_eq!(endpoints.count_documents(doc! { "heldMs": { "$gt": 0 } }).await.unwrap(), 0);

    engine.let_pass(25 * HOUR).await;
    receiver.answer([204]);
    engine.allow_only("queue", doc! {}).await;
    // It waits on the log, which shows a write only once a majority has it, and so later than the queue's rows do.
    let statuses = async || column(&engine.log(endpoint).await, "status");
    eventually("each to finish", async || !statuses().await.contains(&"pending".into())).await;
    assert_eq!(statuses().await, ["succeeded"; 6]);
}

#[tokio::test]
async fn the_time_between_the_last_worker_of_format_1_and_the_upgrade_is_an_outage() {
    let engine = Engine::with_profile("userkit").await;
    let (receiver, endpoint) = five_have_failed_once(&engine).await;
    engine.collection("uptime").drop().await.unwrap();
    let last_lease = doc! { "_id": "fan-out", "holder": null, "leaseUntil": engine.clock.now() };
    engine.collection("leaders").insert_one(last_lease).await.unwrap();
    engine.collection("meta").replace_one(doc! {}, doc! { "version": 1 }).await.unwrap();
    engine.clock.advance(25 * HOUR);
    assert_they_are_retried(&engine.another(|_| {}).await, &receiver, endpoint).await;
}

/// The upgrade does not wait for a worker whose global gate is closed, since that one takes no lease.
#[tokio::test]
async fn a_hold_that_a_worker_of_format_1_begins_does_not_bring_an_outage_back() {
    let engine = Engine::with_profile("userkit").await;
    let (receiver, endpoint) = five_have_failed_once(&engine).await;
    engine.clock.advance(25 * HOUR);
    let hold = doc! { "$set": { "heldSince": engine.clock.now() } };
    engine.collection("endpoints").update_one(doc! {}, hold).await.unwrap();
    assert_they_are_retried(&engine, &receiver, endpoint).await;
}

#[tokio::test]
async fn time_in_which_no_lease_can_be_taken_is_an_outage() {
    assert_three_days_are_counted_around(async |engine| {
        engine.publish().await;
        engine.break_collection("workers").await;
        engine.start_profiling().await;
        let refused = doc! { "command.findAndModify": "workers", "ok": 0 };
        let refusals = async || engine.collection("system.profile").count_documents(refused.clone()).await.unwrap();
        // They are further apart than sweeps, so a whole sweep has run between the first and the last of these.
        let sweep = async || {
            let before = refusals().await;
            eventually("three refused leases", async || refusals().await >= before + 3).await;
        };
        let worker =
            engine.spawn_worker(Timing { sweep: 50 * MILLISECOND, lease: Duration::from_secs(2), ..Timing::default() });
        sweep().await;
        // No one gap is long enough to be an outage by itself.
        for _ in 0..3 {
            engine.clock.advance(Duration::from_secs(50));
            sweep().await;
        }
        drop(worker);
        engine.allow_only("workers", doc! {}).await;
        engine.come_back().await.unwrap();
    })
    .await;
}

#[tokio::test]
async fn time_in_which_every_sweep_fails_is_an_outage() {
    assert_three_days_are_counted_around(async |engine| {
        engine.collection("recoveries").insert_one(doc! { "status": "running" }).await.unwrap();
        // No one gap is long enough to be an outage by itself.
        for _ in 0..3 {
            engine.clock.advance(Duration::from_secs(50));
            engine.come_back().await.unwrap_err();
        }
        engine.collection("recoveries").delete_many(doc! {}).await.unwrap();
        engine.come_back().await.unwrap();
    })
    .await;
}

/// One failure, and then exactly three days in which we could send, with `outage` in the middle of them.
async fn assert_three_days_are_counted_around(outage: impl AsyncFnOnce(&Engine)) {
    let engine = Engine::start().await;
    let (_receiver, endpoint) = engine.endpoint_answering([500]).await;
    engine.publish().await;
    engine.deliver_due().await;
    engine.deliver_after(2 * DAY).await;
    outage(&engine).await;
    engine.deliver_after(DAY - MILLISECOND).await;
    assert_eq!(engine.disabled_reason(endpoint).await, Value::Null);
    engine.deliver_after(MILLISECOND).await;
    assert_eq!(engine.disabled_reason(endpoint).await, "failing");
}

#[tokio::test]
async fn an_outage_does_not_count_toward_three_days_of_failure_even_with_nothing_queued() {
    assert_three_days_are_counted_around(async |engine| {
        engine.clock.advance(10 * DAY);
        // Two workers that come back together count it once.
        let other = engine.another(|_| {}).await;
        tokio::try_join!(engine.come_back(), other.come_back()).unwrap();
    })
    .await;
}

#[tokio::test]
async fn an_outage_behind_a_closed_gate_is_not_counted_twice() {
    assert_three_days_are_counted_around(async |engine| {
        engine.set_gate(false).await;
        engine.deliver_due().await;
        engine.clock.advance(10 * DAY);
        engine.come_back().await.unwrap();
        engine.set_gate(true).await;
        engine.deliver_due().await;
    })
    .await;
}
