use std::time::Instant;

use carteiro_store::embedded;
use carteiro_testkit::eventually;
use redis::streams::StreamInfoGroupsReply;
use serde_json::json;
use tokio::net::TcpListener;

use super::{hurried, kill, ledger::Ledger};
use crate::harness::WORKSPACE;

/// Asks for something that only a worker can have done, since the stream was last wiped.
async fn wake_ups_are_read(client: &redis::Client, stream: &str) {
    let was_read = async || {
        let mut redis = client.get_multiplexed_async_connection().await.unwrap();
        let reply = redis::cmd("XINFO").arg(("GROUPS", stream)).query_async::<StreamInfoGroupsReply>(&mut redis).await;
        reply.is_ok_and(|reply| reply.groups.iter().any(|group| group.last_delivered_id != "0-0"))
    };
    eventually("a worker to read a wake-up", was_read).await;
}

#[tokio::test]
async fn deliveries_go_on_quietly_while_redis_is_flushed_killed_and_brought_back() {
    let mut deployment = hurried().await;
    let (daemon, port) = deployment.use_own_redis().await;
    let (client, stream) =
        (redis::Client::open(embedded::redis_url(port)).unwrap(), format!("{}:wake", deployment.namespace.name));
    let ((api_process, api), (worker, _)) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    let mut ledger = Ledger::open(&deployment, api.clone()).await;
    for _ in 0..3 {
        redis::cmd("FLUSHALL").exec_async(&mut client.get_multiplexed_async_connection().await.unwrap()).await.unwrap();
        ledger.goes_on(30).await;
        wake_ups_are_read(&client, &stream).await;
    }

    let lines = || api_process.stderr().lines().count() + worker.stderr().lines().count();
    let (lines_before, killed_at) = (lines(), Instant::now());
    kill(daemon).await;
    ledger.goes_on(200).await;
    api.get("/readyz").await.expect(200);

    // A port that hangs up on everyone shows how often it is tried.
    let (doorway, mut knocks, opened_at) = (TcpListener::bind(("127.0.0.1", port)).await.unwrap(), 0, Instant::now());
    tokio::select! {
        () = async { while doorway.accept().await.is_ok() { knocks += 1 } } => {}
        () = ledger.goes_on(400) => {}
    }
    drop(doorway);
    assert!(knocks <= 10 * (opened_at.elapsed().as_secs() + 1), "{knocks} in {:?}", opened_at.elapsed());
    assert!(lines() - lines_before <= 8 * (killed_at.elapsed().as_secs() as usize / 30 + 1), "{}", worker.stderr());

    let empty = tempfile::tempdir().unwrap();
    let daemon = embedded::redis(empty.path(), port).await.unwrap();
    wake_ups_are_read(&client, &stream).await;
    ledger.close().await;
    daemon.stop().await.unwrap();
}

#[tokio::test]
async fn the_publish_command_sends_its_wake_up_before_it_ends() {
    let deployment = hurried().await;
    let (_server, api) = deployment.serve("api").await;
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    api.endpoint(json!({ "url": "https://127.0.0.1:1/", "events": ["link.created"] })).await;
    let wake_ups = async || -> usize {
        let stream = format!("{}:wake", deployment.namespace.name);
        redis::cmd("XLEN").arg(stream).query_async(&mut deployment.redis().await).await.unwrap()
    };
    assert_eq!(wake_ups().await, 0);
    deployment.run(&["publish", "--workspace", WORKSPACE, "link.created"]).output().await;
    assert_eq!(wake_ups().await, 1);
}
