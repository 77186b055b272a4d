//! A worker has lost its lease, and does not know it yet. Nothing that it then writes may undo or repeat the work of
//! the next holder.

use std::time::Duration;

use bson::doc;
use carteiro_testkit::Receiver;
use carteiro_webhooks::Timing;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::harness::{DAY, Engine, column, sorted};

/// As when MongoDB's clock jumps ahead: by the holder's own reckoning, the lease has not expired.
async fn take_lease_away(engine: &Engine) {
    engine.collection("workers").delete_one(doc! {}).await.unwrap();
}

/// Does what is due, with so long between renewals that none tells it of the loss.
fn start_first_worker(engine: &Engine) -> JoinHandle<()> {
    let worker = engine.worker(Timing { lease: DAY, linger: Duration::ZERO, ..Timing::default() });
    tokio::spawn(async move { worker.drain().await.unwrap() })
}

/// The first worker's request is answered with `late`, after `change` and all that a second worker then finds to do.
/// Returns the delivery as the second left it, and as it is in the end.
async fn overtaken(late: u16, change: Value) -> (Value, Value) {
    let engine = Engine::start().await;
    let (slow, endpoint) = engine.endpoint_answering([late]).await;
    slow.hold(true);
    engine.publish().await;
    let first = start_first_worker(&engine);
    slow.wait_for(1).await;
    take_lease_away(&engine).await;

    let engine = engine.another(|_| {}).await;
    engine.change(endpoint, change).await;
    engine.deliver_due().await;
    let newer = engine.newest(endpoint).await;
    slow.hold(false);
    first.await.unwrap();
    (newer, engine.newest(endpoint).await)
}

#[tokio::test]
async fn a_late_failure_changes_nothing() {
    let busy = Receiver::start().await;
    busy.answer([503]);
    busy.send_retry_after("600");
    let (newer, last) = overtaken(500, json!({ "url": busy.url() })).await;
    assert_eq!(column(newer["history"].as_array().unwrap(), "httpStatus"), [503]);
    assert_eq!(last, newer);
}

#[tokio::test]
async fn a_late_success_is_recorded_over_a_failure_or_a_cancellation() {
    let broken = Receiver::start().await;
    broken.answer([500]);
    for (change, status) in [(json!({ "url": broken.url() }), "pending"), (json!({ "enabled": false }), "cancelled")] {
        let (newer, last) = overtaken(204, change).await;
        assert_eq!(newer["status"], status);
        assert_eq!(json!([last["status"], last["errorCode"], last["httpStatus"]]), json!(["succeeded", null, 204]));
    }
}

/// Two workers send from one packed row. The first has two requests open, which are answered with `late` once the
/// second has taken the lease and is sending. The first then stops, and after that the second finishes.
async fn packed_row_is_overtaken(late: u16) {
    let engine = Engine::start().await;
    let (slow, endpoint) = engine.endpoint_answering([late]).await;
    let ids = engine.publish_many("link.created", 20).await;
    slow.hold(true);
    let first = start_first_worker(&engine);
    slow.wait_for(2).await;
    take_lease_away(&engine).await;

    // The gate closes for the first alone, which makes it stop.
    let (successor, receiver) =
        (engine.another(|config| config.gates.rollout_percent = 100).await, Receiver::start().await);
    successor.set_gate(false).await;
    receiver.hold(true);
    successor.change(endpoint, json!({ "url": receiver.url() })).await;
    let second = tokio::spawn(successor.deliver_due());
    receiver.wait_for(2).await;
    slow.hold(false);
    first.await.unwrap();
    assert_eq!(engine.count("queue").await, 1, "the packed row, and no row of the first worker's making");

    receiver.hold(false);
    second.await.unwrap();
    successor.deliver_after(Duration::from_secs(5)).await;
    assert_eq!((sorted(receiver.event_ids()), slow.count(), engine.count("queue").await), (ids, 2, 0));
}

#[tokio::test]
async fn it_does_not_unpack_a_row_that_the_next_holder_is_sending() {
    packed_row_is_overtaken(204).await;
}

#[tokio::test]
async fn it_does_not_queue_a_retry_of_a_packed_delivery_that_the_next_holder_is_sending() {
    packed_row_is_overtaken(500).await;
}

#[tokio::test]
async fn it_does_not_unpack_a_row_that_it_was_reading_when_the_lease_passed() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.endpoint_answering([204]).await;
    // More than a new worker sends at a time, so it unpacks them.
    let ids = engine.publish_many("link.created", 64).await;
    let (stalled, proxy) = engine.behind_a_proxy().await;
    let (reading, first) = (proxy.hold_next("find", "deliveries"), start_first_worker(&stalled));
    let held = reading.await;
    take_lease_away(&engine).await;
    engine.deliver_due().await;

    // The held read then says what it would have said at the time: that none of them has been sent.
    engine.collection("deliveries").delete_many(doc! {}).await.unwrap();
    drop(held);
    first.await.unwrap();
    assert_eq!((sorted(receiver.event_ids()), engine.count("queue").await), (ids, 0));
}
