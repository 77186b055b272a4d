//! Deliveries that go straight from a publisher to an endpoint worker of the same process.

use std::time::Duration;

use bson::doc;
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Engine, HOUR, sorted};

async fn publish_later(engine: &Engine) -> String {
    engine.clock.advance(Duration::from_millis(1));
    engine.publish().await
}

#[tokio::test]
async fn a_running_worker_does_not_read_back_what_it_was_handed() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.endpoint_answering([204]).await;
    let _worker = engine.spawn_worker(Timing { sweep: HOUR, linger: HOUR, ..Timing::default() });
    engine.start_profiling().await;
    let mut ids = Vec::new();
    for count in 1..=20 {
        ids.push(publish_later(&engine).await);
        receiver.wait_for(count).await;
    }
    engine.stop_profiling().await;
    assert_eq!(receiver.event_ids(), ids);
    let reads = engine.collection("system.profile").count_documents(doc! { "command.find": "queue" }).await.unwrap();
    assert!((1..10).contains(&reads), "{reads}");
}

#[tokio::test]
async fn a_delivery_that_is_both_read_and_handed_over_is_sent_and_counted_once() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.endpoint_answering([204]).await;
    let _worker = engine.spawn_worker(Timing { sweep: Duration::from_millis(1), linger: HOUR, ..Timing::default() });
    let publisher = async |_| {
        let mut ids = Vec::new();
        for _ in 0..10 {
            ids.push(publish_later(&engine).await);
        }
        ids
    };
    let ids = join_all((0..64).map(publisher)).await.concat();
    eventually("an empty queue", async || engine.count("queue").await == 0).await;
    assert_eq!(sorted(receiver.event_ids()), sorted(ids));
    let counted = async || {
        let tallies = carteiro_store::all(engine.collection("tallies").find(doc! {})).await.unwrap();
        let (of_all, of_endpoint): (Vec<_>, Vec<_>) =
            tallies.iter().partition(|tally| tally.get_binary_generic("_id").unwrap().starts_with(&[0; 15]));
        [of_all, of_endpoint].map(|rows| rows.iter().map(|row| row.get_i64("succeeded").unwrap()).sum::<i64>())
    };
    eventually("the last counters", async || counted().await == [640, 640]).await;
}

#[tokio::test]
async fn pausing_cancels_what_a_worker_was_handed_and_has_not_sent() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    engine.change(endpoint, json!({ "maxConcurrency": 1 })).await;
    receiver.hold(true);
    let _worker = engine.spawn_worker(Timing { request_deadline: HOUR, lease: HOUR * 2, ..Timing::default() });
    let first = publish_later(&engine).await;
    receiver.wait_for(1).await;
    for _ in 0..5 {
        publish_later(&engine).await;
    }
    engine.change(endpoint, json!({ "enabled": false })).await;
    receiver.hold(false);
    let with_status = async |status| engine.with_status(endpoint, status).await.len();
    eventually("every outcome", async || with_status("pending").await == 0).await;
    assert_eq!((receiver.event_ids(), with_status("cancelled").await), (vec![first], 5));
}
