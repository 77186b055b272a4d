//! Workspaces and endpoints are read once and then kept, and yet a change holds as soon as it has been acknowledged.

use std::time::Duration;

use bson::doc;
use carteiro_store::all;
use carteiro_testkit::{Receiver, eventually};
use carteiro_webhooks::Timing;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use crate::harness::{Engine, HOUR};

/// Well over the time for which one read of the versions is trusted.
const SECOND: Duration = Duration::from_secs(1);

impl Engine {
    /// Starts a worker that never sweeps again, and has it send one event, so that everything has been read.
    async fn warm_up(&self, receiver: &Receiver, event_type: &str) -> AbortOnDropHandle<()> {
        let worker = self.spawn_worker(Timing { sweep: HOUR, linger: HOUR, ..Timing::default() });
        self.renewed_worker(&self.store).await;
        self.send_one(receiver, event_type).await;
        worker
    }

    async fn send_one(&self, receiver: &Receiver, event_type: &str) {
        let count = receiver.count();
        self.clock.advance(SECOND);
        self.publish_with(json!({ "type": event_type, "idempotencyKey": format!("{}-{count}", receiver.port) })).await;
        receiver.wait_for(count + 1).await;
    }
}

async fn shortn_with(setting: &str) -> Engine {
    let file = format!("[profiles.acme]\nextends = 'shortn'\n{setting}");
    Engine::configured("acme", |config| config.profiles = config.profiles.clone().with_file(&file).unwrap()).await
}

#[tokio::test]
async fn an_event_with_a_key_needs_no_read_of_its_key_workspace_endpoint_or_delivery() {
    for (profile, event_type) in [("shortn", "link.created"), ("userkit", "contact.merged")] {
        let engine = Engine::with_profile(profile).await;
        let (receiver, _) = engine.subscriber(&[event_type]).await;
        let _worker = engine.warm_up(&receiver, event_type).await;
        engine.start_profiling().await;
        for _ in 0..10 {
            engine.send_one(&receiver, event_type).await;
        }
        engine.stop_profiling().await;
        let read = doc! { "command.find": { "$in": ["idempotency", "workspaces", "endpoints", "queue", "events"] } };
        assert_eq!(all(engine.collection("system.profile").find(read)).await.unwrap(), [], "{profile}");
        assert_eq!(engine.count("idempotency").await, 11);
    }
}

#[tokio::test]
async fn a_change_through_another_process_holds_for_the_next_event() {
    for (profile, event_type) in [("shortn", "link.created"), ("userkit", "contact.merged")] {
        let engine = Engine::with_profile(profile).await;
        let (first, endpoint) = engine.subscriber(&[event_type]).await;
        let (_worker, other) = (engine.warm_up(&first, event_type).await, engine.another(|_| {}).await);
        let moved = Receiver::start().await;
        other.change(endpoint, json!({ "url": moved.url() })).await;
        engine.publish_many(event_type, 1).await;
        moved.wait_for(1).await;

        let (added, _) = other.subscriber(&[event_type]).await;
        engine.publish_many(event_type, 1).await;
        added.wait_for(1).await;
        assert_eq!(first.count(), 1);
    }
}

/// As a process of format 1 does, or one that dies before it has raised the version.
async fn move_silently(engine: &Engine) -> Receiver {
    let moved = Receiver::start().await;
    engine.collection("endpoints").update_one(doc! {}, doc! { "$set": { "url": moved.url() } }).await.unwrap();
    moved
}

#[tokio::test]
async fn a_change_that_raised_no_version_holds_after_half_a_minute() {
    let engine = Engine::start().await;
    let (first, _) = engine.endpoint_answering([204]).await;
    let _worker = engine.warm_up(&first, "link.created").await;
    let moved = move_silently(&engine).await;
    engine.send_one(&first, "link.created").await;
    engine.clock.advance(29 * SECOND);
    engine.send_one(&moved, "link.created").await;
}

#[tokio::test]
async fn just_after_an_upgrade_such_a_change_holds_at_once() {
    let older = Engine::start().await;
    let (first, _) = older.endpoint_answering([204]).await;
    older.collection("meta").replace_one(doc! { "_id": "format" }, doc! { "version": 1 }).await.unwrap();
    let engine = older.another(|_| {}).await;
    let _worker = engine.warm_up(&first, "link.created").await;
    engine.send_one(&move_silently(&engine).await, "link.created").await;
}

#[tokio::test]
async fn the_old_secret_stops_signing_when_its_overlap_ends_although_nothing_changes_then() {
    let engine = shortn_with("rotation_overlap = '3s'").await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    engine.webhooks.rotate_secret(&engine.caller().await, endpoint, None, None).await.unwrap();
    let _worker = engine.warm_up(&receiver, "link.created").await;
    for _ in 0..2 {
        engine.send_one(&receiver, "link.created").await;
    }
    let signatures =
        receiver.received().into_iter().map(|request| request.header("webhook-signature").split(' ').count());
    assert_eq!(Vec::from_iter(signatures), [2, 2, 1]);
}

#[tokio::test]
async fn publishers_stop_routing_to_an_endpoint_that_a_worker_has_switched_off() {
    let engine = shortn_with("disable_on_gone = true").await;
    let (_receiver, endpoint) = engine.endpoint_answering([410]).await;
    engine.publish().await;
    engine.deliver_due().await;
    engine.clock.advance(SECOND);
    engine.publish().await;
    assert_eq!((engine.show(endpoint).await["enabled"].clone(), engine.log(endpoint).await.len()), (json!(false), 1));
}

#[tokio::test]
async fn the_counters_of_more_endpoints_than_fit_in_a_write_are_all_written() {
    let (engine, receiver) = (Engine::start().await, Receiver::start().await);
    let workspaces = ["a", "b", "c", "d", "e", "f"];
    let fill = async |workspace| {
        engine.put_workspace(workspace, json!({})).await;
        for _ in 0..50 {
            engine.create_in(workspace, json!({ "url": receiver.url() })).await;
        }
    };
    futures_util::future::join_all(workspaces.map(fill)).await;
    let counted = async || -> i64 {
        let rows = all(engine.collection("tallies").find(doc! {})).await.unwrap();
        rows.iter().map(|row| row.get_i64("succeeded").unwrap()).sum()
    };
    // Each attempt is counted for its endpoint and in the total: as a worker stops, and while one runs.
    engine.publish_all(workspaces.map(|workspace| json!({ "workspaceId": workspace }))).await;
    engine.deliver_due().await;
    assert_eq!(counted().await, 2 * 300);
    let _worker = engine.spawn_worker(Timing::default());
    engine.publish_all(workspaces.map(|workspace| json!({ "workspaceId": workspace }))).await;
    eventually("every counter", async || counted().await == 4 * 300).await;
}
