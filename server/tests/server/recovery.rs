use std::time::Duration;

use bson::doc;
use carteiro_model::{DeliveryId, Timestamp};
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::harness::{TestApp, sorted, text};

const HOUR: Duration = Duration::from_hours(1);

/// Asks for a recovery, and returns its path.
async fn recover(app: &TestApp, endpoint: &str, since: impl ToString) -> String {
    let asked = app.api.post(&format!("{endpoint}/recover"), json!({ "since": since.to_string() })).await;
    format!("{endpoint}/recoveries/{}", text(&asked.expect(202)["recoveryId"]))
}

async fn progress(app: &TestApp, recovery: &str) -> Value {
    let shown = app.api.get(recovery).await.expect(200);
    json!(["status", "total", "examined", "redelivered", "hastened"].map(|field| &shown[field]))
}

async fn pause_and_enable(app: &TestApp, endpoint: &str) {
    for enabled in [false, true] {
        app.api.patch(endpoint, json!({ "enabled": enabled })).await.expect(200);
    }
}

#[tokio::test]
async fn it_redelivers_each_event_that_never_arrived_and_hastens_the_pending() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500]).await;
    let (other_receiver, _other) = app.endpoint_answering([204]).await;
    let attempted = async || {
        app.clock.advance(Duration::from_millis(10));
        let event = app.publish().await;
        app.deliver_due().await;
        (event, app.newest_delivery(&endpoint).await + "/redeliver")
    };
    let too_old = attempted().await;
    app.clock.advance(Duration::from_millis(10));
    let since = app.clock.now();
    let (failed, mended) = (attempted().await, attempted().await);
    app.deliver_after(25 * HOUR).await;
    for (_, redeliver) in [&too_old, &failed] {
        app.api.post(redeliver, json!({})).await.expect(202);
    }
    let cancelled = attempted().await;
    pause_and_enable(&app, &endpoint).await;
    receiver.answer([204, 204, 500]);
    app.api.post(&mended.1, json!({})).await.expect(202);
    let (_arrived, pending) = (attempted().await, attempted().await);

    receiver.answer([204]);
    let (before, others_before) = (receiver.count(), other_receiver.count());
    let recovery = recover(&app, &endpoint, since).await;
    assert_eq!(progress(&app, &recovery).await, json!(["running", null, 0, 0, 0]));
    let twin = recover(&app, &endpoint, since).await;
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids().split_off(before)), [failed.0, cancelled.0, pending.0]);
    assert_eq!(progress(&app, &recovery).await, json!(["completed", 5, 5, 2, 1]));
    assert_eq!(progress(&app, &twin).await, json!(["completed", 5, 5, 0, 0]));
    assert_eq!(other_receiver.count(), others_before);
}

#[tokio::test]
async fn it_redelivers_what_outlived_its_window_behind_a_backlog() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500, 204]).await;
    app.api.patch(&endpoint, json!({ "maxConcurrency": 1 })).await.expect(200);
    let overdue = app.publish().await;
    app.deliver_due().await;
    app.clock.advance(25 * HOUR);
    for _ in 0..20 {
        app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    }
    let recovery = recover(&app, &endpoint, Timestamp::EPOCH).await;
    app.deliver_due().await;
    assert_eq!(progress(&app, &recovery).await, json!(["completed", 1, 1, 1, 0]));
    assert_eq!(receiver.event_ids()[21..], [overdue]);
}

#[tokio::test]
async fn ten_thousand_deliveries_survive_a_restart_and_each_is_sent_once() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let mut events = Vec::new();
    for _ in 0..10 {
        events.extend(app.operator.publish_many("link.created", 1_000).await);
    }
    // With the wrong key they are queued and none is sent, so that pausing cancels them all.
    let key = app.variables["WEBHOOK_SECRET_KEY"].clone();
    let app = app.restart_with("WEBHOOK_SECRET_KEY", "00".repeat(32)).await;
    app.fail_to_deliver().await;
    pause_and_enable(&app, &endpoint).await;
    let app = app.restart_with("WEBHOOK_SECRET_KEY", &key).await;
    let recovery = recover(&app, &endpoint, Timestamp::EPOCH).await;

    let stop = CancellationToken::new();
    let worker = tokio::spawn(app.services.worker(Timing::default()).unwrap().run(stop.clone()));
    eventually("the recovery to be under way", async || progress(&app, &recovery).await[3].as_u64() >= Some(1_000))
        .await;
    stop.cancel();
    worker.await.unwrap();
    assert_eq!(progress(&app, &recovery).await[0], "running");
    // As if the worker had died between a page and the note of its progress.
    app.collection("recoveries").update_one(doc! {}, doc! { "$set": { "next": DeliveryId::MIN } }).await.unwrap();

    let app = app.restart_with("WEBHOOK_SECRET_KEY", key).await;
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), events);
    let finished = progress(&app, &recovery).await;
    assert_eq!([&finished[0], &finished[3]], [&json!("completed"), &json!(10_000)]);
}

#[tokio::test]
async fn pausing_or_deleting_ends_it() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500]).await;
    app.publish().await;
    app.deliver_due().await;
    let recovery = recover(&app, &endpoint, Timestamp::EPOCH).await;
    pause_and_enable(&app, &endpoint).await;
    app.deliver_due().await;
    assert_eq!(progress(&app, &recovery).await[0], "cancelled");

    recover(&app, &endpoint, Timestamp::EPOCH).await;
    app.api.delete(&endpoint).await.expect(204);
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.count("queue").await), (1, 0));
}

#[tokio::test]
async fn its_input_is_checked() {
    let app = TestApp::start().await;
    let endpoint = app.api.endpoint(json!({})).await;
    let path = format!("{endpoint}/recover");
    for since in [Value::Null, json!("yesterday"), json!(5), json!(app.clock.now() + HOUR)] {
        app.api.post(&path, json!({ "since": since })).await.invalid("since");
    }
    app.api.post(&path, json!({ "until": "" })).await.refused_on(422, "unknown_field", "until");
    let recovery = recover(&app, &endpoint, " 2026-01-01t09:00:00-03:00 ").await;
    assert_eq!(app.api.get(&recovery).await.expect(200)["since"], "2026-01-01T12:00:00.000Z");
    app.api.get(&recovery.replace(&endpoint, &app.api.endpoint(json!({})).await)).await.refused(404, "not_found");

    let (keyed, body) = (app.api.with("Idempotency-Key", "once"), json!({ "since": Timestamp::EPOCH }));
    assert_eq!(keyed.post(&path, body.clone()).await.expect(202), keyed.post(&path, body.clone()).await.expect(202));
    app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
    app.api.post(&path, body).await.refused(409, "endpoint_disabled");
    assert_eq!(app.count("recoveries").await, 2);
}
