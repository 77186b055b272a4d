//! Bodies, headers, signatures and secrets.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_model::Secret;
use carteiro_testkit::{RawReceiver, Received, Receiver, Then, json::DELICATE_DATA};
use carteiro_webhooks::signing::Signer;
use serde_json::json;

use super::start;
use crate::harness::{Deployment, TestApp, sorted, text};

const SECRET: &str = "It's a Secret to Everybody";

fn own_headers(request: &Received) -> Vec<&str> {
    let names = request.headers.keys().map(|name| name.as_str());
    sorted(names.filter(|name| !["accept", "content-length", "content-type", "host", "user-agent"].contains(name)))
}

#[tokio::test]
async fn standard_has_its_own_body_and_only_the_webhook_headers() {
    let app = TestApp::with_profile("standard").await;
    assert!(app.api.list("/v1/webhooks/events").await.is_empty());
    app.operator.put("/v1/admin/profiles/standard/event-types/invoice.paid", json!({})).await.expect(201);
    let (receiver, endpoint) = app.listen_to(&[]).await;
    receiver.answer([500]);
    let (started, id) = (app.clock.now(), app.pay().await);
    let request = &receiver.received()[0];
    assert_eq!(request.text(), format!(r#"{{"id":"{id}","type":"invoice.paid","timestamp":"{started}","data":{{}}}}"#));
    assert_eq!(own_headers(request), ["webhook-id", "webhook-signature", "webhook-timestamp"]);

    while app.retry(&endpoint).await.is_some() {}
    let hours = app.clock.now().since(started).as_secs() / 3600;
    assert!(receiver.count() == 11 && (64..72).contains(&hours), "{} attempts in {hours} hours", receiver.count());
    for (after, is_enabled) in [(119, true), (120, false)] {
        app.clock.advance(Duration::from_hours(after) - app.clock.now().since(started));
        app.pay().await;
        assert_eq!(app.api.get(&endpoint).await.expect(200)["enabled"], is_enabled);
    }
}

/// What release 0.1.0 sent for these files, with the ids, the time and the signatures left to be filled in.
#[tokio::test]
async fn the_files_of_an_earlier_release_give_the_requests_that_they_gave() {
    let events = |profile: &str| format!("[profiles.{profile}.events.'invoice.paid']\n");
    let of_shortn = format!("[profiles.standard]\nextends = 'shortn'\nheader_prefix = 'Old'\n{}", events("standard"));
    let with_child = format!("[profiles.acme]\nextends = 'standard'\n{}", of_shortn.replace("shortn", "userkit"));
    for (file, profile, sequence, body) in [
        (
            &of_shortn,
            "standard",
            "",
            r#"{"id":"ID","type":"invoice.paid","createdAt":"TIME","workspaceId":"acme","data":{}}"#,
        ),
        (
            &with_child,
            "acme",
            "Old-Sequence: 1\r\n",
            r#"{"id":"ID","type":"invoice.paid","sequence":1,"environment":null,"aggregate":null,"data":{},"occurred_at":"TIME"}"#,
        ),
    ] {
        let mut deployment = Deployment::new().await;
        deployment.configure(file);
        let app = TestApp::on(deployment, profile).await;
        let receiver = RawReceiver::start(b"HTTP/1.1 204 No Content\r\n\r\n", Then::Close).await;
        let fields = json!({ "url": receiver.url(), "events": ["invoice.paid"], "headers": { "X-Own": "1" } });
        let created = app.api.try_endpoint(fields).await.expect(201);
        let (id, time) = (app.pay().await, app.clock.now());
        let (body, seconds) = (body.replace("ID", &id).replace("TIME", &time.to_string()), time.seconds());
        let signer = Signer::new(&Secret::new(text(&created["secret"]))).unwrap();
        let expected = format!(
            "POST /hook HTTP/1.1\r\nContent-Type: application/json\r\nX-Own: 1\r\nOld-Signature: {}\r\nOld-Event-Id: {id}\r\n\
             Old-Delivery-Id: {}\r\n{sequence}Webhook-Id: {id}\r\nWebhook-Timestamp: {seconds}\r\nWebhook-Signature: {}\r\n\
             Accept: */*\r\nUser-Agent: Carteiro/{}\r\nHost: {}\r\nContent-Length: {}\r\n\r\n",
            signer.branded(seconds, body.as_bytes()),
            text(&app.log(&format!("/v1/webhooks/{}", text(&created["id"]))).await[0]["id"]),
            signer.standard(&id, seconds, body.as_bytes()),
            env!("CARGO_PKG_VERSION"),
            receiver.url().split('/').nth(2).unwrap(),
            body.len(),
        );
        assert_eq!(receiver.heads(), [expected]);
    }
}

#[tokio::test]
async fn a_body_can_be_the_data_alone_or_have_fixed_members() {
    let fixed =
        "body = { api = { const = 2024-06-20 }, v = { const = { n = [1, true] } }, event = 'type', payload = 'data' }";
    let wrapped =
        format!(r#"{{"api":"2024-06-20","v":{{"n":[1,true]}},"event":"invoice.paid","payload":{DELICATE_DATA}}}"#);
    for (keys, expected) in [("body = 'data'", DELICATE_DATA), (fixed, &wrapped)] {
        let app = start(keys).await;
        let (receiver, endpoint) = app.listen_to(&[]).await;
        let event = format!(r#"{{"workspaceId":"acme","type":"invoice.paid","data": {DELICATE_DATA} }}"#);
        app.operator.send("POST", "/v1/events", event).await.expect(202);
        app.deliver_due().await;
        assert_eq!(receiver.received()[0].text(), expected);
        assert_eq!(app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200)["body"], expected);
    }
}

#[tokio::test]
async fn further_headers_hold_what_the_profile_says_and_no_endpoint_replaces_them() {
    let app = start("").await;
    let receiver = Receiver::start().await;
    let endpoint =
        app.api.endpoint(json!({ "url": receiver.url(), "events": [], "headers": { "x-event": "mine" } })).await;
    let keys = "user_agent = 'Acme-Hooks/2'\nsignature = { header = 'X-Sig', timestamp_header = 'X-Time' }\n[profiles.acme.headers]\n\
                X-Version = '3'\nX-Event = { from = 'type' }\nX-Id = { from = 'id' }\nX-Delivery = { from = 'delivery' }\nX-Try = { from = 'attempt' }";
    let app = app.reconfigured(&format!("[profiles.acme]\nextends = 'standard'\n{keys}")).await;
    receiver.answer([500, 204]);
    let id = app.pay().await;
    app.retry(&endpoint).await;
    let delivery = text(&app.log(&endpoint).await[0]["id"]);
    for (request, attempt) in <[_; 2]>::try_from(receiver.received()).unwrap().iter().zip(["1", "2"]) {
        let sent = ["user-agent", "x-version", "x-event", "x-id", "x-delivery", "x-try", "x-time"]
            .map(|name| request.header(name));
        assert_eq!(
            sent,
            ["Acme-Hooks/2", "3", "invoice.paid", &id, &delivery, attempt, request.header("webhook-timestamp")]
        );
        assert_eq!(request.headers.get_all("x-event").iter().count(), 1);
    }
    for name in ["X-VERSION", "x-sig", "X-Time", "User-Agent"] {
        let message = app.api.patch(&endpoint, json!({ "headers": { name: "mine" } })).await.invalid("headers");
        assert!(message.contains("itself sets"), "{message}");
    }
}

/// The expected values are from `openssl dgst -hmac`.
#[tokio::test]
async fn a_signature_is_made_as_its_table_says() {
    for (table, expected) in [
        ("prefix = 'sha256='", "sha256=50b0123e6e44430d2c43ecca0ee520d961ffd326425c07859f70a57161c3ebcd"),
        ("algorithm = 'sha1', prefix = 'sha1='", "sha1=0afe0cafc3e329c3edabc71eb7e50e207f8371a2"),
        (
            "algorithm = 'sha512', encoding = 'base64'",
            "FUdOVZdklJPsBFk5f/om3u7wUJ0waAKmrmF7pNumwfRCeIWEf6d2/8kOr7Ozu8bADz6yFKpA7gPGyuyt8f9qXA==",
        ),
        ("signed = 'timestamp.body'", "be8ab23b6d62ca861f1576c39a1c6a2f15c790dbc6d607a1652548eec45a3972"),
    ] {
        let file = format!("[profiles.a]\nextends = 'standard'\nsignature = {{ header = 'X-Sig', {table} }}");
        let profiles = carteiro_model::profile::Profiles::built_in().with_file(&file).unwrap();
        let signature = profiles.get("a").unwrap().signature.as_ref().unwrap();
        assert_eq!(Signer::of_any([Secret::new(SECRET)]).custom(signature, 1_791_892_800, b"{}"), expected);
    }
}

#[tokio::test]
async fn any_text_can_be_a_secret_where_the_profile_allows_it() {
    let strict = start("").await;
    strict.api.try_endpoint(json!({ "events": [], "secret": SECRET })).await.invalid("secret");
    let file = "[profiles.acme]\nextends = 'standard'\nbody = 'data'\nsignature = { header = 'X-Sig' }\n";
    let app = strict.reconfigured(&format!("{file}any_secret = true")).await;
    for secret in ["seven 7", &"é".repeat(257), "tab\tinside"] {
        assert!(
            app.api
                .try_endpoint(json!({ "events": [], "secret": secret }))
                .await
                .invalid("secret")
                .contains("8 to 256")
        );
    }
    let receiver = Receiver::start().await;
    let endpoint = app.api.endpoint(json!({ "url": receiver.url(), "events": [], "secret": "é".repeat(256) })).await;
    let rotated = app.api.post(&format!("{endpoint}/secret/rotate"), json!({ "secret": format!(" {SECRET}\n") })).await;
    assert_eq!(rotated.expect(200)["secret"], SECRET);

    // What is stored goes on signing, whatever becomes of the key.
    let app = app.reconfigured(file).await;
    let id = app.pay().await;
    let request = &receiver.received()[0];
    assert_eq!(request.header("x-sig"), "50b0123e6e44430d2c43ecca0ee520d961ffd326425c07859f70a57161c3ebcd");
    let same_bytes = Signer::new(&Secret::new(format!("whsec_{}", BASE64_STANDARD.encode(SECRET)))).unwrap();
    let signatures: Vec<_> = request.header("webhook-signature").split(' ').collect();
    assert_eq!((signatures[0], signatures.len()), (&*same_bytes.standard(&id, app.clock.now().seconds(), b"{}"), 2));
}
