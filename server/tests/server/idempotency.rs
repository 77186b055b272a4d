use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Reply, TestApp, WORKSPACE, sorted, text};

/// The one answer that every reply gave.
#[track_caller]
fn the_same(replies: &[Reply], status: u16) -> Value {
    replies.iter().for_each(|reply| assert_eq!(reply.expect(status), replies[0].expect(status)));
    replies[0].expect(status)
}

#[tokio::test]
async fn concurrent_and_later_replays_create_one_endpoint_and_show_its_secret() {
    let app = TestApp::start().await;
    let keyed = app.api.with("Idempotency-Key", "first");
    let created = the_same(&join_all((0..8).map(|_| keyed.try_endpoint(json!({})))).await, 201);
    app.clock.advance(Duration::from_hours(24) - Duration::from_millis(1));
    assert_eq!(keyed.try_endpoint(json!({})).await.expect(201), created);
    keyed.try_endpoint(json!({ "name": "Other" })).await.refused(409, "idempotency_conflict");
    assert_eq!(app.count("endpoints").await, 1);

    app.clock.advance(Duration::from_millis(1));
    assert_ne!(keyed.try_endpoint(json!({ "name": "Other" })).await.expect(201)["id"], created["id"]);
}

#[tokio::test]
async fn a_key_belongs_to_one_workspace_and_a_refusal_does_not_use_it_up() {
    let app = TestApp::start().await;
    let ours = app.api.with("Idempotency-Key", "shared");
    let theirs = app.other_workspace("other", "shortn").await.with("Idempotency-Key", "shared");
    ours.try_endpoint(json!({ "url": "http://hooks.test/" })).await.invalid("url");
    assert_ne!(ours.endpoint(json!({})).await, theirs.endpoint(json!({})).await);
    for bad in ["", &"x".repeat(257)] {
        app.api.with("Idempotency-Key", bad).try_endpoint(json!({})).await.invalid("Idempotency-Key");
    }
}

#[tokio::test]
async fn secrets_and_header_values_are_never_stored_in_the_clear() {
    let app = TestApp::start().await;
    let keyed = app.api.with("Idempotency-Key", "key");
    let created = keyed.try_endpoint(json!({ "headers": { "X-Token": "telltale" } })).await.expect(201);
    let rotated = keyed.post(&format!("/v1/webhooks/{}/secret/rotate", text(&created["id"])), json!({})).await;
    assert_eq!(
        (app.count("idempotency").await, app.collections_holding("X-Token").await),
        (2, vec!["endpoints".into()])
    );
    for hidden in [&text(&created["secret"])[6..], &text(&rotated.expect(200)["secret"])[6..], "telltale"] {
        assert_eq!(app.collections_holding(hidden).await, [""; 0]);
    }
}

#[tokio::test]
async fn a_test_and_a_redelivery_are_each_queued_once() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let keyed = app.api.with("Idempotency-Key", "key");
    let test = format!("{endpoint}/test");
    let queued = the_same(&join_all((0..4).map(|_| keyed.post(&test, json!({})))).await, 202);
    let redeliver = format!("{endpoint}/deliveries/{}/redeliver", text(&queued["deliveryId"]));
    the_same(&join_all((0..4).map(|_| keyed.post(&redeliver, json!({})))).await, 202);
    app.deliver_due().await;
    assert_eq!(receiver.count(), 2);
}

#[tokio::test]
async fn a_replayed_rotation_does_not_undo_a_later_one() {
    let app = TestApp::with_profile("userkit").await;
    let secret = format!("{}/secret", app.api.endpoint(json!({ "events": [] })).await);
    let (rotate, keyed) = (format!("{secret}/rotate"), app.api.with("Idempotency-Key", "key"));
    let first = the_same(&join_all((0..4).map(|_| keyed.post(&rotate, json!({})))).await, 200);
    assert_eq!(app.api.get(&secret).await.expect(200), first);
    let second = app.api.post(&rotate, json!({})).await.expect(200);
    assert_eq!(keyed.post(&rotate, json!({})).await.expect(200), first);
    assert_eq!(app.api.get(&secret).await.expect(200), second);
}

#[tokio::test]
async fn an_event_is_published_once_under_a_key_in_the_header_or_the_body() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let keyed = app.operator.with("Idempotency-Key", "header");
    let by_header = the_same(&join_all((0..16).map(|_| keyed.try_publish(json!({})))).await, 202);
    let in_body = json!({ "idempotencyKey": "body" });
    let by_body = the_same(&join_all((0..16).map(|_| app.operator.try_publish(in_body.clone()))).await, 202);
    app.deliver_due().await;
    assert_eq!(app.operator.try_publish(in_body).await.expect(202), by_body);
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), [text(&by_header["id"]), text(&by_body["id"])]);
}

#[tokio::test]
async fn a_conflict_fails_only_its_own_request() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    app.operator.try_publish(json!({ "idempotencyKey": "0" })).await.expect(202);
    let publish =
        |key: u8| app.operator.try_publish(json!({ "idempotencyKey": key.to_string(), "data": { "new": 1 } }));
    let replies = join_all((0..20).map(publish)).await;
    replies[0].refused_on(409, "idempotency_conflict", "idempotencyKey");
    assert!(replies[1..].iter().all(|reply| reply.status == 202));
    app.deliver_due().await;
    assert_eq!(receiver.count(), 20);
}

#[tokio::test]
async fn a_batch_replays_the_events_that_it_has_seen_and_is_refused_whole_on_a_conflict() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let batch = async |events: &[(&str, u8)]| {
        let event = |&(key, n)| json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "n": n }, "idempotencyKey": key });
        app.operator.post("/v1/events/batch", json!({ "events": events.iter().map(event).collect::<Vec<_>>() })).await
    };
    let first = batch(&[("a", 1), ("a", 1)]).await.expect(202)["ids"].clone();
    assert_eq!(first[0], first[1]);
    batch(&[("b", 1), ("a", 2)]).await.refused_on(409, "idempotency_conflict", "events[1].idempotencyKey");
    let second = batch(&[("b", 2), ("a", 1)]).await.expect(202)["ids"].clone();
    assert_eq!(second[1], first[0]);
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), [text(&first[0]), text(&second[0])]);
}
