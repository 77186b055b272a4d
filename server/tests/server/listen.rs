use axum::{Router, http::HeaderMap, http::StatusCode};
use carteiro_testkit::eventually;
use serde_json::json;
use tokio::{net::TcpListener, sync::mpsc};

use crate::{
    harness::{column, sorted, text},
    local::Machine,
    publishing::event_with,
};
use carteiro_testkit::json::DELICATE_DATA;

#[tokio::test]
async fn listeners_print_data_as_published_and_answer_as_told() {
    let machine = Machine::new().await;
    assert!(machine.run(&["listen"]).complaint().await.contains("start `carteiro local` first"));
    let (local, api) = machine.up().await;
    assert!(machine.run(&["listen", "--workspace", "missing"]).complaint().await.contains("no such workspace"));

    let (forwarded, mut handled) = mpsc::unbounded_channel();
    let handler = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let handler_url = format!("http://localhost:{}/hook", handler.local_addr().unwrap().port());
    let handle = async move |headers: HeaderMap, body: String| {
        forwarded.send((headers, body)).unwrap();
        StatusCode::ACCEPTED
    };
    tokio::spawn(axum::serve(handler, Router::new().route("/hook", axum::routing::post(handle))).into_future());
    let listeners = [machine.run(&["listen", "--status", "503"]), machine.run(&["listen", "--forward", &handler_url])];
    for listener in &listeners {
        listener.line_with("Listening at").await;
    }
    api.send("POST", "/v1/events", event_with("shortn", DELICATE_DATA)).await.expect(202);

    let (headers, body) = handled.recv().await.unwrap();
    assert!(headers.contains_key("Shortn-Signature") && body.contains(DELICATE_DATA));
    for listener in &listeners {
        assert_eq!(listener.line_with(DELICATE_DATA).await, body);
    }
    let statuses = async || {
        let mut statuses = Vec::new();
        for endpoint in api.list("/v1/webhooks").await {
            let log = api.list(&format!("/v1/webhooks/{}/deliveries", text(&endpoint["id"]))).await;
            statuses.push(log[0]["httpStatus"].as_u64());
        }
        sorted(statuses) == [Some(202), Some(503)]
    };
    eventually("both statuses to be logged", statuses).await;

    for listener in listeners {
        listener.stop().await;
    }
    let again = machine.run(&["listen"]);
    again.line_with("Listening at").await;
    let enabled = column(&api.list("/v1/webhooks").await, "enabled");
    assert_eq!(sorted(enabled.iter().map(|enabled| enabled == true)), [false, true]);

    let endpoints = api.list("/v1/webhooks").await;
    let listening = endpoints.iter().find(|endpoint| endpoint["enabled"] == true).unwrap();
    let path = format!("/v1/webhooks/{}", text(&listening["id"]));
    api.post(&format!("{path}/secret/rotate"), json!({})).await.expect(200);
    api.post(&format!("{path}/test"), json!({})).await.expect(202);
    again.line_with("signatures are wrong").await;
    local.stop().await;
}

#[tokio::test]
async fn forwarding_is_only_to_this_machine() {
    let mut listen = Machine::new().await.run(&["listen", "--forward", "http://handler.test/hook"]);
    assert!(!listen.ended().await.success());
    assert!(listen.stderr().contains("a handler on this machine"));
}
