use std::time::Duration;

use bson::doc;
use carteiro_model::Role;
use carteiro_testkit::{Mailpit, eventually};
use carteiro_webhooks::Timing;
use serde_json::{Value, json};

use crate::harness::{DAY, Engine, MILLISECOND, WORKSPACE, column, mailer};

/// Publishes one event and makes its first attempt.
async fn attempt_one(engine: &Engine) {
    engine.publish().await;
    engine.deliver_due().await;
}

#[tokio::test]
async fn three_days_of_failure_give_one_disablement_and_one_mail_to_each_owner() {
    let (engine, mailpit) = Engine::start().await.with_mail().await;
    engine.put_workspace(WORKSPACE, json!({ "ownerEmail": "dona@example.com", "ownerLocale": "pt" })).await;
    engine.set_role("admin@example.com", Role::Admin).await;
    let (receiver, endpoint) = engine.endpoint_answering([503]).await;
    engine.change(endpoint, json!({ "url": receiver.url() + "?token=telltale", "name": "Pedidos <b>" })).await;
    attempt_one(&engine).await;
    engine.clock.advance(3 * DAY - MILLISECOND);
    attempt_one(&engine).await;
    assert_eq!((engine.disabled_reason(endpoint).await, mailpit.mails().await.len()), (Value::Null, 0));

    engine.deliver_after(MILLISECOND).await;
    engine.deliver_after(DAY).await;
    assert_eq!(engine.disabled_reason(endpoint).await, "failing");
    assert_eq!(column(&engine.log(endpoint).await, "errorCode"), ["endpoint_disabled", "retry_window_expired"]);
    let [portuguese, english] = <[_; 2]>::try_from(mailpit.mails().await).unwrap();
    assert_eq!(
        [&portuguese.to, &portuguese.subject],
        ["dona@example.com", "Endpoint de webhook desativado: Pedidos <b>"]
    );
    assert!(portuguese.text.contains("O endpoint respondeu HTTP 503.") && portuguese.text.contains("Consulte os logs"));
    for part in ["Acme", &receiver.url(), "HTTP 503", "Look at its logs", &format!("/settings/webhooks/{endpoint}")] {
        assert!(english.text.contains(part) && !english.text.contains("telltale"), "{part} in {}", english.text);
    }

    engine.change(endpoint, json!({ "enabled": true })).await;
    attempt_one(&engine).await;
    assert_eq!(engine.disabled_reason(endpoint).await, Value::Null);
    engine.deliver_after(3 * DAY).await;
    let keys = mailpit.mails().await.into_iter().map(|mail| mail.headers["Resend-Idempotency-Key"][0].to_string());
    assert_eq!(keys.collect::<std::collections::HashSet<_>>().len(), 4);
}

#[tokio::test]
async fn one_success_starts_the_three_days_again() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500, 204, 500]).await;
    attempt_one(&engine).await;
    engine.clock.advance(2 * DAY);
    attempt_one(&engine).await;
    attempt_one(&engine).await;
    engine.deliver_after(3 * DAY - MILLISECOND).await;
    assert_eq!((receiver.count(), engine.disabled_reason(endpoint).await), (3, Value::Null));
    engine.deliver_after(MILLISECOND).await;
    assert_eq!(engine.disabled_reason(endpoint).await, "failing");
}

#[tokio::test]
async fn an_endpoint_with_an_untried_event_is_tried_before_it_is_judged() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500, 204]).await;
    attempt_one(&engine).await;
    engine.publish().await;
    engine.deliver_after(4 * DAY).await;
    assert_eq!((receiver.count(), engine.disabled_reason(endpoint).await), (2, Value::Null));
}

#[tokio::test]
async fn it_is_not_judged_while_fan_out_is_behind() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500, 204]).await;
    attempt_one(&engine).await;
    engine.record("link.created").await;
    engine.let_pass(4 * DAY).await;
    engine.break_collection("events").await;
    let _worker = engine.spawn_worker(Timing { linger: Duration::ZERO, ..Timing::default() });
    let is_let_go = async || engine.endpoints_served(&engine.store).await == 0;
    eventually("its worker to come and go", async || engine.count("queue").await == 0 && is_let_go().await).await;
    assert_eq!(engine.disabled_reason(endpoint).await, Value::Null);

    engine.allow_only("events", doc! {}).await;
    receiver.wait_for(2).await;
}

#[tokio::test]
async fn time_counts_again_when_a_gate_opens_between_sweeps() {
    let engine = Engine::start().await;
    let (_receiver, endpoint) = engine.endpoint_answering([500]).await;
    attempt_one(&engine).await;
    engine.set_gate(false).await;
    let _worker = engine.spawn_worker(Timing { sweep: DAY, ..Timing::default() });
    let endpoints = engine.collection("endpoints");
    eventually("its only sweep", async || endpoints.find_one(doc! { "heldSince": null }).await.unwrap().is_none())
        .await;

    engine.set_gate(true).await;
    engine.publish().await;
    eventually("an attempt", async || {
        engine.log(endpoint).await.iter().filter(|row| row["attempts"] == 1).count() == 2
    })
    .await;
    engine.let_pass(3 * DAY).await;
    engine.publish().await;
    eventually("it to be switched off", async || engine.disabled_reason(endpoint).await == "failing").await;
}

#[tokio::test]
async fn time_behind_a_closed_gate_does_not_count() {
    let engine = Engine::start().await;
    let (_receiver, endpoint) = engine.endpoint_answering([500]).await;
    attempt_one(&engine).await;
    engine.deliver_after(2 * DAY).await;
    for (is_open, wait) in [(false, 10 * DAY), (true, DAY - MILLISECOND)] {
        engine.set_gate(is_open).await;
        engine.deliver_due().await;
        engine.deliver_after(wait).await;
        assert_eq!(engine.disabled_reason(endpoint).await, Value::Null);
    }
    engine.deliver_after(MILLISECOND).await;
    assert_eq!(engine.disabled_reason(endpoint).await, "failing");
}

#[tokio::test]
async fn a_profile_can_count_five_different_exhausted_events_instead() {
    let engine = Engine::with_profile("userkit").await;
    let receiver = carteiro_testkit::Receiver::start().await;
    receiver.answer([500]);
    let endpoint = engine.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    engine.publish_many("member.removed", 4).await;
    engine.deliver_due().await;
    engine.redeliver(endpoint, &engine.newest(endpoint).await).await;
    engine.send_test(endpoint).await;
    engine.deliver_due().await;
    engine.deliver_after(5 * DAY).await;
    assert_eq!(column(&engine.log(endpoint).await, "status"), ["failed"; 6]);

    engine.publish_many("member.removed", 1).await;
    engine.deliver_due().await;
    for _ in 0..12 {
        assert_eq!(engine.disabled_reason(endpoint).await, Value::Null);
        engine.retry(endpoint).await.unwrap();
    }
    assert_eq!(engine.disabled_reason(endpoint).await, "exhausted");
}

#[tokio::test]
async fn an_smtp_outage_delays_the_mail_and_a_repeat_is_the_same_mail() {
    let mut mailpit = Mailpit::start().await;
    let engine = Engine::configured("shortn", |config| config.mailer = mailer(&mailpit, &[], "X-Once")).await;
    let _endpoint = engine.endpoint_answering([500]).await;
    attempt_one(&engine).await;
    mailpit.go_down().await;
    for wait in [3 * DAY, Duration::from_mins(5), 2 * DAY] {
        engine.clock.advance(wait);
        assert!(engine.fail_to_deliver().await.contains("mail could not be sent"));
    }
    mailpit.come_back().await;
    engine.deliver_after(Duration::from_mins(5) - MILLISECOND).await;
    assert_eq!(mailpit.mails().await.len(), 0);
    engine.deliver_after(MILLISECOND).await;
    engine.deliver_after(DAY).await;
    assert_eq!(mailpit.mails().await.len(), 1);

    // As if the relay's answer had been lost.
    engine.collection("mails").update_one(doc! {}, doc! { "$set": { "dueAt": engine.clock.now() } }).await.unwrap();
    engine.deliver_due().await;
    let [first, repeat] = <[_; 2]>::try_from(mailpit.mails().await).unwrap();
    assert_eq!(first.text, repeat.text);
    for name in ["X-Once", "Message-Id", "Date"] {
        assert!(first.headers[name].is_array() && first.headers[name] == repeat.headers[name], "{name}");
    }
}

#[tokio::test]
async fn a_mail_that_is_refused_for_good_is_not_tried_again_and_the_others_go_with_the_exact_remedy() {
    let mailpit = Mailpit::with_options(&["--smtp-allowed-recipients", "^owner@"]).await;
    let engine = Engine::configured("shortn", |config| config.mailer = mailer(&mailpit, &[], "X-Once")).await;
    engine.set_role("gone@example.com", Role::Owner).await;
    engine.endpoint(json!({ "url": "https://missing.test/" })).await;
    engine.publish().await;
    engine.deliver_due().await;
    engine.deliver_after(DAY * 3).await;
    let [mail] = <[_; 1]>::try_from(mailpit.mails().await).unwrap();
    assert!(mail.text.contains("The host name does not exist"), "{}", mail.text);
    let still_due = engine.collection("mails").count_documents(doc! { "dueAt": { "$exists": true } }).await.unwrap();
    assert_eq!((engine.count("mails").await, still_due), (2, 0));
}
