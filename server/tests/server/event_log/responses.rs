use carteiro_testkit::{RawReceiver, Then};
use serde_json::{Value, json};

use super::{ANSWER, publish, start, try_twice};
use crate::harness::{TestApp, text};

async fn responses(app: &TestApp, endpoint: &str) -> Vec<Value> {
    let delivery = app.api.get(&app.newest_delivery(endpoint).await).await.expect(200);
    delivery["history"].as_array().unwrap().iter().map(|attempt| attempt["response"].clone()).collect()
}

#[tokio::test]
async fn the_profile_says_which_responses_are_kept() {
    let kept = json!({ "body": ANSWER, "contentType": "text/plain; charset=utf-8", "truncated": false });
    for (profile, expected) in [("shortn", [false; 3]), ("logged", [true, false, true]), ("everything", [true; 3])] {
        let app = start(profile).await;
        let (_receiver, endpoint) = app.endpoint_answering([400, 200]).await;
        publish(&app, json!({})).await;
        try_twice(&app).await;
        let mut seen = responses(&app, &endpoint).await;
        app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
        app.deliver_due().await;
        seen.extend(responses(&app, &endpoint).await);
        assert_eq!(seen, expected.map(|is_kept| if is_kept { kept.clone() } else { Value::Null }), "{profile}");
        assert_eq!(app.collections_holding(ANSWER).await.is_empty(), profile == "shortn");

        let in_snake_case = app.api.get(&app.newest_delivery(&endpoint).await.replace("/v1", "/v1/organization")).await;
        assert_eq!(in_snake_case.expect(200)["history"][0]["response"]["content_type"].is_string(), expected[2]);
    }
}

#[tokio::test]
async fn any_response_is_capped_is_never_decompressed_and_stays_text() {
    let app = start("logged").await;
    let markup = "</script><script>alert(1)</script><b>";
    let gzip = b"HTTP/1.1 400 No\r\nContent-Encoding: gzip\r\nContent-Length: 22\r\n\r\n\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\x04\0\xac\x2a\x93\xd8\x02\0\0\0";
    let html = b"HTTP/1.1 400 No\r\nContent-Type: text/html\r\nContent-Length: 37\r\n\r\n</script><script>alert(1)</script><b>";
    let cases: [(&'static [u8], Then, String, bool); 6] = [
        (b"HTTP/1.1 400 No\r\nContent-Length: 4\r\n\r\n\xff\0a\xc3", Then::Close, "\u{fffd}\0a\u{fffd}".into(), false),
        (gzip, Then::Close, String::from_utf8_lossy(&gzip[gzip.len() - 22..]).into(), false),
        (b"HTTP/1.1 400 No\r\n\r\na", Then::Repeat("é".as_bytes()), format!("a{}", "é".repeat(2_047)), true),
        (b"HTTP/1.1 400 No\r\nContent-Length: 99\r\n\r\nslow", Then::Hang, "slow".into(), true),
        (b"HTTP/1.1 400 No\r\nContent-Length: 0\r\n\r\n", Then::Close, String::new(), false),
        (html, Then::Close, markup.into(), false),
    ];
    let mut receivers = Vec::new();
    for (answer, then, ..) in &cases {
        let receiver = RawReceiver::start(answer, *then).await;
        receivers.push((app.api.endpoint(json!({ "url": receiver.url() })).await, receiver));
    }
    publish(&app, json!({})).await;
    app.deliver_due().await;
    for ((endpoint, _), (_, _, body, truncated)) in receivers.iter().zip(cases) {
        let response = responses(&app, endpoint).await.remove(0);
        assert_eq!((&response["body"], &response["truncated"]), (&json!(body), &json!(truncated)));
        assert_eq!(app.log(endpoint).await[0]["httpStatus"], 400);
    }

    let endpoint = &receivers[5].0;
    let page = format!("{}?delivery={}", endpoint.replace("/v1", "/settings"), text(&app.log(endpoint).await[0]["id"]));
    let page = app.signed_in(json!({})).await.0.get(&page).await.text;
    assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<script>alert(1)"));
}

#[tokio::test]
async fn a_response_that_repeats_the_endpoints_credentials_is_stored_without_them() {
    let echo = b"HTTP/1.1 500 No\r\n\r\nX-Token: Bearer tok_0123456789; token tok_0123456789 is true; Basic dXNlcjpwYXNzd29yZA==";
    let (app, receiver) = (start("logged").await, RawReceiver::start(echo, Then::Close).await);
    let fields = json!({
        "url": receiver.url(),
        "headers": { "X-Token": "Bearer tok_0123456789", "X-Debug": "true" },
        "auth": { "type": "basic", "username": "user", "password": "password" },
    });
    let endpoint = app.api.endpoint(fields).await;
    publish(&app, json!({})).await;
    app.deliver_due().await;
    assert!(receiver.heads()[0].contains("Basic dXNlcjpwYXNzd29yZA=="));
    let redacted = "X-Token: Bearer **************; token ************** is true; Basic ********************";
    assert_eq!(responses(&app, &endpoint).await[0]["body"], redacted);
    assert_eq!(app.collections_holding("tok_0123456789").await, [""; 0]);
}
