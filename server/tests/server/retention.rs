//! Finished deliveries are kept for 30 days. MongoDB removes rows by its own clock, so it removes none here.

use std::time::Duration;

use bson::doc;
use futures_util::TryStreamExt;
use serde_json::json;

use crate::harness::TestApp;

const THIRTY_DAYS: Duration = Duration::from_hours(30 * 24);
const MOMENT: Duration = Duration::from_millis(1);

/// Does what MongoDB would do if its clock were the test's.
async fn expire(app: &TestApp) {
    let indexes: Vec<_> = app.collection("deliveries").list_indexes().await.unwrap().try_collect().await.unwrap();
    let expiring = indexes.iter().find(|index| index.keys == doc! { "expiresAt": 1 }).unwrap();
    assert_eq!(expiring.options.as_ref().unwrap().expire_after, Some(Duration::ZERO));
    app.collection("deliveries").delete_many(doc! { "expiresAt": { "$lte": app.clock.now() } }).await.unwrap();
    app.deliver_due().await;
}

#[tokio::test]
async fn a_delivery_past_its_thirty_days_is_gone_before_its_row_is() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([204]).await;
    let event = app.publish().await;
    app.deliver_due().await;
    let delivery = app.newest_delivery(&endpoint).await;
    app.deliver_after(THIRTY_DAYS - MOMENT).await;
    app.api.get(&delivery).await.expect(200);

    app.clock.advance(MOMENT);
    assert_eq!(app.count("deliveries").await, 1);
    assert!(app.log(&endpoint).await.is_empty());
    assert!(app.api.list(&format!("{endpoint}/deliveries?eventId={event}")).await.is_empty());
    app.api.get(&delivery).await.refused(404, "not_found");
    app.api.post(&format!("{delivery}/redeliver"), json!({})).await.refused(404, "not_found");
}

#[tokio::test]
async fn a_body_lasts_as_long_as_its_last_delivery() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    app.publish().await;
    app.deliver_due().await;
    app.clock.advance(THIRTY_DAYS - MOMENT);
    app.api.post(&format!("{}/redeliver", app.newest_delivery(&endpoint).await), json!({})).await.expect(202);
    app.deliver_due().await;

    app.clock.advance(THIRTY_DAYS - MOMENT);
    expire(&app).await;
    let redelivery = app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200);
    assert_eq!(redelivery["body"], receiver.received()[0].text());

    app.clock.advance(MOMENT);
    expire(&app).await;
    assert_eq!((app.count("deliveries").await, app.count("events").await), (0, 0));
}
