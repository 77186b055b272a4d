//! `/v1/organization/webhooks`. Who may call it is tested along with `/v1/webhooks`.

use serde_json::{Value, json};

use super::{Organization, WEBHOOKS};
use crate::harness::{TestApp, column, merged, text};

/// Every name in `value`, at any depth.
fn names(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(names).collect(),
        Value::Object(members) => {
            members.iter().flat_map(|(name, it)| [vec![name.as_str()], names(it)].concat()).collect()
        }
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn an_endpoint_is_the_same_one_under_either_spelling() {
    let app = TestApp::with_profile("userkit").await;
    let typed =
        json!({ "url": " https://Hooks.test/in ", "environment": "Test", "subscribed_events": ["contact.merged"] });
    let created = app.api.post(WEBHOOKS, typed).await.expect(201);
    let (id, now) = (text(&created["id"]), app.clock.now());
    let endpoint = json!({
        "id": id, "name": "hooks.test", "url": "https://hooks.test/in", "subscribed_events": ["contact.merged"],
        "enabled": true, "environment": "test", "disabled_reason": null, "max_concurrency": 32, "rate_limit": null, "timeout_seconds": null,
        "channels": [], "filter": null, "template": null, "ordering": "none", "auth": null, "tls": null, "metadata": {},
        "uid": null, "headers": {}, "created_at": now, "updated_at": now, "revision": 0,
    });
    assert_eq!(created, merged(endpoint.clone(), json!({ "secret": text(&created["secret"]) })));
    assert_eq!(
        app.api.get(&format!("{WEBHOOKS}?search=HOOKS")).await.expect(200),
        json!({ "data": [endpoint], "nextCursor": null })
    );

    let change = json!({ "name": "CRM", "subscribed_events": [], "rate_limit": 5, "headers": { "events": "1" } });
    let changed = app.api.patch(&format!("{WEBHOOKS}/{id}"), change.clone()).await.expect(200);
    assert_eq!(changed, merged(merged(endpoint, change), json!({ "headers": { "events": null }, "revision": 1 })));
    let other = app.api.get(&format!("/v1/webhooks/{id}")).await.expect(200);
    assert_eq!(json!([other["name"], other["events"], other["rateLimit"]]), json!(["CRM", [], 5]));
    app.api.delete(&format!("{WEBHOOKS}/{id}")).await.expect(204);
    app.api.get(&format!("/v1/webhooks/{id}")).await.refused(404, "not_found");
}

#[tokio::test]
async fn a_refusal_names_the_field_as_it_was_sent() {
    let app = Organization::start().await;
    let create = |fields| app.api.post(WEBHOOKS, merged(json!({ "url": "https://hooks.test/" }), fields));
    for (field, value) in [
        ("url", json!("http://hooks.test/")),
        ("url", Value::Null),
        ("environment", json!("staging")),
        ("subscribed_events", json!("contact.merged")),
        ("max_concurrency", json!(0)),
        ("rate_limit", json!("fast")),
    ] {
        create(json!({ field: value })).await.invalid(field);
    }
    create(json!({ "subscribed_events": [1] })).await.invalid("subscribed_events[0]");
    create(json!({ "subscribed_events": ["link.created"] })).await.refused_on(
        422,
        "unknown_event_type",
        "subscribed_events",
    );
    for field in ["events", "maxConcurrency", "some_thing"] {
        create(json!({ field: 1 })).await.refused_on(422, "unknown_field", field);
    }
    assert!(
        app.api
            .patch(&app.live.path, json!({ "environment": "test" }))
            .await
            .invalid("environment")
            .contains("cannot be changed")
    );
    let log = format!("{}/deliveries", app.live.path);
    app.api.get(&format!("{log}?event_id=x")).await.invalid("event_id");
    app.api.get(&format!("{log}?eventId=x")).await.refused_on(422, "unknown_field", "eventId");
    app.api.send("POST", WEBHOOKS, "{").await.refused(400, "unreadable_request");
    let stranger = app.anonymous.post(WEBHOOKS, json!({ "events": [] })).await;
    assert_eq!((stranger.status, stranger.header("www-authenticate")), (401, "Bearer"));
    assert_eq!((app.count("endpoints").await, app.heard().await.len()), (1, 0));
}

#[tokio::test]
async fn the_log_is_the_last_hundred_deliveries_newest_first() {
    let app = Organization::start().await;
    let mut events = app.operator.publish_many("contact.merged", 120).await;
    events.reverse();
    app.deliver_due().await;
    let log = format!("{}/deliveries", app.live.path);
    assert_eq!(column(&app.api.list(&log).await, "event_id"), events[..100]);
    let pages = app.api.pages(&format!("{log}?event_type=contact.merged")).await;
    assert_eq!(column(&pages[1], "event_id"), events[100..]);

    let oldest = &app.api.list(&format!("{log}?event_id={}", events[119])).await[0];
    assert_eq!(
        json!([oldest["attempts"], oldest["http_status"], oldest["duration_ms"].is_u64()]),
        json!([1, 204, true])
    );
    let detail = app.api.get(&format!("{log}/{}", text(&oldest["id"]))).await.expect(200);
    let started =
        app.api.post(&format!("{}/recover", app.live.path), json!({ "since": app.clock.now() })).await.expect(202);
    let recovery = app.api.get(&format!("{}/recoveries/{}", app.live.path, text(&started["recovery_id"]))).await;
    for answer in [detail, recovery.expect(200)] {
        assert!(names(&answer).iter().all(|name| !name.contains(char::is_uppercase)), "{answer}");
    }
}

#[tokio::test]
async fn the_profile_decides_what_happens_whichever_family_is_called() {
    let app = TestApp::start().await;
    let url = json!({ "url": "https://hooks.test/" });
    app.api.post(WEBHOOKS, url.clone()).await.invalid("subscribed_events");
    let once = app.api.with("Idempotency-Key", "once");
    let create = || once.post(WEBHOOKS, merged(url.clone(), json!({ "subscribed_events": ["link.clicked"] })));
    let created = create().await.expect(201);
    assert_eq!(create().await.expect(201), created);
    let secret = app.api.get(&format!("{WEBHOOKS}/{}/secret", text(&created["id"]))).await;
    secret.refused(403, "secret_not_readable");
    assert_eq!(app.api.list(&format!("{WEBHOOKS}/events")).await, app.api.list("/v1/webhooks/events").await);
}
