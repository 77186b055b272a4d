use serde_json::{Value, json};

use super::{SECOND, event, found, id_of, listen, publish, start, try_twice};
use crate::harness::{Deployment, TestApp, WORKSPACE, column, text};

fn skipped(endpoint: &str, reason: &str, has_changed: bool) -> Value {
    json!({ "endpointId": id_of(endpoint), "reason": reason, "endpointChangedSince": has_changed })
}

#[tokio::test]
async fn an_event_says_what_happened_at_each_endpoint_or_why_it_was_skipped() {
    // With the gate closed, the event goes through the outbox.
    for is_open in [true, false] {
        let app = start("logged").await;
        let (receiver, subscribed) = listen(&app, json!({})).await;
        let other_type = app.api.endpoint(json!({ "events": ["link.deleted"] })).await;
        let for_tests = app.api.endpoint(json!({ "environment": "test" })).await;
        let paused = app.api.endpoint(json!({ "enabled": false })).await;
        app.operator
            .put_workspace(WORKSPACE, json!({ "profile": "logged", "webhooksEnabled": is_open }))
            .await
            .expect(200);
        let id = publish(&app, json!({ "data": { "id": "in_1" } })).await;
        app.operator
            .put_workspace(WORKSPACE, json!({ "profile": "logged", "webhooksEnabled": true }))
            .await
            .expect(200);
        let later = app.api.endpoint(json!({})).await;
        app.deliver_due().await;

        let mut reasons = [
            skipped(&other_type, "not_subscribed", false),
            skipped(&for_tests, "other_environment", false),
            skipped(&paused, "endpoint_disabled", false),
            skipped(&later, "created_later", false),
        ];
        let shown = event(&app, &id).await;
        assert_eq!((&shown["skipped"], &shown["body"]), (&json!(reasons), &json!(receiver.received()[0].text())));
        let mut delivery = app.log(&subscribed).await.remove(0);
        delivery["endpointId"] = id_of(&subscribed).into();
        assert_eq!((&shown["deliveries"], &shown["subject"]), (&json!([delivery]), &json!("in_1")));

        app.api.patch(&other_type, json!({ "events": ["link.created"] })).await.expect(200);
        app.api.patch(&paused, json!({ "enabled": true })).await.expect(200);
        app.api.delete(&subscribed).await.expect(204);
        (reasons[0], reasons[2]) =
            (skipped(&other_type, "not_subscribed", true), skipped(&paused, "endpoint_disabled", true));
        let shown = event(&app, &id).await;
        assert_eq!((&shown["skipped"], &shown["deliveries"]), (&json!(reasons), &json!([])));
    }
}

#[tokio::test]
async fn an_event_with_no_subscriber_is_stored_only_with_keep_unrouted() {
    for (profile, kept) in [("shortn", 0), ("logged", 1)] {
        let app = start(profile).await;
        let id = publish(&app, json!({ "data": { "id": "in_4711" } })).await;
        app.record("link.deleted").await;
        publish(&app, json!({ "type": "link.clicked" })).await;
        app.deliver_after(SECOND * 20).await;
        assert_eq!((found(&app, "in_4711").await.len(), app.stored_events().await), (kept, 3 * kept as u64));
        assert_eq!(app.api.get(&format!("/v1/event-log/{id}")).await.status, [404, 200][kept]);
        assert_eq!(app.count("queue").await + app.count("deliveries").await, 0);
    }
}

#[tokio::test]
async fn a_delivery_says_why_it_was_made_and_whether_a_later_one_succeeded() {
    let app = start("logged").await;
    let (receiver, endpoint) = app.endpoint_answering([500]).await;
    let (_healthy, other) = app.endpoint_answering([204]).await;
    let (since, recovered) = (app.clock.now(), publish(&app, json!({})).await);
    let until = app.clock.now();
    let (redelivered, owed) = (publish(&app, json!({})).await, publish(&app, json!({})).await);
    try_twice(&app).await;
    receiver.answer([204]);
    let failed = app.log(&endpoint).await;
    app.api.post(&format!("{endpoint}/deliveries/{}/redeliver", text(&failed[1]["id"])), json!({})).await.expect(202);
    app.api.post(&format!("/v1/event-log/{owed}/send"), json!({ "endpointId": id_of(&other) })).await.expect(202);
    let test = app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    assert_eq!(column(&app.log(&endpoint).await, "resolved"), [false; 5], "nothing has succeeded yet");
    app.api.post(&format!("{endpoint}/recover"), json!({ "since": since, "until": until })).await.expect(202);
    app.deliver_due().await;

    let rows: Vec<_> =
        app.log(&endpoint).await.iter().map(|it| json!([it["eventId"], it["trigger"], it["resolved"]])).collect();
    let expected = json!([
        [recovered, "recovery", false],
        [test["eventId"], "test", false],
        [redelivered, "redelivery", false],
        [owed, "automatic", false],
        [redelivered, "automatic", true],
        [recovered, "automatic", true],
    ]);
    assert_eq!(json!(rows), expected);
    let failures = async |resolved| {
        column(&app.api.list(&format!("{endpoint}/deliveries?status=failed&resolved={resolved}")).await, "eventId")
    };
    assert_eq!([failures("false").await, failures("true").await], [vec![owed], vec![redelivered, recovered]]);
    assert_eq!(
        app.api.get(&format!("{endpoint}/deliveries/{}", text(&failed[1]["id"]))).await.expect(200)["resolved"],
        true
    );
    app.api.get(&format!("{endpoint}/deliveries?resolved=maybe")).await.invalid("resolved");
    assert_eq!(event(&app, &text(&test["eventId"])).await["skipped"], json!([]));
}

#[tokio::test]
async fn an_attempts_log_line_names_its_workspace_and_its_event() {
    let deployment = Deployment::new().await;
    let (server, operator) = deployment.serve("all").await;
    operator.put_workspace(WORKSPACE, json!({})).await.expect(201);
    let receiver = carteiro_testkit::Receiver::start().await;
    receiver.answer([500]);
    operator.with("Carteiro-Workspace", WORKSPACE).endpoint(json!({ "url": receiver.url() })).await;
    let id = text(&operator.try_publish(json!({})).await.expect(202)["id"]);
    let line = server.line_with("delivery attempted").await.replace(['"', ' '], "").replace('=', ":");
    for part in [format!("workspace.id:{WORKSPACE}"), format!("event.id:{id}"), "event.type:link.created".into()] {
        assert!(line.contains(&part), "{part} in {line}");
    }
}

#[tokio::test]
async fn an_event_that_waits_behind_a_gate_is_listed_once_it_has_been_fanned_out() {
    let app = TestApp::start().await;
    let _subscriber = app.endpoint_answering([204]).await;
    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    let id = publish(&app, json!({ "idempotencyKey": "key" })).await;
    assert!(found(&app, "key").await.is_empty());
    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": true })).await.expect(200);
    app.deliver_due().await;
    assert_eq!(found(&app, "key").await, [id]);
}
