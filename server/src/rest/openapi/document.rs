//! Writes an OpenAPI document: the server's whole one, or that of one profile's customers.

use std::collections::BTreeMap;

use carteiro_api::{auth::WORKSPACE_HEADER, openapi::Operation};
use carteiro_model::{
    RefusalCode,
    profile::{CatalogEntry, Profile},
};
use serde_json::{Value, json};

use super::webhooks::Webhooks;

const CUSTOMERS_KEY: &str = "apiKey";
const INTRODUCTION: &str = "Send `Authorization: Bearer KEY` and JSON. Times are RFC 3339 in UTC, with milliseconds. \
    Lists are newest first, and go on until `nextCursor` is null.";
const KEYS: [(&str, &str); 4] = [
    ("apiKey", "A workspace's key. It works within its scopes, while its creator is an owner or admin."),
    ("operatorKey", "`CARTEIRO_OPERATOR_KEY`, which can do everything."),
    ("publishKey", "`CARTEIRO_PUBLISH_KEY`, which can only publish."),
    ("metricsKey", "`CARTEIRO_METRICS_KEY`, which can only read `/metrics`."),
];

/// A profile, and those of its types that anyone may see.
pub type Catalog<'a> = (&'a Profile, Vec<CatalogEntry>);

/// Those of `operations` that a workspace of `profile` can call with a key of its own, as it would call them.
pub fn of_customers(operations: &[Operation], profile: &Profile) -> Vec<Operation> {
    let is_theirs = |it: &&Operation| it.keys.contains(&CUSTOMERS_KEY) && it.suits.is_none_or(|suits| suits(profile));
    let as_theirs = |mut operation: Operation| {
        operation.keys = &[CUSTOMERS_KEY];
        operation.parameters.retain(|parameter| parameter["name"] != WORKSPACE_HEADER);
        operation
    };
    operations.iter().filter(is_theirs).cloned().map(as_theirs).collect()
}

pub fn document(
    title: &str,
    server: &str,
    operations: &[Operation],
    catalogs: &[Catalog<'_>],
) -> anyhow::Result<Value> {
    let (mut paths, mut tags, webhooks) = (json!({}), Vec::new(), Webhooks::of(catalogs)?);
    let mut schemas = BTreeMap::from_iter(&webhooks.schemas);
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
    let keys = KEYS.into_iter().filter(|(name, _)| operations.iter().any(|operation| operation.keys.contains(name)));
    let bearer = |(name, about)| (name, json!({ "type": "http", "scheme": "bearer", "description": about }));
    Ok(json!({
        "openapi": "3.1.0",
        "info": { "title": title, "version": env!("CARGO_PKG_VERSION"), "description": INTRODUCTION },
        "servers": [{ "url": server }],
        "tags": tags,
        "paths": paths,
        "webhooks": webhooks.by_type,
        "components": {
            "schemas": schemas,
            "responses": RefusalCode::ALL.iter().map(|code| (code.status(), refusal(code.status()))).collect::<BTreeMap<_, _>>(),
            "securitySchemes": BTreeMap::from_iter(keys.map(bearer)),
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
