use std::time::Duration;

use carteiro_testkit::{Receiver, authority};
use serde_json::{Value, json};

use crate::harness::{TestApp, column, merged, text};

#[tokio::test]
async fn a_delivery_shows_its_state_at_each_step() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([503, 200]).await;
    let queued = app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    let created_at = app.clock.now();
    let waiting = json!({
        "id": queued["deliveryId"], "eventId": queued["eventId"], "eventType": "webhook.test", "status": "pending",
        "attempts": 0, "httpStatus": null, "errorCode": null, "durationMs": null, "createdAt": created_at,
        "lastAttemptAt": null, "nextAttemptAt": created_at, "trigger": "test", "resolved": false,
    });
    assert_eq!(app.log(&endpoint).await, std::slice::from_ref(&waiting));

    app.deliver_due().await;
    let retrying = app.log(&endpoint).await.remove(0);
    let failure = json!({
        "attempts": 1, "httpStatus": 503, "errorCode": "http_status", "lastAttemptAt": created_at,
        "durationMs": retrying["durationMs"].as_u64().unwrap(), "nextAttemptAt": retrying["nextAttemptAt"],
    });
    assert_eq!(retrying, merged(waiting.clone(), failure));

    app.retry(&endpoint).await;
    let detail = app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200);
    let success = json!({
        "status": "succeeded", "attempts": 2, "httpStatus": 200, "durationMs": detail["durationMs"],
        "lastAttemptAt": retrying["nextAttemptAt"], "nextAttemptAt": null, "body": receiver.received()[0].text(),
        "history": [
            {
                "at": created_at, "httpStatus": 503, "errorCode": "http_status", "errorDetail": null,
                "durationMs": retrying["durationMs"],
            },
            {
                "at": app.clock.now(), "httpStatus": 200, "errorCode": null, "errorDetail": null,
                "durationMs": detail["durationMs"],
            },
        ],
    });
    assert_eq!(detail, merged(waiting, success));
}

#[tokio::test]
async fn the_log_pages_and_filters_over_pending_and_finished_deliveries() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500]).await;
    let subscribe = async |events: Value| app.api.patch(&endpoint, json!({ "events": events })).await.expect(200);
    let send = async |event_type, count, status| {
        receiver.answer([status]);
        let ids = app.operator.publish_many(event_type, count).await;
        app.deliver_due().await;
        ids
    };
    subscribe(json!(["link.created", "link.updated", "link.deleted"])).await;
    let failed = send("link.created", 3, 500).await;
    app.deliver_after(Duration::from_hours(25)).await;
    let cancelled = send("link.deleted", 4, 500).await;
    subscribe(json!(["link.created", "link.updated"])).await;
    app.deliver_after(Duration::from_secs(1)).await;
    let pending = send("link.updated", 5, 500).await;
    let succeeded = send("link.created", 6, 204).await;

    for (filter, expected) in [
        ("", [&failed[..], &cancelled, &pending, &succeeded].concat()),
        ("status=failed", failed.clone()),
        ("status=cancelled", cancelled),
        ("status=pending", pending.clone()),
        ("status=Succeeded", succeeded.clone()),
        ("eventType=link.created", [&failed[..], &succeeded].concat()),
        ("eventType=link.created&status=failed", failed),
        ("eventType=link.moved", vec![]),
        (&format!("eventId={}", pending[2]), vec![pending[2].clone()]),
        (&format!("eventId=%20{}%20", succeeded[0].to_uppercase()), vec![succeeded[0].clone()]),
        (&format!("eventId={}&status=failed", succeeded[0]), vec![]),
    ] {
        let pages = app.api.pages(&format!("{endpoint}/deliveries?limit=4&{filter}")).await;
        assert_eq!(pages.len(), expected.len().div_ceil(4).max(1), "{filter}");
        assert_eq!(column(&pages.concat(), "eventId"), expected.into_iter().rev().collect::<Vec<_>>(), "{filter}");
    }
}

#[tokio::test]
async fn a_redelivery_is_a_new_delivery_of_the_same_bytes() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let event = app.publish().await;
    app.deliver_due().await;
    let original = app.newest_delivery(&endpoint).await;
    app.api.patch(&endpoint, json!({ "events": ["link.deleted"] })).await.expect(200);
    app.clock.advance(Duration::from_hours(1));
    let queued = app.api.send("POST", &format!("{original}/redeliver"), "").await.expect(202);
    app.deliver_due().await;

    let [first, second] = &receiver.received()[..] else { panic!("expected two requests") };
    assert_eq!((&second.body, second.header("Shortn-Event-Id")), (&first.body, event.as_str()));
    assert_eq!(queued, json!({ "deliveryId": second.header("Shortn-Delivery-Id"), "eventId": event }));
    let of_event = app.api.list(&format!("{endpoint}/deliveries?eventId={event}")).await;
    assert_eq!(column(&of_event, "id"), [&text(&queued["deliveryId"]), first.header("Shortn-Delivery-Id")]);
}

#[tokio::test]
async fn a_retry_brings_a_pending_delivery_forward_and_makes_no_second_one() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500, 204]).await;
    app.publish().await;
    app.deliver_due().await;
    let delivery = app.newest_delivery(&endpoint).await;
    let retry = async || app.api.send("POST", &format!("{delivery}/retry"), "").await;
    for _ in 0..2 {
        assert!(delivery.ends_with(&text(&retry().await.expect(202)["deliveryId"])));
    }
    app.deliver_due().await;
    assert_eq!((column(&app.log(&endpoint).await, "status"), receiver.received().len()), (vec!["succeeded".into()], 2));
    app.deliver_after(Duration::from_hours(1)).await;
    assert_eq!(receiver.received().len(), 2);

    assert!(retry().await.refused(409, "conflict").contains("redeliver it"));
    app.api
        .send("POST", &format!("{endpoint}/deliveries/dlv_{}/retry", "0".repeat(32)), "")
        .await
        .refused(404, "not_found");
}

#[tokio::test]
async fn an_attempt_has_its_exact_cause_in_both_spellings_and_for_the_operator() {
    let app = TestApp::start().await;
    let receiver = Receiver::with_identity(&authority().issue(&["other.test"]).unwrap()).await;
    let endpoint = app.api.endpoint(json!({ "url": format!("{}\u{200b}", receiver.url()) })).await;
    assert_eq!(app.api.get(&endpoint).await.expect(200)["url"], receiver.url());
    app.publish().await;
    app.deliver_due().await;
    let delivery = app.newest_delivery(&endpoint).await;
    let causes = [
        app.api.get(&delivery).await.expect(200)["history"][0]["errorDetail"].take(),
        app.api.get(&delivery.replace("/v1", "/v1/organization")).await.expect(200)["history"][0]["error_detail"]
            .take(),
        app.operator.list("/v1/admin/failing-endpoints").await[0]["failure"]["errorDetail"].take(),
    ];
    assert_eq!(causes, ["certificate_wrong_name"; 3]);
}
