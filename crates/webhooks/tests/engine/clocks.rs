//! Processes whose machines disagree about the time. These tests run on the real clock, and a skew of an hour is far
//! more than they would wait.

use carteiro_testkit::Clock;
use carteiro_webhooks::Timing;

use crate::harness::{Engine, HOUR};

const HOUR_MS: i64 = HOUR.as_millis() as i64;

async fn assert_nothing_is_delayed(api_off_by: i64, worker_off_by: i64) {
    let api = Engine::configured("shortn", |config| config.clock = Clock::system_off_by(api_off_by)).await;
    let (receiver, _) = api.endpoint_answering([500, 204]).await;
    let worker = api.another(|config| config.clock = Clock::system_off_by(worker_off_by)).await;
    let _worker = worker.spawn_worker(Timing::default());
    api.publish().await;
    let created_at = receiver.wait_for(2).await[0].json()["createdAt"].clone();
    let (created_at, now) = (created_at.as_str().unwrap().parse().unwrap(), Clock::system().now());
    assert!(now.since(created_at).max(created_at.since(now)) < HOUR / 2, "{created_at}");
}

#[tokio::test]
async fn a_publisher_that_is_ahead_does_not_delay_its_events() {
    assert_nothing_is_delayed(HOUR_MS, 0).await;
}

#[tokio::test]
async fn a_worker_that_is_behind_does_not_delay_them_either() {
    assert_nothing_is_delayed(0, -HOUR_MS).await;
}
