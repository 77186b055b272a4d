//! Deliveries that share a row of the queue behave as if each had its own.

use std::time::Duration;

use bson::doc;
use carteiro_testkit::{Receiver, eventually};
use serde_json::{Value, json};

use crate::{
    harness::{TestApp, WORKSPACE, sorted, text},
    metrics,
};

/// An endpoint, and `count` events that wait for it in parcels.
async fn parcelled(count: usize) -> (TestApp, Receiver, String, Vec<String>) {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let ids = app.operator.publish_many("link.created", count).await;
    assert_eq!(app.count("queue").await, count.div_ceil(64) as u64);
    (app, receiver, endpoint, ids)
}

/// Oldest first, from pages that end in the middle of parcels.
async fn logged(app: &TestApp, endpoint: &str, filter: &str) -> Vec<String> {
    let pages = app.api.pages(&format!("{endpoint}/deliveries?limit=7&{filter}")).await;
    pages.concat().iter().rev().map(|delivery| text(&delivery["eventId"])).collect()
}

#[tokio::test]
async fn they_are_listed_read_traced_and_counted_while_they_wait() {
    let (app, receiver, endpoint, mut created) = parcelled(100).await;
    app.api.patch(&endpoint, json!({ "events": ["link.created", "link.updated"] })).await.expect(200);
    created.push(app.publish().await);
    app.clock.advance(Duration::from_secs(1));
    // Two parcels whose deliveries alternate.
    let of_type = |number| json!({ "workspaceId": WORKSPACE, "type": if number % 2 == 0 { "link.created" } else { "link.updated" }, "data": {} });
    let mixed =
        app.operator.post("/v1/events/batch", json!({ "events": (0..40).map(of_type).collect::<Vec<_>>() })).await;
    let mixed: Vec<_> = mixed.expect(202)["ids"].as_array().unwrap().iter().map(text).collect();
    let (all, updated) = ([created, mixed.clone()].concat(), Vec::from_iter(mixed.into_iter().skip(1).step_by(2)));
    assert_eq!(app.count("queue").await, 5);

    assert_eq!(logged(&app, &endpoint, "").await, all);
    assert_eq!(logged(&app, &endpoint, "status=pending").await, all);
    assert_eq!(logged(&app, &endpoint, "eventType=link.updated").await, updated);
    assert_eq!(logged(&app, &endpoint, &format!("eventId={}", all[30])).await, all[30..31]);
    assert_eq!(metrics::read(&app.operator, ["due_deliveries{state=\"ready\"}"]).await, [141.0]);
    let trace = app.operator.get(&format!("/v1/admin/events/{}", all[30])).await.expect(200);
    let [traced] = &trace["deliveries"].as_array().unwrap()[..] else { panic!("{trace}") };
    let delivery = format!("{endpoint}/deliveries/{}", text(&traced["id"]));
    let waiting = app.api.get(&delivery).await.expect(200);
    assert_eq!([&waiting["status"], &waiting["eventId"]], [&json!("pending"), &json!(all[30])]);

    app.deliver_due().await;
    assert_eq!((sorted(receiver.event_ids()), app.count("queue").await), (all.clone(), 0));
    assert_eq!(logged(&app, &endpoint, "status=succeeded").await, all);
    assert_eq!(app.api.get(&delivery).await.expect(200)["status"], "succeeded");
}

#[tokio::test]
async fn one_that_fails_is_retried_alone_with_its_history() {
    let (app, receiver, endpoint, ids) = parcelled(30).await;
    receiver.answer([204, 204, 204, 500, 204]);
    app.deliver_due().await;
    assert_eq!((sorted(receiver.event_ids()), app.count("queue").await), (ids, 1));
    let pending = app.api.list(&format!("{endpoint}/deliveries?status=pending")).await;
    app.deliver_after(Duration::from_secs(1)).await;
    assert_eq!(receiver.event_ids()[30..], [text(&pending[0]["eventId"])]);
    let retried = app.api.get(&format!("{endpoint}/deliveries/{}", text(&pending[0]["id"]))).await.expect(200);
    let statuses: Vec<&Value> = retried["history"].as_array().unwrap().iter().map(|it| &it["httpStatus"]).collect();
    assert_eq!(statuses, [500, 204]);
}

#[tokio::test]
async fn when_all_fail_each_has_one_attempt_and_then_one_success() {
    let (app, receiver, endpoint, ids) = parcelled(30).await;
    receiver.answer([500]);
    app.deliver_due().await;
    assert_eq!((sorted(receiver.event_ids()), app.count("queue").await), (ids.clone(), 30));
    receiver.answer([204]);
    app.deliver_after(Duration::from_secs(1)).await;
    assert_eq!((logged(&app, &endpoint, "status=succeeded").await, receiver.count()), (ids, 60));
}

#[tokio::test]
async fn after_a_crash_midway_only_those_with_no_outcome_are_sent() {
    for unrecorded in [0, 10] {
        let (app, receiver, endpoint, ids) = parcelled(30).await;
        let parcel = app.collection("queue").find_one(doc! {}).await.unwrap().unwrap();
        receiver.answer([500, 204]);
        app.deliver_due().await;
        app.collection("queue").insert_one(parcel).await.unwrap();
        for _ in 0..unrecorded {
            app.collection("deliveries").find_one_and_delete(doc! {}).sort(doc! { "_id": -1 }).await.unwrap();
        }
        assert_eq!(logged(&app, &endpoint, "").await, ids);
        assert_eq!(logged(&app, &endpoint, "status=pending").await.len(), unrecorded + 1);
        app.deliver_due().await;
        assert_eq!(sorted(receiver.event_ids().split_off(30)), ids[30 - unrecorded..]);
        assert_eq!(app.count("queue").await, 1, "the one that failed");
    }
}

#[tokio::test]
async fn pausing_cancels_them_and_deleting_removes_them() {
    let (app, receiver, endpoint, ids) = parcelled(100).await;
    app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
    app.deliver_due().await;
    assert_eq!((logged(&app, &endpoint, "status=cancelled").await, app.count("queue").await), (ids, 0));

    app.api.patch(&endpoint, json!({ "enabled": true })).await.expect(200);
    app.operator.publish_many("link.created", 100).await;
    app.api.delete(&endpoint).await.expect(204);
    app.deliver_due().await;
    assert_eq!((app.count("queue").await, app.count("deliveries").await, receiver.count()), (0, 0, 0));
}

#[tokio::test]
async fn their_bodies_outlast_a_gate_that_is_closed_for_months() {
    let (app, receiver, _, ids) = parcelled(100).await;
    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    app.deliver_after(Duration::from_hours(90 * 24)).await;
    assert_eq!(app.count("events").await, 100);
    app.operator.put_workspace(WORKSPACE, json!({})).await.expect(200);
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn those_sent_before_a_gate_closed_are_not_sent_again_when_their_log_has_expired() {
    let (app, receiver, _, ids) = parcelled(30).await;
    receiver.hold(true);
    let sending = tokio::spawn(app.deliver_due());
    receiver.wait_for(2).await;
    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    receiver.hold(false);
    sending.await.unwrap();
    assert_eq!(app.collection("deliveries").delete_many(doc! {}).await.unwrap().deleted_count, 2);
    app.operator.put_workspace(WORKSPACE, json!({})).await.expect(200);
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn a_recovery_leaves_an_event_that_still_waits_although_its_redelivery_failed() {
    let (app, receiver, endpoint, ids) = parcelled(30).await;
    app.api.post(&format!("{}/redeliver", app.newest_delivery(&endpoint).await), json!({})).await.expect(202);
    let mut failed = app.collection("queue").find_one_and_delete(doc! { "manual": true }).await.unwrap().unwrap();
    failed.extend(doc! { "status": "failed", "expiresAt": app.clock.now() + Duration::from_hours(1) });
    app.collection("deliveries").insert_one(failed).await.unwrap();
    let started = app.api.post(&format!("{endpoint}/recover"), json!({ "since": app.clock.now() })).await.expect(202);
    let recovery = format!("{endpoint}/recoveries/{}", text(&started["recoveryId"]));

    receiver.hold(true);
    let sending = tokio::spawn(app.deliver_due());
    eventually("the recovery", async || app.api.get(&recovery).await.expect(200)["status"] == "completed").await;
    receiver.hold(false);
    sending.await.unwrap();
    assert_eq!(app.api.get(&recovery).await.expect(200)["examined"], 1);
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn probes_reach_the_oldest_and_the_newest_of_a_backlog_of_parcels() {
    let (app, receiver, _, _) = parcelled(20).await;
    receiver.answer([500]);
    app.deliver_due().await;
    let mut waiting = Vec::new();
    for _ in 0..3 {
        waiting.extend(app.operator.publish_many("link.created", 10).await);
    }
    app.deliver_due().await;
    let in_turn = (0..15).flat_map(|number| [waiting[number].clone(), waiting[29 - number].clone()]);
    assert_eq!(receiver.event_ids()[20..], in_turn.collect::<Vec<_>>());
}

#[tokio::test]
async fn parcels_that_overflow_a_page_are_sent_once_and_large_bodies_make_none() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    for (bytes, count, rows) in [(7_000, 900, 15), (9_000, 20, 20)] {
        let event = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "pad": "x".repeat(bytes) } });
        let published =
            app.operator.post("/v1/events/batch", json!({ "events": vec![event; count] })).await.expect(202);
        assert_eq!(app.count("queue").await, rows);
        let before = receiver.count();
        app.deliver_due().await;
        assert_eq!(json!(sorted(receiver.event_ids().split_off(before))), published["ids"]);
        assert_eq!(app.count("queue").await, 0);
    }
}
