//! A database that the release with format 1 wrote. `fixtures/format-1/README.md` says what it holds.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{EventId, WorkerId};
use carteiro_store::{FORMAT_VERSION, embedded};
use carteiro_testkit::{Clock, Receiver, eventually};
use mongodb::{Client, Database};
use serde_json::{Value, json};

use crate::harness::{Api, Deployment, TestApp, column, sorted, text};

pub const DATABASE: &str = include_str!("../fixtures/format-1/database.jsonl");
const EXPECTED: &str = include_str!("../fixtures/format-1/expected.json");
/// Where the fixture's receiver listened.
const ORIGIN: &str = "127.0.0.1:18443";

pub async fn load(database: &Database, rows: &str) {
    for line in rows.lines() {
        let line: Document = serde_json::from_str(line).unwrap();
        let collection = line.get_str("collection").unwrap();
        match line.get_document("row") {
            Ok(row) => drop(database.collection::<Document>(collection).insert_one(row).await.unwrap()),
            Err(_) => {
                let create = doc! { "createIndexes": collection, "indexes": [line.get("index")] };
                database.run_command(create).await.unwrap();
            }
        }
    }
}

/// A later release may add fields to an answer, and must keep all that it had.
fn has_all_of(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| has_all_of(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| has_all_of(now, then))
        }
        _ => now == then,
    }
}

async fn assert_events_are_found(app: &TestApp) {
    let found = async |query: &str| column(&app.operator.list(&format!("/v1/admin/events?{query}")).await, "type");
    let link = "lnk_01a2b7a47204778eb319f69e06505aca";
    assert_eq!(found("search=01a2b7a4-7207-7592-a6a8-bb55ad0d40d0").await, ["link.created"]);
    assert_eq!(
        found(&format!("search={link}")).await,
        ["link.updated", "link.updated", "link.created"],
        "its batch only mentions it"
    );
    assert_eq!(found("search=con_01a2b7a472b277c9af034f6a107c4963").await, ["contact.signed_in", "contact.identified"]);
    assert_eq!(found("search=1798377337520-0").await, ["link.clicked"]);
    assert_eq!(found("search=EXAMPLE.com/old&type=link.deleted&workspaceId=links").await, ["link.deleted"]);
    let links = app.operator.with("Carteiro-Workspace", "links");
    assert_eq!(links.list(&format!("/v1/event-log?search={link}")).await[0]["subject"], link);

    let mut triggers = Vec::new();
    for endpoint in links.list("/v1/webhooks").await {
        for delivery in links.list(&format!("/v1/webhooks/{}/deliveries", text(&endpoint["id"]))).await {
            assert_eq!(found(&format!("search={}", text(&delivery["id"]))).await, [delivery["eventType"].clone()]);
            links.get(&format!("/v1/event-log/{}", text(&delivery["eventId"]))).await.expect(200);
            triggers.push(text(&delivery["trigger"]));
        }
    }
    assert!(["automatic", "test"].iter().all(|trigger| triggers.contains(&trigger.to_string())), "{triggers:?}");
}

#[tokio::test]
async fn format_1_opens_whole_and_what_it_owed_is_sent_once() {
    let (mut deployment, receiver) = (Deployment::new().await, Receiver::start().await);
    let here = |fixture: &str| fixture.replace(ORIGIN, &format!("127.0.0.1:{}", receiver.port));
    let expected: Value = serde_json::from_str(&here(EXPECTED)).unwrap();
    // MongoDB would remove the rows that have expired by its own clock, which the test cannot set back.
    let (mongodb, port) = deployment.use_own_mongodb().await;
    let client = Client::with_uri_str(embedded::mongodb_uri(port, &deployment.namespace.name)).await.unwrap();
    client.database("admin").run_command(doc! { "setParameter": 1, "ttlMonitorEnabled": false }).await.unwrap();
    let database = client.default_database().unwrap();
    load(&database, &here(DATABASE)).await;
    deployment.set("CARTEIRO_SOURCES", "links,contacts");
    deployment.set("CARTEIRO_PUBLIC_URL", "http://127.0.0.1:3000");
    let clock = Clock::manual_at(text(&expected["takenAt"]).parse().unwrap());
    let app = TestApp::open(deployment, clock, text(&expected["apiKey"])).await;

    let format = database.collection::<Document>("meta").find_one(doc! {}).await.unwrap().unwrap();
    assert_eq!(format.get_i32("version").unwrap(), FORMAT_VERSION);
    assert!(
        !database.collection::<Document>("events").list_index_names().await.unwrap().contains(&"workspaceId_1".into())
    );
    for asked in expected["answers"].as_array().unwrap() {
        let api =
            asked["workspace"].as_str().map_or(app.operator.clone(), |id| app.operator.with("Carteiro-Workspace", id));
        let (answer, then) = (api.get(&text(&asked["path"])).await.expect(200), &asked["answer"]);
        assert!(has_all_of(&answer, then), "{} answers\n{answer}\nand answered\n{then}", asked["path"]);
    }
    assert_eq!(app.api.list("/v1/webhooks").await.len(), 1, "its API key still works");
    assert_events_are_found(&app).await;
    let repeat = r#"{"workspaceId": "links", "type": "link.created", "data": {"n": 12}, "idempotencyKey": "once"}"#;
    assert_eq!(app.operator.send("POST", "/v1/events", repeat).await.expect(202)["id"], expected["keyedEvent"]);

    // As an API process of the older release would, which may run for a little longer.
    let body = json!({ "data": { "id": "in_late" } }).to_string().into_bytes();
    let late = doc! {
        "_id": app.clock.new_id::<EventId>(), "workspaceId": "links", "type": "link.created", "endpoints": [],
        "body": carteiro_store::binary(body),
    };
    database.collection::<Document>("events").insert_one(late).await.unwrap();

    for wait in [Duration::ZERO, Duration::from_mins(1), Duration::from_hours(24)] {
        app.clock.advance(wait);
        app.worker.drain().await.unwrap();
    }
    assert_eq!(column(&app.operator.list("/v1/admin/events?search=in_late").await, "subject"), ["in_late"]);
    assert_eq!(
        database.collection::<Document>("meta").count_documents(doc! { "_id": "olderEvents" }).await.unwrap(),
        0
    );
    let indexes = database.collection::<Document>("queue").list_index_names().await.unwrap();
    assert!(!indexes.contains(&"endpointId_1_dueAt_1".into()), "{indexes:?}");
    let sent = receiver
        .received()
        .into_iter()
        .map(|request| json!({ "path": request.path, "type": request.json()["type"], "data": request.json()["data"] }));
    let canonical = |mut event: Value| {
        event.sort_all_objects();
        event.to_string()
    };
    let owed = expected["owed"].as_array().unwrap().iter().cloned();
    assert_eq!(sorted(sent.map(canonical)), sorted(owed.map(canonical)));
    for waiting in ["outbox", "queue"] {
        assert_eq!(database.collection::<Document>(waiting).count_documents(doc! {}).await.unwrap(), 0);
    }

    // The older release would have dropped the event that waited through the pause.
    let people = app.operator.with("Carteiro-Workspace", "people");
    let paused = people.list("/v1/webhooks").await.into_iter().find(|endpoint| endpoint["enabled"] == false).unwrap();
    let log = people.list(&format!("/v1/webhooks/{}/deliveries", text(&paused["id"]))).await;
    assert_eq!([&log[0]["status"], &log[0]["errorCode"]], ["cancelled", "endpoint_disabled"]);

    let invitation =
        format!("/v1/organization/invitations/{}", text(&people.list("/v1/organization/invitations").await[0]["id"]));
    app.clock.advance(Duration::from_hours(7 * 24));
    assert_eq!(people.get(&format!("{invitation}?include_ended=true")).await.expect(200)["status"], "expired");
    let tagged = app.anonymous.get("/r/menu/1").await;
    assert_eq!(tagged.header("location"), "https://example.com/menu?utm_source=poster&utm_campaign=Spring");
    mongodb.stop().await.unwrap();
}

#[tokio::test]
async fn deliveries_that_an_api_process_of_the_older_release_still_queues_are_sent() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    // One in a row of its own, and the others in a packed row.
    let ids = [app.operator.publish_many("link.created", 1).await, app.operator.publish_many("link.created", 9).await];
    let as_format_1 = doc! { "$unset": { "queueKey": "", "workspaceId": "" } };
    assert_eq!(app.collection("queue").update_many(doc! {}, as_format_1).await.unwrap().modified_count, 2);
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), sorted(ids.concat()));
    assert_eq!(app.collection("deliveries").count_documents(doc! { "workspaceId": "acme" }).await.unwrap(), 10);
}

#[tokio::test]
async fn it_waits_for_the_workers_of_the_older_release_and_says_why() {
    let mut deployment = Deployment::new().await;
    deployment.collection("meta").insert_one(doc! { "_id": "format", "version": 1 }).await.unwrap();
    let lease = doc! { "holder": Clock::system().new_id::<WorkerId>(), "leaseUntil": bson::DateTime::MAX };
    deployment.collection("leaders").insert_one(lease).await.unwrap();
    let address = format!("127.0.0.1:{}", embedded::free_port().unwrap());
    deployment.set("CARTEIRO_LISTEN", &address);

    let impatient = deployment.run(&["serve"]);
    impatient.line_with("waiting to upgrade the database").await;
    impatient.stop().await;

    let (server, api) = (deployment.run(&["serve"]), Api::at(address));
    assert!(server.line_with("waiting to upgrade the database").await.contains("stop them"));
    api.get("/healthz").await.expect(200);
    api.get("/readyz").await.refused(503, "unavailable");
    api.try_publish(json!({})).await.refused(503, "unavailable");
    let version = async || deployment.collection("meta").find_one(doc! {}).await.unwrap().unwrap().get_i32("version");
    assert_eq!(version().await.unwrap(), 1, "the older release must still be able to restart");

    deployment.collection("leaders").delete_many(doc! {}).await.unwrap();
    server.address().await;
    eventually("it to be ready", async || api.get("/readyz").await.status == 200).await;
    assert_eq!(version().await.unwrap(), FORMAT_VERSION);
}

#[tokio::test]
async fn a_process_that_cannot_start_leaves_the_format_as_it_was() {
    let deployment = Deployment::new().await;
    let format = doc! { "_id": "format", "version": 1 };
    deployment.collection("meta").insert_one(&format).await.unwrap();
    let workspace = DATABASE.lines().find(|line| line.starts_with(r#"{"collection":"workspaces","row""#)).unwrap();
    load(&deployment.database, workspace).await;
    deployment.collection("workspaces").update_one(doc! {}, doc! { "$set": { "profile": "ours" } }).await.unwrap();
    assert!(deployment.run(&["serve"]).complaint().await.contains("lacks the profile ours"));
    assert_eq!(deployment.collection("meta").find_one(doc! {}).await.unwrap(), Some(format));
}
