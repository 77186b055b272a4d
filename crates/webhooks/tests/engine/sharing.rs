//! Each worker does the work of its own partitions, and passes them on without sending anything twice.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{EndpointId, WorkspaceId};
use carteiro_store::{Partition, all};
use carteiro_testkit::{Receiver, batches::WAIT, eventually};
use carteiro_webhooks::Timing;
use serde_json::{from_value, json};
use tokio_util::sync::CancellationToken;

use crate::harness::{Engine, HOUR, sorted};

/// Their partitions are in the lower half and in the upper.
const LOWER_AND_UPPER: [&str; 2] = ["north", "west"];

impl Engine {
    async fn endpoint_in(&self, partition: u8, workspace: &str, event_type: &str) -> Receiver {
        let (receiver, mut id) = (Receiver::start().await, self.clock.new_id::<EndpointId>().to_bytes());
        id[15] = partition;
        let (operator, workspace) = (carteiro_operator::Operator::of_this_process(), workspace.parse().unwrap());
        let caller = self.accounts.caller_in(&operator, &workspace).await.unwrap();
        let input = from_value(json!({ "name": "Orders", "url": receiver.url(), "events": [event_type] })).unwrap();
        self.webhooks.import_endpoint(&caller, EndpointId::from_bytes(id), &input).await.unwrap();
        receiver
    }
}

#[tokio::test]
async fn mongodb_puts_each_workspace_in_the_partition_that_we_do() {
    let engine = Engine::start().await;
    let ids = (0..3_000).map(|number| format!("w{}", "-".repeat(number % 50)) + &number.to_string());
    let ids: Vec<WorkspaceId> = ids.map(|id| id.parse().unwrap()).chain([WorkspaceId::of_operator()]).collect();
    let rows = engine.collection("ids");
    rows.insert_many(ids.iter().map(|id| doc! { "_id": id })).await.unwrap();
    for (first, last) in [(0, 0), (1, 127), (127, 128), (200, 254), (255, 255), (0, 255)] {
        let range = Partition(first)..=Partition(last);
        let found = all(rows.aggregate([Partition::stage("$_id", &range)])).await.unwrap();
        let ours = ids.iter().filter(|id| range.contains(&Partition::of_workspace(id))).map(WorkspaceId::to_string);
        assert!(!found.is_empty());
        assert_eq!(sorted(found.iter().map(|row| row.get_str("_id").unwrap().to_owned())), sorted(ours));
    }
}

#[tokio::test]
async fn a_worker_fans_out_batches_and_sweeps_only_in_its_own_partitions() {
    let engine = Engine::start().await;
    let mut receivers = Vec::new();
    for workspace in LOWER_AND_UPPER {
        engine.put_workspace(workspace, json!({})).await;
        receivers.push(engine.endpoint_in(0, workspace, "link.clicked").await);
    }
    let clicks = || LOWER_AND_UPPER.map(|workspace| json!({ "workspaceId": workspace, "type": "link.clicked" }));
    engine.publish_all(clicks()).await;
    engine.deliver_due().await;
    engine.publish_all(clicks()).await;
    engine.clock.advance(WAIT);
    for partition in 128..148 {
        receivers.push(engine.endpoint_in(partition, "acme", "link.created").await);
    }
    engine.publish().await;

    engine.add_idle_worker(128..256).await;
    engine.start_profiling().await;
    let _worker = engine.spawn_worker(Timing::default());
    receivers[0].wait_for(1).await;
    let (profile, sweeps) = (engine.collection("system.profile"), doc! { "command.aggregate": "queue" });
    eventually("more sweeps", async || profile.count_documents(sweeps.clone()).await.unwrap() >= 6).await;
    engine.stop_profiling().await;
    assert!(receivers[1..].iter().all(|receiver| receiver.count() == 0));
    assert_eq!(
        engine.collection("outbox").distinct("workspaceId", doc! {}).await.unwrap(),
        [LOWER_AND_UPPER[1].into()]
    );
    let widest = profile.find_one(sweeps).sort(doc! { "keysExamined": -1 }).await.unwrap().unwrap();
    assert!(widest.get_i32("keysExamined").unwrap() <= 2, "{widest}");

    engine.collection("workers").delete_one(doc! { "partitions": 255 }).await.unwrap();
    for receiver in &receivers {
        receiver.wait_for(1).await;
    }
}

#[tokio::test]
async fn an_idle_worker_does_not_read_the_rows_of_the_others() {
    let engine = Engine::start().await;
    for _ in 0..40 {
        engine.add_idle_worker(0..0).await;
    }
    let _worker = engine.spawn_worker(Timing { lease: Duration::from_secs(4), ..Timing::default() });
    let (receiver, _) = engine.endpoint_answering([204]).await;
    engine.publish().await;
    receiver.wait_for(1).await;
    engine.start_profiling().await;
    let (profile, renewals) = (engine.collection("system.profile"), doc! { "command.findAndModify": "workers" });
    eventually("some renewals", async || profile.count_documents(renewals.clone()).await.unwrap() >= 10).await;
    engine.stop_profiling().await;
    let wide = doc! { "ns": { "$regex": "workers$" }, "$or": [{ "keysExamined": { "$gt": 1 } }, { "docsExamined": { "$gt": 1 } }] };
    assert_eq!(profile.find_one(wide).await.unwrap(), None::<Document>);
}

#[tokio::test]
async fn a_partition_passes_on_while_one_of_its_endpoints_hangs_and_that_one_follows_later() {
    for is_stopping in [true, false] {
        let engine = Engine::start().await;
        let hanging = engine.endpoint_in(200, "acme", "link.created").await;
        let healthy = engine.endpoint_in(200, "acme", "link.updated").await;
        let (timing, stop) =
            (Timing { request_deadline: HOUR, lease: HOUR * 2, ..Timing::default() }, CancellationToken::new());
        let first = tokio::spawn(engine.worker(timing).run(stop.clone()));
        hanging.hold(true);
        let mut ids = engine.publish_many("link.created", 1).await;
        hanging.wait_for(1).await;
        engine.renewed_worker(&engine.store).await;

        let successor = engine.another(|_| {}).await;
        let _second = successor.spawn_worker(Timing::default());
        if is_stopping {
            stop.cancel();
        }
        engine.workers_have(if is_stopping { &[0, 256] } else { &[128, 128] }).await;
        ids.push(successor.publish().await);
        successor.publish_many("link.updated", 1).await;
        healthy.wait_for(1).await;
        assert_eq!((hanging.count(), first.is_finished()), (1, false));

        hanging.hold(false);
        eventually("an empty queue", async || engine.count("queue").await == 0).await;
        assert_eq!(hanging.event_ids(), ids);
        stop.cancel();
        first.await.unwrap();
    }
}

#[tokio::test]
async fn an_endpoint_with_a_long_timeout_stays_with_its_worker_for_longer_than_its_partition() {
    let engine = Engine::start().await;
    let (kept, other) =
        (engine.endpoint_in(7, "acme", "link.created").await, engine.endpoint_in(7, "acme", "link.created").await);
    let id = engine.collection("endpoints").find_one(doc! { "url": kept.url() }).await.unwrap().unwrap();
    engine.publish().await;
    engine.add_idle_worker(0..256).await;
    let ran_out = bson::DateTime::from_millis(bson::DateTime::now().timestamp_millis() - 60_000);
    let frozen =
        doc! { "renewedAt": ran_out, "leaseUntil": ran_out, "kept": [id.get("_id")], "extensionMs": 1_i64 << 40 };
    let workers = engine.collection("workers");
    workers.update_one(doc! {}, doc! { "$set": frozen }).await.unwrap();

    engine.deliver_due().await;
    assert_eq!((kept.count(), other.count()), (0, 1));
    workers.update_one(doc! {}, doc! { "$set": { "extensionMs": 1_000_i64 } }).await.unwrap();
    engine.deliver_due().await;
    assert_eq!((kept.count(), other.count(), engine.count("workers").await), (1, 1, 0));
}

#[tokio::test]
async fn a_worker_that_was_evicted_joins_again() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.endpoint_answering([204]).await;
    let _worker = engine.spawn_worker(Timing::default());
    engine.publish().await;
    receiver.wait_for(1).await;
    let evicted = doc! { "$set": { "holder": null, "profiles": null, "partitions": [] } };
    engine.collection("workers").update_one(doc! {}, evicted).await.unwrap();
    engine.workers_have(&[256]).await;
    engine.publish().await;
    eventually("both outcomes", async || engine.count("deliveries").await == 2).await;
    assert_eq!(receiver.count(), 2);
}
