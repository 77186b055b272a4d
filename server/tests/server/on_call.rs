//! Failing endpoints, the trace of an event, and rows that were set aside.

use std::time::Duration;

use bson::{Timestamp, doc};
use serde_json::{Value, json};

use crate::harness::{TestApp, WORKSPACE, column, sorted, text};

const FAILING: &str = "/v1/admin/failing-endpoints";
const ASIDE: &str = "/v1/admin/outbox/set-aside";

async fn trace(app: &TestApp, event: &str) -> Value {
    app.operator.get(&format!("/v1/admin/events/{event}")).await.expect(200)
}

#[tokio::test]
async fn an_endpoint_is_listed_while_it_fails_and_once_it_is_switched_off() {
    let app = TestApp::start().await;
    let (_fine, _) = app.endpoint_answering([204]).await;
    let (_mended, mended) = app.endpoint_answering([500, 204]).await;
    let (_paused, paused) = app.endpoint_answering([500]).await;
    let (_dead, dead) = app.endpoint_answering([503]).await;
    app.publish().await;
    app.deliver_due().await;
    let listed = async || {
        let all = app.operator.pages(&format!("{FAILING}?limit=2")).await.concat();
        all.iter().map(|endpoint| format!("/v1/webhooks/{}", text(&endpoint["id"]))).collect::<Vec<_>>()
    };
    assert_eq!(listed().await, [dead.as_str(), &paused, &mended]);

    app.api.patch(&paused, json!({ "enabled": false })).await.expect(200);
    app.deliver_after(Duration::from_secs(1)).await;
    app.deliver_after(Duration::from_hours(72)).await;
    assert_eq!(listed().await, [dead]);
    let shown = app.operator.list(FAILING).await.remove(0);
    assert_eq!([&shown["workspaceId"], &shown["disabledReason"]], [WORKSPACE, "failing"]);
    assert_eq!(shown["failure"]["httpStatus"], 503);
}

#[tokio::test]
async fn an_event_is_traced_from_the_outbox_to_each_of_its_deliveries() {
    let app = TestApp::start().await;
    let (_fine, fine) = app.endpoint_answering([204]).await;
    let (_failing, _) = app.endpoint_answering([500]).await;
    let profile = app.services.accounts.profiles().get("shortn").unwrap();
    let event = profile.show_event_id(app.record("link.created").await);
    assert_eq!(
        trace(&app, &event).await,
        json!({ "id": event, "workspaceId": WORKSPACE, "type": "link.created", "stage": "waiting", "batchId": null, "deliveries": [] }),
    );
    app.deliver_due().await;
    app.api.post(&format!("{}/redeliver", app.newest_delivery(&fine).await), json!({})).await.expect(202);
    let traced = trace(&app, &event).await;
    let deliveries = traced["deliveries"].as_array().unwrap();
    assert_eq!(traced["stage"], "fanned_out");
    assert_eq!(sorted(column(deliveries, "status").iter().map(text)), ["pending", "pending", "succeeded"]);
    assert_eq!(deliveries.iter().filter(|delivery| fine.ends_with(&text(&delivery["endpointId"]))).count(), 2);

    let published = trace(&app, &app.publish().await).await;
    assert_eq!((&published["stage"], published["deliveries"].as_array().unwrap().len()), (&json!("fanned_out"), 2));

    let unheard = text(&app.operator.try_publish(json!({ "type": "link.deleted" })).await.expect(202)["id"]);
    assert!(
        app.operator.get(&format!("/v1/admin/events/{unheard}")).await.refused(404, "not_found").contains("subscribed")
    );
}

#[tokio::test]
async fn an_event_of_a_batched_type_is_traced_to_its_batchs_deliveries() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    app.api.patch(&endpoint, json!({ "events": ["link.clicked"] })).await.expect(200);
    let event = app.operator.publish_many("link.clicked", 1).await.remove(0);
    app.deliver_due().await;
    assert_eq!(trace(&app, &event).await["stage"], "awaiting_batch");
    app.deliver_after(Duration::from_secs(10)).await;
    let traced = trace(&app, &event).await;
    assert_eq!(
        [&traced["stage"], &traced["batchId"], &traced["deliveries"][0]["status"]],
        ["batched", &receiver.event_ids()[0], "succeeded"]
    );
}

#[tokio::test]
async fn a_row_that_was_set_aside_is_requeued_once_it_is_valid_and_stays_until_then() {
    let app = TestApp::start().await;
    let stamp = Timestamp { time: 0, increment: 0 };
    let row = |data: &str| doc! { "workspaceId": "late", "type": "contact.merged", "data": data, "stamp": stamp };
    let rows = [row("{"), row(r#"{"n":1}"#), row(r#"{"n":2}"#), row(r#"{"n":3}"#)];
    app.collection("outbox").insert_many(rows).await.unwrap();
    app.deliver_due().await;
    let listed = app.operator.list(ASIDE).await;
    assert_eq!(column(&listed, "workspaceId"), ["late"; 4]);
    let [_, _, first, broken] = std::array::from_fn(|at| format!("{ASIDE}/{}", text(&listed[at]["id"])));
    assert_eq!(app.operator.get(&broken).await.expect(200)["row"]["data"], "{");
    app.operator.post(&format!("{first}/requeue"), json!({})).await.refused_on(404, "not_found", "workspaceId");

    let receiver = carteiro_testkit::Receiver::start().await;
    app.other_workspace("late", "userkit").await.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    let id = app.operator.post(&format!("{first}/requeue"), json!({})).await.expect(202)["id"].clone();
    app.operator.post(&format!("{first}/requeue"), json!({})).await.refused(404, "not_found");
    app.operator.post(&format!("{broken}/requeue"), json!({})).await.invalid("data");
    let page = app.operator.post(&format!("{ASIDE}/requeue?limit=2"), json!({})).await.expect(200);
    assert_eq!([&page["requeued"], &page["refused"]], [1, 1]);
    let rest = app.operator.post(&format!("{ASIDE}/requeue?cursor={}", text(&page["nextCursor"])), json!({})).await;
    assert_eq!(rest.expect(200), json!({ "requeued": 1, "refused": 0, "nextCursor": null }));
    app.deliver_due().await;
    let mut events: Vec<_> = receiver.received().iter().map(|request| request.json()).collect();
    events.sort_by_key(|event| event["sequence"].as_i64());
    assert_eq!((&events[0]["id"], column(&column(&events, "data"), "n")), (&id, vec![json!(1), json!(2), json!(3)]));

    app.operator.delete(&broken).await.expect(204);
    assert!(app.operator.list(ASIDE).await.is_empty());
}
