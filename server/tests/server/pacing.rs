//! An endpoint's rate limit, and the interval between its probes, hold when it moves from one process to another.

use carteiro_model::Timestamp;
use carteiro_testkit::{Receiver, eventually};
use serde_json::{Value, json};

use crate::harness::{Api, Deployment, WORKSPACE, sorted, text};

/// When each attempt on the endpoint began, in milliseconds.
async fn starts(api: &Api, endpoint: &str) -> Vec<i64> {
    let mut starts = Vec::new();
    for delivery in api.list(&format!("{endpoint}/deliveries?limit=200")).await {
        let detail = api.get(&format!("{endpoint}/deliveries/{}", text(&delivery["id"]))).await.expect(200);
        let start = |attempt: &Value| text(&attempt["at"]).parse::<Timestamp>().unwrap().millis();
        starts.extend(detail["history"].as_array().unwrap().iter().map(start));
    }
    sorted(starts)
}

#[tokio::test]
async fn probes_are_a_second_apart_even_across_a_restart() {
    let deployment = Deployment::new().await;
    let ((_api, api), (worker, _)) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    let receiver = Receiver::start().await;
    receiver.answer([500]);
    let endpoint = api.endpoint(json!({ "url": receiver.url(), "maxConcurrency": 1 })).await;
    api.publish_many("link.created", 30).await;
    receiver.wait_for(22).await;
    let (successor, _) = deployment.serve("worker").await;
    worker.stop().await;
    receiver.wait_for(receiver.count() + 2).await;
    successor.stop().await;
    let probes = starts(&api, &endpoint).await.split_off(19);
    assert!(probes[probes.len() - 1] - probes[0] >= (probes.len() as i64 - 1) * 1_000 - 500, "{probes:?}");
}

#[tokio::test]
async fn a_rate_limit_holds_across_workers() {
    let deployment = Deployment::new().await;
    let ((first, api), (_second, other_api)) = tokio::join!(deployment.serve("all"), deployment.serve("all"));
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    let receiver = Receiver::start().await;
    let endpoint = api.endpoint(json!({ "url": receiver.url(), "rateLimit": 10 })).await;
    tokio::join!(api.publish_many("link.created", 20), other_api.publish_many("link.created", 20));
    receiver.wait_for(15).await;
    first.stop().await;
    let succeeded = format!("{endpoint}/deliveries?status=succeeded");
    eventually("every delivery", async || other_api.list(&succeeded).await.len() == 40).await;
    let starts = starts(&other_api, &endpoint).await;
    assert!(starts.len() == 40 && starts[39] - starts[0] >= 3_500, "{starts:?}");
}
