//! The OpenAPI document of the routes that this server has, and the page that shows it.

mod reference;
mod webhooks;

use std::{
    collections::BTreeMap,
    future,
    sync::{Arc, LazyLock},
};

use axum::{Json, Router, response::IntoResponse, routing::get};
use carteiro_api::{ApiError, Shared, openapi::Operation};
use carteiro_model::{RefusalCode, profile::Profiles};
use carteiro_store::Error;
use serde_json::{Value, json};

const PATH: &str = "/openapi.json";
const INTRODUCTION: &str = "Send `Authorization: Bearer KEY` and JSON. Times are RFC 3339 in UTC, with milliseconds. \
    Lists are newest first, and go on until `nextCursor` is null.";
const KEYS: [(&str, &str); 4] = [
    ("apiKey", "A workspace's key. It works within its scopes, while its creator is an owner or admin."),
    ("operatorKey", "`CARTEIRO_OPERATOR_KEY`, which can do everything."),
    ("publishKey", "`CARTEIRO_PUBLISH_KEY`, which can only publish."),
    ("metricsKey", "`CARTEIRO_METRICS_KEY`, which can only read `/metrics`."),
];

pub fn routes(mut operations: Vec<Operation>, profiles: Profiles, prefix: &str) -> Router<Shared> {
    let mut itself = Operation::new("get", PATH, "Monitoring", "Read this document");
    itself.answers(200, "OK", Some(("application/json", json!({ "type": "object" }))));
    operations.push(itself);
    let server = if prefix.is_empty() { "/" } else { prefix }.to_owned();
    let document = Arc::new(LazyLock::new(move || document(&operations, &profiles, &server).map_err(Error::fault)));
    let show = move || {
        future::ready(match &**document {
            Ok(document) => Json(document).into_response(),
            Err(error) => ApiError::from(error.clone()).into_response(),
        })
    };
    reference::routes(prefix).route(PATH, get(show))
}

fn document(operations: &[Operation], profiles: &Profiles, server: &str) -> anyhow::Result<Value> {
    let (mut paths, mut schemas, mut tags) = (json!({}), BTreeMap::new(), Vec::new());
    for operation in operations {
        paths[&operation.path][operation.method] = operation.to_json();
        for (name, schema) in &operation.schemas {
            anyhow::ensure!(
                schemas.insert(name, schema).is_none_or(|known| known == schema),
                "two types are named {name}"
            );
        }
        let tag = json!({ "name": operation.tag() });
        if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    let bearer = |(name, about)| (name, json!({ "type": "http", "scheme": "bearer", "description": about }));
    Ok(json!({
        "openapi": "3.1.0",
        "info": { "title": "Carteiro", "version": env!("CARGO_PKG_VERSION"), "description": INTRODUCTION },
        "servers": [{ "url": server }],
        "tags": tags,
        "paths": paths,
        "webhooks": webhooks::webhooks(profiles)?,
        "components": {
            "schemas": schemas,
            "responses": RefusalCode::ALL.iter().map(|code| (code.status(), refusal(code.status()))).collect::<BTreeMap<_, _>>(),
            "securitySchemes": BTreeMap::from(KEYS.map(bearer)),
        },
    }))
}

fn refusal(status: u16) -> Value {
    let codes: Vec<_> =
        RefusalCode::ALL.iter().filter(|code| code.status() == status).map(|code| code.as_str()).collect();
    let error = json!({
        "type": "object",
        "required": ["code", "message"],
        "properties": {
            "code": { "type": "string", "enum": codes },
            "message": { "type": "string", "description": "For people. It may change." },
            "field": { "type": "string", "description": "The one at fault, as in `events[3].type`." },
        },
    });
    let mut response = json!({
        "description": format!("`{}`", codes.join("`, `")),
        "content": { "application/json": {
            "schema": { "type": "object", "required": ["error"], "properties": { "error": error } },
        } },
    });
    if [429, 503].contains(&status) {
        response["headers"] =
            json!({ "Retry-After": { "description": "In seconds.", "schema": { "type": "integer" } } });
    }
    response
}
