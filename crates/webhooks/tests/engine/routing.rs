//! An event that was acknowledged while its endpoint wanted it always gets a delivery, however long it waits for
//! fan-out and whatever happens to the endpoint meanwhile. The rules themselves are tested with `route`.

use std::time::Duration;

use bson::doc;
use carteiro_model::Timestamp;
use carteiro_testkit::{
    Receiver,
    batches::{WAIT, batches, sizes},
    eventually,
};
use carteiro_webhooks::Timing;
use serde_json::{Value, json};

use crate::harness::{Endpoint, Engine, HOUR, WORKSPACE, column, sorted, text};

/// The status and error code of each delivery, oldest first.
async fn endings(engine: &Engine, endpoint: Endpoint) -> Vec<Value> {
    engine.log(endpoint).await.iter().rev().map(|delivery| json!([delivery["status"], delivery["errorCode"]])).collect()
}

fn cancelled(code: &str) -> Value {
    json!(["cancelled", code])
}

/// As another program does, with no id.
async fn insert_in_outbox(engine: &Engine, workspace: &str) {
    let stamp = bson::Timestamp { time: 0, increment: 0 };
    let row = doc! { "workspaceId": workspace, "type": "link.created", "data": "{}", "stamp": stamp };
    engine.collection("outbox").insert_one(row).await.unwrap();
}

#[tokio::test]
async fn an_event_that_waited_for_its_sequence_through_a_pause_is_cancelled_and_can_be_recovered() {
    let engine = Engine::with_profile("userkit").await;
    let (receiver, endpoint) = engine.subscriber(&[]).await;
    let ids = engine.publish_many("contact.merged", 10).await;
    engine.pause_and_enable(endpoint).await;
    engine.deliver_due().await;
    assert_eq!((endings(&engine, endpoint).await, receiver.count()), (vec![cancelled("endpoint_disabled"); 10], 0));

    engine.recover(endpoint, Timestamp::EPOCH).await;
    engine.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn a_recovery_that_is_asked_for_before_fan_out_has_caught_up_still_sends_them() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.subscriber(&["link.created", "link.clicked"]).await;
    for _ in 0..10 {
        insert_in_outbox(&engine, WORKSPACE).await;
    }
    engine.publish_many("link.clicked", 150).await;
    engine.pause_and_enable(endpoint).await;
    let recovery = engine.recover(endpoint, Timestamp::EPOCH).await;
    engine.deliver_after(Duration::from_secs(1)).await;
    assert_eq!(engine.progress(recovery).await[0], "running", "the last batch is not due yet");
    engine.deliver_after(WAIT).await;
    assert_eq!((engine.progress(recovery).await, receiver.count()), (json!(["completed", 12, 12, 12, 0]), 12));
}

#[tokio::test]
async fn of_the_outbox_rows_around_several_pauses_exactly_those_from_while_it_was_on_get_a_delivery() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    let mut while_on = vec![engine.record("link.created").await.as_uuid().to_string()];
    for enabled in [false, true, false, true] {
        engine.change(endpoint, json!({ "enabled": enabled })).await;
        while_on.extend(Some(engine.record("link.created").await.as_uuid().to_string()).filter(|_| enabled));
    }
    engine.deliver_due().await;
    assert_eq!(sorted(column(&engine.log(endpoint).await, "eventId").iter().map(text)), while_on);
    let off = cancelled("endpoint_disabled");
    assert_eq!(endings(&engine, endpoint).await, [off.clone(), off, json!(["succeeded", null])]);
    assert_eq!(receiver.event_ids(), while_on[2..]);
}

#[tokio::test]
async fn an_outbox_row_outlasts_more_changes_than_are_remembered() {
    let engine = Engine::start().await;
    let (_receiver, endpoint) = engine.endpoint_answering([204]).await;
    insert_in_outbox(&engine, WORKSPACE).await;
    for event_type in ["link.updated", "link.deleted"].repeat(10) {
        engine.change(endpoint, json!({ "events": [event_type] })).await;
    }
    let stored = engine.collection("endpoints").find_one(doc! {}).await.unwrap().unwrap();
    assert_eq!(stored.get_array("formerRules").unwrap().len(), carteiro_outbox::routing::FORMER_RULES_KEPT);
    engine.deliver_due().await;
    assert_eq!(endings(&engine, endpoint).await, [cancelled("unsubscribed")]);
}

#[tokio::test]
async fn dropping_a_type_cancels_its_events_whether_they_were_queued_or_in_the_outbox() {
    let engine = Engine::start().await;
    let (_receiver, endpoint) = engine.endpoint_answering([204]).await;
    engine.publish().await;
    insert_in_outbox(&engine, WORKSPACE).await;
    engine.change(endpoint, json!({ "events": ["link.deleted"], "name": "$url" })).await;
    insert_in_outbox(&engine, WORKSPACE).await;
    engine.deliver_due().await;
    assert_eq!(endings(&engine, endpoint).await, vec![cancelled("unsubscribed"); 2]);
    assert_eq!(engine.show(endpoint).await["name"], "$url");
}

#[tokio::test]
async fn every_batched_event_from_before_a_pause_is_in_a_cancelled_batch() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.subscriber(&["link.clicked"]).await;
    // Some are receipts by the time of the pause, and the rest are still in the outbox.
    let mut ids = engine.publish_many("link.clicked", 50).await;
    engine.deliver_due().await;
    ids.extend(engine.publish_many("link.clicked", 180).await);
    engine.pause_and_enable(endpoint).await;
    engine.deliver_after(WAIT).await;
    assert_eq!(endings(&engine, endpoint).await, vec![cancelled("endpoint_disabled"); 3]);

    engine.recover(endpoint, Timestamp::EPOCH).await;
    engine.deliver_due().await;
    assert_eq!(column(&batches(&receiver).concat(), "id"), ids);
}

#[tokio::test]
async fn a_batch_that_was_begun_during_a_pause_is_sent_if_it_has_an_event_from_after_it() {
    let engine = Engine::start().await;
    let (_steady, (receiver, endpoint)) =
        (engine.subscriber(&["link.clicked"]).await, engine.subscriber(&["link.clicked"]).await);
    for enabled in [false, true] {
        engine.change(endpoint, json!({ "enabled": enabled })).await;
        engine.publish_many("link.clicked", 1).await;
    }
    engine.deliver_after(WAIT).await;
    assert_eq!(sizes(&receiver), [2]);
}

#[tokio::test]
async fn an_event_that_waits_while_its_endpoint_is_switched_off_for_failing_is_cancelled() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.subscriber(&["link.created", "link.clicked"]).await;
    receiver.answer([500]);
    engine.publish().await;
    engine.deliver_due().await;
    engine.clock.advance(72 * HOUR);
    engine.publish_many("link.clicked", 1).await;
    engine.deliver_due().await;
    assert_eq!(engine.disabled_reason(endpoint).await, "failing");
    engine.deliver_after(WAIT).await;
    assert_eq!(endings(&engine, endpoint).await[1..], [cancelled("endpoint_disabled")]);
}

#[tokio::test]
async fn a_delivery_is_not_judged_by_a_snapshot_from_before_a_slow_read_of_the_queue() {
    let api = Engine::start().await;
    let (receiver, endpoint) = api.endpoint_answering([204]).await;
    api.publish().await;
    let (worker, proxy) = api.behind_a_proxy().await;
    let (reading, working) = (proxy.hold_next("find", "queue"), tokio::spawn(worker.deliver_due()));
    let held = reading.await;
    api.change(endpoint, json!({ "events": ["link.created", "link.updated"] })).await;
    api.publish_many("link.updated", 1).await;
    drop(held);
    working.await.unwrap();
    assert_eq!((endings(&api, endpoint).await, receiver.count()), (vec![json!(["succeeded", null]); 2], 2));
}

#[tokio::test]
async fn an_outbox_row_is_not_set_aside_by_a_read_from_before_its_workspace_was_created() {
    let api = Engine::start().await;
    insert_in_outbox(&api, "new").await;
    let (worker, proxy) = api.behind_a_proxy().await;
    let reading = proxy.hold_next("find", "outbox");
    let _worker = worker.spawn_worker(Timing::default());
    let (held, receiver) = (reading.await, Receiver::start().await);
    api.put_workspace("new", json!({})).await;
    api.create_in("new", json!({ "url": receiver.url() })).await;
    insert_in_outbox(&api, "new").await;
    drop(held);
    eventually("an empty outbox", async || api.count("outbox").await == 0).await;
    assert_eq!(api.count("outbox_set_aside").await, 0);
    receiver.wait_for(1).await;
}
