//! How hard an endpoint is pressed, and that it cannot hold up another.

use std::time::Duration;

use carteiro_model::Timestamp;
use carteiro_testkit::{Receiver, eventually};
use carteiro_webhooks::Timing;
use serde_json::{Value, json};

use crate::harness::{Api, Deployment, TestApp, WORKSPACE, sorted, text};

/// When each attempt on the endpoint began, in milliseconds.
async fn starts(api: &Api, endpoint: &str) -> Vec<i64> {
    let mut starts = Vec::new();
    for delivery in api.list(&format!("{endpoint}/deliveries?limit=200")).await {
        let detail = api.get(&format!("{endpoint}/deliveries/{}", text(&delivery["id"]))).await.expect(200);
        let start = |attempt: &Value| text(&attempt["at"]).parse::<Timestamp>().unwrap().millis();
        starts.extend(detail["history"].as_array().unwrap().iter().map(start));
    }
    sorted(starts)
}

/// No request ends while a test runs, so nothing that the hanging ones hold is ever given back.
fn endless() -> Timing {
    Timing { request_deadline: Duration::from_hours(1), lease: Duration::from_hours(2), ..Timing::default() }
}

#[tokio::test]
async fn failing_endpoints_keep_to_their_budget_and_one_stray_error_does_not_join_them() {
    let app = TestApp::start().await;
    let (dead, (healthy, _)) = (Receiver::start().await, app.endpoint_answering([500, 204]).await);
    dead.answer([500]);
    for _ in 0..70 {
        app.api.endpoint(json!({ "url": dead.url(), "events": ["link.updated"] })).await;
    }
    app.operator.publish_many("link.updated", 3).await;
    app.publish().await;
    app.deliver_due().await;
    dead.hold(true);
    let large = |event_type| json!({ "type": event_type, "data": { "pad": "x".repeat(250_000) } });
    app.operator.try_publish(large("link.updated")).await.expect(202);
    let _worker = app.spawn_worker(endless());
    let filled = 3 * 70 + (16 << 20) / 250_200;
    dead.wait_for(filled).await;

    app.operator.try_publish(large("link.created")).await.expect(202);
    healthy.wait_for(2).await;
    assert_eq!(dead.count(), filled);
}

#[tokio::test]
async fn endpoints_that_hang_with_more_bytes_than_the_budget_hold_up_nobody() {
    let app = TestApp::start().await;
    let (hanging, (healthy, _)) = (Receiver::start().await, app.endpoint_answering([204]).await);
    hanging.hold(true);
    for _ in 0..40 {
        app.api.endpoint(json!({ "url": hanging.url(), "events": ["link.updated"] })).await;
    }
    for _ in 0..6 {
        app.operator
            .try_publish(json!({ "type": "link.updated", "data": { "pad": "x".repeat(250_000) } }))
            .await
            .expect(202);
    }
    let _worker = app.spawn_worker(endless());
    hanging.wait_for(40).await;
    for _ in 0..10 {
        app.operator.try_publish(json!({ "data": { "pad": "x".repeat(250_000) } })).await.expect(202);
    }
    healthy.wait_for(10).await;
    assert!(hanging.count() <= 2 * 40, "slots were given that were not earned");
}

#[tokio::test]
async fn with_every_lane_taken_an_endpoint_gives_way_when_it_fails_or_has_had_its_turn() {
    for (status, turn) in [(500, Duration::from_hours(1)), (204, Duration::from_millis(100))] {
        let app = TestApp::start().await;
        let (busy, (newcomer, _)) = (Receiver::start().await, app.endpoint_answering([204]).await);
        busy.answer([status]);
        for _ in 0..2 {
            app.api.endpoint(json!({ "url": busy.url(), "events": ["link.updated"], "rateLimit": 1 })).await;
        }
        app.operator.publish_many("link.updated", 1_000).await;
        let _worker = app.spawn_worker(Timing { lanes: 2, turn, linger: Duration::ZERO, ..Timing::default() });
        busy.wait_for(2).await;

        app.publish().await;
        newcomer.wait_for(1).await;
        let so_far = busy.count();
        assert!(so_far < 1_000, "the newcomer waited for a whole backlog");
        busy.wait_for(so_far + 2).await;
    }
}

#[tokio::test]
async fn after_twenty_failures_the_oldest_and_newest_are_probed_in_turn() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500]).await;
    app.operator.publish_many("link.created", 20).await;
    app.deliver_due().await;
    let mut waiting = std::collections::VecDeque::from(app.operator.publish_many("link.created", 30).await);
    let test = text(&app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202)["eventId"]);
    app.deliver_due().await;

    let mut expected = vec![test];
    while !waiting.is_empty() {
        expected.extend(if expected.len() % 2 == 1 { waiting.pop_back() } else { waiting.pop_front() });
    }
    assert_eq!(receiver.event_ids()[20..], expected);

    receiver.answer([204]);
    app.deliver_after(Duration::from_secs(1)).await;
    assert_eq!(app.api.list(&format!("{endpoint}/deliveries?status=succeeded&limit=200")).await.len(), 51);
}

#[tokio::test]
async fn probes_are_a_second_apart_even_across_a_restart() {
    let deployment = Deployment::new().await;
    let ((_api, api), (worker, _)) = tokio::join!(deployment.serve("api"), deployment.serve("worker"));
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    let receiver = Receiver::start().await;
    receiver.answer([500]);
    let endpoint = api.endpoint(json!({ "url": receiver.url(), "maxConcurrency": 1 })).await;
    api.publish_many("link.created", 30).await;
    receiver.wait_for(22).await;
    let (successor, _) = deployment.serve("worker").await;
    worker.stop().await;
    receiver.wait_for(receiver.count() + 2).await;
    successor.stop().await;
    let probes = starts(&api, &endpoint).await.split_off(19);
    assert!(probes[probes.len() - 1] - probes[0] >= (probes.len() as i64 - 1) * 1_000 - 500, "{probes:?}");
}

#[tokio::test]
async fn a_rate_limit_holds_across_workers() {
    let deployment = Deployment::new().await;
    let ((first, api), (_second, other_api)) = tokio::join!(deployment.serve("all"), deployment.serve("all"));
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    let receiver = Receiver::start().await;
    let endpoint = api.endpoint(json!({ "url": receiver.url(), "rateLimit": 10 })).await;
    tokio::join!(api.publish_many("link.created", 20), other_api.publish_many("link.created", 20));
    receiver.wait_for(15).await;
    first.stop().await;
    eventually("every delivery", async || deployment.count("deliveries").await == 40).await;
    let starts = starts(&other_api, &endpoint).await;
    assert!(starts.len() == 40 && starts[39] - starts[0] >= 3_500, "{starts:?}");
}

#[tokio::test]
async fn a_workspace_with_a_backlog_does_not_keep_another_from_fan_out() {
    let app = TestApp::with_profile("userkit").await;
    let receiver = Receiver::start().await;
    app.api.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    app.other_workspace("other", "userkit").await.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    for _ in 0..3 {
        app.operator.publish_many("member.removed", 1_000).await;
    }
    app.operator.try_publish(json!({ "workspaceId": "other", "type": "member.invited" })).await.expect(202);
    app.deliver_due().await;
    let last_published = receiver.received().into_iter().find(|request| request.json()["type"] == "member.invited");
    assert!(last_published.unwrap().json()["sequence"].as_u64().unwrap() <= 2_001);
}

#[tokio::test]
async fn retry_after_lengthens_a_wait_up_to_the_profiles_longest() {
    let app = TestApp::start().await;
    let in_ten_minutes = app.clock.now() + Duration::from_mins(10);
    let date = httpdate::fmt_http_date(std::time::UNIX_EPOCH + in_ten_minutes.since(Timestamp::EPOCH));
    for (status, asked, seconds) in [
        (429, "120", 120..=120),
        (503, date.as_str(), 599..=600),
        (503, "99999999999999999999999", 3_600..=3_600),
        (429, "0", 0..=1),
        (429, "-5", 0..=1),
        (500, "120", 0..=1),
    ] {
        let (receiver, endpoint) = app.endpoint_answering([status]).await;
        receiver.send_retry_after(asked);
        app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
        app.deliver_due().await;
        let wait =
            text(&app.log(&endpoint).await[0]["nextAttemptAt"]).parse::<Timestamp>().unwrap().since(app.clock.now());
        assert!(seconds.contains(&wait.as_secs()) && wait.as_millis() >= 900, "{status} with {asked}: {wait:?}");
    }
}
