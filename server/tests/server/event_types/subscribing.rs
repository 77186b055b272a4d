//! Wildcards, and examples that are sent as tests.

use std::time::Duration;

use serde_json::json;

use super::{start, types_of};
use crate::harness::{TestApp, column, text};

#[tokio::test]
async fn a_wildcard_takes_the_types_that_begin_with_it_and_those_added_later() {
    let app = start("").await;
    let (receiver, endpoint) = app.listen_to(&[" invoice.* ", "invoice.*"]).await;
    assert_eq!(app.api.get(&endpoint).await.expect(200)["events"], json!(["invoice.*"]));
    let mut last = String::new();
    for name in ["invoice.paid", "invoice.line.added", "invoice", "invoices.paid"] {
        app.register(name, json!({})).await;
        last = app.publish_type(name).await;
    }
    app.deliver_due().await;
    assert_eq!(types_of(&receiver), ["invoice.line.added", "invoice.paid"]);
    assert_eq!(
        app.api.get(&format!("/v1/event-log/{last}")).await.expect(200)["skipped"][0]["reason"],
        "not_subscribed"
    );
    for entry in ["*", ".*", "invoice*", "*.paid", "invoice.*.*", "in voice.*"] {
        app.api.patch(&endpoint, json!({ "events": [entry] })).await.refused_on(422, "unknown_event_type", "events");
    }
}

#[tokio::test]
async fn a_wildcard_works_under_a_released_profile_and_leaves_out_its_batched_types() {
    let app = TestApp::start().await;
    let receiver = carteiro_testkit::Receiver::start().await;
    let fields = json!({ "url": receiver.url(), "subscribed_events": ["link.*"] });
    app.api.post("/v1/organization/webhooks", fields).await.expect(201);
    for name in ["link.deleted", "link.clicked", "bio.published"] {
        app.publish_type(name).await;
    }
    app.deliver_due().await;
    app.deliver_after(Duration::from_mins(1)).await;
    assert_eq!(types_of(&receiver), ["link.deleted"]);
}

#[tokio::test]
async fn a_recovery_makes_the_retries_of_registered_types_due_but_not_those_of_tests() {
    let app = start("retry_waits = ['1h']").await;
    for subscription in [&[][..], &["invoice.*", "order.placed"]] {
        let (receiver, endpoint) = app.listen_to(&[]).await;
        receiver.answer([500]);
        for name in ["invoice.paid", "invoice.sent", "order.placed"] {
            app.register(name, json!({})).await;
            app.publish_type(name).await;
        }
        app.api.patch(&endpoint, json!({ "events": subscription })).await.expect(200);
        app.api.post(&format!("{endpoint}/test"), json!({ "type": "invoice.paid" })).await.expect(202);
        app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
        app.deliver_due().await;
        receiver.answer([204]);
        for (types, expected) in [(json!(["invoice.*"]), 2), (json!([]), 3)] {
            let plan = json!({ "since": app.clock.now(), "eventTypes": types });
            app.api.post(&format!("{endpoint}/recover"), plan).await.expect(202);
            app.deliver_due().await;
            assert_eq!(receiver.count(), 5 + expected);
        }
        app.api.delete(&endpoint).await.expect(204);
    }
}

#[tokio::test]
async fn a_test_can_send_any_types_example_and_is_still_only_a_test() {
    let app = start("retry_waits = []\ndisable_after_exhausted = 1").await;
    let example = r#"{"id":"in_1", "total": 1.10}"#;
    app.operator
        .send("PUT", &format!("{}/invoice.paid", super::TYPES), format!(r#"{{"example":{example}}}"#))
        .await
        .expect(201);
    let (receiver, endpoint) = app.listen_to(&["order.*"]).await;
    let (bystander, other) = app.listen_to(&[]).await;
    let (keyed, test) = (app.api.with("Idempotency-Key", "once"), format!("{endpoint}/test"));
    receiver.answer([500, 500, 200]);
    let queued = keyed.post(&test, json!({ "type": " invoice.paid " })).await.expect(202);
    assert_eq!(keyed.post(&test, json!({ "type": "invoice.paid" })).await.expect(202), queued);
    keyed.post(&test, json!({})).await.refused(409, "idempotency_conflict");
    app.api.post(&test, json!({ "type": "invoice.lost" })).await.refused_on(422, "unknown_event_type", "type");
    app.deliver_due().await;
    let request = &receiver.received()[0];
    assert!(request.text().ends_with(&format!(r#""data":{example}}}"#)) && request.header("webhook-test") == "true");

    // Neither its failure nor that of its redelivery counts against the endpoint, and its answer is always kept.
    for _ in 0..2 {
        app.api
            .post(&format!("{endpoint}/deliveries/{}/redeliver", text(&queued["deliveryId"])), json!({}))
            .await
            .expect(202);
        app.deliver_due().await;
    }
    assert_eq!(column(&app.log(&endpoint).await, "trigger"), ["redelivery", "redelivery", "test"]);
    let newest = app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200);
    assert_eq!(newest["history"][0]["response"]["body"], "the receiver's own words");

    let event = app.api.get(&format!("/v1/event-log/{}", text(&queued["eventId"]))).await.expect(200);
    assert_eq!(event["skipped"], json!([]));
    app.api.post(&format!("{other}/recover"), json!({ "since": app.clock.now(), "include": "all" })).await.expect(202);
    app.publish_type("invoice.paid").await;
    app.deliver_due().await;
    assert!(bystander.count() == 1 && !bystander.received()[0].headers.contains_key("webhook-test"));
}

#[tokio::test]
async fn the_example_of_a_files_type_is_sent_as_the_catalog_shows_it() {
    let app = TestApp::with_profile("userkit").await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    let test = format!("{}/test", endpoint.replace("/v1/", "/v1/organization/"));
    app.api.post(&test, json!({ "type": "organization.usage_threshold_reached" })).await.expect(202);
    app.deliver_due().await;
    let body = receiver.received()[0].json();
    let expected = json!([{ "threshold": 80 }, { "type": "organization", "id": "acme" }, null, 1]);
    assert_eq!(json!(["data", "aggregate", "environment", "sequence"].map(|name| &body[name])), expected);
}

#[tokio::test]
async fn a_plain_test_is_marked_where_its_body_has_no_type() {
    for (keys, mark) in [("body = 'data'", Some("true")), ("", None)] {
        let app = start(keys).await;
        let (receiver, endpoint) = app.listen_to(&[]).await;
        app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
        app.deliver_due().await;
        assert_eq!(receiver.received()[0].headers.get("webhook-test").map(|value| value.to_str().unwrap()), mark);
    }
}
