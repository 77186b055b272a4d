//! No query's cost grows with what is stored, as MongoDB's profiler tells it.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::DeliveryId;
use futures_util::TryStreamExt;
use serde_json::json;

use crate::harness::{TestApp, column};

const LOGGED: usize = 600;

#[tokio::test]
async fn every_query_of_publishing_sending_the_log_and_settings_uses_an_index() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let events = app.operator.publish_many("link.created", LOGGED).await;
    app.deliver_due().await;
    let middle = app.log(&endpoint).await[LOGGED / 2]["id"].as_str().unwrap().to_owned();

    app.database.create_collection("system.profile").capped(true).size(64 << 20).await.unwrap();
    app.database.run_command(doc! { "profile": 2 }).await.unwrap();
    receiver.answer([500, 204]);
    app.operator.try_publish(json!({ "idempotencyKey": "key" })).await.expect(202);
    app.deliver_due().await;
    app.deliver_after(Duration::from_secs(1)).await;
    app.api.get("/v1/webhooks?search=orders").await.expect(200);
    app.api.post(&format!("{endpoint}/deliveries/{middle}/redeliver"), json!({})).await.expect(202);
    let (cursor, event) = (format!("cursor={middle}"), format!("eventId={}", events[0]));
    for query in ["", &cursor, &event, "status=failed", "status=cancelled", "status=pending"] {
        app.api.get(&format!("{endpoint}/deliveries?limit=25&{query}")).await.expect(200);
    }
    app.api.post(&format!("{endpoint}/recover"), json!({ "since": app.clock.now() })).await.expect(202);
    app.deliver_due().await;
    let (admin, page) = (app.signed_in(json!({})).await, endpoint.replace("/v1", "/settings"));
    for path in ["/settings/webhooks", "/settings/api-keys", &format!("{page}?{cursor}&delivery={middle}")] {
        assert_eq!(admin.0.get(path).await.status, 200);
    }
    app.database.run_command(doc! { "profile": 0 }).await.unwrap();

    let planned = app.collection("system.profile").find(doc! { "planSummary": { "$exists": true } }).await.unwrap();
    let planned: Vec<Document> = planned.try_collect().await.unwrap();
    assert!(planned.len() > 30);
    for query in planned {
        assert!(!query.get_str("planSummary").unwrap().contains("COLLSCAN"), "{query}");
        assert!(query.get_i32("keysExamined").unwrap() < 30, "{query}");
    }
}

#[tokio::test]
async fn a_filter_with_no_index_scans_one_window_a_page_and_offers_the_next() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([204]).await;
    let event = app.publish().await;
    app.deliver_due().await;
    app.clock.advance(Duration::from_secs(1));
    let oldest = app.collection("deliveries").find_one(doc! {}).await.unwrap().unwrap();
    let newer = (0..10_010).map(|_| {
        let key = [&oldest.get_binary_generic("_id").unwrap()[..16], &app.clock.new_id::<DeliveryId>().to_bytes()];
        let mut row = oldest.clone();
        row.extend(doc! { "_id": carteiro_store::binary(key.concat()), "type": "link.deleted" });
        row
    });
    app.collection("deliveries").insert_many(newer).await.unwrap();

    app.database.run_command(doc! { "profile": 2 }).await.unwrap();
    let pages = app.api.pages(&format!("{endpoint}/deliveries?eventType=link.created")).await;
    app.database.run_command(doc! { "profile": 0 }).await.unwrap();
    assert_eq!(pages.iter().map(|page| column(page, "eventId")).collect::<Vec<_>>(), [vec![], vec![json!(event)]]);
    let profile = app.collection("system.profile");
    let widest = profile.find_one(doc! {}).sort(doc! { "keysExamined": -1 }).await.unwrap().unwrap();
    assert!((10_000..10_005).contains(&widest.get_i32("keysExamined").unwrap()), "{widest}");

    let page = endpoint.replace("/v1", "/settings") + "?type=link.created";
    assert!(app.signed_in(json!({})).await.0.get(&page).await.text.contains(">Search further back</a>"));
}
