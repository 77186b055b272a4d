//! No query's cost grows with what is stored, as MongoDB's profiler tells it.

use std::time::Duration;

use bson::{Document, doc};
use futures_util::TryStreamExt;
use serde_json::json;

use crate::harness::TestApp;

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
