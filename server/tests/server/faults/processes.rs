use bson::doc;
use carteiro_testkit::eventually;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rustix::process::Signal;
use serde_json::json;

use super::{hurried, ledger::Ledger, publishers::SEQUENCED_WORKSPACE};
use crate::harness::{Deployment, text};

#[tokio::test]
async fn killing_the_api_and_a_worker_again_and_again_loses_nothing() {
    let deployment = hurried().await;
    let ((mut api_process, api), (mut worker, _)) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    let mut ledger = Ledger::open(&deployment, api).await;
    let mut chance = StdRng::seed_from_u64(4);
    for round in 0..16 {
        ledger.acknowledges(chance.random_range(1..80)).await;
        if round % 4 == 3 {
            // It must be at work again, or killing it would show nothing.
            ledger.receivers[0].wait_for(ledger.receivers[0].count() + chance.random_range(1..40)).await;
            drop(worker);
            (worker, _) = deployment.serve("worker").await;
        } else {
            drop(api_process);
            let api;
            (api_process, api) = deployment.serve("api").await;
            ledger.publish_to(api);
        }
    }
    ledger.close().await;
}

#[tokio::test]
async fn a_worker_that_was_frozen_past_its_lease_undoes_no_newer_outcome() {
    const SLOTS: usize = 2;
    let deployment = hurried().await;
    let ((api_process, api), (frozen, _)) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    let mut ledger = Ledger::open(&deployment, api.clone()).await;
    for api in [api.with("Carteiro-Workspace", SEQUENCED_WORKSPACE), api] {
        for endpoint in api.list("/v1/webhooks").await {
            let path = format!("/v1/webhooks/{}", text(&endpoint["id"]));
            api.patch(&path, json!({ "maxConcurrency": SLOTS })).await.expect(200);
        }
    }
    let receiver = &ledger.receivers[0];
    receiver.hold(true);
    let before = receiver.count();
    let held = receiver.wait_for(before + 1).await[before].header("Shortn-Delivery-Id").to_owned();
    frozen.signal(Signal::STOP);
    // Whenever it wakes, that request has failed.
    receiver.answer([500]);
    receiver.hold(false);
    eventually("the held requests to be answered", async || receiver.answered() == receiver.count()).await;
    receiver.answer([204]);

    let (successor, _) = deployment.serve("worker").await;
    ledger.goes_on(20).await;
    let sent_again =
        || receiver.received().iter().filter(|request| request.header("Shortn-Delivery-Id") == held).count();
    eventually("the successor to send it", async || sent_again() == 2).await;
    ledger.close().await;
    api_process.stop().await;
    let is_drained = async || deployment.count("outbox").await + deployment.count("queue").await == 0;
    eventually("the successor's outcomes", is_drained).await;
    let requests = ledger.receivers.each_ref().map(|receiver| receiver.count());

    frozen.signal(Signal::CONT);
    frozen.line_with(&held).await;
    frozen.stop().await;
    successor.stop().await;
    for (receiver, before) in ledger.receivers.iter().zip(requests) {
        // A request that was still connecting when the worker froze may go out now. No other may start.
        assert!(receiver.count() - before <= SLOTS, "{} more requests", receiver.count() - before);
    }
    assert_eq!(deployment.count("queue").await, 0);
    for (collection, undone) in
        [("deliveries", doc! { "status": { "$ne": "succeeded" } }), ("endpoints", doc! { "failing": { "$ne": null } })]
    {
        assert_eq!(deployment.collection(collection).find_one(undone).await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_rolling_restart_of_two_workers_loses_nothing_and_repeats_nothing() {
    // At full length, since a deadline that a busy machine misses is a lost response, which may repeat.
    let deployment = Deployment::new().await;
    let (_api, api) = deployment.serve("api").await;
    let mut workers =
        std::collections::VecDeque::from([deployment.serve("worker").await.0, deployment.serve("worker").await.0]);
    let mut ledger = Ledger::open(&deployment, api).await;
    for _ in 0..6 {
        workers.pop_front().unwrap().stop().await;
        workers.push_back(deployment.serve("worker").await.0);
        ledger.goes_on(40).await;
    }
    ledger.close().await;
    eventually("the queue to empty", async || deployment.count("queue").await == 0).await;
    assert_eq!(ledger.duplicates(), 0);
}
