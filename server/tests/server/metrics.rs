use std::time::Duration;

use serde_json::json;

use crate::harness::{Api, TestApp, WORKSPACE};

pub async fn read<const N: usize>(api: &Api, series: [&str; N]) -> [f64; N] {
    let text = api.get("/metrics").await.text;
    let value = |name| text.lines().find_map(|line| line.strip_prefix(&format!("carteiro_{name} "))?.parse().ok());
    series.map(|name| value(name).unwrap_or_else(|| panic!("no {name} in {text}")))
}

#[tokio::test]
async fn outcomes_and_latency_are_counted() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([500, 302, 204]).await;
    app.publish().await;
    app.deliver_due().await;
    for _ in 0..2 {
        app.deliver_after(Duration::from_secs(10)).await;
    }
    let outcomes =
        ["succeeded", "http_status", "redirect", "timeout"].map(|name| format!("attempts_total{{outcome=\"{name}\"}}"));
    assert_eq!(read(&app.operator, outcomes.each_ref().map(String::as_str)).await, [1.0, 1.0, 1.0, 0.0]);
    let series =
        ["deliveries_total{status=\"succeeded\"}", "attempt_duration_seconds_count", "delivery_latency_seconds_sum"];
    let [finished, timed, latency] = read(&app.operator, series).await;
    assert!((finished, timed) == (1.0, 3.0) && (20.0..30.0).contains(&latency), "{latency}");
    assert!(!app.operator.get("/metrics").await.text.contains(endpoint.rsplit('/').next().unwrap()));
}

#[tokio::test]
async fn the_backlog_has_its_size_and_age_by_why_it_waits() {
    let app = TestApp::start().await;
    let (_receiver, failing) = app.endpoint_answering([500]).await;
    let of = async |what: [&str; 2], state: &str| {
        read(&app.operator, what.map(|name| format!("{name}{{state=\"{state}\"}}")).each_ref().map(String::as_str))
            .await
    };
    let (outbox, due) = (["outbox_events", "outbox_age_seconds"], ["due_deliveries", "due_age_seconds"]);
    for _ in 0..3 {
        app.record("link.created").await;
    }
    app.clock.advance(Duration::from_hours(1));
    let [events, age] = of(outbox, "ready").await;
    // A row's stamp is MongoDB's time, which has gone on since the test's clock stopped.
    assert!(events == 3.0 && (3_500.0..=3_601.0).contains(&age), "{events} {age}");

    app.deliver_due().await;
    assert_eq!([of(outbox, "ready").await, of(due, "failing").await], [[0.0; 2]; 2]);
    let healthy = app.api.endpoint(json!({})).await;
    app.api.post(&format!("{healthy}/test"), json!({})).await.expect(202);
    app.clock.advance(Duration::from_secs(61));
    assert_eq!([of(due, "ready").await, of(due, "failing").await], [[1.0, 61.0], [3.0, 60.0]], "{failing}");

    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    app.publish().await;
    assert_eq!([of(due, "ready").await, of(due, "held").await], [[0.0, 0.0], [4.0, 61.0]]);
    assert_eq!([of(outbox, "ready").await[0], of(outbox, "held").await[0]], [0.0, 1.0]);
}

#[tokio::test]
async fn the_metrics_key_reads_metrics_in_every_role_and_does_nothing_else() {
    let mut app = TestApp::start().await;
    app.set("CARTEIRO_PUBLISH_KEY", "publish-only");
    let app = app.restart_with("CARTEIRO_METRICS_KEY", "metrics-only").await;
    let (scraper, (_worker, worker)) = (app.anonymous.with_key("metrics-only"), app.serve("worker").await);
    for api in [&scraper, &worker.with_key("metrics-only")] {
        assert_eq!(read(api, ["storage_up", "outbox_set_aside"]).await, [1.0, 0.0]);
    }
    scraper.try_publish(json!({})).await.refused(403, "forbidden");
    scraper.with("Carteiro-Workspace", WORKSPACE).get("/v1/webhooks").await.refused(403, "forbidden");
    app.anonymous.get("/metrics").await.refused(401, "unauthorized");
    for api in [&app.api, &app.anonymous.with_key("publish-only")] {
        api.get("/metrics").await.refused(403, "forbidden");
    }
}
