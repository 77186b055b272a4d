//! Seeing what holds an ordered endpoint up, and every way of ending that.

use serde_json::json;

use super::{
    RETRY, listen, numbers,
    ordering::{publish_about, refuse},
    outcome, start,
};
use crate::harness::{Reply, TestApp, column, text};
use carteiro_testkit::Receiver;

/// An endpoint whose event 1 has failed, with 2 and 3 behind it.
async fn stuck() -> (TestApp, Receiver, String) {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "ordering": "subject" })).await;
    refuse(&receiver, [1]);
    for n in 1..=3 {
        publish_about(&app, [("in_1", n)]).await;
    }
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1]);
    (app, receiver, endpoint)
}

/// Posts to a route of the endpoint's oldest delivery.
pub async fn act_on_first(app: &TestApp, endpoint: &str, action: &str) -> Reply {
    let first = text(&app.log(endpoint).await.last().unwrap()["id"]);
    app.api.post(&format!("{endpoint}/deliveries/{first}/{action}"), json!({})).await
}

#[tokio::test]
async fn it_is_listed_and_a_skip_lets_the_rest_go() {
    let (app, receiver, endpoint) = stuck().await;
    let (list, first) = (format!("{endpoint}/blocking-deliveries"), app.log(&endpoint).await.pop().unwrap());
    assert_eq!(app.api.list(&list).await, [json!({ "delivery": first, "subject": "in_1", "waiting": 2 })]);
    let other = app.other_workspace("other", "acme").await;
    other.get(&list).await.refused(404, "not_found");
    other
        .post(&format!("{endpoint}/deliveries/{}/skip", text(&first["id"])), json!({}))
        .await
        .refused(404, "not_found");

    let skipped = act_on_first(&app, &endpoint, "skip").await.expect(200);
    assert_eq!(
        json!([skipped["status"], skipped["errorCode"], skipped["attempts"]]),
        json!(["cancelled", "skipped", 1])
    );
    let in_snake_case = endpoint.replace("/v1/", "/v1/organization/");
    assert_eq!(act_on_first(&app, &in_snake_case, "skip").await.expect(200)["error_code"], "skipped");
    app.deliver_due().await;
    assert_eq!((numbers(&receiver), app.api.list(&list).await), (vec![1, 2, 3], vec![]));
    assert_eq!(column(&app.api.list("/v1/audit-log").await, "action")[..2], ["delivery.skipped", "endpoint.created"]);
    app.api.post(&format!("{}/skip", app.newest_delivery(&endpoint).await), json!({})).await.refused(409, "conflict");
}

#[tokio::test]
async fn the_rest_go_even_if_whoever_ended_it_died_before_saying_so() {
    let app = TestApp::with_file("[profiles.acme]\nextends = 'shortn'\nretry_waits = ['12h']").await;
    let (receiver, _) = listen(&app, json!({ "ordering": "subject" })).await;
    refuse(&receiver, [1]);
    publish_about(&app, [("in_1", 1), ("in_1", 2)]).await;
    app.deliver_due().await;
    app.collection("queue").delete_one(bson::doc! { "history.0": { "$exists": true } }).await.unwrap();
    app.deliver_after(RETRY * 5).await;
    assert_eq!(numbers(&receiver), [1, 2]);
}

#[tokio::test]
async fn one_that_waits_can_be_skipped_but_not_brought_forward() {
    let (app, receiver, endpoint) = stuck().await;
    let log = app.log(&endpoint).await;
    for (delivery, action, status) in [(&log[0], "retry", 202), (&log[1], "skip", 200)] {
        app.api
            .post(&format!("{endpoint}/deliveries/{}/{action}", text(&delivery["id"])), json!({}))
            .await
            .expect(status);
    }
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1]);
    refuse(&receiver, []);
    act_on_first(&app, &endpoint, "retry").await.expect(202);
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1, 1, 3]);
}

#[tokio::test]
async fn a_skip_reaches_a_worker_that_has_the_delivery_in_memory() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "ordering": "strict" })).await;
    receiver.hold(true);
    for n in 1..=3 {
        publish_about(&app, [("a", n)]).await;
    }
    let delivering = tokio::spawn(app.deliver_due());
    receiver.wait_for(1).await;
    for delivery in &app.log(&endpoint).await[1..] {
        app.api.post(&format!("{endpoint}/deliveries/{}/skip", text(&delivery["id"])), json!({})).await.expect(200);
    }
    assert_eq!(receiver.count(), 1);
    receiver.hold(false);
    delivering.await.unwrap();
    assert_eq!(numbers(&receiver), [1, 3]);
    assert_eq!(column(&app.log(&endpoint).await, "status"), ["succeeded", "cancelled", "succeeded"]);
}

#[tokio::test]
async fn tests_and_redeliveries_stand_outside_the_order() {
    let (app, receiver, endpoint) = stuck().await;
    app.api.post(&format!("{}/redeliver", app.newest_delivery(&endpoint).await), json!({})).await.expect(202);
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1, 3]);
    app.api.patch(&endpoint, json!({ "ordering": "strict" })).await.expect(200);
    publish_about(&app, [("in_2", 1)]).await;
    app.deliver_due().await;
    app.clock.advance(RETRY / 100);
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    app.deliver_due().await;
    assert_eq!((receiver.count(), outcome(&app, &endpoint).await), (4, super::succeeded_at_once()));
}

#[tokio::test]
async fn a_recovery_retries_it_and_an_erasure_ends_it() {
    let (app, receiver, endpoint) = stuck().await;
    let recover = async |dry_run| {
        app.api
            .post(&format!("{endpoint}/recover"), json!({ "since": "2020-01-01T00:00:00Z", "dryRun": dry_run }))
            .await
    };
    assert_eq!(recover(true).await.expect(200)["count"], 1);
    recover(false).await.expect(202);
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1, 1]);

    let first = app.log(&endpoint).await.pop().unwrap();
    app.api.post("/v1/erasures", json!({ "eventId": first["eventId"] })).await.expect(202);
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1, 1, 2, 3]);
}

#[tokio::test]
async fn a_pause_cancels_what_waits_and_leaves_nothing_in_the_way() {
    let (app, receiver, endpoint) = stuck().await;
    for enabled in [false, true] {
        app.api.patch(&endpoint, json!({ "enabled": enabled })).await.expect(200);
    }
    publish_about(&app, [("in_1", 4)]).await;
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1, 4]);
    assert_eq!(column(&app.log(&endpoint).await, "status"), ["succeeded", "cancelled", "cancelled", "cancelled"]);
}

#[tokio::test]
async fn a_deletion_leaves_nothing_and_what_waits_sets_off_no_alert() {
    let (app, _receiver, endpoint) = stuck().await;
    let metrics = app.operator.get("/metrics").await.text;
    assert!(
        metrics.lines().filter(|line| line.starts_with("carteiro_due_deliveries")).all(|line| line.ends_with(" 0"))
    );
    assert!(metrics.contains("carteiro_due_deliveries{"));
    app.api.delete(&endpoint).await.expect(204);
    app.deliver_due().await;
    assert_eq!([app.count("queue").await, app.count("reminders").await], [0, 0]);
}
