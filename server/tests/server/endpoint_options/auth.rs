//! Basic authentication and OAuth2.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_testkit::{Answer, Receiver};
use serde_json::{Value, json};

use super::{RETRY, listen, outcome, publish, start, succeeded_at_once};
use crate::harness::{TestApp, column, merged};

/// It gives out `token-1`, `token-2` and so on, each for an hour.
pub async fn token_server() -> Receiver {
    let (server, mut count) = (Receiver::start().await, 0);
    server.answer_with(move |_| {
        count += 1;
        Answer::Body(
            json!({ "access_token": format!("token-{count}"), "token_type": "bearer", "expires_in": 3_600 })
                .to_string(),
        )
    });
    server
}

pub fn oauth2(token_url: &str, fields: Value) -> Value {
    let auth = json!({ "type": "oauth2", "tokenUrl": token_url, "clientId": "client", "clientSecret": "s3cret" });
    json!({ "auth": merged(auth, fields) })
}

fn authorizations(receiver: &Receiver) -> Vec<String> {
    receiver.received().iter().map(|request| request.header("Authorization").into()).collect()
}

async fn send_one(app: &TestApp) {
    publish(app, json!({})).await;
    app.deliver_due().await;
}

#[tokio::test]
async fn basic_credentials_are_sent_and_one_of_them_can_be_changed_alone() {
    let app = start("").await;
    let (receiver, endpoint) =
        listen(&app, json!({ "auth": { "type": "basic", "username": " josé ", "password": "a:b" } })).await;
    send_one(&app).await;
    app.api.patch(&endpoint, json!({ "auth": { "type": "basic", "password": "" } })).await.expect(200);
    send_one(&app).await;
    assert_eq!(
        authorizations(&receiver),
        ["josé:a:b", "josé:"].map(|it| format!("Basic {}", BASE64_STANDARD.encode(it)))
    );
    app.api.patch(&endpoint, json!({ "auth": null })).await.expect(200);
    send_one(&app).await;
    assert!(!receiver.received()[2].headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_token_is_fetched_once_for_all_who_wait_and_kept_until_shortly_before_it_expires() {
    let (app, tokens) = (start("").await, token_server().await);
    let fields = json!({ "clientSecret": "a b:c", "scopes": ["read", "write"], "audience": "https://api.test/?a&b" });
    let (receiver, endpoint) = listen(&app, oauth2(&tokens.url(), fields)).await;
    tokens.hold(true);
    app.operator.publish_many("link.created", 50).await;
    let delivering = tokio::spawn(app.deliver_due());
    let request = tokens.wait_for(1).await.remove(0);
    tokens.hold(false);
    delivering.await.unwrap();
    assert_eq!(
        request.text(),
        "grant_type=client_credentials&scope=read+write&audience=https%3A%2F%2Fapi.test%2F%3Fa%26b"
    );
    assert_eq!(request.header("Authorization"), format!("Basic {}", BASE64_STANDARD.encode("client:a+b%3Ac")));
    assert_eq!((tokens.count(), authorizations(&receiver)), (1, vec!["Bearer token-1".to_owned(); 50]));

    // A worker that has let the endpoint go still has its token.
    let timing = carteiro_webhooks::Timing { linger: Duration::ZERO, ..Default::default() };
    let _worker = app.spawn_worker(timing);
    for (seconds, token) in [(0, 2), (3_500, 2), (50, 3)] {
        app.clock.advance(Duration::from_secs(seconds));
        let count = receiver.count();
        publish(&app, json!({})).await;
        assert_eq!(receiver.wait_for(count + 1).await[count].header("Authorization"), format!("Bearer token-{token}"));
    }
    app.api.patch(&endpoint, oauth2(&tokens.url(), json!({ "clientSecret": "another" }))).await.expect(200);
    publish(&app, json!({})).await;
    assert_eq!(receiver.wait_for(54).await[53].header("Authorization"), "Bearer token-4");
    assert_eq!(app.collections_holding("token-1").await, [""; 0]);
}

#[tokio::test]
async fn after_a_401_it_is_fetched_again_once_within_the_same_attempt() {
    let (app, tokens) = (start("").await, token_server().await);
    let (receiver, endpoint) =
        listen(&app, merged(oauth2(&tokens.url(), json!({})), json!({ "template": "[1]" }))).await;
    receiver.answer_with(|request| {
        Answer::Status(if request.header("Authorization") == "Bearer token-1" { 401 } else { 204 })
    });
    app.operator.publish_many("link.created", 20).await;
    app.deliver_due().await;
    let log = app.log(&endpoint).await;
    assert_eq!(
        (tokens.count(), column(&log, "status"), column(&log, "attempts")),
        (2, vec![json!("succeeded"); 20], vec![json!(1); 20])
    );
    assert!(receiver.count() > 20 && receiver.received().iter().all(|request| request.text() == "[1]"));

    receiver.answer_with(|_| Answer::Status(401));
    let before = receiver.count();
    send_one(&app).await;
    assert_eq!(authorizations(&receiver)[before..], ["Bearer token-3", "Bearer token-4"]);
    assert_eq!(outcome(&app, &endpoint).await, json!(["pending", "http_status", null, 1]));
}

#[tokio::test]
async fn a_failure_to_get_a_token_is_the_endpoints_and_says_which() {
    let (app, tokens) = (start("disable_on_gone = true").await, Receiver::start().await);
    app.names.set("inside.test", &["127.0.0.2"]);
    let (closed, body) = (carteiro_store::embedded::free_port().unwrap(), |text: &str| Answer::Body(text.into()));
    for (url, answer, code, detail) in [
        (format!("https://inside.test:{}/", tokens.port), None, "blocked_address", "token_url_blocked"),
        ("https://missing.test/".into(), None, "dns", "token_url_unreachable"),
        (format!("https://127.0.0.1:{closed}/"), None, "connect", "token_url_unreachable"),
        (tokens.url(), Some(Answer::Status(401)), "bad_response", "token_refused"),
        (tokens.url(), Some(Answer::Status(503)), "bad_response", "token_server_error"),
        (tokens.url(), Some(Answer::Status(410)), "bad_response", "token_unreadable"),
        (tokens.url(), Some(Answer::Status(302)), "bad_response", "token_unreadable"),
        (tokens.url(), Some(body("<html>")), "bad_response", "token_unreadable"),
        (tokens.url(), Some(body(r#"{"access_token":"a\r\nHost: b"}"#)), "bad_response", "token_unreadable"),
        (
            tokens.url(),
            Some(body(&json!({ "access_token": "x".repeat(70_000) }).to_string())),
            "bad_response",
            "token_unreadable",
        ),
        (tokens.url(), Some(Answer::Never), "timeout", "token_url_unreachable"),
    ] {
        let timeout = json!({ "timeoutSeconds": if code == "timeout" { 1 } else { 10 } });
        let ((receiver, endpoint), mut answer) = (listen(&app, merged(oauth2(&url, json!({})), timeout)).await, answer);
        tokens.answer_with(move |_| answer.take().unwrap());
        send_one(&app).await;
        assert_eq!((outcome(&app, &endpoint).await, receiver.count()), (json!(["pending", code, detail, 1]), 0));
        assert_eq!(app.api.get(&endpoint).await.expect(200)["enabled"], true);
        app.api.delete(&endpoint).await.expect(204);
    }

    let (receiver, endpoint) = listen(&app, oauth2(&tokens.url(), json!({}))).await;
    let mut answers = [Answer::Status(500), body(r#"{"access_token":"t","expires_in":"1e300"}"#)].into_iter();
    tokens.answer_with(move |_| answers.next().unwrap());
    send_one(&app).await;
    app.deliver_after(RETRY).await;
    assert_eq!(
        (authorizations(&receiver), &outcome(&app, &endpoint).await[0]),
        (vec!["Bearer t".into()], &succeeded_at_once()[0])
    );
}
