//! What is sent when, and what switching ordering on and off does.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use bson::doc;
use carteiro_testkit::{Answer, Receiver, eventually};
use carteiro_webhooks::Timing;
use serde_json::{Value, json};

use super::{RETRY, insert_row, listen, numbers, publish, start};
use crate::{
    harness::{TestApp, WORKSPACE, column, sorted},
    indexes::assert_all_used_an_index,
};

/// Publishes an event for each subject and number, in that order.
pub async fn publish_about(app: &TestApp, events: impl IntoIterator<Item = (&str, u64)>) {
    app.clock.advance(Duration::from_millis(1));
    let event = |(id, n)| json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "id": id, "n": n } });
    let events: Vec<Value> = events.into_iter().map(event).collect();
    for part in events.chunks(1_000) {
        app.operator.post("/v1/events/batch", json!({ "events": part })).await.expect(202);
    }
}

/// The receiver refuses the events that have these numbers, and accepts the rest.
pub fn refuse(receiver: &Receiver, refused: impl IntoIterator<Item = u64>) {
    let refused = HashSet::<_>::from_iter(refused);
    receiver.answer_with(move |request| {
        Answer::Status(if request.json()["data"]["n"].as_u64().is_some_and(|n| refused.contains(&n)) {
            500
        } else {
            204
        })
    });
}

#[tokio::test]
async fn a_failure_holds_back_its_subject_until_it_succeeds_or_runs_out_of_attempts() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "ordering": "subject" })).await;
    refuse(&receiver, [1, 4]);
    publish_about(&app, [("a", 1), ("a", 2), ("b", 3), ("c", 4), ("c", 5)]).await;
    publish(&app, json!({ "data": { "n": 6 }, "aggregate": { "type": "link", "id": "a" } })).await;
    publish(&app, json!({ "data": { "n": 7 } })).await;
    app.deliver_due().await;
    assert_eq!(sorted(numbers(&receiver)), [1, 3, 4, 7]);

    refuse(&receiver, [4]);
    publish_about(&app, [("a", 8)]).await;
    app.deliver_after(RETRY).await;
    assert_eq!(Vec::from_iter(numbers(&receiver).split_off(4).into_iter().filter(|n| *n != 4)), [1, 2, 6, 8]);
    app.deliver_after(RETRY).await;
    assert_eq!(numbers(&receiver)[9..], [4, 5]);
    assert_eq!(app.api.list(&format!("{endpoint}/deliveries?status=failed")).await.len(), 1);
    assert_eq!([app.count("queue").await, app.count("reminders").await], [0, 0]);
}

#[tokio::test]
async fn strict_order_is_commit_order_across_rest_and_the_outbox_under_any_profile() {
    for keys in ["", "body = { sequence = 'sequence', data = 'data' }"] {
        let app = start(keys).await;
        let (receiver, _) = listen(&app, json!({ "ordering": "strict" })).await;
        let (unordered, _) = listen(&app, json!({})).await;
        // With no sweep, only a wake-up for a later event can bring a row of the outbox along.
        let _worker = app.spawn_worker(Timing { sweep: Duration::from_hours(1), ..Timing::default() });
        for n in (0..120).step_by(12) {
            insert_row(&app, json!({ "n": n }), doc! {}).await;
            tokio::time::sleep(carteiro_store::CACHE_LIFETIME).await;
            publish(&app, json!({ "data": { "n": n + 1 }, "idempotencyKey": n.to_string() })).await;
            publish_about(&app, (n + 2..n + 12).map(|n| (["a", "b"][n as usize % 2], n))).await;
        }
        receiver.wait_for(120).await;
        assert_eq!(numbers(&receiver), Vec::from_iter(0..120), "{keys}");
        unordered.wait_for(120).await;
    }
}

#[tokio::test]
async fn one_subject_goes_one_at_a_time_and_different_ones_side_by_side() {
    let app = start("").await;
    let (receiver, _) = listen(&app, json!({ "ordering": "subject" })).await;
    receiver.hold(true);
    publish_about(&app, [("a", 1), ("a", 2), ("a", 3), ("b", 4)]).await;
    let delivering = tokio::spawn(app.deliver_due());
    receiver.wait_for(2).await;
    assert_eq!(sorted(numbers(&receiver)), [1, 4]);
    receiver.hold(false);
    delivering.await.unwrap();
    assert_eq!(numbers(&receiver)[2..], [2, 3]);
}

#[tokio::test]
async fn many_subjects_keep_their_order_through_failures_and_past_what_fits_in_memory() {
    let app = start("").await;
    let (receiver, _) = listen(&app, json!({ "ordering": "subject" })).await;
    let accepted = Arc::new(Mutex::new(HashMap::<String, Vec<u64>>::new()));
    let (kept, mut seen) = (accepted.clone(), HashSet::new());
    receiver.answer_with(move |request| {
        let data = &request.json()["data"];
        let n = data["n"].as_u64().unwrap();
        if n % 701 == 0 && seen.insert(n) {
            return Answer::Status(500);
        }
        kept.lock().unwrap().entry(data["id"].to_string()).or_default().push(n);
        Answer::Status(204)
    });
    let subjects = Vec::from_iter((0..150).map(|subject| subject.to_string()));
    let subject_of = |n: u64| if n.is_multiple_of(20) { "busy" } else { &subjects[n as usize % 150] };
    publish_about(&app, (0..3_000).map(|n| (subject_of(n), n))).await;
    app.deliver_due().await;
    app.deliver_after(RETRY).await;
    let accepted = accepted.lock().unwrap().clone();
    assert!(accepted.values().all(|numbers| numbers.is_sorted_by(|a, b| a < b)));
    assert_eq!(accepted.values().map(Vec::len).sum::<usize>(), 3_000);
    assert_eq!([app.count("queue").await, app.count("reminders").await], [0, 0]);
}

#[tokio::test]
async fn what_waits_behind_a_stuck_subject_is_never_read_again() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "ordering": "subject" })).await;
    refuse(&receiver, [0]);
    publish_about(&app, (0..3_000).map(|n| ("stuck", n))).await;
    app.deliver_due().await;

    app.start_profiling().await;
    publish_about(&app, [("stuck", 3_000), ("other", 3_001)]).await;
    app.deliver_due().await;
    app.stop_profiling().await;
    let profile = app.collection("system.profile");
    let widest = profile.find_one(doc! {}).sort(doc! { "keysExamined": -1 }).await.unwrap().unwrap();
    assert!(widest.get_i32("keysExamined").unwrap() < 30, "{widest}");
    assert_eq!(numbers(&receiver), [0, 3_001]);
    assert_eq!(column(&app.api.list(&format!("{endpoint}/blocking-deliveries")).await, "waiting"), [1_000]);
}

#[tokio::test]
async fn every_query_of_ordering_uses_an_index() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "ordering": "subject" })).await;
    let (neighbour, _) = listen(&app, json!({ "ordering": "subject", "events": ["link.updated"] })).await;
    neighbour.answer([500]);
    let event = |n| json!({ "workspaceId": WORKSPACE, "type": "link.updated", "data": { "id": format!("{}", n % 2) } });
    app.operator.post("/v1/events/batch", json!({ "events": Vec::from_iter((0..200).map(event)) })).await.expect(202);
    app.deliver_due().await;

    app.start_profiling().await;
    refuse(&receiver, [1]);
    publish_about(&app, [("a", 1), ("a", 2), ("b", 3)]).await;
    app.deliver_due().await;
    super::blocking::act_on_first(&app, &endpoint, "skip").await.expect(200);
    app.deliver_due().await;
    assert_all_used_an_index(&app).await;
    assert_eq!(sorted(numbers(&receiver)), [1, 2, 3]);
}

#[tokio::test]
async fn a_retry_that_hangs_takes_no_slot_from_other_subjects() {
    let app = start("").await;
    let (receiver, _) = listen(&app, json!({ "ordering": "subject" })).await;
    receiver.answer([500]);
    publish_about(&app, [("a", 1), ("b", 2)]).await;
    app.deliver_due().await;
    receiver.answer_with(|request| if request.json()["data"]["n"] == 3 { Answer::Status(204) } else { Answer::Never });
    app.workers_were_up_until(app.clock.now() + RETRY).await;
    app.clock.advance(RETRY);
    let hour = Duration::from_hours(1);
    let _worker = app.spawn_worker(Timing { request_deadline: hour, lease: hour * 2, ..Timing::default() });
    receiver.wait_for(4).await;
    publish_about(&app, [("c", 3)]).await;
    eventually("the other subject", async || receiver.answered() == 3).await;
}

#[tokio::test]
async fn a_probe_reaches_the_newest_subject_past_many_that_are_refused() {
    let app = start("").await;
    let (receiver, _) = listen(&app, json!({ "ordering": "subject" })).await;
    refuse(&receiver, 0..600);
    let subjects = Vec::from_iter((0..=600).map(|subject| subject.to_string()));
    // The very newest is of a subject that is refused.
    publish_about(&app, subjects.iter().map(String::as_str).zip(0..).chain([("0", 601)])).await;
    app.deliver_due().await;
    assert!(numbers(&receiver).iter().position(|n| *n == 600).unwrap() < 30);
    assert_eq!(sorted(numbers(&receiver)), Vec::from_iter(0..=600));
}

#[tokio::test]
async fn switching_it_on_leaves_the_backlog_unordered_and_switching_it_off_lets_everything_go() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({})).await;
    refuse(&receiver, [1, 3]);
    publish_about(&app, [("a", 1)]).await;
    app.deliver_due().await;
    app.api.patch(&endpoint, json!({ "ordering": "subject" })).await.expect(200);
    publish_about(&app, (2..1_500).map(|n| ("a", n))).await;
    app.deliver_due().await;
    assert_eq!(numbers(&receiver), [1, 2, 3]);

    app.api.patch(&endpoint, json!({ "ordering": "none" })).await.expect(200);
    app.deliver_due().await;
    assert_eq!(sorted(numbers(&receiver)), Vec::from_iter(1..1_500));
    refuse(&receiver, []);
    app.deliver_after(RETRY).await;
    assert_eq!(sorted(numbers(&receiver).split_off(1_499)), [1, 3]);
    assert_eq!([app.count("queue").await, app.count("reminders").await], [0, 0]);
}
