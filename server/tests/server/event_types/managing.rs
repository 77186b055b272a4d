//! The operator's routes.

use std::time::Duration;

use bson::doc;
use carteiro_outbox::TypeName;
use futures_util::future::join_all;
use serde_json::json;

use super::{TYPES, start};
use crate::harness::{column, sorted};

const IN_FILE: &str = "[profiles.acme.events.'order.placed']\ndescription = 'From the file.'";

#[tokio::test]
async fn a_type_is_created_read_replaced_archived_and_brought_back() {
    let (app, path) = (start("").await, format!("{TYPES}/invoice.paid"));
    let example = r#"{"total": 1.10, "$ref": 18446744073709551617}"#;
    let body = format!(
        r#"{{"description":{{"en":" Paid. ","pt-BR":"Paga."}},"example":{example},"schema":{{"type":"object"}},"deprecated":true}}"#
    );
    let created = app.operator.send("PUT", &path, body).await.expect(201);
    let read = app.operator.get(&path).await;
    assert!(read.expect(200) == created && read.text.contains(example), "{read:?}");
    assert_eq!(created["description"], json!({ "en": "Paid.", "pt": "Paga." }));
    for (language, description) in [("pt", "Paga."), ("es", "Paid.")] {
        let catalog = app.api.with("Accept-Language", language).list("/v1/webhooks/events").await;
        let shown = ["type", "description", "schema", "deprecated"].map(|field| catalog[0][field].clone());
        assert_eq!(json!(shown), json!(["invoice.paid", description, { "type": "object" }, true]));
    }

    app.clock.advance(Duration::from_secs(1));
    let replaced = app.operator.put(&path, json!({ "description": "Settled." })).await.expect(200);
    let expected = json!({
        "name": "invoice.paid", "description": "Settled.", "example": {}, "schema": null, "validate": false,
        "deprecated": false, "workspaces": null, "featureFlags": [], "metadata": null, "archived": false, "readOnly": false,
        "createdAt": created["createdAt"], "updatedAt": app.clock.now(),
    });
    assert_eq!(replaced, expected);
    app.clock.advance(Duration::from_secs(1));
    assert_eq!(app.operator.put(&path, json!({ "description": "Settled." })).await.expect(200), expected);

    for _ in 0..2 {
        app.archive("invoice.paid").await;
    }
    assert_eq!(app.operator.get(&path).await.expect(200)["archived"], true);
    assert!(app.operator.list(TYPES).await.is_empty() && app.api.list("/v1/webhooks/events").await.is_empty());
    assert_eq!(column(&app.operator.list(&format!("{TYPES}?archived=true")).await, "name"), ["invoice.paid"]);
    assert_eq!(app.operator.send("PUT", &path, "").await.expect(200)["archived"], false);
    app.publish_type("invoice.paid").await;

    for missing in [format!("{TYPES}/other"), path.replace("acme", "standard"), path.replace("acme", "nothing")] {
        app.operator.get(&missing).await.refused(404, "not_found");
        app.operator.delete(&missing).await.refused(404, "not_found");
    }
    assert_eq!(app.register("%20orders%2Fcreate%20", json!({})).await["name"], "orders/create");
}

#[tokio::test]
async fn a_type_of_the_file_is_listed_last_is_read_only_and_wins_over_a_registered_one() {
    let app = start("").await;
    app.register("order.placed", json!({ "schema": { "required": ["id"] }, "validate": true })).await;
    for name in ["b", "a", "c"] {
        app.clock.advance(Duration::from_secs(u64::from(name == "c")));
        app.register(name, json!({})).await;
    }
    let app =
        app.reconfigured(&format!("[profiles.acme]\nextends = 'standard'\n{IN_FILE}\n[profiles.acme.events.z]")).await;
    let (pages, path) = (app.operator.pages(&format!("{TYPES}?limit=2")).await, format!("{TYPES}/order.placed"));
    let names: Vec<_> = pages.iter().map(|page| column(page, "name")).collect();
    assert_eq!(json!(names), json!([["c", "b"], ["a", "z"], ["order.placed"]]));
    assert_eq!(column(&app.api.list("/v1/webhooks/events").await, "type"), ["order.placed", "z", "a", "b", "c"]);

    let read = app.operator.get(&path).await.expect(200);
    assert_eq!((&read["readOnly"], &read["description"]), (&json!(true), &json!("From the file.")));
    assert!(app.operator.put(&path, json!({})).await.refused(409, "conflict").contains("file"));
    app.operator.delete(&path).await.refused(409, "conflict");
    app.publish_type("order.placed").await;
}

#[tokio::test]
async fn each_bad_field_is_named_and_nothing_is_stored() {
    let (app, path) = (start("").await, format!("{TYPES}/invoice.paid"));
    let (large, of_a) = ("x".repeat(64 * 1024), |schema| json!({ "schema": { "properties": { "a": schema } } }));
    for (fields, field, cause) in [
        (of_a(json!({ "type": "text" })), "schema.properties.a.type", "text"),
        (of_a(json!({ "$ref": "other.json" })), "schema.properties.a.$ref", "this same schema"),
        (of_a(json!({ "pattern": "(a)\\1" })), "schema.properties.a.pattern", "backreference"),
        (json!({ "schema": { "allOf": [{ "$ref": "#" }] } }), "schema.allOf[0].$ref", "never end"),
        (json!({ "schema": { "title": large } }), "schema", "64 KiB"),
        (json!({ "schema": "{}" }), "schema", "object"),
        (json!({ "validate": true }), "schema", "required"),
        (json!({ "validate": true, "schema": { "required": ["id"] }, "example": {} }), "example.id", "required"),
        (json!({ "validate": "yes" }), "validate", "boolean"),
        (json!({ "example": [] }), "example", "object"),
        (json!({ "description": { "fr": "Payée." } }), "description.fr", "en, pt, es"),
        (json!({ "description": 1 }), "description", "a text"),
        (json!({ "description": "a\0b" }), "description", "NUL"),
        (json!({ "description": "é".repeat(2_001) }), "description", "2000"),
        (json!({ "workspaces": ["a", "b c"] }), "workspaces[1]", "letters"),
        (json!({ "workspaces": vec!["a"; 1_001] }), "workspaces", "1000"),
    ] {
        let message = app.operator.put(&path, fields).await.invalid(field);
        assert!(message.contains(cause), "{message}");
    }
    app.operator.put(&path, json!({ "example": { "a": large } })).await.refused_on(413, "too_large", "example");
    app.operator.send("PUT", &path, format!(r#"{{"schema":{{{}}}}}"#, " ".repeat(300_000))).await.invalid("schema");
    assert!([".", ".."].iter().all(|name| name.parse::<TypeName>().is_err()));
    app.operator.put(&path, json!({ "title": "Paid" })).await.refused_on(422, "unknown_field", "title");
    for name in ["invoice%20paid", "invoice.*", "webhook.test", &"a".repeat(201), "%FF"] {
        assert!([404, 422].contains(&app.operator.put(&format!("{TYPES}/{name}"), json!({})).await.status), "{name}");
    }
    app.operator.put(&format!("{TYPES}/invoice.*"), json!({})).await.invalid("name");
    assert_eq!(app.count("event_types").await, 0);
}

#[tokio::test]
async fn an_example_must_be_within_its_profiles_largest_payload() {
    let (app, example) = (start("max_payload = '1KiB'").await, json!({ "example": { "a": "x".repeat(1024) } }));
    app.operator.put(&format!("{TYPES}/invoice.paid"), example).await.refused_on(413, "too_large", "example");
}

#[tokio::test]
async fn a_profile_has_at_most_5000_types_however_many_are_registered_at_once() {
    let app = start(IN_FILE).await;
    app.register("first", json!({})).await;
    let first = app.collection("event_types").find_one(doc! {}).await.unwrap().unwrap();
    let copy = |number| {
        let mut row = first.clone();
        row.extend(doc! { "_id": format!("acme/copy.{number}"), "name": format!("copy.{number}") });
        row
    };
    app.collection("event_types").insert_many((0..4_996).map(copy)).await.unwrap();
    let put = async |name: &str| app.operator.put(&format!("{TYPES}/{name}"), json!({})).await;
    let statuses = join_all(["a", "b", "c", "d"].map(put)).await.into_iter().map(|reply| reply.status);
    assert_eq!(sorted(statuses), [201, 201, 409, 409]);
    assert!(put("e").await.refused(409, "limit_reached").contains("5000"));
    put("first").await.expect(200);

    app.archive("first").await;
    put("e").await.expect(201);
    put("first").await.refused(409, "limit_reached");
    assert_eq!(app.api.list("/v1/webhooks/events").await.len(), 5_000);
    app.operator.put("/v1/admin/profiles/standard/event-types/first", json!({})).await.expect(201);
}
