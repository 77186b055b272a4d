//! Events that are recorded inside a transaction.

use std::{fs, os::unix::fs::PermissionsExt};

use bson::{Bson, Document, RawDocumentBuf, Regex, Timestamp, cstr, doc};
use carteiro_outbox::{EventInput, NewEvent};
use carteiro_store::embedded;
use carteiro_testkit::{Receiver, eventually};
use mongodb::Client;
use serde_json::json;

use crate::harness::{Deployment, TestApp, WORKSPACE, column, text};

const UNSTAMPED: Timestamp = Timestamp { time: 0, increment: 0 };

/// A row that is valid, except as `changes` say otherwise.
fn row(changes: Document) -> Document {
    let mut row = doc! { "workspaceId": WORKSPACE, "type": "link.created", "data": "{}", "stamp": UNSTAMPED };
    row.extend(changes);
    row
}

fn event(number: u8) -> NewEvent {
    let input = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "number": number } });
    NewEvent::parse(serde_json::from_str::<EventInput>(&input.to_string()).unwrap()).unwrap()
}

#[tokio::test]
async fn an_event_is_sent_only_if_its_transaction_commits() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let (store, outbox) = (&app.services.store, &app.services.outbox);
    let profile = app.services.accounts.profiles().get("shortn").unwrap();

    let mut aborted = store.transaction().await.unwrap();
    outbox.record(&mut aborted, profile, &[event(1)]).await.unwrap();
    let mut slow = store.transaction().await.unwrap();
    outbox.record(&mut slow, profile, &[event(2)]).await.unwrap();
    app.operator.try_publish(json!({ "data": { "number": 3 } })).await.expect(202);
    app.deliver_due().await;
    drop(aborted);
    slow.commit().await.unwrap();
    app.deliver_due().await;

    let numbers: Vec<_> = receiver.received().iter().map(|request| request.json()["data"]["number"].clone()).collect();
    assert_eq!(numbers, [3, 2]);
}

#[tokio::test]
async fn a_row_goes_to_those_who_were_subscribed_when_it_was_inserted_and_still_are() {
    let app = TestApp::start().await;
    let (steady, _) = app.endpoint_answering([204]).await;
    let (paused_before, enabled_after) = app.endpoint_answering([204]).await;
    let (paused_after, to_pause) = app.endpoint_answering([204]).await;
    app.api.patch(&enabled_after, json!({ "enabled": false })).await.expect(200);
    app.record("link.created").await;
    app.api.patch(&enabled_after, json!({ "enabled": true })).await.expect(200);
    app.api.patch(&to_pause, json!({ "enabled": false })).await.expect(200);
    let (created_after, _) = app.endpoint_answering([204]).await;
    app.deliver_due().await;
    assert_eq!([steady, paused_before, paused_after, created_after].map(|receiver| receiver.count()), [1, 0, 0, 0]);
}

#[tokio::test]
async fn a_malformed_row_is_set_aside_and_blocks_nothing() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let row = |data: &str| row(doc! { "data": data });
    app.collection("outbox").insert_many([row("{"), row(r#"{"n":1.10}"#)]).await.unwrap();
    app.deliver_due().await;
    assert!(receiver.received()[0].text().ends_with(r#""data":{"n":1.10}}"#));
    let set_aside = app.collection("outbox_set_aside").find_one(doc! { "row.data": "{" }).await.unwrap().unwrap();
    assert!(set_aside.get_str("reason").unwrap().starts_with("`data` is wrong"));
    assert_eq!((receiver.count(), app.count("outbox").await), (1, 0));
}

#[tokio::test]
async fn each_way_to_break_the_format_is_set_aside_with_a_reason_that_names_the_field() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let deep = (0..178).fold(doc! {}, |inner, _| doc! { "a": inner });
    let pattern = Regex { pattern: cstr!("acme").into(), options: cstr!("").into() };
    let wrong: Vec<(&str, Bson)> = vec![
        ("workspaceId", "nobody".into()),
        ("workspaceId", "acme\n".into()),
        ("workspaceId", Bson::Null),
        ("workspaceId", Bson::Undefined),
        ("workspaceId", 7.into()),
        ("workspaceId", bson::oid::ObjectId::new().into()),
        ("workspaceId", pattern.into()),
        ("workspaceId", doc! { "$ne": 1 }.into()),
        ("workspaceId", vec![WORKSPACE, "other"].into()),
        ("workspaceId", Bson::Array(Vec::new())),
        ("type", "link.invented".into()),
        ("type", Bson::Null),
        ("data", doc! { "id": 1 }.into()),
        ("data", deep.into()),
        ("data", "[]".into()),
        ("data", format!(r#"{{"a":"{}"}}"#, "x".repeat(15 << 20)).into()),
        ("environment", "test".into()),
        ("aggregate", doc! { "type": "link" }.into()),
        ("stamp", Bson::Null),
        ("stamp", bson::DateTime::now().into()),
        ("stamp", vec![1, 2].into()),
        ("__v", 0.into()),
    ];
    for (done, (field, value)) in wrong.iter().enumerate() {
        app.collection("outbox").insert_many([row(doc! { *field: value }), row(doc! {})]).await.unwrap();
        app.deliver_due().await;
        let listed = app.operator.list("/v1/admin/outbox/set-aside").await;
        assert_eq!((receiver.count(), listed.len(), app.count("outbox").await), (done + 1, done + 1, 0), "case {done}");
        assert!(text(&listed[0]["reason"]).contains(&format!("`{field}`")), "{}", listed[0]);
        app.operator.get(&format!("/v1/admin/outbox/set-aside/{}", text(&listed[0]["id"]))).await.expect(200);
    }
    let kept = doc! { "$or": [{ "row.stamp": { "$exists": true } }, { "bytes": { "$type": "binData" } }] };
    assert_eq!(app.collection("outbox_set_aside").count_documents(kept).await.unwrap(), wrong.len() as u64);
}

#[tokio::test]
async fn text_that_is_not_utf8_blocks_nothing() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    for field in ["_id", "workspaceId", "type", "data"] {
        let mut bytes = row(doc! { field: "~~~~" }).to_vec().unwrap();
        let at = bytes.windows(4).position(|four| four == b"~~~~").unwrap();
        bytes[at] = 0xff;
        // Inside a command, since the driver would read a row of its own.
        let mut insert = bson::rawdoc! { "insert": "outbox" };
        insert.append(cstr!("documents"), bson::RawArrayBuf::from_iter([RawDocumentBuf::from_bytes(bytes).unwrap()]));
        app.database.run_raw_command(insert).await.unwrap();
    }
    app.publish().await;
    app.deliver_due().await;
    let listed = app.operator.list("/v1/admin/outbox/set-aside").await;
    assert_eq!((receiver.count(), column(&listed, "id").len(), app.count("outbox").await), (1, 4, 0));
}

#[tokio::test]
async fn a_row_whose_stamp_was_not_filled_in_is_set_aside_and_can_be_requeued() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let outbox = app.collection("outbox");
    outbox.update_one(doc! { "_id": 1 }, doc! { "$setOnInsert": row(doc! {}) }).upsert(true).await.unwrap();
    app.deliver_due().await;
    assert!(text(&app.operator.list("/v1/admin/outbox/set-aside").await[0]["reason"]).contains("plain insert"));
    app.operator.post("/v1/admin/outbox/set-aside/requeue", json!({})).await.expect(200);
    app.deliver_due().await;
    assert_eq!(receiver.count(), 1);
}

#[tokio::test]
async fn a_copy_of_a_row_that_was_sent_is_not_sent_again_even_when_requeued() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let id = carteiro_outbox::row_id(app.clock.new_id());
    for _ in 0..2 {
        app.collection("outbox").insert_one(row(doc! { "_id": &id })).await.unwrap();
        app.deliver_due().await;
    }
    app.operator.post("/v1/admin/outbox/set-aside/requeue", json!({})).await.expect(200);
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.count("outbox_set_aside").await), (1, 1));
}

/// The two roles that the manual gives.
#[tokio::test]
async fn an_application_needs_only_insert_on_the_outbox_and_carteiro_only_read_write() {
    let (mut deployment, port) = (Deployment::new().await, embedded::free_port().unwrap());
    let key_file = deployment.files.path().join("key");
    fs::write(&key_file, "onlyforthistest").unwrap();
    fs::set_permissions(&key_file, PermissionsExt::from_mode(0o600)).unwrap();
    let guarded = ["--replSet", "guarded", "--keyFile", key_file.to_str().unwrap()];
    let mongodb = embedded::standalone_or_member(deployment.files.path(), port, &guarded).await.unwrap();
    let uri_of = |user: &str| {
        embedded::mongodb_uri(port, "carteiro").replace("://", &format!("://{user}:secret@")) + "&authSource=admin"
    };

    let admin = Client::with_uri_str(embedded::mongodb_uri(port, "admin")).await.unwrap().database("admin");
    admin.run_command(doc! { "replSetInitiate": {} }).await.unwrap();
    let root = doc! { "createUser": "root", "pwd": "secret", "roles": ["root"] };
    eventually("a primary", async || admin.run_command(root.clone()).await.is_ok()).await;
    let admin = Client::with_uri_str(uri_of("root")).await.unwrap().database("admin");
    let insert = doc! { "resource": { "db": "carteiro", "collection": "outbox" }, "actions": ["insert"] };
    for command in [
        doc! { "createRole": "publisher", "privileges": [insert], "roles": [] },
        doc! { "createUser": "billing", "pwd": "secret", "roles": ["publisher", { "role": "readWrite", "db": "billing" }] },
        doc! { "createUser": "carteiro", "pwd": "secret", "roles": [{ "role": "readWrite", "db": "carteiro" }] },
    ] {
        admin.run_command(command).await.unwrap();
    }
    deployment.set("MONGODB_URI", uri_of("carteiro"));
    let ((server, api), receiver) = (deployment.serve("all").await, Receiver::start().await);
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    api.endpoint(json!({ "url": receiver.url() })).await;

    let billing = Client::with_uri_str(uri_of("billing")).await.unwrap();
    let (ours, mut session) = (billing.database("carteiro"), billing.start_session().await.unwrap());
    session.start_transaction().await.unwrap();
    billing.database("billing").collection("invoices").insert_one(doc! {}).session(&mut session).await.unwrap();
    ours.collection("outbox").insert_one(row(doc! { "data": r#"{"n":1}"# })).session(&mut session).await.unwrap();
    session.commit_transaction().await.unwrap();
    assert_eq!(receiver.wait_for(1).await[0].json()["data"]["n"], 1);
    assert!(ours.collection::<Document>("endpoints").find_one(doc! {}).await.is_err());
    server.stop().await;
    mongodb.stop().await.unwrap();
}
