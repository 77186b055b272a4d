//! Settings as HTTP: what its server side does and refuses, whatever a page may have offered.

mod access;
mod brand;
mod forms;
mod framing;
mod pages;
mod paging;
mod prefix;
mod sessions;
mod sign_in;
mod switches;

use serde_json::Value;

use crate::harness::{Deployment, TestApp};

const LIST: &str = "/settings/webhooks";
const KEYS: &str = "/settings/api-keys";
const MEMBERS: &str = "/settings/members";

/// A profile `own` whose `portal` table has these keys.
fn profile_with(keys: &str) -> String {
    format!("[profiles.own]\nextends = 'shortn'\n[profiles.own.portal]\n{keys}\n")
}

async fn start_with(keys: &str) -> TestApp {
    let mut deployment = Deployment::new().await;
    deployment.add_file("logo.svg", "<svg xmlns='http://www.w3.org/2000/svg'/>");
    deployment.add_file("icon.PNG", b"\x89PNG");
    deployment.configure(&profile_with(keys));
    TestApp::on(deployment, "own").await
}

/// The id in an endpoint's REST path.
fn id_of(endpoint: &str) -> &str {
    endpoint.rsplit('/').next().unwrap()
}

fn encoded(value: &Value) -> String {
    form_urlencoded::byte_serialize(value.to_string().as_bytes()).collect()
}
