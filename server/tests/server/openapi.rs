//! The OpenAPI document against the router that it describes.

use std::collections::BTreeSet;

use carteiro::rest;
use carteiro_model::RefusalCode;
use serde_json::{Value, json};

use crate::harness::{Deployment, TestApp, WORKSPACE, sorted, text};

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

fn resolved<'a>(document: &'a Value, schema: &'a Value) -> &'a Value {
    schema["$ref"].as_str().map_or(schema, |target| document.pointer(&target[1..]).unwrap())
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
        assert!(!path.starts_with("/v1/admin/") || operation["security"] == json!([{ "operatorKey": [] }]));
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
        let schema = resolved(&document, &response["content"]["application/json"]["schema"]);
        let listed = schema.pointer("/properties/error/properties/code/enum").unwrap();
        assert!(listed.as_array().unwrap().contains(&code.as_str().into()), "{code}");
        assert!(text(&response["description"]).contains(&format!("`{code}`")), "{code}");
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
    app.api.endpoint(json!({})).await;
    assert_eq!(document["components"]["schemas"]["Environment"]["enum"], json!(["live", "test"]));
    for (path, schema) in [("/v1/webhooks", "Endpoint"), ("/v1/organization/webhooks", "OrganizationEndpoint")] {
        let described = document["components"]["schemas"][schema]["properties"].as_object().unwrap();
        assert_eq!(sorted(app.api.list(path).await[0].as_object().unwrap().keys()), sorted(described.keys()));
        assert!(document["paths"][path]["get"].to_string().contains(&format!("/{schema}Page")));
    }
}

#[tokio::test]
async fn a_generator_gets_plain_names_shared_schemas_and_only_the_members_that_are_needed() {
    let (_, document) = start().await;
    let body_of = |operation: &Value| operation["requestBody"]["content"]["application/json"]["schema"].clone();
    for (_, path, operation) in operations(&document) {
        let name = text(&operation["operationId"]);
        assert!(name.starts_with(char::is_lowercase) && name.chars().all(char::is_alphabetic), "{name}");
        let answers = operation["responses"].as_object().unwrap().values().map(|it| resolved(&document, it));
        for schema in answers.map(|it| it["content"]["application/json"]["schema"].clone()).chain([body_of(operation)])
        {
            assert!(
                schema.is_null() || schema.get("$ref").is_some() || path.ends_with("openapi.json"),
                "{name}: {schema}"
            );
        }
    }
    assert!(!document["components"].to_string().contains(r#""default":"#));
    for (path, method, name, needed) in [
        ("/v1/events", "post", "publishEvent", json!(["workspaceId", "type", "data"])),
        ("/v1/webhooks", "post", "createEndpoint", json!(["name", "url"])),
        ("/v1/admin/webhooks", "post", "createOperatorEndpoint", json!(["name", "url"])),
        ("/v1/organization/webhooks", "post", "createOrganizationEndpoint", json!(["url"])),
        ("/v1/webhooks/{endpoint}", "patch", "updateEndpoint", json!(null)),
    ] {
        let (operation, body) = (&document["paths"][path][method], body_of(&document["paths"][path][method]));
        assert_eq!([&operation["operationId"], &resolved(&document, &body)["required"]], [&json!(name), &needed]);
    }
    let schemas = &document["components"]["schemas"];
    assert_eq!(schemas["EventInput"]["properties"]["data"]["additionalProperties"], true);
    assert_eq!(schemas["CreateEndpointInput"]["properties"]["url"]["type"], "string");
}

#[track_caller]
fn assert_has_required_members(document: &Value, schema: &Value, value: &Value) {
    let schema = resolved(document, schema);
    for name in schema["required"].as_array().into_iter().flatten().filter(|_| value.is_object()) {
        assert!(value.get(text(name)).is_some(), "{value} lacks {name}");
    }
    let parts =
        ["allOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten().map(|it| (it, value));
    let members = value.as_object().into_iter().flatten().map(|(name, member)| (&schema["properties"][name], member));
    let items = value.as_array().into_iter().flatten().map(|item| (&schema["items"], item));
    parts.chain(members).chain(items).for_each(|(schema, value)| assert_has_required_members(document, schema, value));
}

#[tokio::test]
async fn an_answer_has_every_member_that_the_document_requires() {
    let (app, document) = start().await;
    assert!(
        document["components"]["schemas"]["Endpoint"]["required"].as_array().unwrap().contains(&json!("rateLimit"))
    );
    let (_receiver, endpoint) = app.endpoint_answering([500]).await;
    app.api
        .patch(&endpoint, json!({ "auth": { "type": "basic", "username": "a", "password": "b" } }))
        .await
        .expect(200);
    let event = app.publish().await;
    app.api.post("/v1/imports", json!({ "links": [{ "url": "https://example.com/" }] })).await.expect(202);
    app.api.post("/v1/links", json!({ "url": "https://example.com/" })).await.expect(201);
    let stamp = bson::Timestamp { time: 0, increment: 0 };
    app.collection("outbox").insert_one(bson::doc! { "workspaceId": WORKSPACE, "stamp": stamp }).await.unwrap();
    app.deliver_due().await;
    let (delivery, mut read) = (app.newest_delivery(&endpoint).await, 0);
    let ids = [
        ("endpoint", &*endpoint),
        ("delivery", &delivery),
        ("event", &event),
        ("workspace", WORKSPACE),
        ("profile", "shortn"),
    ];
    for (_, path, operation) in operations(&document).filter(|(method, ..)| method == "GET") {
        let fill = |path: String, (name, id): &(&str, &str)| {
            path.replace(&format!("{{{name}}}"), id.rsplit('/').next().unwrap())
        };
        let reply = app.operator.with("Carteiro-Workspace", WORKSPACE).get(&ids.iter().fold(path.clone(), fill)).await;
        if let (200, Some(schema)) =
            (reply.status, operation.pointer("/responses/200/content/application~1json/schema"))
        {
            assert_has_required_members(&document, schema, &reply.expect(200));
            read += 1;
        }
    }
    assert!(read > 35, "{read}");
}

#[tokio::test]
async fn a_source_that_is_off_has_no_routes_and_no_events_unless_a_workspace_has_its_profile() {
    let app = TestApp::with_profile("standard").await;
    let has = async || {
        let document = app.anonymous.get("/openapi.json").await.expect(200);
        let places =
            ["/paths/~1v1~1links", "/webhooks/link.created", "/paths/~1v1~1contacts", "/webhooks/contact.merged"];
        places.map(|place| document.pointer(place).is_some())
    };
    assert_eq!(has().await, [false, false, true, true]);
    app.other_workspace("other", "shortn").await;
    assert_eq!(has().await, [false, true, true, true]);
}
