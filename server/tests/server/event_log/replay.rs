use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use serde_json::{Value, json};

use super::{DAY, SECOND, event, id_of, listen, publish, start, try_twice};
use crate::harness::{TestApp, column, merged, sorted, text};

/// Checks that a dry run counts `expected` and does nothing, and then recovers. Returns the recovery's path.
async fn recover(app: &TestApp, endpoint: &str, plan: Value, expected: usize) -> String {
    let (path, recoveries) = (format!("{endpoint}/recover"), app.count("recoveries").await);
    let counted = app.api.post(&path, merged(plan.clone(), json!({ "dryRun": true }))).await.expect(200);
    assert_eq!((counted, app.count("recoveries").await), (json!({ "count": expected, "exact": true }), recoveries));
    format!("{endpoint}/recoveries/{}", text(&app.api.post(&path, plan).await.expect(202)["recoveryId"]))
}

#[tokio::test]
async fn including_all_sends_every_event_of_the_window_that_routing_gives_the_endpoint_now() {
    let app = start("logged").await;
    let (receiver, endpoint) = listen(&app, json!({ "events": ["link.created", "link.updated"] })).await;
    publish(&app, json!({})).await;
    let succeeded = publish(&app, json!({})).await;
    let since = app.clock.now();
    let never_sent = publish(&app, json!({ "type": "link.deleted" })).await;
    publish(&app, json!({ "type": "link.updated" })).await;
    publish(&app, json!({ "environment": "test" })).await;
    let erased = publish(&app, json!({})).await;
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    app.deliver_due().await;
    receiver.answer([500]);
    let pending = publish(&app, json!({})).await;
    let until = app.clock.now();
    publish(&app, json!({})).await;
    app.deliver_due().await;
    app.api.post("/v1/erasures", json!({ "eventId": erased })).await.expect(202);
    app.api.patch(&endpoint, json!({ "events": ["link.created", "link.deleted"] })).await.expect(200);
    receiver.answer([204]);

    let (before, plan) = (receiver.count(), json!({ "since": since, "until": until, "include": "all" }));
    let recovery = recover(&app, &endpoint, plan.clone(), 3).await;
    app.deliver_after(SECOND).await;
    assert_eq!(sorted(receiver.event_ids().split_off(before)), [succeeded, never_sent.clone(), pending]);
    let shown = app.api.get(&recovery).await.expect(200);
    let fields =
        ["status", "until", "include", "eventTypes", "redelivered", "hastened", "sending"].map(|it| &shown[it]);
    assert_eq!(json!(fields), json!(["completed", until, "all", [], 2, 1, false]));

    recover(&app, &endpoint, merged(plan, json!({ "eventTypes": [" link.deleted "] })), 1).await;
    app.deliver_after(SECOND).await;
    assert_eq!(receiver.event_ids().split_off(before + 3), [never_sent]);
}

#[tokio::test]
async fn by_default_it_sends_failures_but_no_test_and_no_dropped_type() {
    let app = start("logged").await;
    let (receiver, endpoint) =
        listen(&app, json!({ "events": ["link.created", "link.updated", "link.deleted"] })).await;
    receiver.answer([500]);
    let since = app.clock.now();
    let (created, deleted) = (publish(&app, json!({})).await, publish(&app, json!({ "type": "link.deleted" })).await);
    publish(&app, json!({ "type": "link.updated" })).await;
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    try_twice(&app).await;
    receiver.answer([204]);
    app.api.patch(&endpoint, json!({ "events": ["link.created", "link.deleted"] })).await.expect(200);

    for (plan, sent) in
        [(json!({ "eventTypes": ["link.deleted"] }), vec![deleted]), (json!({}), vec![created]), (json!({}), vec![])]
    {
        let before = receiver.count();
        recover(&app, &endpoint, merged(plan, json!({ "since": since })), sent.len()).await;
        app.deliver_after(SECOND).await;
        assert_eq!(receiver.event_ids().split_off(before), sent);
    }
}

#[tokio::test]
async fn a_plan_that_cannot_be_is_refused_by_its_field() {
    let app = TestApp::start().await;
    let (endpoint, now) = (app.api.endpoint(json!({})).await, app.clock.now());
    for (fields, field) in [
        (json!({ "until": now - SECOND }), "until"),
        (json!({ "until": "soon" }), "until"),
        (json!({ "include": "some" }), "include"),
        (json!({ "dryRun": true, "until": now - SECOND }), "until"),
    ] {
        app.api.post(&format!("{endpoint}/recover"), merged(json!({ "since": now }), fields)).await.invalid(field);
    }
    let unknown =
        app.api.post(&format!("{endpoint}/recover"), json!({ "since": now, "eventTypes": ["link.craeted"] })).await;
    assert_eq!(unknown.expect(422)["error"]["field"], "eventTypes");
    let in_snake_case = json!({ "since": now, "event_types": ["link.created"], "dry_run": true });
    app.api.post(&format!("{}/recover", endpoint.replace("/v1", "/v1/organization")), in_snake_case).await.expect(200);
}

#[tokio::test]
async fn a_recovery_of_many_pages_sends_each_event_once() {
    let app = start("logged").await;
    let since = app.clock.now();
    let events =
        [app.operator.publish_many("link.created", 1_000).await, vec![publish(&app, json!({})).await]].concat();
    app.clock.advance(DAY);
    let (receiver, endpoint) = listen(&app, json!({})).await;
    recover(&app, &endpoint, json!({ "since": since, "include": "all" }), 1_001).await;
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), sorted(events));
}

#[tokio::test]
async fn cancelling_stops_a_recovery_and_what_it_has_queued_and_nothing_else() {
    let app = start("logged").await;
    let plan = json!({ "since": app.clock.now(), "include": "all" });
    app.operator.publish_many("link.created", 40).await;
    let (receiver, endpoint) = listen(&app, json!({ "maxConcurrency": 1 })).await;
    let unstarted = recover(&app, &endpoint, plan.clone(), 40).await;
    app.api.delete(&unstarted).await.expect(204);
    app.deliver_due().await;
    assert_eq!((receiver.count(), &app.api.get(&unstarted).await.expect(200)["status"]), (0, &json!("cancelled")));

    let recovery = recover(&app, &endpoint, plan, 40).await;
    receiver.hold(true);
    let worker = app.spawn_worker(Timing::default());
    receiver.wait_for(1).await;
    let other = publish(&app, json!({})).await;
    assert_eq!(app.api.get(&recovery).await.expect(200)["sending"], true);
    app.other_workspace("other", "logged").await.delete(&recovery).await.refused(404, "not_found");
    for _ in 0..2 {
        app.api.delete(&recovery).await.expect(204);
    }
    receiver.hold(false);
    let with_status = async |status| app.api.list(&format!("{endpoint}/deliveries?status={status}")).await;
    eventually("both to succeed", async || with_status("succeeded").await.len() == 2).await;
    drop(worker);
    assert_eq!(receiver.event_ids()[1..], [other], "only the request that was under way got through");
    assert_eq!(column(&with_status("cancelled").await, "errorCode"), vec![Value::Null; 39]);
    let shown = app.api.get(&recovery).await.expect(200);
    assert_eq!(json!([shown["status"], shown["sending"]]), json!(["cancelled", false]));
}

#[tokio::test]
async fn an_event_can_be_sent_to_an_endpoint_that_skipped_it() {
    let app = start("logged").await;
    let (receiver, endpoint) = listen(&app, json!({ "events": ["link.deleted"] })).await;
    let id = publish(&app, json!({})).await;
    let (path, to) = (format!("/v1/event-log/{id}/send"), |endpoint: &str| json!({ "endpointId": id_of(endpoint) }));
    let once = app.api.with("Idempotency-Key", "once");
    let queued = once.post(&path, to(&endpoint)).await.expect(202);
    assert_eq!(once.post(&path, to(&endpoint)).await.expect(202), queued);
    app.deliver_due().await;
    let shown = event(&app, &id).await;
    assert_eq!((receiver.event_ids(), &shown["skipped"]), (vec![id], &json!([])));
    assert_eq!(
        [&shown["deliveries"][0]["id"], &shown["deliveries"][0]["trigger"]],
        [&queued["deliveryId"], &json!("redelivery")]
    );

    let (for_tests, paused) = (json!({ "environment": "test" }), json!({ "enabled": false }));
    for (fields, code) in [(for_tests, "conflict"), (paused, "endpoint_disabled")] {
        app.api.post(&path, to(&app.api.endpoint(fields).await)).await.refused(409, code);
    }
    app.api.post(&path, json!({})).await.invalid("endpointId");
}

#[tokio::test]
async fn cancelling_one_recovery_takes_nothing_from_a_later_one() {
    for include in ["all", "failed"] {
        let app = start("logged").await;
        let (receiver, endpoint) = app.endpoint_answering([500]).await;
        let since = app.clock.now();
        publish(&app, json!({})).await;
        let (failed, narrow) =
            (publish(&app, json!({})).await, json!({ "since": app.clock.now(), "include": include }));
        try_twice(&app).await;
        receiver.answer([204, 500]);
        let succeeded = publish(&app, json!({})).await;
        app.deliver_due().await;
        let too_wide = recover(&app, &endpoint, json!({ "since": since, "include": "all" }), 3).await;
        app.deliver_after(SECOND).await;
        receiver.hold(true);
        let later = app.api.post(&format!("{endpoint}/recover"), narrow).await.expect(202);
        let later = format!("{endpoint}/recoveries/{}", text(&later["recoveryId"]));
        let _worker = app.spawn_worker(Timing::default());
        eventually("it to pass them over", async || app.api.get(&later).await.expect(200)["status"] == "completed")
            .await;

        app.api.delete(&too_wide).await.expect(204);
        let pending = column(&app.api.list(&format!("{endpoint}/deliveries?status=pending")).await, "eventId");
        assert_eq!(pending, if include == "all" { vec![succeeded, failed] } else { vec![failed] });
        assert_eq!(app.api.get(&later).await.expect(200)["sending"], true);
    }
}
