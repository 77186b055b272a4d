use std::time::Duration;

use bson::doc;
use carteiro_model::{Role, WorkerId};
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use serde_json::{Value, json};

use crate::harness::{TestApp, WORKSPACE, column};

const DAY: Duration = Duration::from_hours(24);
const MILLISECOND: Duration = Duration::from_millis(1);

async fn reason(app: &TestApp, endpoint: &str) -> Value {
    let endpoint = app.api.get(endpoint).await.expect(200);
    assert_eq!(endpoint["enabled"], endpoint["disabledReason"].is_null());
    endpoint["disabledReason"].clone()
}

/// Publishes one event and makes its first attempt.
async fn attempt_one(app: &TestApp) {
    app.publish().await;
    app.deliver_due().await;
}

#[tokio::test]
async fn three_days_of_failure_give_one_disablement_and_one_mail_to_each_owner() {
    let (app, mailpit) = TestApp::start().await.with_mail().await;
    app.operator
        .put_workspace(WORKSPACE, json!({ "ownerEmail": "dona@example.com", "ownerLocale": "pt" }))
        .await
        .expect(200);
    app.set_role(WORKSPACE, "admin@example.com", Role::Admin).await;
    let (receiver, endpoint) = app.endpoint_answering([503]).await;
    app.api
        .patch(&endpoint, json!({ "url": receiver.url() + "?token=telltale", "name": "Pedidos <b>" }))
        .await
        .expect(200);
    attempt_one(&app).await;
    app.clock.advance(3 * DAY - MILLISECOND);
    attempt_one(&app).await;
    assert_eq!((reason(&app, &endpoint).await, mailpit.mails().await.len()), (Value::Null, 0));

    app.deliver_after(MILLISECOND).await;
    app.deliver_after(DAY).await;
    assert_eq!(reason(&app, &endpoint).await, "failing");
    assert_eq!(column(&app.log(&endpoint).await, "errorCode"), ["endpoint_disabled", "retry_window_expired"]);
    let [portuguese, english] = <[_; 2]>::try_from(mailpit.mails().await).unwrap();
    assert_eq!(
        [&portuguese.to, &portuguese.subject],
        ["dona@example.com", "Endpoint de webhook desativado: Pedidos <b>"]
    );
    assert!(portuguese.text.contains("O endpoint respondeu HTTP 503.") && portuguese.text.contains("Consulte os logs"));
    for part in ["Acme", &receiver.url(), "HTTP 503", "Look at its logs", &endpoint.replace("/v1", "/settings")] {
        assert!(english.text.contains(part) && !english.text.contains("telltale"), "{part} in {}", english.text);
    }

    app.api.patch(&endpoint, json!({ "enabled": true })).await.expect(200);
    attempt_one(&app).await;
    assert_eq!(reason(&app, &endpoint).await, Value::Null);
    app.deliver_after(3 * DAY).await;
    let keys = mailpit.mails().await.into_iter().map(|mail| mail.headers["Resend-Idempotency-Key"][0].to_string());
    assert_eq!(keys.collect::<std::collections::HashSet<_>>().len(), 4);
}

#[tokio::test]
async fn one_success_starts_the_three_days_again() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500, 204, 500]).await;
    attempt_one(&app).await;
    app.clock.advance(2 * DAY);
    attempt_one(&app).await;
    attempt_one(&app).await;
    app.deliver_after(3 * DAY - MILLISECOND).await;
    assert_eq!((receiver.count(), reason(&app, &endpoint).await), (3, Value::Null));
    app.deliver_after(MILLISECOND).await;
    assert_eq!(reason(&app, &endpoint).await, "failing");
}

#[tokio::test]
async fn after_an_outage_of_ours_the_endpoint_is_tried_before_it_is_judged() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500, 204]).await;
    attempt_one(&app).await;
    app.publish().await;
    app.deliver_after(4 * DAY).await;
    assert_eq!((receiver.count(), reason(&app, &endpoint).await), (2, Value::Null));
}

#[tokio::test]
async fn it_is_not_judged_while_fan_out_is_behind() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500, 204]).await;
    attempt_one(&app).await;
    app.publish().await;
    app.clock.advance(4 * DAY);
    let crashed = doc! { "holder": app.clock.new_id::<WorkerId>(), "leaseUntil": bson::DateTime::MAX };
    app.collection("leaders").update_one(doc! {}, doc! { "$set": crashed }).await.unwrap();
    let _worker = app.spawn_worker(Timing { linger: Duration::ZERO, ..Timing::default() });
    let is_let_go = async || app.collection("endpoints").find_one(doc! { "holder": null }).await.unwrap().is_some();
    eventually("its lane to come and go", async || app.count("queue").await == 0 && is_let_go().await).await;
    assert_eq!(reason(&app, &endpoint).await, Value::Null);

    app.collection("leaders").delete_one(doc! {}).await.unwrap();
    receiver.wait_for(2).await;
}

#[tokio::test]
async fn time_counts_again_when_a_gate_opens_between_sweeps() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([500]).await;
    attempt_one(&app).await;
    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    let _worker = app.spawn_worker(Timing { sweep: DAY, ..Timing::default() });
    let endpoints = app.collection("endpoints");
    eventually("its only sweep", async || endpoints.find_one(doc! { "heldSince": null }).await.unwrap().is_none())
        .await;

    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": true })).await.expect(200);
    app.publish().await;
    eventually("an attempt", async || app.log(&endpoint).await.iter().filter(|row| row["attempts"] == 1).count() == 2)
        .await;
    app.clock.advance(3 * DAY);
    app.publish().await;
    eventually("it to be switched off", async || reason(&app, &endpoint).await == "failing").await;
}

#[tokio::test]
async fn time_behind_a_closed_gate_does_not_count() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([500]).await;
    attempt_one(&app).await;
    app.deliver_after(2 * DAY).await;
    for (is_open, wait) in [(false, 10 * DAY), (true, DAY - MILLISECOND)] {
        app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": is_open })).await.expect(200);
        app.deliver_due().await;
        app.deliver_after(wait).await;
        assert_eq!(reason(&app, &endpoint).await, Value::Null);
    }
    app.deliver_after(MILLISECOND).await;
    assert_eq!(reason(&app, &endpoint).await, "failing");
}

#[tokio::test]
async fn a_profile_can_count_five_different_exhausted_events_instead() {
    let app = TestApp::with_profile("userkit").await;
    let receiver = carteiro_testkit::Receiver::start().await;
    receiver.answer([500]);
    let endpoint = app.api.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    app.operator.publish_many("member.removed", 4).await;
    app.deliver_due().await;
    app.api.post(&format!("{}/redeliver", app.newest_delivery(&endpoint).await), json!({})).await.expect(202);
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    app.deliver_due().await;
    app.deliver_after(5 * DAY).await;
    assert_eq!(column(&app.log(&endpoint).await, "status"), ["failed"; 6]);

    app.operator.publish_many("member.removed", 1).await;
    app.deliver_due().await;
    for _ in 0..12 {
        assert_eq!(reason(&app, &endpoint).await, Value::Null);
        app.retry(&endpoint).await.unwrap();
    }
    assert_eq!(reason(&app, &endpoint).await, "exhausted");
}

#[tokio::test]
async fn an_smtp_outage_delays_the_mail_and_a_repeat_is_the_same_mail() {
    let mut app = TestApp::start().await;
    app.set("CARTEIRO_MAIL_IDEMPOTENCY_HEADER", "X-Once");
    let (app, mut mailpit) = app.with_mail().await;
    let _endpoint = app.endpoint_answering([500]).await;
    attempt_one(&app).await;
    mailpit.go_down().await;
    for wait in [3 * DAY, Duration::from_mins(5), 2 * DAY] {
        app.clock.advance(wait);
        assert!(app.fail_to_deliver().await.contains("mail could not be sent"));
    }
    mailpit.come_back().await;
    app.deliver_after(Duration::from_mins(5) - MILLISECOND).await;
    assert_eq!(mailpit.mails().await.len(), 0);
    app.deliver_after(MILLISECOND).await;
    app.deliver_after(DAY).await;
    assert_eq!(mailpit.mails().await.len(), 1);

    // As if the relay's answer had been lost.
    app.collection("mails").update_one(doc! {}, doc! { "$set": { "dueAt": app.clock.now() } }).await.unwrap();
    app.deliver_due().await;
    let [first, repeat] = <[_; 2]>::try_from(mailpit.mails().await).unwrap();
    assert_eq!(first.text, repeat.text);
    for name in ["X-Once", "Message-Id", "Date"] {
        assert!(first.headers[name].is_array() && first.headers[name] == repeat.headers[name], "{name}");
    }
}

#[tokio::test]
async fn only_those_on_the_allowlist_are_mailed() {
    let mut app = TestApp::start().await;
    app.set("CARTEIRO_MAIL_ALLOWLIST", " Owner@Example.com , @example.org");
    let (app, mailpit) = app.with_mail().await;
    for email in ["co-owner@example.com", "a@example.org", "b@not-example.org"] {
        app.set_role(WORKSPACE, email, Role::Owner).await;
    }
    let _endpoint = app.endpoint_answering([500]).await;
    attempt_one(&app).await;
    app.deliver_after(3 * DAY).await;
    let mailed: Vec<_> = mailpit.mails().await.into_iter().map(|mail| mail.to).collect();
    assert_eq!(mailed, ["a@example.org", "owner@example.com"]);
}
