//! What a receiver sees.

use std::time::Duration;

use carteiro_model::Secret;
use carteiro_testkit::{RawReceiver, Received, Receiver, Then, authority};
use carteiro_webhooks::signing::Signer;
use serde_json::{Value, json};

use crate::harness::{TestApp, column, text};

/// Whether both signatures were made with `secret`. Other people's verifiers check the schemes themselves, in end2end.
pub fn is_signed_with(request: &Received, prefix: &str, secret: &Value) -> bool {
    let signer = Signer::new(&Secret::new(text(secret))).unwrap();
    let seconds = request.header("webhook-timestamp").parse().unwrap();
    request.header(&format!("{prefix}-Signature")) == signer.branded(seconds, &request.body)
        && request.header("webhook-signature") == signer.standard(request.header("webhook-id"), seconds, &request.body)
}

#[tokio::test]
async fn a_delivery_has_the_profiles_body_and_headers() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let created = app.api.try_endpoint(json!({ "url": format!("{}?token=1", receiver.url()) })).await.expect(201);
    let event = text(&app.operator.try_publish(json!({ "data": { "id": "lnk_1" } })).await.expect(202)["id"]);
    let published_at = app.clock.now();
    app.deliver_after(Duration::from_secs(90)).await;

    let request = &receiver.received()[0];
    let body = format!(
        r#"{{"id":"{event}","type":"link.created","createdAt":"{published_at}","workspaceId":"acme","data":{{"id":"lnk_1"}}}}"#
    );
    assert_eq!((request.path.as_str(), request.text()), ("/hook?token=1", body.as_str()));
    assert_eq!(event.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    assert_eq!([request.header("Shortn-Event-Id"), request.header("webhook-id")], [&event; 2]);
    assert_eq!(request.header("webhook-timestamp"), app.clock.now().seconds().to_string());
    assert_eq!(request.header("Content-Type"), "application/json");
    assert!(is_signed_with(request, "Shortn", &created["secret"]));
    let log = app.log(&format!("/v1/webhooks/{}", text(&created["id"]))).await;
    assert_eq!(log[0]["id"], request.header("Shortn-Delivery-Id"));
}

#[tokio::test]
async fn header_names_are_title_case_on_the_wire() {
    let app = TestApp::start().await;
    let receiver = RawReceiver::start(b"HTTP/1.1 204 No Content\r\n\r\n", Then::Close).await;
    app.api.endpoint(json!({ "url": receiver.url() })).await;
    app.publish().await;
    app.deliver_due().await;
    let head = &receiver.heads()[0];
    assert!(head.starts_with("POST /hook HTTP/1.1\r\n"), "{head}");
    for name in ["Shortn-Signature: t=", "Shortn-Event-Id", "Shortn-Delivery-Id", "Webhook-Id", "User-Agent: Carteiro/"]
    {
        assert!(head.contains(&format!("\r\n{name}")), "{head}");
    }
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
async fn no_more_requests_are_open_than_max_concurrency() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.api.endpoint(json!({ "url": receiver.url(), "maxConcurrency": 1 })).await;
    let ids = app.operator.publish_many("link.created", 40).await;
    app.deliver_due().await;
    assert_eq!((receiver.event_ids(), receiver.connections()), (ids, 1));
}

#[tokio::test]
async fn a_name_that_turns_forbidden_after_registration_is_blocked() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.names.set("hooks.test", &["127.0.0.1"]);
    let endpoint = app.api.endpoint(json!({ "url": format!("https://hooks.test:{}/", receiver.port) })).await;
    let forbidden = std::net::TcpListener::bind(("127.0.0.2", receiver.port)).unwrap();
    forbidden.set_nonblocking(true).unwrap();

    app.names.set("hooks.test", &["127.0.0.2"]);
    app.publish().await;
    app.deliver_due().await;
    app.names.set("hooks.test", &["127.0.0.1", "127.0.0.2"]);
    app.retry(&endpoint).await;
    assert!(forbidden.accept().is_err() && receiver.connections() == 0);

    app.names.set("hooks.test", &["127.0.0.1"]);
    app.retry(&endpoint).await;
    let delivery = app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200);
    let codes = column(delivery["history"].as_array().unwrap(), "errorCode");
    assert_eq!(codes, [json!("blocked_address"), json!("blocked_address"), Value::Null]);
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

#[tokio::test]
async fn a_wrong_certificate_is_logged_as_tls() {
    let app = TestApp::start().await;
    let receiver = Receiver::with_identity(&authority().issue(&["other.test"]).unwrap()).await;
    let endpoint = app.api.endpoint(json!({ "url": receiver.url() })).await;
    app.publish().await;
    app.deliver_due().await;
    let delivery = &app.log(&endpoint).await[0];
    assert_eq!([&delivery["errorCode"], &delivery["httpStatus"]], [&json!("tls"), &Value::Null]);
}
