//! Events of format 1 that no worker has upgraded yet.

use bson::doc;
use carteiro_model::EventId;
use serde_json::{Value, json};

use super::{event, id_of, listen, start};
use crate::harness::{TestApp, WORKSPACE};

async fn store_older(app: &TestApp, body: Value) -> EventId {
    let (id, body): (EventId, _) = (app.clock.new_id(), carteiro_store::binary(body.to_string()));
    let row = doc! { "_id": id, "workspaceId": WORKSPACE, "type": "link.created", "endpoints": [], "body": body };
    app.collection("events").insert_one(row).await.unwrap();
    id
}

#[tokio::test]
async fn one_of_the_test_environment_never_reaches_a_live_endpoint() {
    let app = start("logged").await;
    let (_receiver, endpoint) = listen(&app, json!({})).await;
    let for_tests = json!({ "environment": "test", "data": {} });
    let (asked_for, _) = (store_older(&app, for_tests.clone()).await, store_older(&app, for_tests).await);
    store_older(&app, json!({ "environment": "live", "data": {} })).await;
    let to = json!({ "endpointId": id_of(&endpoint) });
    app.api.post(&format!("/v1/event-log/{asked_for}/send"), to).await.refused(409, "conflict");
    let plan = json!({ "since": app.clock.now(), "include": "all", "dryRun": true });
    assert_eq!(app.api.post(&format!("{endpoint}/recover"), plan).await.expect(200)["count"], 1);
}

#[tokio::test]
async fn an_erasure_of_their_subject_upgrades_them_first() {
    let app = start("logged").await;
    let upgrading = doc! { "_id": "olderEvents", "after": EventId::MIN, "until": app.clock.now() };
    app.collection("meta").insert_one(upgrading).await.unwrap();
    let theirs =
        store_older(&app, json!({ "about": { "type": "customer", "id": "cus_1" }, "data": { "id": "in_1" } })).await;
    let other =
        store_older(&app, json!({ "about": { "type": "customer", "id": "cus_2" }, "data": { "id": "cus_1" } })).await;
    assert_eq!(super::erasure::erase(&app, json!({ "subject": "cus_1" })).await, 1);
    assert_eq!(
        [&event(&app, &theirs.to_string()).await["erased"], &event(&app, &other.to_string()).await["erased"]],
        [true, false]
    );
}
