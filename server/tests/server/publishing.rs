use carteiro_testkit::json::DELICATE_DATA;
use serde_json::{Value, json};

use crate::harness::{TestApp, WORKSPACE, merged, sorted, text};

pub fn event_with(workspace: &str, data: &str) -> String {
    format!(r#"{{"workspaceId":"{workspace}","type":"link.created","data":{data}}}"#)
}

fn data_of_size(bytes: usize) -> String {
    format!(r#"{{"x":"{}"}}"#, "x".repeat(bytes - 8))
}

#[tokio::test]
async fn data_arrives_and_is_logged_byte_for_byte() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let deep = format!(r#"{{"deep":{}{}}}"#, "[".repeat(5_000), "]".repeat(5_000));
    for (index, data) in [DELICATE_DATA, &deep, &data_of_size(256 * 1024)].into_iter().enumerate() {
        let event = event_with(WORKSPACE, data);
        app.operator.send("POST", "/v1/events", event.clone()).await.expect(202);
        app.operator.send("POST", "/v1/events/batch", format!(r#"{{"events":[{event}]}}"#)).await.expect(202);
        app.deliver_due().await;
        let arrived = &receiver.received()[index * 2..];
        assert_eq!(arrived.len(), 2);
        assert!(arrived.iter().all(|request| request.text().ends_with(&format!(r#","data":{data}}}"#))));
        let logged = app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200);
        assert!(arrived.iter().any(|request| logged["body"] == request.text()));
    }
}

#[tokio::test]
async fn an_event_goes_to_each_enabled_subscriber_of_its_workspace_and_no_other() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let at = |path: &str, fields| merged(json!({ "url": format!("{}/{path}", receiver.url()) }), fields);
    app.api.endpoint(at("second", json!({ "events": ["link.deleted", "link.created"] }))).await;
    app.api.endpoint(at("other-type", json!({ "events": ["link.deleted"] }))).await;
    app.api.endpoint(at("paused", json!({ "enabled": false }))).await;
    app.other_workspace("other", "shortn").await.endpoint(at("other-workspace", json!({}))).await;
    app.publish().await;
    app.api.endpoint(at("created-later", json!({}))).await;
    app.deliver_due().await;
    assert_eq!(sorted(receiver.received().into_iter().map(|request| request.path)), ["/hook", "/hook/second"]);
    assert_eq!(app.count("events").await, 1, "one body serves every delivery");
}

#[tokio::test]
async fn an_event_that_nobody_subscribes_to_is_accepted_and_not_stored() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({ "events": ["link.deleted"] })).await;
    app.publish().await;
    assert_eq!(app.stored_events().await, 0);
}

#[tokio::test]
async fn an_event_is_acknowledged_with_its_deliveries_unless_it_has_to_wait() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({ "events": ["link.created", "link.clicked"] })).await;
    let stored = async || [app.count("queue").await, app.count("outbox").await];
    app.publish().await;
    assert_eq!(stored().await, [1, 0]);
    app.operator
        .post(
            "/v1/events",
            json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": {}, "idempotencyKey": "k" }),
        )
        .await
        .expect(202);
    assert_eq!(stored().await, [2, 0]);
    app.operator.publish_many("link.clicked", 1).await;
    assert_eq!(stored().await, [2, 1], "for its batch");
    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    app.publish().await;
    assert_eq!(stored().await, [2, 2], "for the gate");
}

#[tokio::test]
async fn a_change_of_subscribers_holds_for_the_very_next_event_of_a_busy_workspace() {
    let app = TestApp::start().await;
    let (_receiver, steady) = app.endpoint_answering([204]).await;
    let busy = async {
        loop {
            app.publish().await;
        }
    };
    let changes = async {
        for _ in 0..5 {
            let endpoint = app.api.endpoint(json!({ "events": ["link.deleted"] })).await;
            let mut expected = Vec::new();
            for change in [
                json!({}),
                json!({ "events": ["link.updated"] }),
                json!({ "enabled": false }),
                json!({ "enabled": true }),
            ] {
                if change != json!({}) {
                    app.api.patch(&endpoint, change).await.expect(200);
                }
                let now = app.api.get(&endpoint).await.expect(200);
                for event_type in ["link.deleted", "link.updated"] {
                    let id = app.operator.publish_many(event_type, 1).await.remove(0);
                    expected.extend((now["enabled"] == true && now["events"][0] == event_type).then_some(id));
                }
            }
            assert_eq!(sorted(app.log(&endpoint).await.iter().map(|row| text(&row["eventId"]))), sorted(expected));
        }
    };
    tokio::select! { () = busy => {}, () = changes => {} }
    assert!(!app.log(&steady).await.is_empty());
}

#[tokio::test]
async fn a_change_has_taken_hold_when_a_repeat_of_it_is_answered() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([204]).await;
    for _ in 0..3 {
        app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
        app.publish().await;
        // As another request would, which has not been answered yet.
        app.collection("endpoints")
            .update_one(bson::doc! {}, bson::doc! { "$set": { "enabled": true } })
            .await
            .unwrap();
        app.api.patch(&endpoint, json!({ "enabled": true })).await.expect(200);
        let id = app.publish().await;
        assert_eq!(app.log(&endpoint).await.first().map(|delivery| text(&delivery["eventId"])), Some(id));
    }
}

#[tokio::test]
async fn an_event_that_races_its_workspaces_creation_is_refused_or_reaches_the_first_endpoints() {
    let app = TestApp::start().await;
    let receiver = carteiro_testkit::Receiver::start().await;
    let endpoints = json!({ "endpoints": [{ "url": receiver.url(), "events": ["link.created"] }] });
    for number in 0..30 {
        let workspace = format!("new-{number}");
        let publish =
            async { while app.operator.try_publish(json!({ "workspaceId": workspace })).await.status == 404 {} };
        tokio::join!(app.operator.put_workspace(&workspace, endpoints.clone()), publish).0.expect(201);
    }
    assert_eq!(app.stored_events().await, 30);
}

#[tokio::test]
async fn an_event_whose_deliveries_cannot_be_stored_is_not_acknowledged() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({})).await;
    app.break_collection("queue").await;
    assert!(app.operator.try_publish(json!({})).await.status >= 500);
}

#[tokio::test]
async fn a_full_batch_to_several_endpoints_fans_out_across_pages() {
    let app = TestApp::start().await;
    let mut receivers = Vec::new();
    for _ in 0..4 {
        receivers.push(app.endpoint_answering([204]).await.0);
    }
    let ids = app.operator.publish_many("link.created", 1_000).await;
    assert_eq!((app.count("events").await, app.count("outbox").await), (666, 334), "one write takes so many");
    assert_eq!(crate::metrics::read(&app.operator, ["due_deliveries{state=\"ready\"}"]).await, [666.0 * 4.0]);
    app.deliver_due().await;
    receivers.iter().for_each(|receiver| assert_eq!(sorted(receiver.event_ids()), ids));
    assert_eq!((app.count("outbox").await, app.count("queue").await, app.count("deliveries").await), (0, 0, 4_000));
}

#[tokio::test]
async fn a_bad_event_is_refused_by_field_and_takes_its_batch_with_it() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({ "events": ["link.created", "link.clicked"] })).await;
    let valid = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": {} });
    let large = |bytes| serde_json::from_str::<Value>(&data_of_size(bytes)).unwrap();
    for (fields, status, code, field) in [
        (json!({ "workspaceId": null }), 422, "invalid_field", "workspaceId"),
        (json!({ "workspaceId": "a\0" }), 422, "invalid_field", "workspaceId"),
        (json!({ "workspaceId": { "$ne": "" } }), 422, "invalid_field", "workspaceId"),
        (json!({ "workspaceId": "missing" }), 404, "not_found", "workspaceId"),
        (json!({ "type": null }), 422, "invalid_field", "type"),
        (json!({ "type": "link.moved" }), 422, "unknown_event_type", "type"),
        (json!({ "type": "webhook.test" }), 422, "unknown_event_type", "type"),
        (json!({ "data": null }), 422, "invalid_field", "data"),
        (json!({ "data": [1] }), 422, "invalid_field", "data"),
        (json!({ "data": "{}" }), 422, "invalid_field", "data"),
        (json!({ "data": large(256 * 1024 + 1) }), 413, "too_large", "data"),
        (json!({ "environment": "test" }), 422, "invalid_field", "environment"),
        (json!({ "aggregate": { "type": "link", "id": "a\0" } }), 422, "invalid_field", "aggregate.id"),
        (json!({ "aggregate": { "type": "link" } }), 422, "invalid_field", "aggregate"),
        (json!({ "idempotencyKey": "x".repeat(257) }), 422, "invalid_field", "idempotencyKey"),
        (json!({ "payload": {} }), 422, "unknown_field", "payload"),
        (json!({ "type": "link.clicked", "data": { "id": 1 } }), 422, "invalid_field", "data"),
        (json!({ "type": "link.clicked", "data": { "timestamp": 1 } }), 422, "invalid_field", "data"),
        (json!({ "type": "link.clicked", "data": large(2 * 1024 + 1) }), 413, "too_large", "data"),
    ] {
        app.operator.try_publish(fields.clone()).await.refused_on(status, code, field);
        let batch = json!({ "events": [valid, merged(valid.clone(), fields)] });
        app.operator.post("/v1/events/batch", batch).await.refused_on(status, code, &format!("events[1].{field}"));
    }
    assert_eq!(app.stored_events().await, 0);
}

#[tokio::test]
async fn a_request_that_is_unreadable_or_past_a_limit_is_refused() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({})).await;
    for path in ["/v1/events", "/v1/events/batch"] {
        for body in
            [&b""[..], b"{", b"{\"data\":{\"a\":01}}", b"{\"data\":{\"a\":\"\xc3\"}}", b"{\"data\":{\"a\":NaN}}"]
        {
            app.operator.send("POST", path, body).await.refused(400, "unreadable_request");
        }
    }
    let batch = |event: String, count| format!(r#"{{"events":[{}]}}"#, vec![event; count].join(","));
    for (path, body, field, limit) in [
        ("/v1/events", event_with(WORKSPACE, &data_of_size(1024 * 1024)), "data", "256 KiB"),
        ("/v1/events/batch", batch(event_with(WORKSPACE, "{}"), 1_001), "events", "1000 events"),
        ("/v1/events/batch", batch(event_with(WORKSPACE, &data_of_size(256 * 1024)), 32), "events", "8 MiB"),
    ] {
        assert!(app.operator.send("POST", path, body).await.refused_on(413, "too_large", field).contains(limit));
    }
    app.operator.post("/v1/events/batch", json!({})).await.invalid("events");
    app.operator.post("/v1/events/batch", json!({ "events": [7] })).await.invalid("events[0]");
    assert_eq!(app.stored_events().await, 0);
}

#[tokio::test]
async fn a_sequenced_profile_numbers_a_batch_in_its_given_order() {
    let app = TestApp::with_profile("userkit").await;
    let receiver = carteiro_testkit::Receiver::start().await;
    app.api.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    let ids = app.operator.publish_many("contact.merged", 50).await;
    app.deliver_due().await;
    let numbered = receiver.received().into_iter().map(|request| {
        assert_eq!(request.header("UserKit-Sequence"), request.json()["sequence"].to_string());
        (request.json()["sequence"].as_i64().unwrap(), text(&request.json()["id"]))
    });
    assert_eq!(sorted(numbered), (1..).zip(ids).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_full_queue_refuses_more_and_stores_only_what_it_accepted() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({})).await;
    let event = json!({ "workspaceId": "acme", "type": "link.created", "data": { "pad": "x".repeat(250_000) } });
    let event = event.to_string();
    let publish = || {
        let publication = carteiro_webhooks::Publication::single(serde_json::from_str(&event).unwrap(), None);
        app.services.publisher.publish(publication.unwrap())
    };
    // Unconstrained, all of them are offered before the first is written.
    let offered =
        futures_util::future::join_all((0..7).map(|_| futures_util::future::join_all((0..30).map(|_| publish()))));
    let outcomes = tokio::task::unconstrained(offered).await.into_iter().flatten();
    let refused: Vec<_> = outcomes.filter_map(Result::err).map(|error| error.into_refusal().reason).collect();
    assert_eq!(refused, vec![carteiro_model::Reason::Unavailable; 10]);
    assert_eq!(app.stored_events().await, 200);
    publish().await.unwrap();
}
