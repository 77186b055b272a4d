//! What a receiver sees after a change over REST, or a change of settings.

use carteiro_model::Secret;
use carteiro_testkit::{Received, Receiver};
use carteiro_webhooks::signing::Signer;
use serde_json::{Value, json};

use crate::harness::{TestApp, text};

/// Whether both signatures were made with `secret`. Other people's verifiers check the schemes themselves, in end2end.
pub fn is_signed_with(request: &Received, prefix: &str, secret: &Value) -> bool {
    let signer = Signer::new(&Secret::new(text(secret))).unwrap();
    let seconds = request.header("webhook-timestamp").parse().unwrap();
    request.header(&format!("{prefix}-Signature")) == signer.branded(seconds, &request.body)
        && request.header("webhook-signature") == signer.standard(request.header("webhook-id"), seconds, &request.body)
}

#[tokio::test]
async fn a_test_is_queued_by_the_api_and_sent_by_a_worker() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let queued = app.api.send("POST", &format!("{endpoint}/test"), "").await.expect(202);
    assert_eq!((receiver.connections(), &app.log(&endpoint).await[0]["status"]), (0, &json!("pending")));
    app.deliver_due().await;
    let request = &receiver.received()[0];
    let body = json!({
        "id": queued["eventId"], "type": "webhook.test", "createdAt": app.clock.now(), "workspaceId": "acme", "data": {},
    });
    assert_eq!(request.json(), body);
    assert_eq!(queued, json!({ "deliveryId": request.header("Shortn-Delivery-Id"), "eventId": body["id"] }));
}

#[tokio::test]
async fn a_rotated_secret_signs_the_next_attempt() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500, 204]).await;
    app.publish().await;
    app.deliver_due().await;
    let secret = &app.api.post(&format!("{endpoint}/secret/rotate"), json!({})).await.expect(200)["secret"];
    app.retry(&endpoint).await;
    let signed: Vec<_> = receiver.received().iter().map(|request| is_signed_with(request, "Shortn", secret)).collect();
    assert_eq!(signed, [false, true]);
}

#[tokio::test]
async fn custom_headers_are_sent_never_read_back_and_dropped_with_the_origin() {
    let app = TestApp::start().await;
    let (receiver, elsewhere) = (Receiver::start().await, Receiver::start().await);
    let fields = json!({ "url": receiver.url(), "headers": { "Authorization": " Bearer one ", "X-Team": "red" } });
    let endpoint = app.api.endpoint(fields).await;
    let change_and_send = async |change: Value| {
        let changed = app.api.patch(&endpoint, change).await.expect(200);
        app.publish().await;
        app.deliver_due().await;
        changed["headers"].clone()
    };

    let same_origin = json!({ "url": format!("{}/v2", receiver.url()) });
    assert_eq!(change_and_send(same_origin).await, json!({ "Authorization": null, "X-Team": null }));
    assert_eq!(
        change_and_send(json!({ "headers": { "Authorization": null } })).await,
        json!({ "Authorization": null })
    );
    let [first, second] = &receiver.received()[..] else { panic!("expected two requests") };
    assert_eq!([first.header("Authorization"), first.header("X-Team")], ["Bearer one", "red"]);
    assert_eq!((second.header("Authorization"), second.headers.get("X-Team")), ("Bearer one", None));

    let keeping = json!({ "url": elsewhere.url(), "headers": { "Authorization": null } });
    app.api.patch(&endpoint, keeping).await.invalid("headers");
    assert_eq!(change_and_send(json!({ "url": elsewhere.url() })).await, json!({}));
    assert_eq!(elsewhere.received()[0].headers.get("Authorization"), None);
}

#[tokio::test]
async fn an_address_that_the_operator_denies_later_is_blocked() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let app = app.restart_with("CARTEIRO_DENY_NETWORKS", " 127.0.0.0/8 , ::1").await;
    app.publish().await;
    app.deliver_due().await;
    assert_eq!((&app.log(&endpoint).await[0]["errorCode"], receiver.connections()), (&json!("blocked_address"), 0));
}
