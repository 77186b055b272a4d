use std::time::Duration;

use bson::doc;
use serde_json::{Value, json};

use super::{ANSWER, DAY, SECOND, listen, publish, start};
use crate::harness::{TestApp, WORKSPACE};

const DETAIL: &str = "12 Private Street";

async fn set_days(app: &TestApp, profile: &str, days: Value) -> Value {
    app.operator.put_workspace(WORKSPACE, json!({ "profile": profile, "retentionDays": days })).await.expect(200)
}

#[tokio::test]
async fn a_shortened_retention_applies_to_what_is_stored_and_leaves_its_text_nowhere() {
    let app = start("logged").await;
    let (receiver, endpoint) = listen(&app, json!({ "events": ["link.created", "link.clicked"] })).await;
    app.other_workspace("other", "logged").await;
    app.operator.try_publish(json!({ "workspaceId": "other" })).await.expect(202);
    receiver.answer([500, 204]);
    for event_type in ["link.created", "link.clicked", "link.deleted"] {
        publish(&app, json!({ "type": event_type, "data": { "street": DETAIL }, "idempotencyKey": event_type })).await;
    }
    super::try_twice(&app).await;
    set_days(&app, "logged", json!(7)).await;
    assert_eq!(app.operator.get(&format!("/v1/admin/workspaces/{WORKSPACE}")).await.expect(200)["retentionDays"], 7);

    app.deliver_after(DAY * 7 - Duration::from_mins(5)).await;
    assert_eq!((app.log(&endpoint).await.len(), app.api.list("/v1/event-log").await.len()), (2, 3));
    app.clock.advance(Duration::from_mins(5));
    assert!(app.log(&endpoint).await.is_empty());
    app.deliver_after(SECOND).await;
    assert_eq!([app.collections_holding(DETAIL).await.len(), app.collections_holding(ANSWER).await.len()], [0, 0]);
    assert_eq!(app.count("events").await, 1, "the other workspace keeps its own");
}

#[tokio::test]
async fn a_longer_retention_keeps_what_is_stored_and_no_retention_removes_what_is_owed() {
    let app = start("everything").await;
    let (receiver, endpoint) = listen(&app, json!({})).await;
    publish(&app, json!({})).await;
    app.deliver_due().await;
    let expiry =
        async || app.collection("deliveries").find_one(doc! {}).await.unwrap().unwrap().get("expiresAt").cloned();
    let finished = app.clock.now();
    assert_eq!(expiry().await, Some((finished + DAY * 7).into()), "the profile's own");
    set_days(&app, "everything", json!(90)).await;
    app.deliver_due().await;
    app.deliver_after(DAY * 89).await;
    assert_eq!(expiry().await, Some((finished + DAY * 90).into()));
    app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200);

    let owed = publish(&app, json!({})).await;
    let closed = json!({ "profile": "everything", "retentionDays": 1, "webhooksEnabled": false });
    app.operator.put_workspace(WORKSPACE, closed).await.expect(200);
    app.deliver_after(DAY * 2).await;
    app.operator
        .put_workspace(WORKSPACE, json!({ "profile": "everything", "webhooksEnabled": true }))
        .await
        .expect(200);
    app.deliver_due().await;
    assert_eq!((receiver.event_ids().last(), app.log(&endpoint).await.len()), (Some(&owed), 1));
}

#[tokio::test]
async fn a_change_to_the_profiles_retention_applies_to_what_is_stored() {
    let app = start("logged").await;
    let (_receiver, endpoint) = listen(&app, json!({})).await;
    publish(&app, json!({})).await;
    app.deliver_due().await;
    let app = app.reconfigured("[profiles.logged]\nextends = 'shortn'\nretention = '2d'\n").await;
    app.deliver_due().await;
    app.clock.advance(DAY * 2);
    assert!(app.log(&endpoint).await.is_empty());
}

#[tokio::test]
async fn retention_days_are_from_one_to_a_year() {
    let app = TestApp::start().await;
    for days in [json!(0), json!(366), json!(-1), json!("7"), json!(1.5)] {
        app.operator.put_workspace(WORKSPACE, json!({ "retentionDays": days })).await.invalid("retentionDays");
    }
    set_days(&app, "shortn", json!(365)).await;
}
