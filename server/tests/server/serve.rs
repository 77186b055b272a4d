//! The real binary, in its production roles.

use std::net::TcpListener;

use carteiro_store::embedded;
use carteiro_testkit::{Receiver, eventually};
use futures_util::{StreamExt, stream};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use serde_json::{Value, json};

use crate::harness::{Api, Deployment, WORKSPACE, sorted, text};

/// Provisions the workspace, and returns a receiver with the path of its endpoint.
async fn subscribe(api: &Api) -> (Receiver, String) {
    let receiver = Receiver::start().await;
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    let endpoint = api.endpoint(json!({ "url": receiver.url() })).await;
    (receiver, endpoint)
}

#[tokio::test(flavor = "multi_thread")]
async fn two_servers_started_together_send_each_event_once() {
    let deployment = Deployment::new().await;
    let ((first, first_api), (second, second_api)) = tokio::join!(deployment.serve("all"), deployment.serve("all"));
    let (receiver, _) = subscribe(&first_api).await;
    let publish = |number: usize| [&first_api, &second_api][number % 2].try_publish(json!({}));
    let replies = stream::iter(0..5_000).map(publish).buffer_unordered(64);
    let ids: Vec<_> = replies.map(|reply| text(&reply.expect(202)["id"])).collect().await;

    eventually("every outcome", async || deployment.count("deliveries").await == 5_000).await;
    tokio::join!(first.stop(), second.stop());
    assert_eq!(sorted(receiver.event_ids()), sorted(ids));
}

#[tokio::test]
async fn an_api_process_only_accepts_and_a_worker_only_sends() {
    let deployment = Deployment::new().await;
    let (_server, api) = deployment.serve("api").await;
    let (receiver, _) = subscribe(&api).await;
    api.try_publish(json!({})).await.expect(202);
    assert_eq!((deployment.count("queue").await, deployment.count("workers").await), (1, 0));

    let (_worker, worker_api) = deployment.serve("worker").await;
    receiver.wait_for(1).await;
    worker_api.try_publish(json!({})).await.refused(404, "not_found");
    for api in [&api, &worker_api] {
        assert_eq!(Api::at(&api.base[7..]).get("/healthz").await.expect(200), json!({ "status": "ok" }));
        assert_eq!(Api::at(&api.base[7..]).get("/readyz").await.expect(200), json!({ "status": "ready" }));
    }
}

#[tokio::test]
async fn a_worker_whose_gate_is_closed_does_not_hold_up_the_others() {
    let mut deployment = Deployment::new().await;
    deployment.set("PLATFORM_WEBHOOKS_ENABLED", 0);
    let _closed = deployment.serve("worker").await;
    deployment.workers_have(&[256]).await;
    deployment.set("PLATFORM_WEBHOOKS_ENABLED", 1);
    let (_server, api) = deployment.serve("all").await;
    let (receiver, _) = subscribe(&api).await;
    api.try_publish(json!({})).await.expect(202);
    deployment.record("link.created").await;
    receiver.wait_for(2).await;
}

#[tokio::test]
async fn wake_ups_reach_workers_through_a_consumer_group() {
    let deployment = Deployment::new().await;
    let ((_server, api), (worker, _)) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    let _receiver = subscribe(&api).await;

    let mut redis = deployment.redis().await;
    let groups = redis::cmd("XINFO").arg(("GROUPS", format!("{}:wake", deployment.namespace.name))).clone();
    let was_read = async || {
        // Any one wake-up may be dropped.
        api.try_publish(json!({})).await.expect(202);
        let reply = groups.query_async::<redis::streams::StreamInfoGroupsReply>(&mut redis).await;
        reply.is_ok_and(|reply| reply.groups.iter().any(|group| group.last_delivered_id != "0-0"))
    };
    eventually("a worker to read the wake-up", was_read).await;
    worker.stop().await;
}

#[tokio::test]
async fn stopping_finishes_the_open_requests_and_starts_no_more() {
    let deployment = Deployment::new().await;
    let (server, api) = deployment.serve("all").await;
    let (receiver, _) = subscribe(&api).await;
    receiver.hold(true);
    let ids = api.publish_many("link.created", 10).await;
    receiver.wait_for(2).await;
    server.signal(Signal::TERM);
    server.line_with("stopping").await;
    receiver.hold(false);
    server.output().await;
    assert_eq!((receiver.count(), deployment.count("deliveries").await), (2, 2));

    let _successor = deployment.serve("worker").await;
    eventually("the rest", async || deployment.count("deliveries").await == 10).await;
    assert_eq!(sorted(receiver.event_ids()), ids);
}

#[tokio::test]
async fn without_redis_it_is_ready_and_delivers() {
    let mut deployment = Deployment::new().await;
    deployment.set("REDIS_URL", embedded::redis_url(embedded::free_port().unwrap()));
    let ((_server, api), _worker) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    api.get("/readyz").await.expect(200);
    let (receiver, _) = subscribe(&api).await;
    api.try_publish(json!({})).await.expect(202);
    receiver.wait_for(1).await;
}

#[tokio::test]
async fn while_mongodb_is_frozen_or_down_publishing_is_unavailable() {
    let mut deployment = Deployment::new().await;
    let (mongodb, _) = deployment.use_own_mongodb().await;
    let (_server, api) = deployment.serve("all").await;
    let _receiver = subscribe(&api).await;
    let process = Pid::from_raw(mongodb.process_id().unwrap() as i32).unwrap();

    for signal in [Signal::STOP, Signal::KILL] {
        kill_process(process, signal).unwrap();
        // A signal takes a moment to reach every thread.
        waitid(WaitId::Pid(process), WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).unwrap();
        let asked = async { tokio::join!(api.try_publish(json!({})), api.get("/readyz"), api.get("/v1/webhooks")) };
        let replies = tokio::time::timeout(std::time::Duration::from_secs(10), asked).await.unwrap();
        for reply in <[_; 3]>::from(replies) {
            reply.refused(503, "unavailable");
            assert_eq!(reply.headers["retry-after"], "1");
        }
        api.get("/healthz").await.expect(200);
    }
}

#[tokio::test]
async fn no_ambient_proxy_is_used() {
    let mut deployment = Deployment::new().await;
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    for name in ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"] {
        deployment.set(name, format!("http://{}", proxy.local_addr().unwrap()));
    }
    let (_server, api) = deployment.serve("all").await;
    let (receiver, _) = subscribe(&api).await;
    api.try_publish(json!({})).await.expect(202);
    receiver.wait_for(1).await;
    assert!(proxy.accept().is_err());
}

#[tokio::test]
async fn logs_are_json_lines_with_no_secret_payload_or_url() {
    let mut deployment = Deployment::new().await;
    deployment.set("CARTEIRO_LOG", "carteiro=trace");
    let (server, api) = deployment.serve("all").await;
    let (receiver, endpoint) = subscribe(&api).await;
    let private = json!({ "url": format!("{}?telltale", receiver.url()), "headers": { "X-Token": "telltale" } });
    api.patch(&endpoint, private).await.expect(200);
    receiver.answer([500, 204]);
    api.try_publish(json!({ "data": { "telltale": 1 } })).await.expect(202);
    server.line_with("succeeded").await;

    let logs = server.stderr();
    let lines: Vec<Value> = logs.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let failure = lines.iter().find(|line| line["outcome"] == "http_status").unwrap();
    assert_eq!(failure["delivery.id"], receiver.received()[0].header("Shortn-Delivery-Id"));
    assert_eq!([&failure["attempt"], &failure["http_status"]], [1, 500]);
    for secret in ["telltale", "whsec_", crate::harness::OPERATOR_KEY, &deployment.variables["WEBHOOK_SECRET_KEY"]] {
        assert!(!logs.contains(secret), "{logs}");
    }
}
