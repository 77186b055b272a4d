//! How sockets and memory are shared when many endpoints hang at once.

use std::time::Duration;

use bson::doc;
use carteiro_testkit::{Receiver, SilentHost, eventually};
use carteiro_webhooks::Timing;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Engine, WORKSPACE, merged};

/// Nothing that hanging endpoints hold is given back for their taking too long, and only a wake-up starts work.
fn endless(lanes: usize) -> Timing {
    let hour = Duration::from_hours(1);
    Timing { request_deadline: hour, lease: hour * 2, sweep: hour, lanes, ..Timing::default() }
}

fn large(fields: Value) -> Value {
    merged(json!({ "data": { "pad": "x".repeat(250_000) } }), fields)
}

impl Engine {
    /// Makes workspaces whose endpoints all have `url`, and returns an event for each.
    async fn neighbours(&self, workspaces: usize, endpoints: usize, url: &str) -> Vec<Value> {
        let make = async |number| {
            let workspace = format!("neighbour-{number}");
            self.put_workspace(&workspace, json!({})).await;
            for _ in 0..endpoints {
                self.create_in(&workspace, json!({ "url": url })).await;
            }
            json!({ "workspaceId": workspace })
        };
        join_all((0..workspaces).map(make)).await
    }
}

#[tokio::test]
async fn a_host_that_has_just_died_leaves_room_however_its_endpoints_are_spread_over_workspaces() {
    for (workspaces, endpoints) in [(6, 20), (120, 1)] {
        let (engine, dead) = (Engine::start().await, Receiver::start().await);
        let events = engine.neighbours(workspaces, endpoints, &dead.url()).await;
        let (healthy, _) = engine.endpoint_answering([204]).await;
        let _worker = engine.spawn_worker(endless(60));
        dead.hold(true);
        engine.publish_all(events).await;
        dead.wait_for(15).await;
        for count in 1..=3 {
            engine.publish().await;
            healthy.wait_for(count).await;
        }
        assert!(dead.count() <= 48, "{}", dead.count());
        eventually("those that wait to hold no lease", async || engine.endpoints_served(&engine.store).await <= 48 + 1)
            .await;

        dead.hold(false);
        dead.wait_for(120).await;
    }
}

#[tokio::test]
async fn a_workspace_whose_endpoints_hang_leaves_room_for_another_on_the_same_host() {
    let (engine, shared) = (Engine::start().await, Receiver::start().await);
    let events = engine.neighbours(1, 30, &shared.url()).await;
    engine.endpoint(json!({ "url": shared.url() })).await;
    shared.hold(true);
    engine.publish_all(events).await;
    let _worker = engine.spawn_worker(endless(80));
    shared.wait_for(9).await;
    engine.publish().await;
    let has_arrived = async || shared.received().iter().any(|request| request.json()["workspaceId"] == WORKSPACE);
    eventually("the other workspace's event", has_arrived).await;
    assert_eq!(shared.count(), 9 + 1);
}

#[tokio::test]
async fn an_endpoint_that_waits_for_its_retry_after_hanging_holds_no_lease() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    receiver.hold(true);
    engine.publish().await;
    let timing = Timing { request_deadline: Duration::from_millis(100), linger: Duration::from_hours(1), ..endless(9) };
    let _worker = engine.spawn_worker(timing);
    eventually("the attempt", async || engine.log(endpoint).await[0]["errorCode"] == "timeout").await;
    eventually("the lease to be released", async || engine.endpoints_served(&engine.store).await == 0).await;
}

#[tokio::test]
async fn a_body_that_has_been_written_holds_no_memory_while_its_answer_is_awaited() {
    let (engine, slow) = (Engine::start().await, Receiver::start().await);
    let events = engine.neighbours(10, 30, &slow.url()).await;
    slow.hold(true);
    engine.publish_all(events.into_iter().map(large)).await;
    let _worker = engine.spawn_worker(endless(4_096));
    // Together they are larger than both budgets for healthy endpoints.
    slow.wait_for(300).await;
}

#[tokio::test]
async fn failing_endpoints_keep_to_their_budget_and_one_stray_error_does_not_join_them() {
    let (engine, dead) = (Engine::start().await, SilentHost::start().await);
    let (healthy, _) = engine.endpoint_answering([500, 204]).await;
    let events = engine.neighbours(2, 35, &dead.url()).await;
    let latest = doc! { "since": engine.clock.now(), "errorCode": "timeout" };
    let failing = doc! { "latest": latest, "openSince": engine.clock.now(), "inARow": 3, "exhausted": [] };
    let (endpoints, has_hung) = (engine.collection("endpoints"), doc! { "$set": { "failing": failing } });
    endpoints.update_many(doc! { "url": dead.url() }, has_hung).await.unwrap();
    engine.publish().await;
    engine.deliver_due().await;

    engine.publish_all(events.into_iter().map(large)).await;
    let _worker = engine.spawn_worker(endless(4_096));
    // Each of two workspaces on one host may hold about a tenth of the 16 MiB.
    dead.wait_for(12).await;
    engine.publish_with(large(json!({}))).await;
    healthy.wait_for(2).await;
    assert!(dead.connections() <= 14, "{}", dead.connections());

    let has_tried_all = async || {
        dead.hang_up();
        engine.collection("queue").count_documents(doc! { "history.errorCode": "connect" }).await.unwrap() == 70
    };
    eventually("those that had no memory to get their turn", has_tried_all).await;
}
