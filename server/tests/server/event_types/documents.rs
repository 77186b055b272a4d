//! The public catalog, and the OpenAPI documents.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::start;
use crate::harness::{OPERATOR_KEY, TestApp, sorted};

const PUBLIC: &str =
    "portal = { public_catalog = true, name = 'Acme', members = false }\nheaders = { X-Token = 'hush' }";

async fn with_types(keys: &str) -> TestApp {
    let app = start(keys).await;
    let schema = json!({
        "$id": "https://schemas.test/paid",
        "properties": { "lines": { "type": "array", "items": { "$ref": "#/$defs/line" } } },
        "$defs": { "line": { "properties": { "amount": { "type": "integer", "description": "In <b>cents</b>." } } } },
    });
    let description = json!({ "en": "It was paid.", "pt": "Foi paga." });
    app.register("invoice.paid", json!({ "description": description, "schema": schema, "example": { "id": "in_77" } }))
        .await;
    app.register("beta.secret", json!({ "workspaces": ["acme"] })).await;
    app
}

fn keys_of(object: &Value) -> Vec<String> {
    sorted(object.as_object().unwrap().keys().cloned())
}

#[tokio::test]
async fn the_catalog_and_its_document_are_public_only_where_the_profile_says_so() {
    let app = with_types("").await;
    for profile in ["acme", "standard", "nothing", "%FF"] {
        assert_eq!(app.anonymous.get(&format!("/catalog/{profile}")).await.status, 404);
        app.anonymous.get(&format!("/catalog/{profile}/openapi.json")).await.refused(404, "not_found");
    }
    let app = app.reconfigured(&format!("[profiles.acme]\nextends = 'standard'\n{PUBLIC}")).await;
    let page = app.anonymous.get("/catalog/acme").await;
    for shown in ["It was paid.", "lines[].amount", "In &lt;b&gt;cents", "in_77", "/catalog/acme/openapi.json", "Acme"]
    {
        assert!(page.text.contains(shown), "{shown}: {}", page.text);
    }
    assert!(page.header("content-security-policy").starts_with("default-src 'none'") && !page.text.contains("<script"));
    // Not even to someone who is signed in to a workspace that has it.
    let signed_in = app.signed_in(json!({})).await.0;
    assert!(signed_in.get("/settings/webhooks/events").await.text.contains("beta.secret"));
    let page = signed_in.get("/catalog/acme?lang=pt&type=beta.secret&search=a").await.text;
    assert!(page.contains("Foi paga.") && !page.contains("<code>beta.secret"), "{page}");
}

#[tokio::test]
async fn a_customers_document_has_their_routes_and_their_profiles_public_events_alone() {
    let app = with_types(PUBLIC).await;
    let reply = app.anonymous.get("/catalog/acme/openapi.json").await;
    let document = reply.expect(200);
    assert_eq!(keys_of(&document["webhooks"]), ["invoice.paid", "webhook.test"]);
    assert_eq!(
        (keys_of(&document["components"]["securitySchemes"]), &document["info"]["title"]),
        (vec!["apiKey".into()], &json!("Acme"))
    );
    let roots = ["/v1/webhooks", "/v1/organization/webhooks", "/v1/event-log", "/v1/erasures", "/v1/audit-log"];
    let paths = keys_of(&document["paths"]);
    assert!(paths.iter().all(|path| roots.iter().any(|root| path.starts_with(root))), "{paths:?}");
    assert!(roots.iter().all(|root| paths.contains(&root.to_string())), "{paths:?}");
    for hidden in ["operatorKey", "Carteiro-Workspace", "beta.secret", "link.created", "hush", "operator_key"] {
        assert!(!reply.text.contains(hidden), "{hidden}");
    }
    let targets: Vec<_> =
        reply.text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(targets.iter().all(|target| document.pointer(target).is_some()), "{targets:?}");
    assert!(targets.contains(&"/components/schemas/acme.invoice.paid/$defs/line"), "{targets:?}");

    app.register("invoice.sent", json!({ "deprecated": true })).await;
    app.archive("invoice.paid").await;
    for path in ["/catalog/acme/openapi.json", "/openapi.json"] {
        let reply = app.anonymous.get(path).await;
        assert_eq!(reply.expect(200)["webhooks"]["invoice.sent"]["post"]["deprecated"], true);
        assert!(!reply.text.contains("beta.secret") && !reply.text.contains("It was paid."), "{path}");
    }
}

#[tokio::test]
async fn the_reference_can_be_put_behind_the_operator_key() {
    let app = with_types(PUBLIC).await.restart_with("CARTEIRO_API_DOCS", "operator").await;
    let in_browser = |key: &str| {
        app.anonymous.with("Authorization", &format!("Basic {}", BASE64_STANDARD.encode(format!("me:{key}"))))
    };
    for path in ["/openapi.json", "/docs/", "/docs/swagger-initializer.js"] {
        for stranger in [&app.anonymous, &app.api, &in_browser("guess")] {
            let reply = stranger.get(path).await;
            reply.refused(401, "unauthorized");
            assert!(reply.header("www-authenticate").starts_with("Basic "));
        }
        assert_eq!([app.operator.get(path).await.status, in_browser(OPERATOR_KEY).get(path).await.status], [200; 2]);
    }
    app.anonymous.get("/catalog/acme/openapi.json").await.expect(200);
    // A browser would send the password by itself, also with a request that another site had made.
    in_browser(OPERATOR_KEY).get("/v1/admin/workspaces").await.refused(401, "unauthorized");
}

#[tokio::test]
async fn a_short_catalog_of_large_schemas_shows_only_the_type_that_is_opened() {
    let app = start(PUBLIC).await;
    for number in 0..5 {
        let properties = json!({ format!("field{number}"): { "$comment": "x".repeat(60_000) } });
        app.register(&format!("type.{number}"), json!({ "schema": { "properties": properties } })).await;
    }
    let page = app.anonymous.get("/catalog/acme?type=type.3").await.text;
    assert_eq!(["type.2", "field2", "field3"].map(|text| page.contains(text)), [true, false, true]);
}
