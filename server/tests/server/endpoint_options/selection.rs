//! Channels and filters.

use std::time::Duration;

use bson::doc;
use serde_json::{Value, json};

use super::{RETRY, insert_row, listen, numbers, publish, start};
use crate::harness::{TestApp, WORKSPACE, column, sorted, text};

async fn skipped(app: &TestApp, event: &str) -> Vec<Value> {
    let event = app.api.get(&format!("/v1/event-log/{event}")).await.expect(200);
    event["skipped"].as_array().unwrap().iter().map(|it| json!([it["reason"], it["endpointChangedSince"]])).collect()
}

#[tokio::test]
async fn an_endpoint_needs_a_channel_in_common_however_the_event_came() {
    let app = start("").await;
    let (all, _) = listen(&app, json!({})).await;
    let (eu, _) = listen(&app, json!({ "channels": ["eu", "uk"] })).await;
    let none = publish(&app, json!({ "data": { "n": 1 } })).await;
    let both = publish(&app, json!({ "data": { "n": 2 }, "channels": ["us", " eu"] })).await;
    publish(&app, json!({ "data": { "n": 3 }, "channels": ["EU"], "idempotencyKey": "a" })).await;
    let event = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "n": 4 }, "channels": ["uk"] });
    app.operator.post("/v1/events/batch", json!({ "events": [event] })).await.expect(202);
    insert_row(&app, json!({ "n": 5 }), doc! { "channels": ["eu"] }).await;
    insert_row(&app, json!({ "n": 6 }), doc! { "channels": ["us"] }).await;
    app.deliver_due().await;

    assert_eq!([&all, &eu].map(|receiver| sorted(numbers(receiver))), [vec![1, 2, 3, 4, 5, 6], vec![2, 4, 5]]);
    assert_eq!(skipped(&app, &none).await, [json!(["other_channel", false])]);
    assert_eq!(app.api.get(&format!("/v1/event-log/{both}")).await.expect(200)["channels"], json!(["eu", "us"]));
    let other = json!({ "data": { "n": 3 }, "channels": ["eu"], "idempotencyKey": "a" });
    app.operator.try_publish(other).await.refused(409, "idempotency_conflict");
}

#[tokio::test]
async fn an_events_bad_channels_are_refused_or_set_aside() {
    let (app, eleven) = (start("").await, Vec::from_iter((0..11).map(|n| n.to_string())));
    app.operator.try_publish(json!({ "channels": eleven })).await.invalid("channels");
    app.operator.try_publish(json!({ "channels": ["a,b"] })).await.invalid("channels");
    for channels in [bson::bson!("eu"), bson::bson!([1]), eleven.into()] {
        insert_row(&app, json!({}), doc! { "channels": channels }).await;
    }
    app.deliver_due().await;
    let reasons = column(&app.operator.list("/v1/admin/outbox/set-aside").await, "reason");
    assert!(reasons.len() == 3 && reasons.iter().all(|reason| text(reason).starts_with("`channels`")), "{reasons:?}");
}

#[tokio::test]
async fn a_filter_is_applied_under_every_form_of_body_and_explained() {
    for keys in ["", "body = 'data'", "body = { sequence = 'sequence', payload = 'data' }"] {
        let app = start(keys).await;
        let (receiver, endpoint) =
            listen(&app, json!({ "filter": { "region": "eu", "total": { "$gte": 100 } } })).await;
        let wanted = publish(&app, json!({ "data": { "region": "eu", "total": 100 } })).await;
        let small = publish(&app, json!({ "data": { "region": "eu", "total": 99.99 } })).await;
        publish(&app, json!({ "data": { "region": { "eu": 1 }, "total": "many" } })).await;
        insert_row(&app, json!({ "region": "us", "total": 100 }), doc! {}).await;
        app.deliver_due().await;
        assert_eq!(receiver.event_ids(), [wanted], "{keys}");
        assert_eq!(skipped(&app, &small).await, [json!(["filtered", false])]);

        app.api.patch(&endpoint, json!({ "filter": null })).await.expect(200);
        assert_eq!(skipped(&app, &small).await, [json!(["filtered", true])]);
    }
}

#[tokio::test]
async fn a_narrower_rule_cancels_what_is_owed_but_not_what_was_asked_for() {
    for narrower in [json!({ "filter": { "n": 1 } }), json!({ "channels": ["one"] })] {
        let app = start("").await;
        let (receiver, endpoint) = listen(&app, json!({})).await;
        receiver.answer([500]);
        publish(&app, json!({ "data": { "n": 1 }, "channels": ["one"] })).await;
        publish(&app, json!({ "data": { "n": 2 } })).await;
        app.deliver_due().await;
        insert_row(&app, json!({ "n": 3 }), doc! {}).await;
        app.api.patch(&endpoint, narrower).await.expect(200);
        receiver.answer([204]);
        app.deliver_after(RETRY).await;
        assert_eq!(numbers(&receiver)[2..], [1]);
        assert_eq!(
            column(&app.log(&endpoint).await, "errorCode"),
            [json!("unsubscribed"), json!("unsubscribed"), json!(null)]
        );

        app.api.post(&format!("{}/redeliver", app.newest_delivery(&endpoint).await), json!({})).await.expect(202);
        app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
        app.deliver_due().await;
        let succeeded = app.api.get(&format!("{endpoint}/deliveries?status=succeeded")).await.expect(200);
        assert_eq!((receiver.count(), succeeded["data"].as_array().unwrap().len()), (5, 3));
    }
}

#[tokio::test]
async fn a_recovery_sends_and_counts_only_what_the_endpoint_would_get_now() {
    let app = start("").await;
    let since = app.clock.now();
    for (n, channel) in [(1, "eu"), (2, "eu"), (3, "us")] {
        publish(&app, json!({ "data": { "n": n }, "channels": [channel] })).await;
    }
    let (receiver, endpoint) = listen(&app, json!({ "channels": ["eu"], "filter": { "n": { "$gt": 1 } } })).await;
    let plan = |dry_run| json!({ "since": since, "include": "all", "dryRun": dry_run });
    assert_eq!(app.api.post(&format!("{endpoint}/recover"), plan(true)).await.expect(200)["count"], 1);
    app.api.post(&format!("{endpoint}/recover"), plan(false)).await.expect(202);
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [2]);
}

#[tokio::test]
async fn a_batch_has_entries_of_the_same_channels_and_is_filtered_as_a_whole() {
    let app = start("").await;
    let clicks = |fields| crate::harness::merged(json!({ "events": ["link.clicked"] }), fields);
    let (eu, _) = listen(&app, clicks(json!({ "channels": ["eu"] }))).await;
    let (third, _) = listen(&app, clicks(json!({ "filter": { "events": { "n": 3 } } }))).await;
    for (n, channel) in [(1, "eu"), (2, "us"), (3, "us"), (4, "eu")] {
        publish(&app, json!({ "type": "link.clicked", "data": { "n": n }, "channels": [channel] })).await;
    }
    app.deliver_due().await;
    app.deliver_after(Duration::from_secs(10)).await;
    for (receiver, expected) in [(eu, [1, 4]), (third, [2, 3])] {
        let entries = receiver.received()[0].json()["data"]["events"].as_array().unwrap().clone();
        assert_eq!((receiver.count(), column(&entries, "n")), (1, expected.map(Value::from).into()));
    }
}

#[tokio::test]
async fn a_large_event_is_filtered_as_a_small_one_is() {
    let app = start("").await;
    let (receiver, _) = listen(&app, json!({ "filter": { "items": { "$in": Vec::from_iter(-300..0) } } })).await;
    for (n, last) in [(1, 0), (2, -7)] {
        publish(&app, json!({ "data": { "n": n, "items": Vec::from_iter((0..5_000).chain([last])) } })).await;
    }
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [2]);
}
