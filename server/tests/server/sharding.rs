//! `carteiro shard`, and what Carteiro asks of a sharded cluster.

use std::{collections::BTreeSet, time::Duration};

use bson::{Document, doc};
use carteiro_store::all;
use carteiro_testkit::{Clock, Receiver, eventually};
use carteiro_webhooks::Timing;
use mongodb::{
    Client,
    options::{ClientOptions, DriverInfo},
};
use serde_json::json;

use crate::{
    faults::cluster::{Cluster, SHARDS},
    harness::{Deployment, TestApp},
    upgrade,
};

const BY_WORKSPACE: [&str; 8] =
    ["counters", "deliveries", "endpoints", "erasures", "events", "outbox", "queue", "receipts"];
/// The first belongs on the first shard, and the second on the other.
const WORKSPACES: [&str; 2] = ["north", "west"];
const HOUR: Duration = Duration::from_hours(1);

#[tokio::test]
async fn on_a_replica_set_it_says_what_it_needs() {
    assert!(Deployment::new().await.run(&["shard"]).complaint().await.contains("set it to the mongos"));
}

#[tokio::test]
async fn it_shards_a_database_of_format_1_and_spreads_it_again_when_a_shard_is_added_or_removed() {
    let mut deployment = Deployment::new().await;
    let cluster = Cluster::start(&mut deployment, 1).await;
    upgrade::load(&cluster.database, upgrade::DATABASE).await;
    let first = deployment.run(&["shard"]).output().await;
    assert!(first.contains("queue: sharded") && first.contains("these shards: a."), "{first}");
    for name in ["deliveries", "queue"] {
        let workspaces = cluster.database.collection::<Document>(name).distinct("workspaceId", doc! {}).await.unwrap();
        assert_eq!(workspaces, ["links".into(), "people".into()], "{name}");
    }
    let ranges = cluster.config("tags", doc! {}).await;
    let again = deployment.run(&["shard"]).output().await;
    assert_eq!(again.matches("already sharded").count(), BY_WORKSPACE.len() + 1, "{again}");
    assert_eq!(cluster.config("tags", doc! {}).await, ranges);

    cluster.add_shard(1).await;
    assert!(deployment.run(&["shard"]).output().await.contains("these shards: a, b."));
    for name in BY_WORKSPACE {
        let namespace = format!("carteiro.{name}");
        let upper = cluster.config("tags", doc! { "ns": &namespace, "tag": "carteiro/b" }).await;
        assert_eq!(upper[0].get_document("min").unwrap(), &doc! { "workspaceId": 0_i64 });
        let status = cluster.run(doc! { "balancerCollectionStatus": namespace }).await;
        assert_eq!(status.get_str("firstComplianceViolation").unwrap(), "zoneViolation");
    }
    assert_an_abandoned_transaction_is_aborted(&deployment, &cluster).await;
    assert_the_second_shard_can_be_removed(&deployment, &cluster).await;
    cluster.kill().await;
}

async fn assert_the_second_shard_can_be_removed(deployment: &Deployment, cluster: &Cluster) {
    let ranges = cluster.config("tags", doc! {}).await;
    let unknown = deployment.run(&["shard", "--without", "c"]).complaint().await;
    assert!(unknown.contains("no shard named \"c\"") && unknown.contains("a, b"), "{unknown}");
    let none_left = deployment.run(&["shard", "--without", "a", "--without", "b"]).complaint().await;
    assert!(none_left.contains("would leave no shard"), "{none_left}");
    assert_eq!(cluster.config("tags", doc! {}).await, ranges);

    assert!(deployment.run(&["shard", "--without", " b "]).output().await.contains("these shards: a."));
    // MongoDB refuses this while a zone with ranges has no other shard.
    assert_eq!(cluster.run(doc! { "removeShard": "b" }).await.get_str("state").unwrap(), "started");
    for arguments in [&["shard"][..], &["shard", "--without", "b"]] {
        assert!(deployment.run(arguments).output().await.contains("these shards: a."));
    }
    assert_eq!(cluster.config("tags", doc! { "tag": "carteiro/a" }).await.len(), BY_WORKSPACE.len());
    assert_eq!(cluster.run(doc! { "removeShard": "b" }).await.get_str("state").unwrap(), "completed");
}

/// The shards have the transaction, and know of its process only what the `mongos` has passed on.
async fn assert_an_abandoned_transaction_is_aborted(deployment: &Deployment, cluster: &Cluster) {
    let mut options = ClientOptions::parse(&cluster.uri).await.unwrap();
    options.driver_info = Some(DriverInfo::builder().name("carteiro/carteiro").version("dead".to_owned()).build());
    let dead = Client::with_options(options).unwrap();
    let (keys, mut session) =
        (dead.database("carteiro").collection("idempotency"), dead.start_session().await.unwrap());
    let (survivor, _) = deployment.serve("api").await;
    session.start_transaction().await.unwrap();
    keys.insert_one(doc! { "_id": "key" }).session(&mut session).await.unwrap();
    survivor.line_with("aborted transactions that another process had left open").await;
    assert!(session.commit_transaction().await.is_err());
}

/// The collection and the filter of each query, update and deletion that the shards have run. Sweeps use `aggregate`.
async fn profiled(cluster: &Cluster) -> Vec<(String, Document)> {
    let mut queries = Vec::new();
    for shard in &cluster.shards {
        let database = shard.primary().await.database("carteiro");
        database.run_command(doc! { "profile": 0 }).await.unwrap();
        for operation in all(database.collection::<Document>("system.profile").find(doc! {})).await.unwrap() {
            let command = operation.get_document("command").unwrap();
            let filter = ["filter", "q", "query"].into_iter().find_map(|name| command.get_document(name).ok());
            let collection = operation.get_str("ns").unwrap().trim_start_matches("carteiro.");
            queries.extend(filter.map(|filter| (collection.to_owned(), filter.clone())));
        }
    }
    queries
}

#[tokio::test]
async fn each_query_that_an_event_needs_goes_to_one_shard_and_stamps_are_in_order_across_shards() {
    let mut deployment = Deployment::new().await;
    deployment.configure(
        "[profiles.acme]\nextends = 'shortn'\n[profiles.numbered]\nextends = 'userkit'\nsequence_scope = 'workspace'",
    );
    let cluster = Cluster::start(&mut deployment, 1).await;
    cluster.add_shard(1).await;
    deployment.run(&["shard"]).output().await;
    for (workspace, shard) in WORKSPACES.into_iter().zip(SHARDS) {
        for name in BY_WORKSPACE {
            assert_eq!(cluster.shards_asked(name, &doc! { "workspaceId": workspace }).await, [shard], "{name}");
        }
    }
    let app = TestApp::open(deployment, Clock::system(), String::new()).await;
    assert_queries_go_to_one_shard(&app, &cluster).await;
    assert_stamps_are_in_order(&app, &cluster).await;
    cluster.kill().await;
}

async fn assert_queries_go_to_one_shard(app: &TestApp, cluster: &Cluster) {
    let ([numbered, plain], receiver) = (WORKSPACES, Receiver::start().await);
    let endpoint =
        |event_type: &str, ordering| json!({ "url": receiver.url(), "events": [event_type], "ordering": ordering });
    let endpoints = [endpoint("link.created", "none"), endpoint("link.updated", "strict")];
    app.operator.put_workspace(plain, json!({ "profile": "acme", "endpoints": endpoints })).await.expect(201);
    let endpoints = [endpoint("contact.merged", "none")];
    app.operator.put_workspace(numbered, json!({ "profile": "numbered", "endpoints": endpoints })).await.expect(201);
    let _worker = app.spawn_worker(Timing { sweep: HOUR, ..Timing::default() });
    // The worker is handed this one's deliveries, and has to read those of the other.
    let ((_server, other), queue) = (app.serve("api").await, cluster.database.collection::<Document>("queue"));
    let publish_in_every_way = async |round: usize| {
        for (number, api) in [&app.operator, &other].into_iter().enumerate() {
            for (workspace, event_type, count) in [
                (plain, "link.created", 1),
                (plain, "link.created", 20),
                (plain, "link.updated", 2),
                (numbered, "contact.merged", 2),
            ] {
                let event = |at| {
                    let key = format!("{round} {number} {event_type} {count} {at}");
                    json!({ "workspaceId": workspace, "type": event_type, "data": {}, "idempotencyKey": key })
                };
                let (before, events) = (receiver.count(), Vec::from_iter((0..count).map(event)));
                receiver.answer([500, 204]);
                api.post("/v1/events/batch", json!({ "events": events })).await.expect(202);
                receiver.wait_for(before + count + 1).await;
                eventually("the outcomes", async || queue.find_one(doc! {}).await.unwrap().is_none()).await;
            }
        }
    };
    publish_in_every_way(0).await;
    for shard in &cluster.shards {
        shard.primary().await.database("carteiro").run_command(doc! { "profile": 2 }).await.unwrap();
    }
    // So that the workspace and its endpoints are read again too.
    app.operator.put_workspace(plain, json!({ "profile": "acme", "name": "Renamed" })).await.expect(200);
    publish_in_every_way(1).await;

    let mut checked = BTreeSet::new();
    for (collection, filter) in profiled(cluster).await.into_iter().filter(|(_, filter)| !filter.is_empty()) {
        assert_eq!(cluster.shards_asked(&collection, &filter).await.len(), 1, "{collection}: {filter}");
        checked.insert(collection);
    }
    for name in ["counters", "deliveries", "endpoints", "events", "outbox", "queue"] {
        assert!(checked.contains(name), "{name} is not among {checked:?}");
    }
}

/// An application writes the outbox through its own `mongos`, which has not heard of what ours has done. Writing to a shard
/// directly is the extreme of that.
async fn assert_stamps_are_in_order(app: &TestApp, cluster: &Cluster) {
    let workspace = WORKSPACES[1];
    // Now the workspace's endpoints are on the first shard, and its outbox on the second.
    cluster.swap_chunks("endpoints").await;
    let (api, receiver) = (app.operator.with("Carteiro-Workspace", workspace), Receiver::start().await);
    let [first, second] = [cluster.shards[0].primary().await, cluster.shards[1].primary().await];
    // Each row moves its shard's clock on by one.
    let insert = async |shard: &Client, rows: usize| {
        let scratch = shard.database("config").collection::<Document>("scratch");
        let row = || doc! { "stamp": bson::Timestamp { time: 0, increment: 0 } };
        let id = scratch.insert_many((0..rows).map(|_| row())).await.unwrap().inserted_ids.remove(&(rows - 1));
        scratch.find_one(doc! { "_id": id }).await.unwrap().unwrap().get_timestamp("stamp").unwrap()
    };
    let endpoints = cluster.database.collection::<Document>("endpoints");
    for round in 0..6 {
        let (ahead, behind) = if round % 2 == 0 { (first, second) } else { (second, first) };
        let before = insert(ahead, 300).await;
        let path = api.endpoint(json!({ "url": receiver.url(), "name": round.to_string() })).await;
        let created = insert(behind, 1).await.min(insert(ahead, 300).await);
        let between = insert(ahead, 1).await;
        api.patch(&path, json!({ "enabled": false })).await.expect(200);
        let after = insert(behind, 1).await;
        let stored = endpoints.find_one(doc! { "name": round.to_string() }).await.unwrap().unwrap();
        let paused_at =
            stored.get_array("formerRules").unwrap()[0].as_document().unwrap().get_timestamp("until").unwrap();
        let stamps = [before, stored.get_timestamp("firstStamp").unwrap(), created, between, paused_at, after];
        assert!(
            stamps.is_sorted() && stamps[0] != stamps[1] && stamps[1] != stamps[2] && paused_at != after,
            "{stamps:?}"
        );
    }
}
