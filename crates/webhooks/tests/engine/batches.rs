//! Events of a batched type, as an application publishes them.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{EventId, Timestamp};
use carteiro_testkit::{
    Receiver,
    batches::{WAIT, batches, sizes},
    json::DELICATE_DATA,
};
use futures_util::TryStreamExt;
use serde_json::json;

use crate::harness::{Engine, WORKSPACE, column};

const BATCHED: &[&str] = &["link.clicked", "qr.scanned"];

#[tokio::test]
async fn each_type_is_sent_at_a_hundred_receipts_or_ten_seconds_after_its_first() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.subscriber(BATCHED).await;
    let mut clicks = engine.publish_many("link.clicked", 99).await;
    engine.deliver_after(WAIT / 2).await;
    let scans = engine.publish_many("qr.scanned", 60).await;
    engine.deliver_due().await;
    assert_eq!(sizes(&receiver), [0; 0]);

    engine.clock.advance(Duration::from_secs(1));
    clicks.extend(engine.publish_many("link.clicked", 131).await);
    engine.deliver_due().await;
    assert_eq!(sizes(&receiver), [100, 100]);
    engine.deliver_after(WAIT - Duration::from_secs(1)).await;
    assert_eq!(sizes(&receiver), [100, 100, 60]);
    engine.deliver_after(Duration::from_secs(1)).await;
    let ids: Vec<_> = batches(&receiver).iter().map(|batch| column(batch, "id")).collect();
    assert_eq!(ids, [&clicks[..100], &clicks[100..200], &scans, &clicks[200..]]);
}

#[tokio::test]
async fn an_entry_is_its_id_its_time_and_then_its_data_byte_for_byte() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.subscriber(BATCHED).await;
    let (at, mut entries) = (engine.clock.now(), Vec::new());
    for (data, rest) in [(DELICATE_DATA, format!(",{}", &DELICATE_DATA[1..])), ("{ }", " }".into())] {
        let event = format!(r#"{{"workspaceId":"{WORKSPACE}","type":"link.clicked","data":{data}}}"#);
        let id = json!(engine.publish_texts([event]).await[0]);
        entries.push(format!(r#"{{"id":{id},"timestamp":"{at}"{rest}"#));
    }
    engine.deliver_after(WAIT).await;
    assert!(
        receiver.received()[0].text().ends_with(&format!(r#""data":{{"count":2,"events":[{}]}}}}"#, entries.join(",")))
    );
}

#[tokio::test]
async fn an_endpoint_that_came_after_a_batchs_first_receipt_gets_only_later_batches() {
    let engine = Engine::start().await;
    let (early, _) = engine.subscriber(BATCHED).await;
    engine.publish_many("link.clicked", 1).await;
    let (late, _) = engine.subscriber(BATCHED).await;
    engine.publish_many("link.clicked", 104).await;
    engine.deliver_after(WAIT).await;
    assert_eq!([sizes(&early), sizes(&late)], [vec![100, 5], vec![5]]);
}

#[tokio::test]
async fn a_closed_gate_holds_receipts_without_limit_and_batched_ones_are_kept_thirty_days() {
    let engine = Engine::start().await;
    let ((receiver, _), (paused, endpoint)) = (engine.subscriber(BATCHED).await, engine.subscriber(BATCHED).await);
    engine.publish_many("link.clicked", 3).await;
    engine.deliver_due().await;
    engine.change(endpoint, json!({ "enabled": false })).await;
    let waiting = async |state| {
        let series = ["receipts_waiting", "receipt_age_seconds"].map(|name| format!("{name}{{state=\"{state}\"}}"));
        [engine.gauge(&series[0]).await, engine.gauge(&series[1]).await]
    };
    engine.clock.advance(WAIT / 2);
    assert_eq!(waiting("ready").await, [3, 5]);

    engine.set_gate(false).await;
    engine.deliver_after(Duration::from_hours(1_000)).await;
    let expiring =
        async |at: bson::Bson| engine.collection("receipts").count_documents(doc! { "expiresAt": at }).await.unwrap();
    assert_eq!((expiring(bson::Bson::Null).await, receiver.count()), (3, 0));
    assert_eq!([waiting("ready").await, waiting("held").await], [[0, 0], [3, 3_600_005]]);

    engine.set_gate(true).await;
    engine.deliver_due().await;
    assert_eq!((sizes(&receiver), paused.count()), (vec![3], 0));
    assert_eq!(expiring((engine.clock.now() + Duration::from_hours(30 * 24)).into()).await, 3);
}

/// The events of one flush share its transaction, which the oplog shows.
#[tokio::test]
async fn fifty_thousand_waiting_receipts_do_not_hold_a_quiet_workspace_back_and_a_flush_is_twenty_batches() {
    let engine = Engine::start().await;
    let (busy, _) = engine.subscriber(BATCHED).await;
    let quiet = Receiver::start().await;
    engine.put_workspace("quiet", json!({})).await;
    engine.create_in("quiet", json!({ "url": quiet.url(), "events": BATCHED })).await;
    engine.publish_many("link.clicked", 1).await;
    engine.publish_with(json!({ "workspaceId": "quiet", "type": "link.clicked" })).await;
    engine.deliver_due().await;
    let mut receipt = engine.collection("receipts").find_one(doc! { "workspaceId": WORKSPACE }).await.unwrap().unwrap();
    receipt.extend(doc! { "receivedAt": Timestamp::EPOCH, "stamp": bson::Timestamp { time: 0, increment: 0 } });
    let copies = (1..50_000).map(|_| {
        let mut copy = receipt.clone();
        copy.insert("_id", engine.clock.new_id::<EventId>());
        copy
    });
    engine.collection("receipts").insert_many(copies).await.unwrap();
    let events = engine.collection("events").watch().await.unwrap();

    engine.deliver_after(WAIT).await;
    assert_eq!((sizes(&busy), sizes(&quiet)), (vec![100; 500], vec![1]));
    let made: Vec<_> = futures_util::StreamExt::take(events, 501).try_collect().await.unwrap();
    let flushes: Vec<_> = made.chunk_by(|one, next| one.cluster_time == next.cluster_time).collect();
    assert_eq!(flushes.iter().map(|flush| flush.len()).collect::<Vec<_>>(), [vec![20; 25], vec![1]].concat());
    let is_quiet = |event: &Document| event.get_str("workspaceId").unwrap() == "quiet";
    assert!(flushes[0].iter().any(|event| event.full_document.as_ref().is_some_and(is_quiet)));
}
