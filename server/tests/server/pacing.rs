//! An endpoint's rate limit, its workspace's, and the interval between its probes hold across processes.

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

#[tokio::test]
async fn a_workspaces_rate_limit_is_shared_by_its_endpoints_on_every_worker_and_can_be_lifted() {
    let deployment = Deployment::new().await;
    let ((_first, api), (_second, other_api)) = tokio::join!(deployment.serve("all"), deployment.serve("all"));
    api.put_workspace(WORKSPACE, json!({ "rateLimit": 0 })).await.invalid("rateLimit");
    api.put_workspace(WORKSPACE, json!({ "rateLimit": 40 })).await.expect(201);
    assert_eq!(api.put_workspace(WORKSPACE, json!({})).await.expect(200)["rateLimit"], 40);
    let (receiver, mut endpoints) = (Receiver::start().await, Vec::new());
    for _ in 0..8 {
        endpoints.push(api.endpoint(json!({ "url": receiver.url() })).await);
    }
    tokio::join!(api.publish_many("link.created", 8), other_api.publish_many("link.created", 7));
    let mut all = Vec::new();
    for endpoint in &endpoints {
        let succeeded = format!("{endpoint}/deliveries?status=succeeded");
        eventually("every delivery", async || api.list(&succeeded).await.len() == 15).await;
        all.extend(starts(&api, endpoint).await);
    }
    let all = sorted(all);
    assert!(all.len() == 120 && all[119] - all[0] >= 2_500, "{all:?}");

    // At this rate they would take over an hour.
    api.put_workspace(WORKSPACE, json!({ "rateLimit": 1 })).await.expect(200);
    api.publish_many("link.created", 500).await;
    receiver.wait_for(122).await;
    api.put_workspace(WORKSPACE, json!({ "rateLimit": null })).await.expect(200);
    receiver.wait_for(120 + 4_000).await;
}
