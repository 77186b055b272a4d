//! Pausing, deleting and unsubscribing while deliveries are queued.

use std::time::Duration;

use carteiro_testkit::Receiver;
use serde_json::json;

use crate::harness::{TestApp, column};

const QUEUED: usize = 1_200;

/// Runs `change` while two requests are open and many more wait, and returns once the worker is done.
async fn interrupted(app: &TestApp, change: impl AsyncFnOnce(&str)) -> (Receiver, String) {
    let (receiver, endpoint) = app.endpoint_answering([204, 500]).await;
    receiver.hold(true);
    for _ in 0..2 {
        app.operator.publish_many("link.created", QUEUED / 2).await;
    }
    let working = tokio::spawn(app.deliver_due());
    receiver.wait_for(2).await;
    change(&endpoint).await;
    receiver.hold(false);
    working.await.unwrap();
    app.deliver_after(Duration::from_hours(1)).await;
    assert_eq!(receiver.count(), 2, "only the requests that had started were made");
    (receiver, endpoint)
}

async fn assert_one_succeeded_and_the_rest_were_cancelled(app: &TestApp, endpoint: &str, code: &str) {
    let (succeeded, others): (Vec<_>, Vec<_>) =
        app.log(endpoint).await.into_iter().partition(|delivery| delivery["status"] == "succeeded");
    assert_eq!(succeeded.len(), 1);
    assert_eq!(column(&others, "status"), ["cancelled"; QUEUED - 1]);
    assert_eq!(column(&others, "errorCode"), [code; QUEUED - 1]);
}

#[tokio::test]
async fn pausing_cancels_what_is_queued() {
    let app = TestApp::start().await;
    let pause = async |endpoint: &str| drop(app.api.patch(endpoint, json!({ "enabled": false })).await.expect(200));
    let (_, endpoint) = interrupted(&app, pause).await;
    assert_one_succeeded_and_the_rest_were_cancelled(&app, &endpoint, "endpoint_disabled").await;

    let redeliver = format!("{}/redeliver", app.newest_delivery(&endpoint).await);
    for path in [format!("{endpoint}/test"), redeliver] {
        app.api.post(&path, json!({})).await.refused(409, "endpoint_disabled");
    }
}

#[tokio::test]
async fn enabling_again_revives_nothing_but_allows_redelivery() {
    let app = TestApp::start().await;
    let off_and_on = async |endpoint: &str| {
        app.api.patch(endpoint, json!({ "enabled": false })).await.expect(200);
        app.publish().await;
        app.api.patch(endpoint, json!({ "enabled": true })).await.expect(200);
    };
    let (receiver, endpoint) = interrupted(&app, off_and_on).await;
    assert_one_succeeded_and_the_rest_were_cancelled(&app, &endpoint, "endpoint_disabled").await;

    app.api.post(&format!("{}/redeliver", app.newest_delivery(&endpoint).await), json!({})).await.expect(202);
    app.publish().await;
    app.deliver_due().await;
    assert_eq!(receiver.count(), 4);
}

#[tokio::test]
async fn unsubscribing_cancels_what_is_queued() {
    let app = TestApp::start().await;
    let change = json!({ "events": ["link.deleted"] });
    let (_, endpoint) = interrupted(&app, async |path| drop(app.api.patch(path, change).await.expect(200))).await;
    assert_one_succeeded_and_the_rest_were_cancelled(&app, &endpoint, "unsubscribed").await;
}

#[tokio::test]
async fn deleting_removes_the_endpoint_and_its_deliveries() {
    let app = TestApp::start().await;
    interrupted(&app, async |endpoint| drop(app.api.delete(endpoint).await.expect(204))).await;
    for collection in ["endpoints", "queue", "deliveries"] {
        assert_eq!(app.count(collection).await, 0, "{collection}");
    }
}
