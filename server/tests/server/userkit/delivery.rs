//! What a receiver sees, and what follows when it fails.

use std::time::Duration;

use bson::doc;
use carteiro_model::Role;
use serde_json::{Value, json};

use super::{Listener, Organization};
use crate::{
    harness::{TestApp, WORKSPACE, column, text},
    sending::is_signed_with,
};

const WAITS: [u64; 12] = [30, 60, 120, 240, 480, 960, 1_920, 3_840, 7_680, 15_360, 21_600, 21_600];

impl Organization {
    async fn publish_one(&self) -> String {
        let id = self.operator.publish_many("contact.identified", 1).await.remove(0);
        self.deliver_due().await;
        id
    }

    /// Makes each retry of the newest delivery when it is due, and returns the waits.
    async fn retry_to_the_end(&self) -> Vec<Duration> {
        let mut waits = Vec::new();
        while let Some(wait) = self.retry(&self.live.path.replace("/organization", "")).await {
            waits.push(wait);
        }
        waits
    }

    async fn exhaust(&self, deliveries: usize) {
        self.live.receiver.answer([503]);
        for _ in 0..deliveries {
            self.publish_one().await;
            assert_eq!(self.retry_to_the_end().await.len(), 12);
        }
    }

    async fn disabled_reason(&self) -> Value {
        self.api.get(&self.live.path).await.expect(200)["disabled_reason"].clone()
    }
}

#[tokio::test]
async fn a_delivery_has_the_envelope_and_four_headers() {
    let app = Organization::start().await;
    let event = json!({
        "workspaceId": WORKSPACE, "type": "contact.merged", "environment": "live",
        "aggregate": { "type": "contact", "id": "c1" }, "data": { "into": "c2" },
    });
    let id = text(&app.operator.post("/v1/events", event).await.expect(202)["id"]);
    app.deliver_due().await;

    let request = &app.live.receiver.received()[0];
    let facts = r#""type":"contact.merged","sequence":1,"environment":"live","aggregate":{"type":"contact","id":"c1"}"#;
    let expected = format!(r#"{{"id":"{id}",{facts},"data":{{"into":"c2"}},"occurred_at":"{}"}}"#, app.clock.now());
    assert_eq!((request.text(), &id[..4]), (expected.as_str(), "evt_"));
    let delivery = text(&app.api.list(&format!("{}/deliveries", app.live.path)).await[0]["id"]);
    let headers = ["Event-Id", "Delivery-Id", "Sequence"].map(|name| request.header(&format!("UserKit-{name}")));
    assert_eq!(headers, [&id, &delivery, "1"]);
    assert!(is_signed_with(request, "UserKit", &app.live.secret));
}

#[tokio::test]
async fn there_are_thirteen_attempts_at_the_listed_waits_less_jitter() {
    let app = Organization::start().await;
    app.live.receiver.answer([500]);
    app.publish_one().await;
    let waits = app.retry_to_the_end().await;

    let listed = WAITS.map(Duration::from_secs);
    assert_eq!((waits.len(), app.live.receiver.count()), (12, 13));
    assert!(waits.iter().zip(listed).all(|(wait, listed)| (listed * 9 / 10..=listed).contains(wait)), "{waits:?}");
    assert_ne!(waits, listed, "there is no jitter");
    app.deliver_after(Duration::from_hours(48)).await;
    let delivery = &app.api.list(&format!("{}/deliveries", app.live.path)).await[0];
    assert_eq!(json!([delivery["status"], delivery["attempts"], delivery["http_status"]]), json!(["failed", 13, 500]));
    assert_eq!(app.live.receiver.count(), 13);
}

#[tokio::test]
async fn five_exhausted_in_a_row_switch_it_off_and_a_success_or_enabling_starts_the_count_again() {
    let (app, mailpit) = TestApp::with_profile("userkit").await.with_mail().await;
    app.set_role(WORKSPACE, "second@example.com", Role::Owner).await;
    app.set_role(WORKSPACE, "admin@example.com", Role::Admin).await;
    let app = Organization::of(app).await;
    let bystander = Listener::register(&app.api, json!({})).await;

    app.exhaust(4).await;
    app.live.receiver.answer([204]);
    app.publish_one().await;
    app.exhaust(4).await;
    assert_eq!((app.disabled_reason().await, mailpit.mails().await.len()), (Value::Null, 0));

    app.exhaust(1).await;
    assert_eq!(app.disabled_reason().await, "exhausted");
    let mailed: Vec<_> = mailpit.mails().await.into_iter().map(|mail| mail.to).collect();
    assert_eq!(mailed, ["owner@example.com", "second@example.com"]);
    app.publish_one().await;
    let log = app.api.list(&format!("{}/deliveries", app.live.path)).await;
    assert_eq!(column(&log, "status"), [vec!["failed"; 5], vec!["succeeded"], vec!["failed"; 4]].concat());

    app.api.patch(&app.live.path, json!({ "enabled": true })).await.expect(200);
    app.exhaust(4).await;
    assert_eq!(app.disabled_reason().await, Value::Null);
    app.exhaust(1).await;
    assert_eq!(app.disabled_reason().await, "exhausted");

    let recorded = app.collection("events").count_documents(doc! { "type": "webhook.endpoint_disabled" }).await;
    assert_eq!(recorded.unwrap(), 2);
    assert_eq!(bystander.types(), ["contact.identified"; 16]);
    assert!(app.live.types().iter().all(|name| name == "contact.identified"));
}

#[tokio::test]
async fn a_rotation_takes_hold_at_the_next_attempt_with_no_overlap() {
    let app = Organization::start().await;
    let (secret, old) = (format!("{}/secret", app.live.path), &app.live.secret);
    assert_eq!(app.api.get(&secret).await.expect(200), json!({ "secret": old }));
    app.live.receiver.answer([500, 204]);
    app.publish_one().await;
    let new = app.api.post(&format!("{secret}/rotate"), json!({})).await.expect(200);
    assert_eq!(app.api.get(&secret).await.expect(200), new);
    app.retry_to_the_end().await;

    let signed = |secret| app.live.receiver.received().iter().map(|it| is_signed_with(it, "UserKit", secret)).collect();
    let signed: [Vec<_>; 2] = [signed(old), signed(&new["secret"])];
    assert_eq!(signed, [[true, false], [false, true]]);
}

#[tokio::test]
async fn a_replay_is_the_same_bytes_and_event_under_a_new_delivery_id() {
    let app = Organization::start().await;
    let event = app.publish_one().await;
    let first = &app.live.receiver.received()[0];
    app.clock.advance(Duration::from_hours(29 * 24));
    let replay = format!("{}/deliveries/{}/replay", app.live.path, first.header("UserKit-Delivery-Id"));
    let queued = app.api.post(&replay, json!({})).await.expect(202);
    assert_eq!(app.live.receiver.count(), 1);
    app.deliver_due().await;

    let second = &app.live.receiver.received()[1];
    assert_eq!(queued, json!({ "delivery_id": second.header("UserKit-Delivery-Id"), "event_id": event }));
    assert_ne!(first.header("UserKit-Delivery-Id"), second.header("UserKit-Delivery-Id"));
    for header in ["UserKit-Event-Id", "UserKit-Sequence"] {
        assert_eq!(first.header(header), second.header(header));
    }
    assert!(first.body == second.body && is_signed_with(second, "UserKit", &app.live.secret));
}

#[tokio::test]
async fn a_test_goes_to_its_endpoint_alone_whatever_that_subscribes_to() {
    let app = Organization::start().await;
    let test =
        Listener::register(&app.api, json!({ "environment": "test", "subscribed_events": ["contact.merged"] })).await;
    let queued = app.api.post(&format!("{}/test", test.path), json!({})).await.expect(202);
    assert_eq!(app.heard().await, [""; 0]);
    let expected = json!({
        "id": queued["event_id"], "type": "webhook.test", "sequence": 1, "environment": "test", "aggregate": null,
        "data": {}, "occurred_at": app.clock.now(),
    });
    assert_eq!(test.events(), [expected]);
}
