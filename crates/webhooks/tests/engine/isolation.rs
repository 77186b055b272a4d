//! How many requests an endpoint gets, and that it cannot hold up another.

use std::time::Duration;

use bson::doc;
use carteiro_model::Timestamp;
use carteiro_testkit::Receiver;
use carteiro_webhooks::Timing;
use serde_json::json;

use crate::harness::{Engine, refusal_code, text};

/// No request ends while a test runs, so nothing that the hanging ones hold is ever given back.
fn endless() -> Timing {
    Timing { request_deadline: Duration::from_hours(1), lease: Duration::from_hours(2), ..Timing::default() }
}

#[tokio::test]
async fn endpoints_that_hang_with_more_bytes_than_the_budget_hold_up_nobody() {
    let engine = Engine::start().await;
    let (hanging, (healthy, _)) = (Receiver::start().await, engine.endpoint_answering([204]).await);
    hanging.hold(true);
    for _ in 0..40 {
        engine.endpoint(json!({ "url": hanging.url(), "events": ["link.updated"] })).await;
    }
    for _ in 0..6 {
        engine.publish_with(json!({ "type": "link.updated", "data": { "pad": "x".repeat(250_000) } })).await;
    }
    let _worker = engine.spawn_worker(endless());
    hanging.wait_for(40).await;
    for _ in 0..10 {
        engine.publish_with(json!({ "data": { "pad": "x".repeat(250_000) } })).await;
    }
    healthy.wait_for(10).await;
    assert!(hanging.count() <= 2 * 40, "slots were given that were not earned");
}

#[tokio::test]
async fn with_no_room_for_more_an_endpoint_gives_way_when_it_fails_or_has_had_its_turn() {
    for (status, turn) in [(500, Duration::from_hours(1)), (204, Duration::from_millis(100))] {
        let engine = Engine::start().await;
        let (busy, (newcomer, _)) = (Receiver::start().await, engine.endpoint_answering([204]).await);
        busy.answer([status]);
        for _ in 0..2 {
            engine.endpoint(json!({ "url": busy.url(), "events": ["link.updated"], "rateLimit": 1 })).await;
        }
        engine.publish_many("link.updated", 1_000).await;
        let _worker = engine.spawn_worker(Timing { lanes: 2, turn, linger: Duration::ZERO, ..Timing::default() });
        busy.wait_for(2).await;

        engine.publish().await;
        newcomer.wait_for(1).await;
        let so_far = busy.count();
        assert!(so_far < 1_000, "the newcomer waited for a whole backlog");
        busy.wait_for(so_far + 2).await;
    }
}

#[tokio::test]
async fn after_twenty_failures_the_oldest_and_newest_are_probed_in_turn() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500]).await;
    engine.publish_many("link.created", 20).await;
    engine.deliver_due().await;
    let mut waiting = std::collections::VecDeque::from(engine.publish_many("link.created", 30).await);
    let test = text(&engine.send_test(endpoint).await["eventId"]);
    engine.deliver_due().await;

    let mut expected = vec![test];
    while !waiting.is_empty() {
        expected.extend(if expected.len() % 2 == 1 { waiting.pop_back() } else { waiting.pop_front() });
    }
    assert_eq!(receiver.event_ids()[20..], expected);

    receiver.answer([204]);
    engine.deliver_after(Duration::from_secs(1)).await;
    assert_eq!(engine.with_status(endpoint, "succeeded").await.len(), 51);
}

#[tokio::test]
async fn a_workspace_with_a_backlog_does_not_keep_another_from_fan_out() {
    let engine = Engine::with_profile("userkit").await;
    let receiver = Receiver::start().await;
    engine.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    engine.put_workspace("other", json!({ "profile": "userkit" })).await;
    engine.create_in("other", json!({ "url": receiver.url(), "events": [] })).await;
    for _ in 0..3 {
        engine.publish_many("member.removed", 1_000).await;
    }
    engine.publish_with(json!({ "workspaceId": "other", "type": "member.invited" })).await;
    engine.deliver_due().await;
    let last_published = receiver.received().into_iter().find(|request| request.json()["type"] == "member.invited");
    assert!(last_published.unwrap().json()["sequence"].as_u64().unwrap() <= 2_001);
}

#[tokio::test]
async fn another_workspaces_test_does_not_make_fan_out_start_again() {
    let engine = Engine::with_profile("userkit").await;
    let (receiver, endpoint) = engine.subscriber(&[]).await;
    engine.put_workspace("other", json!({ "profile": "userkit" })).await;
    engine.create_in("other", json!({ "url": receiver.url(), "events": [] })).await;
    engine.publish_with(json!({ "workspaceId": "other", "type": "member.invited" })).await;
    let (worker, proxy) = engine.behind_a_proxy().await;
    let taking_numbers = proxy.hold_next("findAndModify", "counters");
    let test_meanwhile = async {
        let _held = taking_numbers.await;
        engine.send_test(endpoint).await;
        engine.start_profiling().await;
    };
    tokio::join!(worker.deliver_due(), test_meanwhile);
    let takes = engine.collection("system.profile").count_documents(doc! { "command.findAndModify": "counters" }).await;
    assert_eq!((takes.unwrap(), receiver.count()), (1, 2));

    engine.change(endpoint, json!({ "enabled": false })).await;
    assert_eq!(refusal_code(engine.try_test(endpoint).await), "endpoint_disabled");
    let counter = engine.collection("counters").find_one(doc! {}).await.unwrap().unwrap();
    assert_eq!(counter.get_i64("last").unwrap(), 2, "a test that is refused takes no number");
}

#[tokio::test]
async fn retry_after_lengthens_a_wait_up_to_the_profiles_longest() {
    let engine = Engine::start().await;
    let in_ten_minutes = engine.clock.now() + Duration::from_mins(10);
    let date = httpdate::fmt_http_date(std::time::UNIX_EPOCH + in_ten_minutes.since(Timestamp::EPOCH));
    for (status, asked, seconds) in [
        (429, "120", 120..=120),
        (503, date.as_str(), 599..=600),
        (503, "99999999999999999999999", 3_600..=3_600),
        (429, "0", 0..=1),
        (429, "-5", 0..=1),
        (500, "120", 0..=1),
    ] {
        let (receiver, endpoint) = engine.endpoint_answering([status]).await;
        receiver.send_retry_after(asked);
        engine.send_test(endpoint).await;
        engine.deliver_due().await;
        let wait = text(&engine.log(endpoint).await[0]["nextAttemptAt"])
            .parse::<Timestamp>()
            .unwrap()
            .since(engine.clock.now());
        assert!(seconds.contains(&wait.as_secs()) && wait.as_millis() >= 900, "{status} with {asked}: {wait:?}");
    }
}
