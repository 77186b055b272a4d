//! Svix's API, as HTTP. `end2end/svix` calls it through the stock libraries.

mod access;
mod applications;
mod attempts;
mod endpoints;
mod event_types;
mod import;
mod messages;
mod paging;

use std::time::Duration;

use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use crate::harness::{Api, Deployment, Reply, TestApp, WORKSPACE, merged, text};

const APPS: &str = "/api/v1/app";
const TYPES: &str = "/api/v1/event-type";
const SECOND: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_hours(24);

/// [`WORKSPACE`] is an application.
async fn start() -> TestApp {
    let mut deployment = Deployment::new().await;
    deployment.set("CARTEIRO_SVIX_API", "svix");
    TestApp::on(deployment, "svix").await
}

/// A path under [`WORKSPACE`]'s application.
fn at(rest: &str) -> String {
    format!("{APPS}/{WORKSPACE}{rest}")
}

async fn add_type(app: &TestApp, name: &str, fields: Value) -> Value {
    app.operator.post(TYPES, merged(json!({ "name": name, "description": "" }), fields)).await.expect(201)
}

async fn try_endpoint(api: &Api, fields: Value) -> Reply {
    api.post(&at("/endpoint"), merged(json!({ "url": "https://hooks.test/in" }), fields)).await
}

/// A receiver, and the id of an endpoint that sends to it.
async fn listen(app: &TestApp, fields: Value) -> (Receiver, String) {
    let receiver = Receiver::start().await;
    let endpoint = try_endpoint(&app.operator, merged(json!({ "url": receiver.url() }), fields)).await.expect(201);
    (receiver, text(&endpoint["id"]))
}

async fn try_message(api: &Api, fields: Value) -> Reply {
    api.post(&at("/msg"), merged(json!({ "eventType": "invoice.paid", "payload": {} }), fields)).await
}

/// Returns its id.
async fn message(app: &TestApp, fields: Value) -> String {
    text(&try_message(&app.operator, fields).await.expect(202)["id"])
}

#[track_caller]
fn assert_is_id(id: &str, prefix: &str) {
    let digits = id.strip_prefix(prefix).unwrap_or_default();
    assert!(digits.len() == 27 && digits.bytes().all(|byte| byte.is_ascii_alphanumeric()), "{id}");
}

trait SvixError {
    fn failed(&self, status: u16, code: &str);
    /// `place` is `loc`, joined with dots.
    fn wrong(&self, place: &str);
}

impl SvixError for Reply {
    #[track_caller]
    fn failed(&self, status: u16, code: &str) {
        let error = self.expect(status);
        assert!(error["code"] == code && error["detail"].is_string(), "{self:?}");
    }

    #[track_caller]
    fn wrong(&self, place: &str) {
        let error = &self.expect(422)["detail"][0];
        assert_eq!(error["loc"], json!(Vec::from_iter(place.split('.'))), "{self:?}");
        assert!(error["msg"].is_string() && error["type"].is_string(), "{self:?}");
    }
}
