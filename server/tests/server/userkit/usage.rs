use std::time::Duration;

use carteiro_testkit::eventually;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Organization;
use crate::harness::{WORKSPACE, text};

impl Organization {
    async fn set_limit(&self, limit: Value) {
        self.operator.put_workspace(WORKSPACE, json!({ "contactLimit": limit })).await.expect(200);
    }

    async fn live_contacts(&self, count: usize) -> Vec<String> {
        join_all((0..count).map(|_| self.api.contact("live"))).await
    }

    async fn sign_in_together(&self, contacts: &[String]) {
        let sign_in = async |contact: &String| {
            // On a busy machine one of them can run out of time, and is then to try again with the same key.
            let api = self.api.with("Idempotency-Key", &rand::random::<u64>().to_string());
            eventually("a sign-in", async || api.sign_in(contact).await.is_settled(201)).await;
        };
        join_all(contacts.iter().map(sign_in)).await;
    }

    /// The active contacts, and the thresholds announced so far.
    async fn usage(&self) -> Value {
        self.deliver_due().await;
        let thresholds = self.live.events().into_iter().filter_map(|event| event["data"]["threshold"].as_i64());
        json!([self.api.get("/v1/contacts/usage").await.expect(200)["active_contacts"], thresholds.collect::<Vec<_>>()])
    }
}

#[tokio::test]
async fn twenty_sign_ins_at_once_that_cross_a_threshold_announce_it_once() {
    let app = Organization::start().await;
    app.set_limit(json!(24)).await;
    let contacts = app.live_contacts(30).await;
    app.sign_in_together(&contacts[..3]).await;
    app.sign_in_together(&contacts[3..23]).await;
    assert_eq!(app.usage().await, json!([23, [80]]));
    app.sign_in_together(&contacts[10..]).await;
    assert_eq!(app.usage().await, json!([30, [80, 100]]));
}

#[tokio::test]
async fn each_live_contact_counts_once_a_month() {
    let app = Organization::start().await;
    app.set_limit(json!(5)).await;
    let contacts = app.live_contacts(5).await;
    app.sign_in_together(&[&contacts[..3], &contacts[..3], &[app.api.contact("test").await]].concat()).await;
    assert_eq!(app.usage().await, json!([3, []]));
    app.sign_in_together(&contacts[3..4]).await;
    assert_eq!(app.usage().await, json!([4, [80]]));

    let today = app.clock.now().calendar();
    let days_left = today.month().length(today.year()) - today.day();
    let (hour, minute, second, milli) = today.to_hms_milli();
    let gone = Duration::from_secs(u64::from(hour) * 3_600 + u64::from(minute) * 60 + u64::from(second))
        + Duration::from_millis(milli.into());
    app.clock.advance(Duration::from_hours(24 * (u64::from(days_left) + 1)) - gone - Duration::from_millis(1));
    app.sign_in_together(&contacts).await;
    assert_eq!(app.usage().await, json!([5, [80, 100]]));

    app.clock.advance(Duration::from_millis(1));
    let usage = app.api.get("/v1/contacts/usage").await.expect(200);
    assert_eq!(usage, json!({ "month": usage["month"], "active_contacts": 0, "contact_limit": 5 }));
    assert_eq!(format!("{}-01T00:00:00.000Z", text(&usage["month"])), app.clock.now().to_string());
    app.sign_in_together(&contacts[..4]).await;
    assert_eq!(app.usage().await, json!([4, [80, 100, 80]]));
}

#[tokio::test]
async fn a_limit_set_later_counts_the_whole_month_and_a_raised_one_repeats_nothing() {
    let app = Organization::start().await;
    let contacts = app.live_contacts(8).await;
    app.sign_in_together(&contacts[..3]).await;
    assert_eq!(app.usage().await, json!([3, []]));
    app.set_limit(json!(5)).await;
    app.sign_in_together(&contacts[3..4]).await;
    app.set_limit(json!(10)).await;
    app.sign_in_together(&contacts[4..]).await;
    assert_eq!(app.usage().await, json!([8, [80]]));
}

#[tokio::test]
async fn two_contacts_that_were_merged_count_as_one() {
    let app = Organization::start().await;
    let contacts = app.live_contacts(3).await;
    app.sign_in_together(&contacts[..2]).await;
    app.api.merge(&contacts[0], &contacts[1]).await.expect(200);
    app.api.merge(&contacts[1], &contacts[2]).await.expect(200);
    app.sign_in_together(&contacts[2..]).await;
    assert_eq!(app.usage().await, json!([1, []]));
}
