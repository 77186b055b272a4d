use serde_json::{Value, json};

use super::{SvixError, TYPES, add_type, message, start};
use crate::harness::column;

const ONE: &str = "/api/v1/event-type/invoice.paid";
const OWN: &str = "/v1/admin/profiles/svix/event-types/invoice.paid";

fn fields(event_type: &Value) -> Value {
    json!(["description", "archived", "deprecated", "schemas", "groupName", "featureFlags"].map(|it| &event_type[it]))
}

#[tokio::test]
async fn every_version_of_a_schema_is_kept_and_the_latest_is_the_catalogs() {
    let app = start().await;
    let schemas = json!({ "1": { "type": "object" }, "2": { "required": ["total"], "examples": [{ "total": 1 }] } });
    let given = json!({ "description": "Paid", "deprecated": true, "schemas": schemas, "groupName": "Billing", "featureFlags": ["a"] });
    let created = add_type(&app, "invoice.paid", given).await;
    assert_eq!(fields(&created), json!(["Paid", false, true, schemas, "Billing", ["a"]]));
    assert_eq!(created["featureFlag"], "a");
    assert_eq!(app.operator.list(&format!("{TYPES}?with_content=true")).await, [created]);
    assert_eq!(app.operator.list(TYPES).await[0]["schemas"], json!(null));
    let own = app.operator.get(OWN).await.expect(200);
    assert_eq!([&own["schema"], &own["example"]], [&schemas["2"], &json!({ "total": 1 })]);
    message(&app, json!({})).await;

    let edited =
        json!({ "description": { "en": "Paid", "pt": "Paga" }, "schema": { "title": "Edited" }, "validate": true });
    app.operator.put(OWN, edited).await.expect(200);
    let patched = app.operator.patch(ONE, json!({ "description": "Settled", "featureFlag": null })).await.expect(200);
    assert_eq!(
        fields(&patched),
        json!(["Settled", false, false, { "1": schemas["1"], "2": { "title": "Edited" } }, "Billing", null])
    );
    let own = app.operator.get(OWN).await.expect(200);
    assert_eq!([&own["description"], &own["validate"]], [&json!({ "en": "Settled", "pt": "Paga" }), &json!(true)]);

    let remote = json!({ "1": { "$ref": "https://schemas.test/invoice.json" } });
    let replaced = app.operator.put(ONE, json!({ "description": "", "schemas": remote })).await.expect(200);
    assert_eq!(fields(&replaced), json!(["", false, false, remote, null, null]));
    assert_eq!(app.operator.get(OWN).await.expect(200)["schema"], json!(null));
}

#[tokio::test]
async fn deleting_archives_creating_revives_and_expunging_leaves_nothing() {
    let app = start().await;
    let (paid, keyed) =
        (json!({ "name": "invoice.paid", "description": "Paid" }), app.operator.with("Idempotency-Key", "once"));
    assert_eq!(keyed.post(TYPES, paid.clone()).await.expect(201), keyed.post(TYPES, paid.clone()).await.expect(201));
    app.operator.post(TYPES, paid.clone()).await.failed(409, "event_type_exists");
    let archived = async || column(&app.operator.list(&format!("{TYPES}?include_archived=true")).await, "archived");

    app.operator.delete(ONE).await.expect(204);
    app.operator.patch(ONE, json!({ "deprecated": true })).await.expect(200);
    assert_eq!((app.operator.list(TYPES).await.len(), archived().await), (0, vec![json!(true)]));
    app.operator.post(TYPES, paid).await.expect(201);
    assert_eq!(archived().await, [false]);
    app.operator.delete(&format!("{ONE}?expunge=true")).await.expect(204);
    assert_eq!(app.operator.list("/v1/admin/audit-log").await[0]["action"], "event_type.deleted");
    for gone in [app.operator.get(ONE).await, app.operator.patch(ONE, json!({})).await, app.operator.delete(ONE).await]
    {
        gone.failed(404, "not_found");
    }
    app.operator.put(ONE, json!({ "description": "", "archived": true })).await.expect(201);
    assert_eq!(archived().await, [true]);

    app.operator.post(TYPES, json!({ "name": "a b", "description": "" })).await.wrong("body.name");
    app.operator.post(TYPES, json!({ "name": "a" })).await.wrong("body.description");
    app.operator.post(TYPES, json!({ "name": "a", "description": "", "schemas": [] })).await.wrong("body.schemas");
}
