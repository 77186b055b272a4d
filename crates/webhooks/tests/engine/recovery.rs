use std::time::Duration;

use bson::doc;
use carteiro_model::{DeliveryId, Timestamp};
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::harness::{Engine, HOUR, sorted};

#[tokio::test]
async fn it_redelivers_each_event_that_never_arrived_and_hastens_the_pending() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500]).await;
    let (other_receiver, _other) = engine.endpoint_answering([204]).await;
    let attempted = async || {
        engine.clock.advance(Duration::from_millis(10));
        let event = engine.publish().await;
        engine.deliver_due().await;
        (event, engine.newest(endpoint).await)
    };
    let too_old = attempted().await;
    engine.clock.advance(Duration::from_millis(10));
    let since = engine.clock.now();
    let (failed, mended) = (attempted().await, attempted().await);
    engine.deliver_after(25 * HOUR).await;
    for (_, delivery) in [&too_old, &failed] {
        engine.redeliver(endpoint, delivery).await;
    }
    let cancelled = attempted().await;
    engine.pause_and_enable(endpoint).await;
    receiver.answer([204, 204, 500]);
    engine.redeliver(endpoint, &mended.1).await;
    let (_arrived, pending) = (attempted().await, attempted().await);

    receiver.answer([204]);
    let (before, others_before) = (receiver.count(), other_receiver.count());
    let recovery = engine.recover(endpoint, since).await;
    assert_eq!(engine.progress(recovery).await, json!(["running", null, 0, 0, 0]));
    let twin = engine.recover(endpoint, since).await;
    engine.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids().split_off(before)), [failed.0, cancelled.0, pending.0]);
    assert_eq!(engine.progress(recovery).await, json!(["completed", 5, 5, 2, 1]));
    assert_eq!(engine.progress(twin).await, json!(["completed", 5, 5, 0, 0]));
    assert_eq!(other_receiver.count(), others_before);
}

#[tokio::test]
async fn it_redelivers_what_outlived_its_window_behind_a_backlog() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500, 204]).await;
    engine.change(endpoint, json!({ "maxConcurrency": 1 })).await;
    let overdue = engine.publish().await;
    engine.deliver_due().await;
    engine.clock.advance(25 * HOUR);
    for _ in 0..20 {
        engine.send_test(endpoint).await;
    }
    let recovery = engine.recover(endpoint, Timestamp::EPOCH).await;
    engine.deliver_due().await;
    assert_eq!(engine.progress(recovery).await, json!(["completed", 1, 1, 1, 0]));
    assert_eq!(receiver.event_ids()[21..], [overdue]);
}

#[tokio::test]
async fn ten_thousand_deliveries_survive_a_restart_and_each_is_sent_once() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    let mut events = Vec::new();
    for _ in 0..10 {
        events.extend(engine.publish_many("link.created", 1_000).await);
    }
    // With the wrong key they are queued and none is sent, so that pausing cancels them all.
    engine.another(|config| config.encryption_key = "00".repeat(32)).await.fail_to_deliver().await;
    engine.pause_and_enable(endpoint).await;
    let recovery = engine.recover(endpoint, Timestamp::EPOCH).await;

    let stop = CancellationToken::new();
    let worker = tokio::spawn(engine.worker(Timing::default()).run(stop.clone()));
    eventually("the recovery to be under way", async || engine.progress(recovery).await[3].as_u64() >= Some(1_000))
        .await;
    stop.cancel();
    worker.await.unwrap();
    assert_eq!(engine.progress(recovery).await[0], "running");
    // As if the worker had died between a page and the note of its progress.
    engine.collection("recoveries").update_one(doc! {}, doc! { "$set": { "next": DeliveryId::MIN } }).await.unwrap();

    let engine = engine.another(|_| {}).await;
    engine.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), events);
    let finished = engine.progress(recovery).await;
    assert_eq!([&finished[0], &finished[3]], [&json!("completed"), &json!(10_000)]);
}

#[tokio::test]
async fn pausing_or_deleting_ends_it() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500]).await;
    engine.publish().await;
    engine.deliver_due().await;
    let recovery = engine.recover(endpoint, Timestamp::EPOCH).await;
    engine.pause_and_enable(endpoint).await;
    engine.deliver_due().await;
    assert_eq!(engine.progress(recovery).await[0], "cancelled");

    engine.recover(endpoint, Timestamp::EPOCH).await;
    engine.delete(endpoint).await;
    engine.deliver_due().await;
    assert_eq!((receiver.count(), engine.count("queue").await), (1, 0));
}
