//! Events of a batched type, as an application publishes them.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{EventId, Timestamp};
use carteiro_testkit::Receiver;
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::{
    harness::{Api, TestApp, WORKSPACE, column, text},
    metrics,
    publishing::DELICATE_DATA,
};

pub const WAIT: Duration = Duration::from_secs(10);

/// The entries of each batch that has arrived, in the order in which the batches were made.
pub fn batches(receiver: &Receiver) -> Vec<Vec<Value>> {
    let mut events: Vec<_> = receiver.received().iter().map(|request| request.json()).collect();
    events.sort_by_key(|event| text(&event["id"]));
    let entries = |event: &Value| {
        assert_eq!(event["data"]["count"], event["data"]["events"].as_array().unwrap().len());
        event["data"]["events"].as_array().unwrap().clone()
    };
    events.iter().map(entries).collect()
}

pub fn sizes(receiver: &Receiver) -> Vec<usize> {
    batches(receiver).iter().map(Vec::len).collect()
}

/// Returns the receiver and the path of its endpoint.
async fn subscribe(api: &Api) -> (Receiver, String) {
    let receiver = Receiver::start().await;
    let endpoint = api.endpoint(json!({ "url": receiver.url(), "events": ["link.clicked", "qr.scanned"] })).await;
    (receiver, endpoint)
}

#[tokio::test]
async fn each_type_is_sent_at_a_hundred_receipts_or_ten_seconds_after_its_first() {
    let app = TestApp::start().await;
    let (receiver, _) = subscribe(&app.api).await;
    let mut clicks = app.operator.publish_many("link.clicked", 99).await;
    app.deliver_after(WAIT / 2).await;
    let scans = app.operator.publish_many("qr.scanned", 60).await;
    app.deliver_due().await;
    assert_eq!(sizes(&receiver), [0; 0]);

    app.clock.advance(Duration::from_secs(1));
    clicks.extend(app.operator.publish_many("link.clicked", 131).await);
    app.deliver_due().await;
    assert_eq!(sizes(&receiver), [100, 100]);
    app.deliver_after(WAIT - Duration::from_secs(1)).await;
    assert_eq!(sizes(&receiver), [100, 100, 60]);
    app.deliver_after(Duration::from_secs(1)).await;
    let ids: Vec<_> = batches(&receiver).iter().map(|batch| column(batch, "id")).collect();
    assert_eq!(ids, [&clicks[..100], &clicks[100..200], &scans, &clicks[200..]]);
}

#[tokio::test]
async fn an_entry_is_its_id_its_time_and_then_its_data_byte_for_byte() {
    let app = TestApp::start().await;
    let (receiver, _) = subscribe(&app.api).await;
    let (at, mut entries) = (app.clock.now(), Vec::new());
    for (data, rest) in [(DELICATE_DATA, format!(",{}", &DELICATE_DATA[1..])), ("{ }", " }".into())] {
        let event = format!(r#"{{"workspaceId":"{WORKSPACE}","type":"link.clicked","data":{data}}}"#);
        let id = app.operator.send("POST", "/v1/events", event).await.expect(202)["id"].clone();
        entries.push(format!(r#"{{"id":{id},"timestamp":"{at}"{rest}"#));
    }
    app.deliver_after(WAIT).await;
    assert!(
        receiver.received()[0].text().ends_with(&format!(r#""data":{{"count":2,"events":[{}]}}}}"#, entries.join(",")))
    );
}

#[tokio::test]
async fn an_endpoint_that_came_after_a_batchs_first_receipt_gets_only_later_batches() {
    let app = TestApp::start().await;
    let (early, _) = subscribe(&app.api).await;
    app.operator.publish_many("link.clicked", 1).await;
    let (late, _) = subscribe(&app.api).await;
    app.operator.publish_many("link.clicked", 104).await;
    app.deliver_after(WAIT).await;
    assert_eq!([sizes(&early), sizes(&late)], [vec![100, 5], vec![5]]);
}

#[tokio::test]
async fn a_closed_gate_holds_receipts_without_limit_and_batched_ones_are_kept_thirty_days() {
    let app = TestApp::start().await;
    let ((receiver, _), (paused, endpoint)) = (subscribe(&app.api).await, subscribe(&app.api).await);
    app.operator.publish_many("link.clicked", 3).await;
    app.deliver_due().await;
    app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
    let waiting = async |state| {
        let series = ["receipts_waiting", "receipt_age_seconds"].map(|name| format!("{name}{{state=\"{state}\"}}"));
        metrics::read(&app.operator, series.each_ref().map(String::as_str)).await
    };
    app.clock.advance(WAIT / 2);
    assert_eq!(waiting("ready").await, [3.0, 5.0]);

    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    app.deliver_after(Duration::from_hours(1_000)).await;
    let expiring =
        async |at: bson::Bson| app.collection("receipts").count_documents(doc! { "expiresAt": at }).await.unwrap();
    assert_eq!((expiring(bson::Bson::Null).await, receiver.count()), (3, 0));
    assert_eq!([waiting("ready").await, waiting("held").await], [[0.0, 0.0], [3.0, 3_600_005.0]]);

    app.operator.put_workspace(WORKSPACE, json!({})).await.expect(200);
    app.deliver_due().await;
    assert_eq!((sizes(&receiver), paused.count()), (vec![3], 0));
    assert_eq!(expiring((app.clock.now() + Duration::from_hours(30 * 24)).into()).await, 3);
}

/// The events of one pump share its transaction, which the oplog shows.
#[tokio::test]
async fn fifty_thousand_waiting_receipts_do_not_hold_a_quiet_workspace_back_and_a_pump_is_twenty_batches() {
    let app = TestApp::start().await;
    let (busy, _) = subscribe(&app.api).await;
    let (quiet, _) = subscribe(&app.other_workspace("quiet", "shortn").await).await;
    app.operator.publish_many("link.clicked", 1).await;
    app.operator.try_publish(json!({ "workspaceId": "quiet", "type": "link.clicked" })).await.expect(202);
    app.deliver_due().await;
    let mut receipt = app.collection("receipts").find_one(doc! { "workspaceId": WORKSPACE }).await.unwrap().unwrap();
    receipt.extend(doc! { "receivedAt": Timestamp::EPOCH, "stamp": bson::Timestamp { time: 0, increment: 0 } });
    let copies = (1..50_000).map(|_| {
        let mut copy = receipt.clone();
        copy.insert("_id", app.clock.new_id::<EventId>());
        copy
    });
    app.collection("receipts").insert_many(copies).await.unwrap();
    let events = app.collection("events").watch().await.unwrap();

    app.deliver_after(WAIT).await;
    assert_eq!((sizes(&busy), sizes(&quiet)), (vec![100; 500], vec![1]));
    let made: Vec<_> = futures_util::StreamExt::take(events, 501).try_collect().await.unwrap();
    let pumps: Vec<_> = made.chunk_by(|one, next| one.cluster_time == next.cluster_time).collect();
    assert_eq!(pumps.iter().map(|pump| pump.len()).collect::<Vec<_>>(), [vec![20; 25], vec![1]].concat());
    let is_quiet = |event: &Document| event.get_str("workspaceId").unwrap() == "quiet";
    assert!(pumps[0].iter().any(|event| event.full_document.as_ref().is_some_and(is_quiet)));
}
