use carteiro_testkit::json::DELICATE_DATA;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{DAY, SECOND, SvixError, assert_is_id, at, listen, message, start, try_message};
use crate::harness::{TestApp, column, text};

async fn payload(app: &TestApp, name: &str) -> Value {
    app.operator.get(&at(&format!("/msg/{name}"))).await.expect(200)["payload"].clone()
}

#[tokio::test]
async fn a_delivery_is_the_payload_alone_and_is_tried_eight_times() {
    let app = start().await;
    let (receiver, endpoint) = listen(&app, json!({})).await;
    receiver.answer([302]);
    let sent = app
        .operator
        .send("POST", &at("/msg"), format!(r#"{{"eventType":"any.type","payload":{DELICATE_DATA}}}"#))
        .await;
    assert!(sent.status == 202 && sent.text.contains(DELICATE_DATA), "{sent:?}");
    app.deliver_due().await;
    let (request, id) = (&receiver.received()[0], text(&app.api.list("/v1/event-log").await[0]["id"]));
    assert_is_id(&id, "msg_");
    assert_eq!([request.text(), request.header("svix-id"), request.header("webhook-id")], [DELICATE_DATA, &id, &id]);
    assert_eq!(request.header("svix-timestamp"), app.clock.now().seconds().to_string());
    assert!(app.operator.get(&at(&format!("/msg/{id}"))).await.text.contains(DELICATE_DATA));

    for listed in [5, 300, 1_800, 7_200, 18_000, 36_000, 36_000] {
        let wait = app.retry(&format!("/v1/webhooks/{endpoint}")).await.unwrap().as_secs_f64();
        assert!((0.9..=1.0).contains(&(wait / f64::from(listed))), "{wait} for {listed}");
    }
    assert_eq!((app.retry(&format!("/v1/webhooks/{endpoint}")).await, receiver.count()), (None, 8));
}

#[tokio::test]
async fn an_event_id_names_its_message_and_cannot_be_repeated_for_a_day() {
    let app = start().await;
    let given = json!({ "eventId": "in.1", "channels": ["eu"], "payload": { "n": 1 }, "tags": ["ignored"] });
    let sent = try_message(&app.operator, given.clone()).await.expect(202);
    assert_eq!(
        json!(["eventId", "channels", "timestamp"].map(|it| &sent[it])),
        json!(["in.1", ["eu"], app.clock.now()])
    );
    assert_eq!(app.operator.get(&at("/msg/in.1")).await.expect(200), sent);
    assert_eq!(app.operator.get(&at("/msg/in.1?with_content=false")).await.expect(200)["payload"], json!({}));
    assert_eq!(column(&app.api.list("/v1/event-log?search=in.1").await, "uid"), ["in.1"]);

    try_message(&app.operator.with("Idempotency-Key", "new"), given.clone()).await.failed(409, "conflict");
    app.other_workspace("other", "svix").await;
    app.operator.get(&format!("/api/v1/app/other/msg/{}", text(&sent["id"]))).await.failed(404, "not_found");
    app.operator
        .post("/api/v1/app/other/msg", json!({ "eventType": "a", "payload": {}, "eventId": "in.1" }))
        .await
        .expect(202);
    app.clock.advance(DAY);
    message(&app, json!({ "eventId": "in.1", "payload": { "n": 2 } })).await;
    assert_eq!(payload(&app, "in.1").await, json!({ "n": 2 }));
}

#[tokio::test]
async fn a_key_gives_its_first_answer_to_the_same_token_at_the_same_url_whatever_the_body() {
    let app = start().await;
    let keyed = app.operator.with("Idempotency-Key", "once");
    try_message(&keyed, json!({ "payload": 1 })).await.wrong("body.payload");
    let first = || json!({ "eventId": "in_1", "payload": { "n": 1 } });
    let replies = join_all((0..5).map(|_| try_message(&keyed, first()))).await;
    assert!(replies.iter().all(|reply| reply.expect(202) == replies[0].expect(202)));
    assert_eq!(try_message(&keyed, json!({ "eventType": "another" })).await.expect(202), replies[0].expect(202));
    assert_eq!(app.count("events").await, 1);

    try_message(&app.with_operator_key("publish").await.with("Idempotency-Key", "once"), json!({})).await.expect(202);
    keyed.post(&at("/msg?with_content=false"), json!({ "eventType": "a", "payload": {} })).await.expect(202);
    assert_eq!(app.count("events").await, 3);
    let endpoint = async |url| keyed.post(&at("/endpoint"), json!({ "url": url })).await.expect(201);
    assert_eq!(endpoint("https://hooks.test/a").await, endpoint("https://hooks.test/b").await);
}

#[tokio::test]
async fn a_raw_payload_replaces_the_body_also_when_it_waits_in_the_outbox() {
    for ordering in ["none", "strict"] {
        let app = start().await;
        let (receiver, endpoint) = listen(&app, json!({})).await;
        app.api.patch(&format!("/v1/webhooks/{endpoint}"), json!({ "ordering": ordering })).await.expect(200);
        let xml = json!({ "rawPayload": "<paid>é</paid>", "headers": { "Content-Type": "text/xml" } });
        for (raw, content_type, shown) in [
            (xml, "text/xml", json!({ "raw": "<paid>é</paid>" })),
            (json!({ "rawPayload": " {\"n\": 1}\n" }), "application/json", json!({ "n": 1 })),
        ] {
            let sent = try_message(
                &app.operator,
                json!({ "eventId": content_type.replace('/', "."), "transformationsParams": raw }),
            )
            .await
            .expect(202);
            app.deliver_due().await;
            let request = receiver.received().pop().unwrap();
            assert_eq!([request.text(), request.header("content-type")], [&text(&raw["rawPayload"]), content_type]);
            assert_eq!([&sent["payload"], &payload(&app, &text(&sent["eventId"])).await], [&shown; 2]);
        }
        let waiting = message(&app, json!({ "transformationsParams": { "rawPayload": "12 Private Street" } })).await;
        app.api.post("/v1/erasures", json!({ "eventId": waiting })).await.expect(202);
        assert_eq!(app.collections_holding("12 Private Street").await.len(), 0);
    }
}

#[tokio::test]
async fn a_payload_is_erased_on_request_or_after_its_retention_but_not_while_it_is_owed() {
    let app = start().await;
    let (receiver, _) = listen(&app, json!({ "channels": ["failing"] })).await;
    receiver.answer([500]);
    for (name, fields) in [
        ("asked", json!({})),
        ("days", json!({ "payloadRetentionPeriod": 5 })),
        ("owed", json!({ "payloadRetentionHours": 1, "channels": ["failing"] })),
        ("kept", json!({ "payloadRetentionPeriod": 90 })),
    ] {
        message(&app, crate::harness::merged(json!({ "eventId": name, "payload": { "n": 1 } }), fields)).await;
    }
    let erased = async || {
        let payloads = column(&app.operator.list(&at("/msg?order=ascending")).await, "payload");
        Vec::from_iter(payloads.into_iter().map(|payload| payload == json!({ "expired": true })))
    };
    app.operator.delete(&at("/msg/asked/content")).await.expect(204);
    app.deliver_after(SECOND * 3_600).await;
    assert_eq!(erased().await, [true, false, false, false]);
    receiver.answer([204]);
    app.deliver_after(SECOND * 10).await;
    app.deliver_after(DAY * 4).await;
    assert_eq!(erased().await, [true, false, true, false]);
    app.deliver_after(DAY).await;
    assert_eq!(erased().await, [true, true, true, false]);
}

#[tokio::test]
async fn a_wrong_field_is_named() {
    let app = start().await;
    for (place, value) in [
        ("eventType", json!(null)),
        ("eventType", json!("two words")),
        ("payload", json!(null)),
        ("payload", json!([])),
        ("eventId", json!("msg_mine")),
        ("channels", json!([])),
        ("channels", json!(Vec::from_iter((0..11).map(|n| format!("c{n}"))))),
        ("payloadRetentionPeriod", json!(4)),
        ("payloadRetentionPeriod", json!(91)),
        ("deliverAt", json!("2030-01-01T00:00:00Z")),
    ] {
        try_message(&app.operator, json!({ place: value })).await.wrong(&format!("body.{place}"));
    }
    let two_lines =
        json!({ "transformationsParams": { "rawPayload": "", "headers": { "content-type": "a\r\nb: c" } } });
    try_message(&app.operator, two_lines).await.wrong("body.transformationsParams.headers");
    let large = "x".repeat(1024 * 1024 + 1);
    for fields in [json!({ "payload": { "a": large } }), json!({ "transformationsParams": { "rawPayload": large } })] {
        try_message(&app.operator, fields).await.failed(413, "too_large");
    }
    assert_eq!(app.count("events").await, 0);
    message(&app, json!({ "deliverAt": null, "payload": { "a": large[100..] } })).await;
}

#[tokio::test]
async fn a_list_is_narrowed_by_time_channel_and_type() {
    let app = start().await;
    let mut times = Vec::new();
    for (name, event_type, channels) in
        [("a", "one", json!(["eu"])), ("b", "two", json!(["EU"])), ("c", "three", json!(null))]
    {
        times.push(app.clock.now());
        message(&app, json!({ "eventId": name, "eventType": event_type, "channels": channels })).await;
        app.clock.advance(SECOND);
    }
    for (query, expected) in [
        ("channel=eu".into(), "a"),
        ("event_types=one,three".into(), "ca"),
        ("event_types[]=one&event_types[]=two".into(), "ba"),
        (format!("after={}", times[0]), "cb"),
        (format!("after={}&before={}", times[0], times[2]), "b"),
        (format!("after={}&before={}", times[2], times[0]), ""),
    ] {
        let names: String =
            app.operator.list(&at(&format!("/msg?{query}"))).await.iter().map(|it| text(&it["eventId"])).collect();
        assert_eq!(names, expected, "{query}");
    }
    app.operator.get(&at("/msg?before=yesterday")).await.wrong("query.before");
    app.operator.get(&at("/msg?tag=a")).await.wrong("query.tag");
}

#[tokio::test]
async fn under_a_profile_with_an_envelope_the_payload_is_its_data() {
    let app = start().await.restart_with("CARTEIRO_SVIX_API", "standard").await;
    let created = app.operator.post(super::APPS, json!({ "name": "A", "uid": "a" })).await.expect(201);
    super::add_type(&app, "paid", json!({})).await;
    let sent =
        app.operator.post("/api/v1/app/a/msg", json!({ "eventType": "paid", "payload": { "n": 1 } })).await.expect(202);
    assert!(text(&sent["id"]).starts_with("evt_"));
    assert_eq!(app.operator.list("/api/v1/app/a/msg").await, [sent]);
    assert_eq!(app.operator.list(super::APPS).await, [created]);
}
