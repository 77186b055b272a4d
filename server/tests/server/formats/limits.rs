//! Timeouts, the retry window and the largest payload.

use std::time::Duration;

use bson::doc;
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use serde_json::json;

use super::start;
use crate::harness::{Deployment, TestApp, WORKSPACE, column};

const HOUR: Duration = Duration::from_hours(1);

#[tokio::test]
async fn an_endpoint_may_ask_for_a_timeout_up_to_its_profiles_limit() {
    let app = start("max_timeout = '45s'").await;
    let (_receiver, endpoint) = app.listen_to(&[]).await;
    for seconds in [0, 46] {
        assert!(
            app.api
                .patch(&endpoint, json!({ "timeoutSeconds": seconds }))
                .await
                .invalid("timeoutSeconds")
                .contains("1 to 45")
        );
    }
    let in_snake_case = endpoint.replace("/v1/", "/v1/organization/");
    assert_eq!(
        app.api.patch(&in_snake_case, json!({ "timeout_seconds": 45 })).await.expect(200)["timeout_seconds"],
        45
    );
    assert_eq!(app.api.list("/v1/audit-log").await[0]["changes"], json!(["timeoutSeconds"]));
    assert_eq!(app.api.patch(&endpoint, json!({ "name": "Kept" })).await.expect(200)["timeoutSeconds"], 45);
    assert!(app.api.patch(&endpoint, json!({ "timeoutSeconds": null })).await.expect(200)["timeoutSeconds"].is_null());

    let released = app.other_workspace("released", "shortn").await;
    released.try_endpoint(json!({ "timeoutSeconds": 11 })).await.invalid("timeoutSeconds");
}

#[tokio::test]
async fn an_attempt_gets_its_endpoints_own_time() {
    let app = start("timeout = '1s'\nmax_timeout = '60s'\nretry_waits = []").await;
    let ((usual, _), (patient, endpoint)) = (app.listen_to(&[]).await, app.listen_to(&[]).await);
    app.api.patch(&endpoint, json!({ "timeoutSeconds": 60 })).await.expect(200);
    [&usual, &patient].iter().for_each(|receiver| receiver.hold(true));
    let _worker = app.spawn_worker(Timing::default());
    let event = format!("/v1/event-log/{}", app.publish_type("invoice.paid").await);
    let errors = async || column(app.api.get(&event).await.expect(200)["deliveries"].as_array().unwrap(), "errorCode");
    eventually("the usual timeout", async || errors().await.contains(&json!("timeout"))).await;
    patient.hold(false);
    eventually("the patient endpoint's success", async || app.log(&endpoint).await[0]["status"] == "succeeded").await;
    assert_eq!((usual.count(), patient.count()), (1, 1));
}

/// How many whole hours are left of the only endpoint's lease.
async fn hours_of_lease(app: &TestApp) -> i64 {
    let worker = app.renewed_worker(&app.services.store).await;
    let (end, extension) = (worker.get_datetime("leaseUntil").unwrap(), worker.get_i64("extensionMs").unwrap());
    assert_eq!(worker.get_array("kept").unwrap().len(), usize::from(extension > 0));
    (end.timestamp_millis() + extension - bson::DateTime::now().timestamp_millis()) / 3_600_000
}

#[tokio::test]
async fn a_lease_outlasts_its_endpoints_timeout_by_the_usual_margin() {
    let app = start("timeout = '10s'\nmax_timeout = '60s'").await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    // An hour stands for each second.
    let _worker = app.spawn_worker(Timing { request_deadline: HOUR * 10, lease: HOUR * 20, ..Timing::default() });
    for (count, (seconds, lease)) in
        [(json!(null), 20), (json!(60), 65), (json!(15), 20), (json!(1), 20)].into_iter().enumerate()
    {
        app.api.patch(&endpoint, json!({ "timeoutSeconds": seconds })).await.expect(200);
        app.publish_type("invoice.paid").await;
        receiver.wait_for(count + 1).await;
        assert_eq!(hours_of_lease(&app).await, lease - 1);
        eventually("its outcome", async || app.log(&endpoint).await[0]["status"] == "succeeded").await;
    }
}

#[tokio::test]
async fn retries_go_on_for_the_profiles_window_and_no_longer() {
    for (window, attempts) in [("7d", 3), ("4d", 2), ("24h", 1)] {
        let app =
            start(&format!("retry_waits = ['3d', '3d']\nretry_window = '{window}'\ndisable_after_failing = false"))
                .await;
        let (receiver, endpoint) = app.listen_to(&[]).await;
        receiver.answer([500]);
        app.pay().await;
        while app.retry(&endpoint).await.is_some() {}
        assert_eq!((receiver.count(), &app.log(&endpoint).await[0]["status"]), (attempts, &json!("failed")));
    }
    let app = start("retry_waits = ['1m']\nretry_window = '1h'").await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    receiver.answer([500]);
    app.pay().await;
    app.deliver_after(HOUR * 2).await;
    assert_eq!((receiver.count(), &app.log(&endpoint).await[0]["errorCode"]), (1, &json!("retry_window_expired")));
}

#[tokio::test]
async fn waits_that_cannot_fit_get_a_warning_at_start_up() {
    let mut deployment = Deployment::new().await;
    deployment.configure("[profiles.acme]\nextends = 'userkit'\nretry_waits = ['3d']");
    let (server, _) = deployment.serve("api").await;
    let warning = server.line_with("retry_waits").await;
    assert!(warning.contains("WARN") && warning.contains(r#"set retry_window = \"3d 1h\""#), "{warning}");
}

#[tokio::test]
async fn each_profile_has_its_own_largest_payload() {
    let app = start("max_payload = '1MiB'\n[profiles.small]\nextends = 'shortn'\nmax_payload = '2 kB'").await;
    let (receiver, _) = app.listen_to(&[]).await;
    for (id, profile) in [("usual", "shortn"), ("small", "small")] {
        app.other_workspace(id, profile).await;
    }
    let data = |size: usize| json!({ "a": "x".repeat(size - r#"{"a":""}"#.len()) });
    for (workspace, event_type, largest, named) in [
        (WORKSPACE, "invoice.paid", 1 << 20, "1 MiB"),
        ("usual", "link.created", 256 << 10, "256 KiB"),
        ("small", "link.created", 2_000, "2000 bytes"),
    ] {
        let event = |size| json!({ "workspaceId": workspace, "type": event_type, "data": data(size) });
        app.operator.try_publish(event(largest)).await.expect(202);
        assert!(
            app.operator.try_publish(event(largest + 1)).await.refused_on(413, "too_large", "data").contains(named)
        );
        let batch = json!({ "events": [event(100), event(2 << 20)] });
        assert!(
            app.operator
                .post("/v1/events/batch", batch)
                .await
                .refused_on(413, "too_large", "events[1].data")
                .contains(named)
        );
    }
    for size in [1 << 20, (1 << 20) + 1] {
        let stamp = bson::Timestamp { time: 0, increment: 0 };
        let row =
            doc! { "workspaceId": WORKSPACE, "type": "invoice.paid", "data": data(size).to_string(), "stamp": stamp };
        app.collection("outbox").insert_one(row).await.unwrap();
    }
    app.deliver_due().await;
    assert!(receiver.received().iter().all(|request| request.json()["data"] == data(1 << 20)));
    assert_eq!((receiver.count(), app.count("outbox_set_aside").await), (2, 1));
}
