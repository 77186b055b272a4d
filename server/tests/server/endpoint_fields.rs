//! What an endpoint's fields accept.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};

use crate::harness::{TestApp, text};

fn secret_of(bytes: usize) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(vec![0xfb; bytes]))
}

fn headers(count: usize) -> Value {
    (0..count).map(|number| (format!("X-{number}"), json!("value"))).collect::<Map<_, _>>().into()
}

#[tokio::test]
async fn a_bad_field_is_named_and_nothing_is_stored() {
    let app = TestApp::start().await;
    let path = app.api.endpoint(json!({})).await;
    let before = app.api.get(&path).await.expect(200);
    for (field, value, hint) in [
        ("name", json!("  "), "required"),
        ("name", json!("a\0b"), "NUL"),
        ("name", json!("é".repeat(201)), "200"),
        ("name", json!(7), "string"),
        ("url", json!("http://hooks.test/"), "https://"),
        ("url", json!("https://user:password@hooks.test/"), "password"),
        ("url", json!("https://hooks.test/#part"), "fragment"),
        ("url", json!("https://127.0.0.2/"), "private"),
        ("url", json!("https://0x7f.2/"), "private"),
        ("url", json!(format!("https://hooks.test/{}", "x".repeat(2_048))), "2048"),
        ("events", json!([]), "at least one"),
        ("events", json!("link.created"), "sequence"),
        ("enabled", json!("yes"), "boolean"),
        ("environment", json!("test"), "live"),
        ("maxConcurrency", json!(0), "256"),
        ("maxConcurrency", json!(257), "256"),
        ("rateLimit", json!(-1), "100000"),
        ("rateLimit", json!(0.5), "0.5"),
        ("headers", headers(21), "20"),
        ("headers", json!({ "bad name": "x" }), "bad name"),
        ("headers", json!({ "X-A": "1", "x-a": "2" }), "twice"),
        ("headers", json!({ "X-A": "one\r\nX-B: two" }), "X-A"),
        ("headers", json!({ "X-A": null }), "X-A"),
        ("headers", json!({ "HOST": "x" }), "HOST"),
        ("headers", json!({ "content-LENGTH": "1" }), "itself sets"),
        ("headers", json!({ "Webhook-Signature": "x" }), "itself sets"),
        ("headers", json!({ "shortn-event-ID": "x" }), "itself sets"),
    ] {
        for reply in
            [app.api.try_endpoint(json!({ field: value })).await, app.api.patch(&path, json!({ field: value })).await]
        {
            let message = reply.invalid(field);
            assert!(message.contains(hint), "{message}");
        }
    }
    for name in ["link.moved", "webhook.test", "contact.merged", "link.created\0"] {
        app.api.try_endpoint(json!({ "events": [name] })).await.refused_on(422, "unknown_event_type", "events");
    }
    for missing in ["name", "url", "events"] {
        app.api.try_endpoint(json!({ missing: null })).await.invalid(missing);
    }
    app.api.try_endpoint(json!({ "enable": true })).await.refused_on(422, "unknown_field", "enable");
    app.api.patch(&path, json!({ "name": "New", "id": "x" })).await.refused_on(422, "unknown_field", "id");
    assert_eq!(app.api.list("/v1/webhooks").await, [before]);
}

#[tokio::test]
async fn a_body_that_cannot_be_read_or_is_too_large_is_refused() {
    let app = TestApp::start().await;
    for body in [&b"{\"name\":"[..], b"{\"name\":\"\xff\"}", b"{} {}", b"name=Orders"] {
        app.api.send("POST", "/v1/webhooks", body).await.refused(400, "unreadable_request");
    }
    app.api.send("POST", "/v1/webhooks", "[]").await.refused(422, "invalid_field");
    let large = app.api.try_endpoint(json!({ "name": "x".repeat(64 * 1024) })).await;
    assert!(large.refused(413, "too_large").contains("64 KiB"));
    assert_eq!(app.count("endpoints").await, 0);
}

#[tokio::test]
async fn fields_at_their_limits_and_as_people_paste_them_are_accepted() {
    let app = TestApp::start().await;
    let fields = json!({
        "name": format!(" {} ", "é".repeat(200)), "url": " HTTPS://Hooks.TEST/a b\n", "environment": " Live ",
        "events": [" link.created", "link.created "], "maxConcurrency": 256, "headers": headers(20),
    });
    let created = app.api.try_endpoint(fields).await.expect(201);
    assert_eq!(created["name"], "é".repeat(200));
    assert_eq!(created["url"], "https://hooks.test/a%20b");
    assert_eq!(created["events"], json!(["link.created"]));
}

#[tokio::test]
async fn a_secret_is_32_random_bytes_unless_the_caller_brings_one() {
    let app = TestApp::start().await;
    let made = text(&app.api.try_endpoint(json!({})).await.expect(201)["secret"]);
    assert_eq!(BASE64_STANDARD.decode(made.strip_prefix("whsec_").unwrap()).unwrap().len(), 32);

    let rotate = format!("{}/secret/rotate", app.api.endpoint(json!({})).await);
    for own in [secret_of(24), secret_of(64)] {
        let pasted = json!({ "secret": format!(" {own}\n") });
        assert_eq!(app.api.try_endpoint(pasted.clone()).await.expect(201)["secret"], own);
        assert_eq!(app.api.post(&rotate, pasted).await.expect(200)["secret"], own);
    }
    for bad in [secret_of(23), secret_of(65), secret_of(32).replace('+', "-"), secret_of(32).replace("whsec_", "")] {
        app.api.try_endpoint(json!({ "secret": bad })).await.invalid("secret");
        app.api.post(&rotate, json!({ "secret": bad })).await.invalid("secret");
    }
}

#[tokio::test]
async fn an_environment_and_a_secret_cannot_be_patched() {
    let app = TestApp::with_profile("userkit").await;
    let path = app.api.endpoint(json!({ "events": [], "environment": "test" })).await;
    app.api.patch(&path, json!({ "environment": "live" })).await.invalid("environment");
    app.api.patch(&path, json!({ "secret": secret_of(32) })).await.invalid("secret");
    assert_eq!(app.api.patch(&path, json!({ "environment": "test" })).await.expect(200)["environment"], "test");
}
