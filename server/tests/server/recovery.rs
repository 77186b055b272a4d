//! The routes of a recovery. What one does is tested with the engine.

use std::time::Duration;

use carteiro_model::Timestamp;
use serde_json::{Value, json};

use crate::harness::{TestApp, text};

const HOUR: Duration = Duration::from_hours(1);

/// Asks for a recovery, and returns its path.
async fn recover(app: &TestApp, endpoint: &str, since: impl ToString) -> String {
    let asked = app.api.post(&format!("{endpoint}/recover"), json!({ "since": since.to_string() })).await;
    format!("{endpoint}/recoveries/{}", text(&asked.expect(202)["recoveryId"]))
}

async fn progress(app: &TestApp, recovery: &str) -> Value {
    let shown = app.api.get(recovery).await.expect(200);
    json!(["status", "total", "examined", "redelivered", "hastened"].map(|field| &shown[field]))
}

#[tokio::test]
async fn a_paused_endpoint_refuses_deliveries_and_is_recovered_once_it_is_on_again() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let event = app.publish().await;
    app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
    app.deliver_due().await;
    for path in [format!("{endpoint}/test"), format!("{}/redeliver", app.newest_delivery(&endpoint).await)] {
        app.api.post(&path, json!({})).await.refused(409, "endpoint_disabled");
    }

    app.api.patch(&endpoint, json!({ "enabled": true })).await.expect(200);
    let recovery = recover(&app, &endpoint, Timestamp::EPOCH).await;
    assert_eq!(progress(&app, &recovery).await, json!(["running", null, 0, 0, 0]));
    app.deliver_due().await;
    assert_eq!(
        (progress(&app, &recovery).await, receiver.event_ids()),
        (json!(["completed", 1, 1, 1, 0]), vec![event])
    );
}

#[tokio::test]
async fn its_input_is_checked() {
    let app = TestApp::start().await;
    let endpoint = app.api.endpoint(json!({})).await;
    let path = format!("{endpoint}/recover");
    for since in [Value::Null, json!("yesterday"), json!(5), json!(app.clock.now() + HOUR)] {
        app.api.post(&path, json!({ "since": since })).await.invalid("since");
    }
    app.api.post(&path, json!({ "before": "" })).await.refused_on(422, "unknown_field", "before");
    let recovery = recover(&app, &endpoint, " 2026-01-01t09:00:00-03:00 ").await;
    assert_eq!(app.api.get(&recovery).await.expect(200)["since"], "2026-01-01T12:00:00.000Z");
    app.api.get(&recovery.replace(&endpoint, &app.api.endpoint(json!({})).await)).await.refused(404, "not_found");

    let (keyed, body) = (app.api.with("Idempotency-Key", "once"), json!({ "since": Timestamp::EPOCH }));
    assert_eq!(keyed.post(&path, body.clone()).await.expect(202), keyed.post(&path, body.clone()).await.expect(202));
    app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
    app.api.post(&path, body).await.refused(409, "endpoint_disabled");
    assert_eq!(app.count("recoveries").await, 2);
}
