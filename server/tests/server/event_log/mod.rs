//! Finding, explaining, replaying and erasing events.

mod audit;
mod erasure;
mod explaining;
mod older_events;
mod replay;
mod responses;
mod retention;
mod search;

use std::time::Duration;

use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use crate::harness::{Deployment, TestApp, column, text};

const SECOND: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_hours(24);
/// What a [`Receiver`] answers with any status but 204.
const ANSWER: &str = "the receiver's own words";

const PROFILES: &str = r#"
[profiles.logged]
extends = "shortn"
environments = ["live", "test"]
retry_waits = ["1m"]
repeat_last_wait = false
disable_on_gone = true
keep_unrouted = true
response_capture = "failures"

[profiles.everything]
extends = "logged"
response_capture = "all"
retention = "7d"
"#;

async fn start(profile: &str) -> TestApp {
    let mut deployment = Deployment::new().await;
    deployment.configure(PROFILES);
    TestApp::on(deployment, profile).await
}

/// Publishes a `link.created`, except as `fields` say otherwise, a second after the last thing that happened.
async fn publish(app: &TestApp, fields: Value) -> String {
    app.clock.advance(SECOND);
    text(&app.operator.try_publish(fields).await.expect(202)["id"])
}

/// A receiver that answers 204, and the path of its endpoint.
async fn listen(app: &TestApp, fields: Value) -> (Receiver, String) {
    let receiver = Receiver::start().await;
    let endpoint = app.api.endpoint(crate::harness::merged(json!({ "url": receiver.url() }), fields)).await;
    (receiver, endpoint)
}

/// Makes both attempts that the profiles above allow.
async fn try_twice(app: &TestApp) {
    app.deliver_due().await;
    app.deliver_after(Duration::from_mins(2)).await;
}

async fn event(app: &TestApp, id: &str) -> Value {
    app.api.get(&format!("/v1/event-log/{id}")).await.expect(200)
}

fn id_of(endpoint: &str) -> &str {
    endpoint.trim_start_matches("/v1/webhooks/")
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

/// The ids of the events that a search finds.
async fn found(app: &TestApp, search: &str) -> Vec<Value> {
    column(&app.api.pages(&format!("/v1/event-log?search={}", escaped(search))).await.concat(), "id")
}

/// The same for the deliveries of one endpoint.
async fn found_in(app: &TestApp, endpoint: &str, search: &str) -> Vec<Value> {
    column(&app.api.pages(&format!("{endpoint}/deliveries?search={}", escaped(search))).await.concat(), "eventId")
}
