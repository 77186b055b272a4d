//! Deliveries that share a row of the queue behave as if each had its own.

use std::time::Duration;

use bson::doc;
use carteiro_model::EventId;
use carteiro_operator::Operator;
use carteiro_testkit::{Receiver, eventually};
use serde_json::{Value, json};

use crate::harness::{Endpoint, Engine, merged, sorted, text};

/// An endpoint, and `count` events that wait for it in packed rows.
async fn packed(count: usize) -> (Engine, Receiver, Endpoint, Vec<String>) {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    let ids = engine.publish_many("link.created", count).await;
    assert_eq!(engine.count("queue").await, count.div_ceil(64) as u64);
    (engine, receiver, endpoint, ids)
}

/// Oldest first, from pages that end in the middle of packed rows.
async fn logged(engine: &Engine, endpoint: Endpoint, filter: Value) -> Vec<String> {
    let log = engine.filtered_log(endpoint, merged(json!({ "limit": "7" }), filter)).await;
    log.iter().rev().map(|delivery| text(&delivery["eventId"])).collect()
}

#[tokio::test]
async fn they_are_listed_read_traced_and_counted_while_they_wait() {
    let (engine, receiver, endpoint, mut created) = packed(100).await;
    engine.change(endpoint, json!({ "events": ["link.created", "link.updated"] })).await;
    created.push(engine.publish().await);
    engine.clock.advance(Duration::from_secs(1));
    // Two packed rows whose deliveries alternate.
    let of_type = |number| json!({ "type": if number % 2 == 0 { "link.created" } else { "link.updated" } });
    let mixed = engine.publish_all((0..40).map(of_type)).await;
    let (all, updated) = ([created, mixed.clone()].concat(), Vec::from_iter(mixed.into_iter().skip(1).step_by(2)));
    assert_eq!(engine.count("queue").await, 5);

    assert_eq!(logged(&engine, endpoint, json!({})).await, all);
    assert_eq!(logged(&engine, endpoint, json!({ "status": "pending" })).await, all);
    assert_eq!(logged(&engine, endpoint, json!({ "eventType": "link.updated" })).await, updated);
    assert_eq!(logged(&engine, endpoint, json!({ "eventId": all[30] })).await, all[30..31]);
    assert_eq!(engine.gauge("due_deliveries{state=\"ready\"}").await, 141);
    let trace = json!(
        engine
            .webhooks
            .trace_event(&Operator::of_this_process(), &engine.accounts, EventId::parse_shown(&all[30]).unwrap())
            .await
            .unwrap()
    );
    let [traced] = &trace["deliveries"].as_array().unwrap()[..] else { panic!("{trace}") };
    let waiting = engine.detail(endpoint, traced).await;
    assert_eq!([&waiting["status"], &waiting["eventId"]], [&json!("pending"), &json!(all[30])]);

    engine.deliver_due().await;
    assert_eq!((sorted(receiver.event_ids()), engine.count("queue").await), (all.clone(), 0));
    assert_eq!(logged(&engine, endpoint, json!({ "status": "succeeded" })).await, all);
    assert_eq!(engine.detail(endpoint, traced).await["status"], "succeeded");
}

#[tokio::test]
async fn one_that_fails_is_retried_alone_with_its_history() {
    let (engine, receiver, endpoint, ids) = packed(30).await;
    receiver.answer([204, 204, 204, 500, 204]);
    engine.deliver_due().await;
    assert_eq!((sorted(receiver.event_ids()), engine.count("queue").await), (ids, 1));
    let pending = engine.with_status(endpoint, "pending").await;
    engine.deliver_after(Duration::from_secs(1)).await;
    assert_eq!(receiver.event_ids()[30..], [text(&pending[0]["eventId"])]);
    let retried = engine.detail(endpoint, &pending[0]).await;
    let statuses: Vec<&Value> = retried["history"].as_array().unwrap().iter().map(|it| &it["httpStatus"]).collect();
    assert_eq!(statuses, [500, 204]);
}

#[tokio::test]
async fn when_all_fail_each_has_one_attempt_and_then_one_success() {
    let (engine, receiver, endpoint, ids) = packed(30).await;
    receiver.answer([500]);
    engine.deliver_due().await;
    assert_eq!((sorted(receiver.event_ids()), engine.count("queue").await), (ids.clone(), 30));
    receiver.answer([204]);
    engine.deliver_after(Duration::from_secs(1)).await;
    assert_eq!((logged(&engine, endpoint, json!({ "status": "succeeded" })).await, receiver.count()), (ids, 60));
}

#[tokio::test]
async fn after_a_crash_midway_only_those_with_no_outcome_are_sent() {
    for unrecorded in [0, 10] {
        let (engine, receiver, endpoint, ids) = packed(30).await;
        let packed_row = engine.collection("queue").find_one(doc! {}).await.unwrap().unwrap();
        receiver.answer([500, 204]);
        engine.deliver_due().await;
        engine.collection("queue").insert_one(packed_row).await.unwrap();
        for _ in 0..unrecorded {
            engine.collection("deliveries").find_one_and_delete(doc! {}).sort(doc! { "_id": -1 }).await.unwrap();
        }
        assert_eq!(logged(&engine, endpoint, json!({})).await, ids);
        assert_eq!(logged(&engine, endpoint, json!({ "status": "pending" })).await.len(), unrecorded + 1);
        engine.deliver_due().await;
        assert_eq!(sorted(receiver.event_ids().split_off(30)), ids[30 - unrecorded..]);
        assert_eq!(engine.count("queue").await, 1, "the one that failed");
    }
}

#[tokio::test]
async fn pausing_cancels_them_and_deleting_removes_them() {
    let (engine, receiver, endpoint, ids) = packed(100).await;
    engine.change(endpoint, json!({ "enabled": false })).await;
    engine.deliver_due().await;
    assert_eq!(
        (logged(&engine, endpoint, json!({ "status": "cancelled" })).await, engine.count("queue").await),
        (ids, 0)
    );

    engine.change(endpoint, json!({ "enabled": true })).await;
    engine.publish_many("link.created", 100).await;
    engine.delete(endpoint).await;
    engine.deliver_due().await;
    assert_eq!((engine.count("queue").await, engine.count("deliveries").await, receiver.count()), (0, 0, 0));
}

#[tokio::test]
async fn their_bodies_outlast_a_gate_that_is_closed_for_months() {
    let (engine, receiver, _, ids) = packed(100).await;
    engine.set_gate(false).await;
    engine.deliver_after(Duration::from_hours(90 * 24)).await;
    assert_eq!(engine.count("events").await, 100);
    engine.set_gate(true).await;
    engine.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn those_sent_before_a_gate_closed_are_not_sent_again_when_their_log_has_expired() {
    let (engine, receiver, _, ids) = packed(30).await;
    receiver.hold(true);
    let sending = tokio::spawn(engine.deliver_due());
    receiver.wait_for(2).await;
    engine.set_gate(false).await;
    receiver.hold(false);
    sending.await.unwrap();
    assert_eq!(engine.collection("deliveries").delete_many(doc! {}).await.unwrap().deleted_count, 2);
    engine.set_gate(true).await;
    engine.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn a_recovery_leaves_an_event_that_still_waits_although_its_redelivery_failed() {
    let (engine, receiver, endpoint, ids) = packed(30).await;
    engine.redeliver(endpoint, &engine.newest(endpoint).await).await;
    let mut failed = engine.collection("queue").find_one_and_delete(doc! { "manual": true }).await.unwrap().unwrap();
    failed.extend(doc! { "status": "failed", "expiresAt": engine.clock.now() + Duration::from_hours(1) });
    engine.collection("deliveries").insert_one(failed).await.unwrap();
    let recovery = engine.recover(endpoint, engine.clock.now()).await;

    receiver.hold(true);
    let sending = tokio::spawn(engine.deliver_due());
    eventually("the recovery", async || engine.progress(recovery).await[0] == "completed").await;
    receiver.hold(false);
    sending.await.unwrap();
    assert_eq!(engine.progress(recovery).await[2], 1);
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn probes_reach_the_oldest_and_the_newest_of_a_backlog_of_packed_rows() {
    let (engine, receiver, _, _) = packed(20).await;
    receiver.answer([500]);
    engine.deliver_due().await;
    let mut waiting = Vec::new();
    for _ in 0..3 {
        waiting.extend(engine.publish_many("link.created", 10).await);
    }
    engine.deliver_due().await;
    let in_turn = (0..15).flat_map(|number| [waiting[number].clone(), waiting[29 - number].clone()]);
    assert_eq!(receiver.event_ids()[20..], in_turn.collect::<Vec<_>>());
}

#[tokio::test]
async fn packed_rows_that_overflow_a_page_are_sent_once_and_large_bodies_make_none() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.endpoint_answering([204]).await;
    // The first batch is written in six parts, of three rows each.
    for (bytes, count, rows) in [(7_000, 900, 18), (9_000, 20, 20)] {
        let published = engine.publish_all(vec![json!({ "data": { "pad": "x".repeat(bytes) } }); count]).await;
        assert_eq!(engine.count("queue").await, rows);
        let before = receiver.count();
        engine.deliver_due().await;
        assert_eq!(sorted(receiver.event_ids().split_off(before)), published);
        assert_eq!(engine.count("queue").await, 0);
    }
}
