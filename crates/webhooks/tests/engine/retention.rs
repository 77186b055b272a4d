//! Finished deliveries are kept for 30 days. MongoDB removes rows by its own clock, so it removes none here.

use std::time::Duration;

use bson::doc;
use futures_util::TryStreamExt;
use serde_json::json;

use crate::harness::{Engine, refusal_code};

const THIRTY_DAYS: Duration = Duration::from_hours(30 * 24);
const MOMENT: Duration = Duration::from_millis(1);

/// Does what MongoDB would do if its clock were the test's.
async fn expire(engine: &Engine, collection: &str) {
    let indexes: Vec<_> = engine.collection(collection).list_indexes().await.unwrap().try_collect().await.unwrap();
    let expiring = indexes.iter().find(|index| index.keys == doc! { "expiresAt": 1 }).unwrap();
    let options = expiring.options.as_ref().unwrap();
    assert_eq!((options.expire_after, &options.partial_filter_expression), (Some(Duration::ZERO), &None));
    engine.collection(collection).delete_many(doc! { "expiresAt": { "$lte": engine.clock.now() } }).await.unwrap();
    engine.deliver_due().await;
}

#[tokio::test]
async fn a_delivery_past_its_thirty_days_is_gone_before_its_row_is() {
    let engine = Engine::start().await;
    let (_receiver, endpoint) = engine.endpoint_answering([204]).await;
    let event = engine.publish().await;
    engine.deliver_due().await;
    let delivery = engine.newest(endpoint).await;
    engine.deliver_after(THIRTY_DAYS - MOMENT).await;
    engine.detail(endpoint, &delivery).await;

    engine.clock.advance(MOMENT);
    assert_eq!(engine.count("deliveries").await, 1);
    assert!(engine.log(endpoint).await.is_empty());
    assert!(engine.filtered_log(endpoint, json!({ "eventId": event })).await.is_empty());
    assert_eq!(refusal_code(engine.try_detail(endpoint, &delivery).await), "not_found");
    assert_eq!(refusal_code(engine.try_redeliver(endpoint, &delivery).await), "not_found");
}

#[tokio::test]
async fn a_body_lasts_as_long_as_its_last_delivery() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    engine.publish().await;
    engine.deliver_due().await;
    engine.clock.advance(THIRTY_DAYS - MOMENT);
    engine.redeliver(endpoint, &engine.newest(endpoint).await).await;
    engine.deliver_due().await;

    engine.clock.advance(THIRTY_DAYS - MOMENT);
    expire(&engine, "deliveries").await;
    let redelivery = engine.newest(endpoint).await;
    assert_eq!(redelivery["body"], receiver.received()[0].text());

    engine.clock.advance(MOMENT);
    expire(&engine, "deliveries").await;
    assert_eq!((engine.count("deliveries").await, engine.count("events").await), (0, 0));
}

#[tokio::test]
async fn a_receipt_expires_thirty_days_after_it_was_batched_and_never_while_it_waits() {
    let engine = Engine::start().await;
    let _subscriber = engine.subscriber(&["link.clicked"]).await;
    engine.publish_many("link.clicked", 103).await;
    engine.deliver_due().await;
    engine.set_gate(false).await;
    for (wait, left) in [(THIRTY_DAYS - MOMENT, 103), (MOMENT, 3), (10 * THIRTY_DAYS, 3)] {
        engine.clock.advance(wait);
        expire(&engine, "receipts").await;
        assert_eq!(engine.count("receipts").await, left);
    }
}
