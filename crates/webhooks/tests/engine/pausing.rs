//! Pausing, deleting and unsubscribing while deliveries are queued.

use std::time::Duration;

use carteiro_testkit::Receiver;
use serde_json::json;

use crate::harness::{Endpoint, Engine, column, refusal_code};

const QUEUED: usize = 1_200;

/// Runs `change` while two requests are open and many more wait, and returns once the worker is done.
async fn interrupted(engine: &Engine, change: impl AsyncFnOnce(Endpoint)) -> (Receiver, Endpoint) {
    let (receiver, endpoint) = engine.endpoint_answering([204, 500]).await;
    receiver.hold(true);
    for _ in 0..2 {
        engine.publish_many("link.created", QUEUED / 2).await;
    }
    let working = tokio::spawn(engine.deliver_due());
    receiver.wait_for(2).await;
    change(endpoint).await;
    receiver.hold(false);
    working.await.unwrap();
    engine.deliver_after(Duration::from_hours(1)).await;
    assert_eq!(receiver.count(), 2, "only the requests that had started were made");
    (receiver, endpoint)
}

async fn assert_one_succeeded_and_the_rest_were_cancelled(engine: &Engine, endpoint: Endpoint, code: &str) {
    let (succeeded, others): (Vec<_>, Vec<_>) =
        engine.log(endpoint).await.into_iter().partition(|delivery| delivery["status"] == "succeeded");
    assert_eq!(succeeded.len(), 1);
    assert_eq!(column(&others, "status"), ["cancelled"; QUEUED - 1]);
    assert_eq!(column(&others, "errorCode"), [code; QUEUED - 1]);
}

#[tokio::test]
async fn pausing_cancels_what_is_queued() {
    let engine = Engine::start().await;
    let pause = async |endpoint: Endpoint| drop(engine.change(endpoint, json!({ "enabled": false })).await);
    let (_, endpoint) = interrupted(&engine, pause).await;
    assert_one_succeeded_and_the_rest_were_cancelled(&engine, endpoint, "endpoint_disabled").await;

    let refused =
        [engine.try_test(endpoint).await, engine.try_redeliver(endpoint, &engine.newest(endpoint).await).await];
    assert_eq!(refused.map(refusal_code), ["endpoint_disabled"; 2]);
}

#[tokio::test]
async fn enabling_again_revives_nothing_but_allows_redelivery() {
    let engine = Engine::start().await;
    let off_and_on = async |endpoint: Endpoint| {
        engine.change(endpoint, json!({ "enabled": false })).await;
        engine.publish().await;
        engine.change(endpoint, json!({ "enabled": true })).await;
    };
    let (receiver, endpoint) = interrupted(&engine, off_and_on).await;
    assert_one_succeeded_and_the_rest_were_cancelled(&engine, endpoint, "endpoint_disabled").await;

    engine.redeliver(endpoint, &engine.newest(endpoint).await).await;
    engine.publish().await;
    engine.deliver_due().await;
    assert_eq!(receiver.count(), 4);
}

#[tokio::test]
async fn unsubscribing_cancels_what_is_queued() {
    let engine = Engine::start().await;
    let change = json!({ "events": ["link.deleted"] });
    let (_, endpoint) = interrupted(&engine, async |endpoint| drop(engine.change(endpoint, change).await)).await;
    assert_one_succeeded_and_the_rest_were_cancelled(&engine, endpoint, "unsubscribed").await;
}

#[tokio::test]
async fn deleting_removes_the_endpoint_and_its_deliveries() {
    let engine = Engine::start().await;
    interrupted(&engine, async |endpoint| engine.delete(endpoint).await).await;
    for collection in ["endpoints", "queue", "deliveries"] {
        assert_eq!(engine.count(collection).await, 0, "{collection}");
    }
}
