//! What an endpoint can ask for: channels, a filter, a template, an order and credentials. Also the egress proxy.

mod auth;
mod blocking;
mod fields;
mod forms;
mod ordering;
mod preview;
mod proxy;
mod selection;
mod templates;
mod tls;

use std::time::Duration;

use bson::{Document, Timestamp, doc};
use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use crate::harness::{TestApp, WORKSPACE, merged, text};

/// Longer than any one wait between attempts.
const RETRY: Duration = Duration::from_mins(2);

/// With a profile that makes three attempts, a minute apart, except as `keys` say otherwise.
async fn start(keys: &str) -> TestApp {
    let policy = "retry_waits = ['1m', '1m']\nrepeat_last_wait = false\nkeep_unrouted = true";
    TestApp::with_file(&format!("[profiles.acme]\nextends = 'shortn'\n{policy}\n{keys}")).await
}

/// A receiver that answers 204, and the path of its endpoint.
async fn listen(app: &TestApp, fields: Value) -> (Receiver, String) {
    let receiver = Receiver::start().await;
    let endpoint = app.api.endpoint(merged(json!({ "url": receiver.url() }), fields)).await;
    (receiver, endpoint)
}

/// Publishes a `link.created`, except as `fields` say otherwise, just after the last thing that happened.
async fn publish(app: &TestApp, fields: Value) -> String {
    app.clock.advance(Duration::from_millis(1));
    text(&app.operator.try_publish(fields).await.expect(202)["id"])
}

/// Commits a row as another program does, with no wake-up.
async fn insert_row(app: &TestApp, data: Value, fields: Document) {
    let stamp = Timestamp { time: 0, increment: 0 };
    let mut row = doc! { "workspaceId": WORKSPACE, "type": "link.created", "data": data.to_string(), "stamp": stamp };
    row.extend(fields);
    app.collection("outbox").insert_one(row).await.unwrap();
}

/// The `n` in the data of each request.
fn numbers(receiver: &Receiver) -> Vec<u64> {
    receiver.received().iter().map(|request| request.json()["data"]["n"].as_u64().unwrap()).collect()
}

/// The status, error code, error detail and number of attempts of the endpoint's newest delivery.
async fn outcome(app: &TestApp, endpoint: &str) -> Value {
    let delivery = app.api.get(&app.newest_delivery(endpoint).await).await.expect(200);
    let detail = delivery["history"].as_array().unwrap().last().map(|attempt| attempt["errorDetail"].clone());
    json!([delivery["status"], delivery["errorCode"], detail, delivery["attempts"]])
}

fn succeeded_at_once() -> Value {
    json!(["succeeded", null, null, 1])
}
