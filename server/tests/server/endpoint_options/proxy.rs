//! The egress proxy, which is a real tinyproxy.

use std::time::Duration;

use carteiro_testkit::{Receiver, SilentHost, Tinyproxy};
use rustix::process::Signal;
use serde_json::json;

use super::{
    auth::{oauth2, token_server},
    listen, outcome, publish, start, succeeded_at_once,
};
use crate::harness::{TestApp, merged, sorted};

async fn start_with_proxy(keys: &str) -> (TestApp, Tinyproxy) {
    let proxy = Tinyproxy::start().await;
    (start(keys).await.restart_with("CARTEIRO_PROXY_URL", proxy.url()).await, proxy)
}

#[tokio::test]
async fn deliveries_and_token_requests_go_through_it_to_the_address_that_was_checked() {
    let (app, proxy) = start_with_proxy("plain_http = 'allowed_networks'").await;
    let (receiver, tokens) = (Receiver::start().await, token_server().await);
    app.names.set("hooks.test", &["127.0.0.1"]);
    let named = |port| format!("https://hooks.test:{port}/");
    let endpoint =
        app.api.endpoint(merged(json!({ "url": named(receiver.port) }), oauth2(&named(tokens.port), json!({})))).await;
    let plain = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let plain_address = plain.local_addr().unwrap().to_string();
    tokio::spawn(axum::serve(plain, axum::Router::new().fallback(async || ())).into_future());
    let over_http = app.api.endpoint(json!({ "url": format!("http://{plain_address}/") })).await;
    for _ in 0..2 {
        publish(&app, json!({})).await;
    }
    app.api.patch(&endpoint, json!({ "maxConcurrency": 1 })).await.expect(200);
    app.api.patch(&over_http, json!({ "maxConcurrency": 1 })).await.expect(200);
    app.deliver_due().await;

    assert_eq!(
        [outcome(&app, &endpoint).await, outcome(&app, &over_http).await],
        [(); 2].map(|()| succeeded_at_once())
    );
    let targets = [format!("127.0.0.1:{}", receiver.port), format!("127.0.0.1:{}", tokens.port), plain_address];
    let mut asked_for = sorted(proxy.targets());
    asked_for.dedup();
    assert_eq!(asked_for, sorted(targets));
    assert!(receiver.received().iter().all(|request| !request.headers.contains_key("proxy-authorization")));
}

#[tokio::test]
async fn a_name_that_resolves_to_a_refused_address_is_blocked_and_the_proxy_is_not_asked() {
    let (app, proxy) = start_with_proxy("").await;
    let receiver = Receiver::start().await;
    app.names.set("hooks.test", &["127.0.0.1", "127.0.0.2"]);
    let url = format!("https://hooks.test:{}/", receiver.port);
    let endpoint = app.api.endpoint(json!({ "url": url })).await;
    let (_, by_token) = listen(&app, oauth2(&url, json!({}))).await;
    publish(&app, json!({})).await;
    app.deliver_due().await;
    assert_eq!(outcome(&app, &endpoint).await, json!(["pending", "blocked_address", null, 1]));
    assert_eq!(outcome(&app, &by_token).await, json!(["pending", "blocked_address", "token_url_blocked", 1]));
    assert_eq!((proxy.targets(), receiver.connections()), (vec![], 0));

    app.names.set("hooks.test", &["127.0.0.1"]);
    app.api.delete(&by_token).await.expect(204);
    app.deliver_after(super::RETRY).await;
    assert_eq!((proxy.targets().len(), receiver.count()), (1, 1));
}

#[tokio::test]
async fn a_proxy_that_is_dead_frozen_or_refuses_us_costs_the_endpoint_nothing() {
    let (app, mut proxy) = start_with_proxy("").await;
    let (receiver, endpoint) = listen(&app, json!({ "timeoutSeconds": 1 })).await;
    publish(&app, json!({})).await;
    proxy.signal(Signal::STOP);
    assert!(app.fail_to_deliver().await.contains("CARTEIRO_PROXY_URL cannot be reached"));
    proxy.kill().await;
    assert!(app.fail_to_deliver().await.contains("CARTEIRO_PROXY_URL cannot be reached"));
    proxy.start_again().await;
    let app = app.restart_with("CARTEIRO_PROXY_URL", proxy.url().replace("pass", "telltale")).await;
    let complaint = app.fail_to_deliver().await;
    assert!(complaint.contains("check its credentials") && !complaint.contains("telltale"), "{complaint}");
    assert_eq!((outcome(&app, &endpoint).await, receiver.connections()), (json!(["pending", null, null, 0]), 0));

    let app = app.restart_with("CARTEIRO_PROXY_URL", proxy.url()).await;
    app.api.patch(&endpoint, json!({ "timeoutSeconds": null })).await.expect(200);
    app.deliver_after(Duration::from_hours(4 * 24)).await;
    assert_eq!(outcome(&app, &endpoint).await, succeeded_at_once());
}

#[tokio::test]
async fn nor_does_a_frozen_proxy_cost_the_attempts_that_wait_for_a_token() {
    let ((app, proxy), tokens) = (start_with_proxy("").await, token_server().await);
    let auth = json!({ "type": "oauth2", "tokenUrl": tokens.url(), "clientId": "id", "clientSecret": "secret" });
    let (_receiver, endpoint) = listen(&app, json!({ "timeoutSeconds": 1, "auth": auth })).await;
    for _ in 0..2 {
        publish(&app, json!({})).await;
    }
    proxy.signal(Signal::STOP);
    assert!(app.fail_to_deliver().await.contains("CARTEIRO_PROXY_URL cannot be reached"));
    assert_eq!(crate::harness::column(&app.log(&endpoint).await, "attempts"), [0, 0]);
}

#[tokio::test]
async fn an_endpoint_that_is_down_or_silent_behind_a_working_proxy_has_failed() {
    let ((app, _proxy), silent) = (start_with_proxy("").await, SilentHost::start().await);
    let closed = format!("https://127.0.0.1:{}/", carteiro_store::embedded::free_port().unwrap());
    let down = app.api.endpoint(json!({ "url": closed })).await;
    let hanging = app.api.endpoint(json!({ "url": silent.url(), "timeoutSeconds": 1 })).await;
    publish(&app, json!({})).await;
    app.deliver_due().await;
    assert_eq!(outcome(&app, &down).await, json!(["pending", "connect", "host_unreachable", 1]));
    assert_eq!(outcome(&app, &hanging).await, json!(["pending", "timeout", null, 1]));
}
