use bson::doc;
use carteiro_testkit::{MongodbProxy, Receiver, eventually};
use serde_json::json;

use crate::harness::{Deployment, WORKSPACE, text};

#[tokio::test]
async fn the_keys_and_locks_of_a_killed_process_are_freed_and_no_other_programs_are() {
    let mut deployment = Deployment::new().await;
    let ((survivor, api), receiver) = (deployment.serve("all").await, Receiver::start().await);
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    api.endpoint(json!({ "url": receiver.url() })).await;
    let mut application = deployment.database.client().start_session().await.unwrap();
    application.start_transaction().await.unwrap();
    deployment.collection("invoices").insert_one(doc! {}).session(&mut application).await.unwrap();

    let proxy = MongodbProxy::start(&deployment.namespace).await;
    deployment.set("MONGODB_URI", &proxy.uri);
    let ((doomed, doomed_api), keyed) = (deployment.serve("api").await, json!({ "idempotencyKey": "once" }));
    // The first has stored its key by then, and the second has taken its workspace's lock on endpoints.
    let _publishing = tokio::select! {
        held = proxy.hold_next_with(doc! { "commitTransaction": 1 }) => held,
        reply = doomed_api.try_publish(keyed.clone()) => panic!("{reply:?}"),
    };
    let _creating = tokio::select! {
        held = proxy.hold_next("insert", "endpoints") => held,
        reply = doomed_api.try_endpoint(json!({})) => panic!("{reply:?}"),
    };
    drop(doomed);

    eventually("the key to work", async || api.try_publish(keyed.clone()).await.is_settled(202)).await;
    eventually("the lock to be free", async || api.try_endpoint(json!({})).await.is_settled(201)).await;
    // MongoDB would have freed them too, but only after a minute.
    survivor.line_with("aborted transactions that another process had left open").await;
    let id = text(&api.try_publish(keyed).await.expect(202)["id"]);
    receiver.wait_for(1).await;
    assert_eq!((receiver.event_ids(), deployment.count("events").await), (vec![id], 1));
    application.commit_transaction().await.unwrap();
}
