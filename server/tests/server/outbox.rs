//! Events that are recorded inside a transaction.

use bson::{Timestamp, doc};
use carteiro_outbox::{EventInput, NewEvent};
use serde_json::json;

use crate::harness::{TestApp, WORKSPACE};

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
async fn a_malformed_row_is_set_aside_and_blocks_nothing() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let stamp = Timestamp { time: 0, increment: 0 };
    let row = |data: &str| doc! { "workspaceId": WORKSPACE, "type": "link.created", "data": data, "stamp": stamp };
    app.collection("outbox").insert_many([row("{"), row(r#"{"n":1.10}"#)]).await.unwrap();
    app.deliver_due().await;
    assert!(receiver.received()[0].text().ends_with(r#""data":{"n":1.10}}"#));
    let set_aside = app.collection("outbox_set_aside").find_one(doc! { "row.data": "{" }).await.unwrap().unwrap();
    assert!(set_aside.get_str("reason").unwrap().starts_with("`data` is wrong"));
    assert_eq!((receiver.count(), app.count("outbox").await), (1, 0));
}
