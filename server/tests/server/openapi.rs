//! The OpenAPI document against the router that it describes.

use std::collections::BTreeSet;

use carteiro::rest;
use carteiro_model::RefusalCode;
use serde_json::Value;

use crate::harness::{Deployment, TestApp, sorted, text};

/// Settings, the console and the reference are pages, not an API.
const PAGES: [&str; 7] = ["/settings", "/console", "/sign-", "/invitations/", "/assets/", "/docs", "/{*"];

pub async fn start() -> (TestApp, Value) {
    let mut deployment = Deployment::new().await;
    deployment.configure(include_str!("../../../examples/carteiro.toml"));
    deployment.set("CARTEIRO_SOURCES", "links,contacts");
    deployment.set("CARTEIRO_PUBLISH_KEY", "publishKey");
    deployment.set("CARTEIRO_METRICS_KEY", "metricsKey");
    let app = TestApp::on(deployment, "shortn").await;
    let document = app.anonymous.get("/openapi.json").await.expect(200);
    (app, document)
}

pub fn operations(document: &Value) -> impl Iterator<Item = (String, &String, &Value)> {
    document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().iter().map(move |(method, operation)| (method.to_uppercase(), path, operation))
    })
}

fn filled_in(path: &str) -> String {
    path.replace(['{', '}'], "")
}

/// Axum has no list of its routes, but its `Debug` shows each path, and a 405 each method.
#[tokio::test]
async fn the_document_has_every_route_of_the_router_and_no_other() {
    let (app, document) = start().await;
    let shown = format!("{:?}", rest::router(app.services.clone()));
    let is_api = |path: &&str| {
        path.starts_with('/')
            && !["/", "/catalog/{profile}", "/catalog/{profile}/"].contains(path)
            && !PAGES.iter().any(|page| path.starts_with(page))
    };
    let mut served = BTreeSet::new();
    for path in shown.split('"').filter(is_api).collect::<BTreeSet<_>>() {
        let refused = app.anonymous.send("TRACE", &filled_in(path), "").await;
        assert_eq!(refused.status, 405, "{path}");
        served.extend(
            refused
                .header("allow")
                .split(',')
                .filter(|method| *method != "HEAD")
                .map(|method| format!("{method} {path}")),
        );
    }
    // Visitors are served in front of the router.
    served.extend(["GET /r/{key}", "POST /r/{key}", "GET /@{handle}"].map(String::from));
    let described: BTreeSet<_> = operations(&document).map(|(method, path, _)| format!("{method} {path}")).collect();
    assert_eq!(served.symmetric_difference(&described).collect::<Vec<_>>(), [""; 0]);
    assert!(described.len() > 100);
}

#[tokio::test]
async fn each_route_takes_exactly_the_kinds_of_key_that_it_lists() {
    let (app, document) = start().await;
    let narrow = |kind| (kind, app.anonymous.with_key(kind));
    let stored = ("publishKey", app.with_operator_key("publish").await);
    let callers = [
        stored,
        narrow("publishKey"),
        narrow("metricsKey"),
        ("apiKey", app.api.clone()),
        ("nobody", app.anonymous.clone()),
    ];
    for (method, path, operation) in operations(&document) {
        let kinds = operation["security"].as_array().unwrap();
        assert_eq!(
            kinds.is_empty(),
            !path.starts_with("/v1/") && path != "/metrics" || path == "/v1/reports",
            "{path}"
        );
        for (kind, api) in &callers {
            let reply = api.send(&method, &filled_in(path), "").await;
            assert!(operation["responses"].get(reply.status.to_string()).is_some(), "{reply:?}");
            let is_turned_away = reply.status == 401 || reply.text.contains("needs the operator key");
            let is_listed = kinds.is_empty() || kinds.iter().any(|listed| listed.get(kind).is_some());
            assert_eq!(is_turned_away, !is_listed, "{kind}: {reply:?}");
        }
        assert!(!path.starts_with("/v1/admin/") || operation["security"] == serde_json::json!([{ "operatorKey": [] }]));
    }
}

#[tokio::test]
async fn every_reference_resolves_and_every_error_code_and_event_is_there() {
    let (app, document) = start().await;
    let written = document.to_string();
    for target in written.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(target).is_some(), "{target}");
    }
    let ids: Vec<_> = operations(&document).map(|(.., operation)| text(&operation["operationId"])).collect();
    assert_eq!(ids.len(), ids.iter().collect::<BTreeSet<_>>().len());
    for code in RefusalCode::ALL {
        let response = &document["components"]["responses"][code.status().to_string()];
        let listed =
            response.pointer("/content/application~1json/schema/properties/error/properties/code/enum").unwrap();
        assert!(listed.as_array().unwrap().contains(&code.as_str().into()), "{code}");
    }
    for profile in app.services.accounts.profiles().iter() {
        for name in profile.events.keys() {
            let delivery = &document["webhooks"][name]["post"];
            assert_eq!(delivery["parameters"][0]["name"], format!("{}-Signature", profile.header_prefix));
            let example = &delivery["requestBody"]["content"]["application/json"]["example"];
            assert_eq!(sorted(example.as_object().unwrap().keys()), sorted(profile.body.keys()));
        }
    }
}

#[tokio::test]
async fn each_family_is_described_in_its_own_spelling() {
    let (app, document) = start().await;
    app.api.endpoint(serde_json::json!({})).await;
    assert_eq!(document["components"]["schemas"]["Environment"]["enum"], serde_json::json!(["live", "test"]));
    for (path, schema) in [("/v1/webhooks", "Endpoint"), ("/v1/organization/webhooks", "OrganizationEndpoint")] {
        let described = document["components"]["schemas"][schema]["properties"].as_object().unwrap();
        assert_eq!(sorted(app.api.list(path).await[0].as_object().unwrap().keys()), sorted(described.keys()));
        assert!(document["paths"][path]["get"].to_string().contains(&format!("/{schema}Page")));
    }
}
