use std::time::Duration;

use bson::{Timestamp, doc};
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use serde_json::{Value, json};

use super::{ANSWER, SECOND, event, found, id_of, listen, publish, start};
use crate::harness::{TestApp, WORKSPACE, column, text};

const PERSON: &str = "cus_private_1";
const DETAIL: &str = "12 Private Street";
const NOWHERE: [&str; 0] = [];

fn about_them(event_type: &str) -> Value {
    json!({ "type": event_type, "aggregate": { "type": "customer", "id": PERSON }, "data": { "street": DETAIL } })
}

pub async fn erase(app: &TestApp, what: Value) -> Value {
    let erasure = app.api.post("/v1/erasures", what).await.expect(202);
    let path = format!("/v1/erasures/{}", text(&erasure["id"]));
    eventually("it to complete", async || app.api.get(&path).await.expect(200)["status"] == "completed").await;
    app.api.get(&path).await.expect(200)["events"].clone()
}

async fn set_gate(app: &TestApp, is_open: bool) {
    let fields = json!({ "profile": "logged", "webhooksEnabled": is_open });
    app.operator.put_workspace(WORKSPACE, fields).await.expect(200);
}

#[tokio::test]
async fn a_subject_is_erased_wherever_its_events_are_and_their_rows_remain() {
    let app = start("logged").await;
    let (receiver, endpoint) = listen(&app, json!({ "events": ["link.created", "link.clicked"] })).await;
    let keyed = crate::harness::merged(about_them("link.created"), json!({ "idempotencyKey": PERSON }));
    receiver.answer([400, 204]);
    let sent = publish(&app, keyed.clone()).await;
    app.deliver_due().await;
    publish(&app, about_them("link.clicked")).await;
    app.deliver_after(Duration::from_mins(2)).await;
    receiver.answer([500]);
    let retrying = publish(&app, json!({ "data": { "id": PERSON, "street": DETAIL } })).await;
    app.deliver_due().await;
    let unrouted = publish(&app, about_them("link.deleted")).await;
    let awaiting_batch = publish(&app, about_them("link.clicked")).await;
    app.deliver_due().await;
    let packed = vec![crate::harness::merged(about_them("link.created"), json!({ "workspaceId": WORKSPACE })); 10];
    app.operator.post("/v1/events/batch", json!({ "events": packed })).await.expect(202);
    let unrelated = publish(&app, json!({ "data": { "id": "cus_other" } })).await;
    app.collection("outbox_set_aside")
        .insert_one(doc! { "workspaceId": WORKSPACE, "row": { "data": { "id": PERSON, "street": DETAIL } } })
        .await
        .unwrap();
    set_gate(&app, false).await;
    publish(&app, about_them("link.created")).await;
    publish(&app, about_them("link.clicked")).await;
    let foreign = json!({ "id": PERSON, "street": DETAIL }).to_string();
    let stamp = Timestamp { time: 0, increment: 0 };
    let foreign = doc! { "workspaceId": WORKSPACE, "type": "link.created", "data": foreign, "stamp": stamp };
    app.collection("outbox").insert_one(foreign).await.unwrap();
    assert_eq!(app.collections_holding(DETAIL).await, ["events", "outbox", "outbox_set_aside", "receipts"]);
    assert_eq!(app.collections_holding(ANSWER).await, ["deliveries", "queue"]);

    assert_eq!(erase(&app, json!({ "subject": format!(" {PERSON} ") })).await, 19);
    for erased in [PERSON, DETAIL, ANSWER] {
        assert_eq!(app.collections_holding(erased).await, NOWHERE, "{erased}");
    }

    let before = receiver.count();
    receiver.answer([204]);
    set_gate(&app, true).await;
    assert_eq!(app.operator.try_publish(keyed).await.expect(202)["id"], sent, "a repeat does not bring it back");
    app.deliver_after(Duration::from_mins(2)).await;
    assert_eq!(receiver.event_ids().split_off(before), [unrelated]);
    assert_eq!((app.collections_holding(DETAIL).await.len(), app.count("queue").await), (0, 0));
    let cancelled = app.api.list(&format!("{endpoint}/deliveries?status=cancelled")).await;
    assert_eq!(column(&cancelled, "errorCode"), ["erased"; 13]);
    assert_eq!(found(&app, PERSON).await.len(), 16);
    for (id, statuses) in [(&sent, vec!["succeeded"]), (&retrying, vec!["cancelled"]), (&unrouted, vec![])] {
        let shown = event(&app, id).await;
        assert_eq!(json!([shown["erased"], shown["body"], shown["subject"]]), json!([true, null, null]));
        assert_eq!(column(shown["deliveries"].as_array().unwrap(), "status"), statuses);
    }
    assert_eq!(app.operator.get(&format!("/v1/admin/events/{awaiting_batch}")).await.expect(200)["stage"], "erased");

    let later = publish(&app, about_them("link.created")).await;
    app.deliver_due().await;
    assert_eq!(receiver.event_ids().last(), Some(&later), "it is no ban on new events");
}

#[tokio::test]
async fn a_batch_that_held_an_erased_entry_can_no_longer_be_sent() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = listen(&app, json!({ "events": ["link.clicked"] })).await;
    let since = app.clock.now();
    let entry = publish(&app, json!({ "type": "link.clicked", "data": { "street": DETAIL } })).await;
    publish(&app, json!({ "type": "link.clicked" })).await;
    app.deliver_after(SECOND * 20).await;
    assert_eq!(erase(&app, json!({ "eventId": entry })).await, 1);
    assert_eq!(app.collections_holding(DETAIL).await, NOWHERE);

    let delivery = app.newest_delivery(&endpoint).await;
    assert_eq!(app.api.get(&delivery).await.expect(200)["body"], Value::Null);
    app.api.post(&format!("{delivery}/redeliver"), json!({})).await.refused(409, "conflict");
    app.api
        .post(&format!("/v1/event-log/{entry}/send"), json!({ "endpointId": id_of(&endpoint) }))
        .await
        .refused(409, "conflict");
    app.api.post(&format!("{endpoint}/recover"), json!({ "since": since, "include": "all" })).await.expect(202);
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.log(&endpoint).await.len()), (1, 1));
}

#[tokio::test]
async fn a_worker_sends_nothing_that_it_had_cached_or_read_ahead_and_keeps_no_late_response() {
    for late_answer in [200, 500] {
        let app = start("everything").await;
        let (receiver, endpoint) = listen(&app, json!({ "maxConcurrency": 1 })).await;
        receiver.answer([late_answer, 204]);
        receiver.hold(true);
        let theirs = vec![crate::harness::merged(about_them("link.created"), json!({ "workspaceId": WORKSPACE })); 10];
        app.operator.post("/v1/events/batch", json!({ "events": theirs })).await.expect(202);
        let _worker = app.spawn_worker(Timing::default());
        receiver.wait_for(1).await;
        let unrelated = publish(&app, json!({})).await;
        assert_eq!(erase(&app, json!({ "subject": PERSON })).await, 10);
        receiver.hold(false);
        eventually("the queue to empty", async || app.count("queue").await == 0).await;
        assert_eq!(receiver.event_ids()[1..], [unrelated]);
        assert_eq!(app.collections_holding(ANSWER).await, NOWHERE);
        let cancelled = app.api.list(&format!("{endpoint}/deliveries?status=cancelled")).await;
        assert_eq!(cancelled.len(), if late_answer == 200 { 9 } else { 10 }, "the log says so if it did arrive");
    }
}

#[tokio::test]
async fn a_worker_finishes_an_erasure_that_was_cut_short() {
    let app = start("logged").await;
    let id = publish(&app, about_them("link.created")).await;
    app.allow_only("events", doc! { "erased": { "$ne": true } }).await;
    let erasure = app.api.post("/v1/erasures", json!({ "eventId": id })).await.expect(202);
    assert_eq!(json!([erasure["status"], erasure["events"]]), json!(["running", null]));
    app.allow_only("events", doc! {}).await;
    app.deliver_after(Duration::from_mins(1)).await;
    let path = format!("/v1/erasures/{}", text(&erasure["id"]));
    assert_eq!(app.api.get(&path).await.expect(200)["status"], "completed");
    assert_eq!(app.collections_holding(DETAIL).await, NOWHERE);
    app.other_workspace("other", "logged").await.get(&path).await.refused(404, "not_found");
}

#[tokio::test]
async fn an_erasure_names_one_thing_and_spares_the_rest() {
    let app = start("logged").await;
    let by_key = publish(&app, json!({ "idempotencyKey": PERSON, "data": { "mentions": PERSON } })).await;
    let (first, second) =
        (publish(&app, about_them("link.created")).await, publish(&app, about_them("link.created")).await);
    app.api.post("/v1/erasures", json!({})).await.invalid("eventId");
    app.api.post("/v1/erasures", json!({ "eventId": first, "subject": PERSON })).await.invalid("subject");
    app.api.post("/v1/erasures", json!({ "subject": " " })).await.invalid("subject");
    app.api.post("/v1/erasures", json!({ "eventId": "evt_1" })).await.refused_on(404, "not_found", "eventId");
    assert_eq!(erase(&app, json!({ "subject": "cus_private" })).await, 0);
    assert_eq!(
        [erase(&app, json!({ "eventId": first })).await, erase(&app, json!({ "eventId": first })).await],
        [1, 0]
    );
    assert_eq!(event(&app, &second).await["erased"], false);

    let (once, all) = (app.api.with("Idempotency-Key", "once"), json!({ "subject": PERSON }));
    let erasure = once.post("/v1/erasures", all.clone()).await.expect(202);
    assert_eq!(once.post("/v1/erasures", all).await.expect(202)["id"], erasure["id"]);
    eventually("it to be erased", async || event(&app, &second).await["erased"] == true).await;
    assert_eq!(event(&app, &by_key).await["erased"], false);
}

#[tokio::test]
async fn a_repeat_gets_its_first_answer_when_nothing_is_left_of_the_event() {
    let app = start("logged").await;
    let entry = json!({ "eventId": publish(&app, about_them("link.clicked")).await });
    app.deliver_due().await;
    let once = app.api.with("Idempotency-Key", "once");
    let first = once.post("/v1/erasures", entry.clone()).await.expect(202);
    assert_eq!(once.post("/v1/erasures", entry).await.expect(202)["id"], first["id"]);
}

#[tokio::test]
async fn an_erased_delivery_ends_even_if_its_packed_row_outlasts_the_retention() {
    let app = start("logged").await;
    let (receiver, endpoint) = listen(&app, json!({})).await;
    let events = app.operator.publish_many("link.created", 10).await;
    set_gate(&app, false).await;
    erase(&app, json!({ "eventId": events[0] })).await;
    app.deliver_after(super::DAY * 31).await;
    app.collection("deliveries").delete_many(doc! { "expiresAt": { "$lte": app.clock.now() } }).await.unwrap();
    set_gate(&app, true).await;
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.count("queue").await), (9, 0));
    assert_eq!(app.log(&endpoint).await[9]["errorCode"], "erased");
}
