//! Workers that join, leave, die and freeze.

use std::collections::HashSet;

use bson::DateTime;
use carteiro_testkit::{Receiver, eventually};
use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::json;

use super::hurried;
use crate::harness::{Api, Deployment, WORKSPACE};

const ENDPOINTS: usize = 60;

async fn succeeded(worker: &Api) -> usize {
    let metrics = worker.get("/metrics").await.text;
    let count = metrics.lines().find_map(|line| line.strip_prefix(r#"carteiro_deliveries_total{status="succeeded"} "#));
    count.map_or(0, |count| count.parse().unwrap())
}

#[tokio::test]
async fn busy_endpoints_of_one_workspace_spread_over_workers_that_join_and_nothing_is_sent_twice() {
    let (deployment, receiver) = (Deployment::new().await, Receiver::start().await);
    let ((_server, api), first) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    let endpoint = |number| json!({ "url": format!("{}/{number}", receiver.url()), "events": ["link.created"] });
    api.put_workspace(WORKSPACE, json!({ "endpoints": Vec::from_iter((0..ENDPOINTS).map(endpoint)) }))
        .await
        .expect(201);
    let keep_busy = async {
        loop {
            let before = receiver.count();
            api.publish_many("link.created", 2).await;
            receiver.wait_for(before + ENDPOINTS).await;
        }
    };
    let rebalance = async {
        receiver.wait_for(ENDPOINTS).await;
        let workers = [first, deployment.serve("worker").await, deployment.serve("worker").await];
        deployment.workers_have(&[85, 85, 86]).await;
        let before = join_all(workers.iter().map(|(_, worker)| succeeded(worker))).await;
        for ((_, worker), before) in workers.iter().zip(before) {
            eventually("each worker to send", async || succeeded(worker).await > before + ENDPOINTS).await;
        }
        let [first, second, third] = workers;
        second.0.stop().await;
        deployment.workers_have(&[128, 128]).await;
        [first, third]
    };
    let _workers = tokio::select! {
        () = keep_busy => unreachable!(),
        workers = rebalance => workers,
    };
    let has_all = async || deployment.count("deliveries").await == deployment.count("events").await * ENDPOINTS as u64;
    eventually("every outcome", async || deployment.count("outbox").await == 0 && has_all().await).await;
    let received = receiver.received();
    let distinct: HashSet<_> = received.iter().map(|request| request.header("Shortn-Delivery-Id")).collect();
    assert_eq!(distinct.len(), received.len());
}

/// Signals a worker that has a request under way. Returns the line in which the other logged its eviction, and whether its
/// lease had run out when the request was made again.
async fn take_over(deployment: &Deployment, signal: Signal) -> (String, bool) {
    let ((_server, api), (first, _)) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    let receiver = Receiver::start().await;
    receiver.hold(true);
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    api.endpoint(json!({ "url": receiver.url() })).await;
    api.try_publish(json!({})).await.expect(202);
    receiver.wait_for(1).await;
    first.signal(signal);
    let lease_end = *deployment.workers().await[0].get_datetime("leaseUntil").unwrap();
    let (second, _) = deployment.serve("worker").await;
    receiver.wait_for(2).await;
    (second.line_with("a worker is gone").await, DateTime::now() > lease_end)
}

#[tokio::test]
async fn a_worker_that_was_killed_is_replaced_without_waiting_for_its_lease() {
    let (line, _) = take_over(&Deployment::new().await, Signal::KILL).await;
    assert!(line.contains(r#""has_ended":true"#), "{line}");
}

#[tokio::test]
async fn a_worker_that_is_frozen_keeps_its_endpoints_until_its_lease_has_run_out() {
    let (line, had_run_out) = take_over(&hurried().await, Signal::STOP).await;
    assert!(line.contains(r#""has_ended":false"#) && had_run_out, "{line}");
}
