//! Traces, as a collector receives them from the real binary.

use bson::doc;
use carteiro_testkit::{Collector, Receiver, Span, eventually};
use serde_json::json;

use crate::harness::{Api, Deployment, Process, WORKSPACE, text};

pub const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
pub const PUBLISHER: &str = "00f067aa0ba902b7";

pub fn traceparent() -> String {
    format!("00-{TRACE}-{PUBLISHER}-01")
}

impl Deployment {
    pub fn trace_to(&mut self, collector: &Collector) {
        self.set("OTEL_EXPORTER_OTLP_ENDPOINT", format!(" {}/ ", collector.endpoint()));
        self.set("OTEL_BSP_SCHEDULE_DELAY", 20);
    }
}

async fn traced(collector: &Collector) -> Deployment {
    let mut deployment = Deployment::new().await;
    deployment.trace_to(collector);
    deployment
}

/// A server with one endpoint, which has `fields`.
async fn serve(deployment: &Deployment, role: &str, fields: serde_json::Value) -> (Process, Api, Receiver) {
    let ((server, api), receiver) = (deployment.serve(role).await, Receiver::start().await);
    api.put_workspace(WORKSPACE, json!({})).await;
    api.endpoint(crate::harness::merged(json!({ "url": receiver.url() }), fields)).await;
    (server, api, receiver)
}

fn named<'a>(spans: &'a [Span], name: &str) -> Vec<&'a Span> {
    spans.iter().filter(|span| span.name == name).collect()
}

#[tokio::test]
async fn one_trace_holds_the_publisher_the_publish_and_both_attempts_and_no_secret() {
    let collector = Collector::start().await;
    let mut deployment = traced(&collector).await;
    deployment.set("OTEL_EXPORTER_OTLP_HEADERS", "x-tenant=ours");
    deployment.set("OTEL_RESOURCE_ATTRIBUTES", "deployment.environment.name=staging");
    let ((api_server, api), receiver) = (deployment.serve("api").await, Receiver::start().await);
    deployment.set("OTEL_SERVICE_NAME", "sender");
    let (worker, _) = deployment.serve("worker").await;
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    let url = format!("{}/hidden-path?token=hidden-query", receiver.url());
    let endpoint = api.try_endpoint(json!({ "url": url, "headers": { "X-Token": "hidden-header" } })).await.expect(201);
    receiver.answer([503, 204]);
    let published =
        api.with("traceparent", &traceparent()).try_publish(json!({ "data": { "id": "hidden-data" } })).await;
    let event = text(&published.expect(202)["id"]);
    let received = receiver.wait_for(2).await;
    tokio::join!(api_server.stop(), worker.stop());

    let spans = collector.spans();
    let (publishes, attempts) = (named(&spans, "publish"), named(&spans, "attempt"));
    assert_eq!((publishes.len(), attempts.len(), spans.len()), (1, 2, 3));
    assert!(spans.iter().all(|span| span.trace == TRACE && span.attributes["carteiro.event.id"] == event));
    assert_eq!((publishes[0].parent.as_str(), publishes[0].is_error), (PUBLISHER, false));
    let facts =
        |span: &Span, names: &[&str]| json!(Vec::from_iter(names.iter().map(|name| span.attributes.get(*name))));
    let of_publish = ["service.name", "deployment.environment.name", "carteiro.workspace.id", "carteiro.event.type"];
    assert_eq!(facts(publishes[0], &of_publish), json!(["carteiro", "staging", WORKSPACE, "link.created"]));
    let of_attempt =
        ["service.name", "carteiro.attempt.number", "http.response.status_code", "error.type", "carteiro.endpoint.id"];
    assert_eq!(facts(attempts[0], &of_attempt), json!(["sender", "1", "503", "http_status", endpoint["id"]]));
    assert_eq!(facts(attempts[1], &of_attempt), json!(["sender", "2", "204", null, endpoint["id"]]));
    assert_eq!(
        Vec::from_iter(attempts.iter().map(|it| (&it.parent, it.is_error))),
        [(&publishes[0].id, true), (&publishes[0].id, false)]
    );

    for request in collector.0.received() {
        let sent = String::from_utf8_lossy(&request.body);
        assert!(!["hidden", "whsec_", "own words"].iter().any(|secret| sent.contains(secret)), "{sent}");
        assert_eq!(request.header("x-tenant"), "ours");
    }
    assert!(received.iter().all(|request| !format!("{:?}", request.headers).contains("trace")));
}

#[tokio::test]
async fn an_event_that_waits_in_the_outbox_has_one_publish_span_however_it_got_there() {
    let collector = Collector::start().await;
    let deployment = traced(&collector).await;
    let (server, api, receiver) = serve(&deployment, "all", json!({ "ordering": "strict" })).await;
    api.with("traceparent", &traceparent()).publish_many("link.created", 2).await;
    let row = |traceparent: bson::Bson| {
        let stamp = bson::Timestamp { time: 0, increment: 0 };
        doc! { "workspaceId": WORKSPACE, "type": "link.created", "data": "{}", "traceparent": traceparent, "stamp": stamp }
    };
    deployment
        .collection("outbox")
        .insert_many([row(traceparent().into()), row("nonsense".into()), row(7.into())])
        .await
        .unwrap();
    receiver.wait_for(5).await;
    api.with("traceparent", &traceparent()).try_publish(json!({ "type": "unknown" })).await.expect(422);
    server.stop().await;

    let spans = collector.spans();
    let (refused, publishes): (Vec<_>, Vec<_>) = named(&spans, "publish").into_iter().partition(|span| span.is_error);
    assert_eq!((refused.len(), refused[0].attributes["error.type"].as_str()), (1, "unknown_event_type"));
    assert_eq!(
        crate::harness::sorted(publishes.iter().map(|span| span.parent.as_str())),
        ["", "", PUBLISHER, PUBLISHER, PUBLISHER]
    );
    for publish in publishes {
        assert_eq!(spans.iter().filter(|span| span.parent == publish.id && span.trace == publish.trace).count(), 1);
    }
}

#[tokio::test]
async fn attempts_follow_the_sampling_of_their_publish() {
    let collector = Collector::start().await;
    let mut deployment = traced(&collector).await;
    deployment.set("OTEL_TRACES_SAMPLER", "parentbased_always_off");
    let (server, api, receiver) = serve(&deployment, "all", json!({})).await;
    api.try_publish(json!({})).await.expect(202);
    for flags in ["00", "01"] {
        api.with("traceparent", &format!("00-{TRACE}-{PUBLISHER}-{flags}")).try_publish(json!({})).await.expect(202);
    }
    receiver.wait_for(3).await;
    server.stop().await;
    assert_eq!(collector.spans().len(), 2);
}

#[tokio::test]
async fn a_collector_that_hangs_or_fails_holds_up_no_delivery_and_no_stop() {
    let collector = Collector::start().await;
    let mut deployment = traced(&collector).await;
    // Longer than the test waits for anything.
    deployment.set("OTEL_EXPORTER_OTLP_TIMEOUT", 600_000);
    deployment.set("OTEL_BSP_MAX_QUEUE_SIZE", 16);
    collector.0.answer([400]);
    let (server, api, receiver) = serve(&deployment, "all", json!({})).await;
    api.try_publish(json!({})).await.expect(202);
    server.line_with("exporting traces").await;
    collector.0.hold(true);
    api.publish_many("link.created", 100).await;
    eventually("an export to hang", async || collector.0.count() > collector.0.answered()).await;
    api.publish_many("link.created", 200).await;
    receiver.wait_for(301).await;
    server.stop().await;
}

#[tokio::test]
async fn with_traces_off_or_set_up_wrongly_nothing_is_sent_or_stored() {
    let collector = Collector::start().await;
    for (name, value, warning) in [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", " ", None),
        ("OTEL_SDK_DISABLED", "TRUE", None),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", Some("must be http/protobuf")),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4317", Some("must be a URL")),
    ] {
        let mut deployment = traced(&collector).await;
        deployment.set(name, value);
        let (server, api, receiver) = serve(&deployment, "all", json!({})).await;
        api.with("traceparent", &traceparent()).try_publish(json!({})).await.expect(202);
        receiver.wait_for(1).await;
        assert!(
            warning.map_or(!server.stderr().contains("traces"), |warning| server.stderr().contains(warning)),
            "{}",
            server.stderr()
        );
        server.stop().await;
        assert_eq!((deployment.collections_holding("traceparent").await, collector.0.count()), (vec![], 0), "{name}");
    }
}
