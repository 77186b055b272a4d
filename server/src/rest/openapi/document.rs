//! Writes an OpenAPI document: the server's whole one, or that of one profile's customers.

use std::collections::BTreeMap;

use carteiro_api::{
    auth::WORKSPACE_HEADER,
    openapi::{COMPONENT, Operation},
};
use carteiro_model::{
    AuditAction, RefusalCode,
    profile::{CatalogEntry, Profile},
};
use serde::Serialize;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use utoipa::{PartialSchema, ToSchema};

use super::{schemas, webhooks::Webhooks};

const CUSTOMERS_KEY: &str = "apiKey";
const ERROR: &str = "Refusal";
const INTRODUCTION: &str = "Send `Authorization: Bearer KEY` and JSON. Times are RFC 3339 in UTC, with milliseconds. \
    Lists are newest first, and go on until `nextCursor` is null.";
const KEYS: [(&str, &str); 4] = [
    ("apiKey", "A workspace's key. It works within its scopes, while its creator is an owner or admin."),
    (
        "operatorKey",
        "`CARTEIRO_OPERATOR_KEY` or a `full` key, which can do everything. A `read` key can make any GET but for secrets.",
    ),
    ("publishKey", "`CARTEIRO_PUBLISH_KEY` or a `publish` key, which can only publish."),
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
        if let Some(actions) = operation.schemas.get_mut(&*AuditAction::name()) {
            actions["enum"] = json!(Vec::from_iter(AuditAction::ALL.iter().filter(|it| it.is_shown_to_workspace())));
        }
        operation
    };
    operations.iter().filter(is_theirs).cloned().map(as_theirs).collect()
}

pub async fn document(
    title: &str,
    server: &str,
    operations: &[Operation],
    catalogs: Vec<Catalog<'_>>,
) -> anyhow::Result<String> {
    let Webhooks { by_type, mut schemas } = Webhooks::of(catalogs).await?;
    let (mut paths, mut tags, mut operations) = (json!({}), Vec::new(), operations.to_vec());
    for (name, schema) in schemas::gather(&mut operations)?.into_iter().chain([(ERROR.into(), error())]) {
        anyhow::ensure!(schemas.insert(name.clone(), to_raw_value(&schema)?).is_none(), "two types are named {name}");
    }
    for operation in &operations {
        paths[&operation.path][operation.method] = operation.to_json();
        let tag = json!({ "name": operation.tag() });
        if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    let keys = KEYS.into_iter().filter(|(name, _)| operations.iter().any(|operation| operation.keys.contains(name)));
    let bearer = |(name, about)| (name, json!({ "type": "http", "scheme": "bearer", "description": about }));
    let rest = json!({
        "responses": RefusalCode::ALL.iter().map(|code| (code.status(), refusal(code.status()))).collect::<BTreeMap<_, _>>(),
        "securitySchemes": BTreeMap::from_iter(keys.map(bearer)),
    });
    let components = Components { rest, schemas };
    let rest = json!({
        "openapi": "3.1.0",
        "info": { "title": title, "version": env!("CARGO_PKG_VERSION"), "description": INTRODUCTION },
        "servers": [{ "url": server }],
        "tags": tags,
        "paths": paths,
    });
    Ok(serde_json::to_string(&Document { rest, webhooks: by_type, components })?)
}

/// These two structs keep the parts that can be large as texts, which `json!` would parse again.
#[derive(Serialize)]
struct Document {
    #[serde(flatten)]
    rest: Value,
    webhooks: BTreeMap<String, Box<RawValue>>,
    components: Components,
}

#[derive(Serialize)]
struct Components {
    #[serde(flatten)]
    rest: Value,
    schemas: BTreeMap<String, Box<RawValue>>,
}

fn error() -> Value {
    let detail = json!({
        "type": "object",
        "required": ["code", "message"],
        "properties": {
            "code": RefusalCode::schema(),
            "message": { "type": "string", "description": "For people. It may change." },
            "field": { "type": "string", "description": "The one at fault, as in `events[3].type`." },
        },
    });
    json!({ "type": "object", "required": ["error"], "properties": { "error": detail } })
}

fn refusal(status: u16) -> Value {
    let codes: Vec<_> =
        RefusalCode::ALL.iter().filter(|code| code.status() == status).map(|code| code.as_str()).collect();
    let mut response = json!({
        "description": format!("`{}`", codes.join("`, `")),
        "content": { "application/json": { "schema": { "$ref": format!("{COMPONENT}{ERROR}") } } },
    });
    if [429, 503].contains(&status) {
        response["headers"] =
            json!({ "Retry-After": { "description": "In seconds.", "schema": { "type": "integer" } } });
    }
    response
}
