//! The catalog's examples against what is really sent. The tests that fire each profile's types call this.

use std::collections::BTreeSet;

use carteiro_model::profile::TEST_EVENT;
use carteiro_testkit::Received;
use serde_json::{Value, json};

use crate::harness::{TestApp, text};

/// A value with all that a receiver's code could depend on: its members, their types, and the form of ids and times.
fn shape(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(name, member)| json!([name, shape(member)])).collect(),
        Value::Array(items) => json!({ "list of": items.first().map(shape) }),
        Value::Number(_) => "a number".into(),
        Value::String(text) => {
            let (prefix, digits) = text.split_once('_').unwrap_or(("", text));
            let is_coded =
                digits.len() >= 15 && digits.chars().all(|it| it.is_ascii_hexdigit() || "-:.TZ".contains(it));
            if is_coded {
                format!("{prefix} {}", digits.replace(|it: char| it.is_ascii_hexdigit(), "0"))
            } else {
                "a text".into()
            }
            .into()
        }
        fixed => fixed.clone(),
    }
}

/// `received` must have a delivery of each of the profile's types, and a test.
pub async fn assert_each_example_has_the_shape_of_its_deliveries(app: &TestApp, profile: &str, received: &[Received]) {
    let document = app.anonymous.get("/openapi.json").await.expect(200);
    let mut heard = BTreeSet::new();
    for body in received.iter().map(Received::json) {
        let name = text(&body["type"]);
        let described = document["webhooks"].get(format!("{name} ({profile})")).unwrap_or(&document["webhooks"][&name]);
        let example = &described["post"]["requestBody"]["content"]["application/json"]["example"];
        assert_eq!(shape(example), shape(&body), "{name}");
        assert_eq!(example["aggregate"]["type"], body["aggregate"]["type"], "{name}");
        let names_its_workspace = example["aggregate"]["id"] == "customer-1";
        assert_eq!(names_its_workspace, body["aggregate"]["type"] == "organization", "{name}");
        heard.insert(name);
    }
    let types = app.services.accounts.profiles().get(profile).unwrap().events.keys().cloned();
    assert_eq!(heard, types.chain([TEST_EVENT.into()]).collect());
}
