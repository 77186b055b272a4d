//! What a receiver sees.

use std::time::Duration;

use carteiro_model::Secret;
use carteiro_testkit::{RawReceiver, Received, Receiver, Then, authority, eventually};
use carteiro_webhooks::{Timing, signing::Signer};
use serde_json::{Value, json};

use crate::harness::{Engine, WORKSPACE, column, text};

/// Whether both signatures were made with `secret`. Other people's verifiers check the schemes themselves, in end2end.
fn is_signed_with(request: &Received, prefix: &str, secret: &Value) -> bool {
    let signer = Signer::new(&Secret::new(text(secret))).unwrap();
    let seconds = request.header("webhook-timestamp").parse().unwrap();
    request.header(&format!("{prefix}-Signature")) == signer.branded(seconds, &request.body)
        && request.header("webhook-signature") == signer.standard(request.header("webhook-id"), seconds, &request.body)
}

#[tokio::test]
async fn a_delivery_has_the_profiles_body_and_headers() {
    let engine = Engine::start().await;
    let receiver = Receiver::start().await;
    let created = engine.create_in(WORKSPACE, json!({ "url": format!("{}?token=1", receiver.url()) })).await;
    let event = engine.publish_with(json!({ "data": { "id": "lnk_1" } })).await;
    let published_at = engine.clock.now();
    engine.deliver_after(Duration::from_secs(90)).await;

    let request = &receiver.received()[0];
    let body = format!(
        r#"{{"id":"{event}","type":"link.created","createdAt":"{published_at}","workspaceId":"acme","data":{{"id":"lnk_1"}}}}"#
    );
    assert_eq!((request.path.as_str(), request.text()), ("/hook?token=1", body.as_str()));
    assert_eq!(event.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    assert_eq!([request.header("Shortn-Event-Id"), request.header("webhook-id")], [&event; 2]);
    assert_eq!(request.header("webhook-timestamp"), engine.clock.now().seconds().to_string());
    assert_eq!(request.header("Content-Type"), "application/json");
    assert!(is_signed_with(request, "Shortn", &created["secret"]));
    let log = engine.log(text(&created["id"]).parse().unwrap()).await;
    assert_eq!(log[0]["id"], request.header("Shortn-Delivery-Id"));
}

#[tokio::test]
async fn header_names_are_title_case_on_the_wire() {
    let engine = Engine::start().await;
    let receiver = RawReceiver::start(b"HTTP/1.1 204 No Content\r\n\r\n", Then::Close).await;
    engine.endpoint(json!({ "url": receiver.url() })).await;
    engine.publish().await;
    engine.deliver_due().await;
    let head = &receiver.heads()[0];
    assert!(head.starts_with("POST /hook HTTP/1.1\r\n"), "{head}");
    for name in ["Shortn-Signature: t=", "Shortn-Event-Id", "Shortn-Delivery-Id", "Webhook-Id", "User-Agent: Carteiro/"]
    {
        assert!(head.contains(&format!("\r\n{name}")), "{head}");
    }
}

#[tokio::test]
async fn no_more_requests_are_open_than_max_concurrency() {
    let engine = Engine::start().await;
    let receiver = Receiver::start().await;
    engine.endpoint(json!({ "url": receiver.url(), "maxConcurrency": 1 })).await;
    let ids = engine.publish_many("link.created", 40).await;
    engine.deliver_due().await;
    assert_eq!((receiver.event_ids(), receiver.connections()), (ids, 1));
}

#[tokio::test]
async fn a_name_that_turns_forbidden_after_registration_is_blocked() {
    let engine = Engine::start().await;
    let receiver = Receiver::start().await;
    engine.names.set("hooks.test", &["127.0.0.1"]);
    let endpoint = engine.endpoint(json!({ "url": format!("https://hooks.test:{}/", receiver.port) })).await;
    let forbidden = std::net::TcpListener::bind(("127.0.0.2", receiver.port)).unwrap();
    forbidden.set_nonblocking(true).unwrap();

    engine.names.set("hooks.test", &["127.0.0.2"]);
    engine.publish().await;
    engine.deliver_due().await;
    engine.names.set("hooks.test", &["127.0.0.1", "127.0.0.2"]);
    engine.retry(endpoint).await;
    assert!(forbidden.accept().is_err() && receiver.connections() == 0);

    engine.names.set("hooks.test", &["127.0.0.1"]);
    engine.retry(endpoint).await;
    let delivery = engine.newest(endpoint).await;
    let codes = column(delivery["history"].as_array().unwrap(), "errorCode");
    assert_eq!(codes, [json!("blocked_address"), json!("blocked_address"), Value::Null]);
}

#[tokio::test]
async fn a_wrong_certificate_is_logged_as_tls() {
    let engine = Engine::start().await;
    let receiver = Receiver::with_identity(&authority().issue(&["other.test"]).unwrap()).await;
    let endpoint = engine.endpoint(json!({ "url": receiver.url() })).await;
    engine.publish().await;
    engine.deliver_due().await;
    let delivery = &engine.log(endpoint).await[0];
    assert_eq!([&delivery["errorCode"], &delivery["httpStatus"]], [&json!("tls"), &Value::Null]);
}

#[tokio::test]
async fn a_request_that_meets_a_closing_connection_is_sent_again_as_the_same_attempt() {
    let engine = Engine::start().await;
    let receiver = RawReceiver::start(b"HTTP/1.1 204 No Content\r\n\r\n", Then::CloseAtNext(b"")).await;
    let endpoint = engine.endpoint(json!({ "url": receiver.url() })).await;
    for _ in 0..2 {
        engine.publish_with(json!({ "data": { "pad": "x".repeat(200_000) } })).await;
        engine.deliver_due().await;
    }
    let [_, lost, repeat] = <[_; 3]>::try_from(receiver.heads()).unwrap();
    assert_eq!(lost, repeat, "its signatures, and so its body, are the same");
    let newest = engine.newest(endpoint).await;
    assert_eq!(json!([newest["status"], newest["attempts"]]), json!(["succeeded", 1]));
}

/// Only tokio's clock is moved, and in small steps, so the attempt's duration is its deadline however slow the machine is.
#[tokio::test]
async fn by_default_an_endpoint_has_ten_seconds_to_answer() {
    for (profile, event_type) in [("shortn", "link.created"), ("userkit", "member.invited")] {
        let engine = Engine::with_profile(profile).await;
        let (receiver, endpoint) = engine.subscriber(&[event_type]).await;
        receiver.hold(true);
        engine.publish_many(event_type, 1).await;
        let _worker = engine.spawn_worker(Timing::default());
        receiver.wait_for(1).await;
        tokio::time::pause();
        for _ in 0..1_100 {
            tokio::time::advance(Duration::from_millis(10)).await;
        }
        tokio::time::resume();
        eventually("the attempt", async || engine.log(endpoint).await[0]["errorCode"] == "timeout").await;
        let waited = engine.log(endpoint).await[0]["durationMs"].as_u64().unwrap();
        assert!((10_000..10_100).contains(&waited), "{waited} ms under {profile}");
    }
}
