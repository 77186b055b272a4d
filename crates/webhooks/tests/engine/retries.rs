use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Engine, column};

#[tokio::test]
async fn each_attempt_has_the_same_body_and_ids_and_is_logged() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500, 302, 204]).await;
    let event = engine.publish().await;
    engine.deliver_due().await;
    while engine.retry(endpoint).await.is_some() {}

    let requests = receiver.received();
    assert_eq!(receiver.event_ids(), [event.as_str(); 3]);
    for request in &requests {
        assert_eq!((request.path.as_str(), &request.body), ("/hook", &requests[0].body));
        assert_eq!(request.header("Shortn-Delivery-Id"), requests[0].header("Shortn-Delivery-Id"));
    }
    assert_ne!(requests[0].header("Shortn-Signature"), requests[2].header("Shortn-Signature"));

    let delivery = engine.newest(endpoint).await;
    let history = delivery["history"].as_array().unwrap();
    assert_eq!([&delivery["status"], &delivery["attempts"]], [&json!("succeeded"), &json!(3)]);
    assert_eq!(column(history, "httpStatus"), [500, 302, 204]);
    assert_eq!(column(history, "errorCode"), [json!("http_status"), json!("redirect"), Value::Null]);
    assert_eq!(engine.collections_holding("the receiver's own words").await, [""; 0]);
}

#[tokio::test]
async fn a_retry_is_not_made_before_its_time() {
    let engine = Engine::start().await;
    let (receiver, _) = engine.endpoint_answering([500]).await;
    engine.publish().await;
    engine.deliver_due().await;
    engine.deliver_after(Duration::from_millis(899)).await;
    assert_eq!(receiver.count(), 1);
    engine.deliver_after(Duration::from_millis(101)).await;
    assert_eq!(receiver.count(), 2);
}

#[tokio::test]
async fn the_waits_double_from_a_second_to_an_hour_and_end_within_a_day() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([503]).await;
    engine.publish().await;
    engine.deliver_due().await;
    let mut waits = Vec::new();
    while let Some(wait) = engine.retry(endpoint).await {
        waits.push(wait);
    }

    let listed = |index: usize| Duration::from_secs((1 << index.min(12)).min(3_600));
    for (index, wait) in waits.iter().enumerate() {
        assert!((listed(index) * 9 / 10..=listed(index)).contains(wait), "wait {index} was {wait:?}");
    }
    assert!(waits.iter().enumerate().any(|(index, wait)| *wait < listed(index)), "there is no jitter");
    let total: Duration = waits.iter().sum();
    assert!((Duration::from_hours(23)..=Duration::from_hours(24)).contains(&total), "{total:?}");

    engine.deliver_after(Duration::from_hours(48)).await;
    let delivery = &engine.log(endpoint).await[0];
    assert_eq!([&delivery["status"], &delivery["errorCode"]], ["failed", "http_status"]);
    assert_eq!((receiver.count(), &delivery["attempts"]), (waits.len() + 1, &json!(waits.len() + 1)));
}

#[tokio::test]
async fn no_attempt_is_made_more_than_a_day_after_the_first() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([500, 204]).await;
    engine.publish().await;
    engine.deliver_due().await;
    engine.deliver_after(Duration::from_hours(24) + Duration::from_millis(1)).await;
    let delivery = &engine.log(endpoint).await[0];
    assert_eq!([&delivery["status"], &delivery["errorCode"]], ["failed", "retry_window_expired"]);
    assert_eq!(receiver.count(), 1);
}

#[tokio::test]
async fn a_dns_failure_is_retried() {
    let engine = Engine::start().await;
    let receiver = carteiro_testkit::Receiver::start().await;
    let endpoint = engine.endpoint(json!({ "url": format!("https://hooks.test:{}/", receiver.port) })).await;
    engine.publish().await;
    engine.deliver_due().await;
    engine.names.set("hooks.test", &["127.0.0.1"]);
    engine.retry(endpoint).await.unwrap();
    let delivery = engine.newest(endpoint).await;
    assert_eq!(column(delivery["history"].as_array().unwrap(), "errorCode"), [json!("dns"), Value::Null]);
}
