//! No query's cost grows with what is stored, as MongoDB's profiler tells it.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{DeliveryId, Role};
use futures_util::TryStreamExt;
use serde_json::json;

use crate::harness::{TestApp, WORKSPACE, column, text};

const LOGGED: usize = 600;

pub async fn assert_all_used_an_index(app: &TestApp) {
    app.stop_profiling().await;
    let planned = app.collection("system.profile").find(doc! { "planSummary": { "$exists": true } }).await.unwrap();
    let planned: Vec<Document> = planned.try_collect().await.unwrap();
    assert!(planned.len() > 30);
    for query in planned {
        assert!(!query.get_str("planSummary").unwrap().contains("COLLSCAN"), "{query}");
        assert!(query.get_i32("keysExamined").unwrap() < 30, "{query}");
    }
}

#[tokio::test]
async fn every_query_of_publishing_sending_the_log_and_settings_uses_an_index() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let events = app.operator.publish_many("link.created", LOGGED).await;
    app.deliver_due().await;
    let middle = app.log(&endpoint).await[LOGGED / 2]["id"].as_str().unwrap().to_owned();

    app.start_profiling().await;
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
    let [opened, failed, recover] =
        [format!("{cursor}&delivery={middle}"), format!("{cursor}&status=failed"), "panel=recover".into()]
            .map(|query| format!("{page}?{query}"));
    for path in ["/settings/webhooks", "/settings/api-keys", &opened, &failed, &recover] {
        assert_eq!(admin.0.get(path).await.status, 200);
    }
    assert_all_used_an_index(&app).await;
}

#[tokio::test]
async fn every_search_by_an_id_or_a_time_and_every_erasure_uses_an_index() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    app.api.endpoint(json!({ "url": receiver.url(), "events": ["link.clicked"] })).await;
    app.operator.publish_many("link.clicked", 100).await;
    let (mut events, mut middle) = (Vec::new(), app.clock.now());
    for part in 0..LOGGED / 10 {
        let event = |n: usize| {
            let (subject, key) = (format!("in_{part}_{n}"), format!("key_{part}_{n}"));
            json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "id": subject }, "idempotencyKey": key })
        };
        let batch = json!({ "events": (0..10).map(event).collect::<Vec<_>>() });
        events.push(text(&app.operator.post("/v1/events/batch", batch).await.expect(202)["ids"][0]));
        middle = if part == 30 { app.clock.now() } else { middle };
        app.clock.advance(Duration::from_millis(100));
    }
    app.deliver_due().await;
    let automatic = text(&app.api.list(&format!("{endpoint}/deliveries?eventId={}", events[30])).await[0]["id"]);
    let again = app.api.post(&format!("{endpoint}/deliveries/{automatic}/redeliver"), json!({})).await.expect(202);
    app.deliver_due().await;

    app.start_profiling().await;
    let lists = ["/v1/event-log".into(), format!("{endpoint}/deliveries")];
    for id in [&events[30], "in_30_0", "key_30_0", &automatic, &text(&again["deliveryId"])] {
        for list in &lists {
            assert!(!app.api.list(&format!("{list}?search={id}")).await.is_empty(), "{list} {id}");
        }
        assert_eq!(
            column(&app.operator.list(&format!("/v1/admin/events?search={id}")).await, "id"),
            [json!(events[30])]
        );
    }
    for list in &lists {
        assert_eq!(app.api.list(&format!("{list}?since={middle}&until={middle}&limit=25")).await.len(), 10);
        assert_eq!(app.api.list(&format!("{list}?until={middle}&limit=25")).await.len(), 25);
    }
    app.api.get(&format!("/v1/event-log/{}", events[30])).await.expect(200);
    for erasure in [json!({ "subject": "in_30_0" }), json!({ "eventId": events[31] })] {
        app.api.post("/v1/erasures", erasure).await.expect(202);
    }
    app.api.get("/v1/audit-log").await.expect(200);
    assert_all_used_an_index(&app).await;
}

#[tokio::test]
async fn every_query_of_members_and_contacts_uses_an_index() {
    let app = TestApp::with_profile("userkit").await;
    let mut contacts = Vec::new();
    for number in 0..40 {
        let contact =
            format!("/v1/contacts/{}", text(&app.api.post("/v1/contacts", json!({})).await.expect(201)["id"]));
        app.api
            .post(&format!("{contact}/identify"), json!({ "email": format!("{number}@example.com") }))
            .await
            .expect(200);
        contacts.push(contact);
        app.api.post(&format!("{}/sessions", contacts[0]), json!({ "method": "password" })).await.expect(201);
        app.set_role(WORKSPACE, &format!("{number}@example.com"), Role::Member).await;
    }

    app.start_profiling().await;
    app.api.post(&format!("{}/sessions", contacts[1]), json!({ "method": "password" })).await.expect(201);
    let invitation = json!({ "email": "new@example.com", "role": "admin" });
    let invited = app.api.post("/v1/organization/invitations", invitation).await.expect(201);
    app.browser().redeem(&text(&invited["url"])).await;
    let sessions = format!("{}/sessions?", contacts[0]);
    for list in [
        "/v1/contacts?",
        "/v1/contacts?environment=test&",
        "/v1/contacts?email=0@example.com&",
        &sessions,
        "/v1/organization/members?",
    ] {
        app.api.get(&format!("{list}limit=5")).await.expect(200);
    }
    assert_all_used_an_index(&app).await;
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

    app.start_profiling().await;
    let pages = app.api.pages(&format!("{endpoint}/deliveries?eventType=link.created")).await;
    app.stop_profiling().await;
    assert_eq!(pages.iter().map(|page| column(page, "eventId")).collect::<Vec<_>>(), [vec![], vec![json!(event)]]);
    let profile = app.collection("system.profile");
    let widest = profile.find_one(doc! {}).sort(doc! { "keysExamined": -1 }).await.unwrap().unwrap();
    assert!((10_000..10_005).contains(&widest.get_i32("keysExamined").unwrap()), "{widest}");

    let page = endpoint.replace("/v1", "/settings") + "?type=link.created";
    assert!(app.signed_in(json!({})).await.0.get(&page).await.text.contains(">Search further back</a>"));
}
