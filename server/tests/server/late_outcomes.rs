//! A worker that has lost its lease comes back with an outcome, for a delivery that another has had since.

use bson::doc;
use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use crate::harness::{TestApp, column};

/// The first worker's request is answered with `late`, after `change` and all that a second worker then finds to do.
/// Returns the delivery as the second left it, and as it is in the end.
async fn overtaken(late: u16, change: Value) -> (Value, Value) {
    let app = TestApp::start().await;
    let (slow, endpoint) = app.endpoint_answering([late]).await;
    slow.hold(true);
    app.publish().await;
    let first = tokio::spawn(app.deliver_due());
    slow.wait_for(1).await;
    app.collection("endpoints").update_one(doc! {}, doc! { "$set": { "holder": null } }).await.unwrap();

    let app = app.restart_with("CARTEIRO_LOG", "").await;
    app.api.patch(&endpoint, change).await.expect(200);
    app.deliver_due().await;
    let delivery = app.newest_delivery(&endpoint).await;
    let newer = app.api.get(&delivery).await.expect(200);
    slow.hold(false);
    first.await.unwrap();
    (newer, app.api.get(&delivery).await.expect(200))
}

#[tokio::test]
async fn a_late_failure_changes_nothing() {
    let busy = Receiver::start().await;
    busy.answer([503]);
    busy.send_retry_after("600");
    let (newer, last) = overtaken(500, json!({ "url": busy.url() })).await;
    assert_eq!(column(newer["history"].as_array().unwrap(), "httpStatus"), [503]);
    assert_eq!(last, newer);
}

#[tokio::test]
async fn a_late_success_is_recorded_over_a_failure_or_a_cancellation() {
    let broken = Receiver::start().await;
    broken.answer([500]);
    for (change, status) in [(json!({ "url": broken.url() }), "pending"), (json!({ "enabled": false }), "cancelled")] {
        let (newer, last) = overtaken(204, change).await;
        assert_eq!(newer["status"], status);
        assert_eq!(json!([last["status"], last["errorCode"], last["httpStatus"]]), json!(["succeeded", null, 204]));
    }
}
