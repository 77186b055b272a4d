//! The schemas of the routes' bodies and answers, in the form that a generated client needs.
//!
//! A Rust type says less than that. `Option` stands both for a member that may be left out and for one that is always
//! there and may be `null`, and one type is often the body of both a creation and a change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use carteiro_api::openapi::{COMPONENT, Operation};
use serde_json::{Map, Value, json};

type Schemas = BTreeMap<String, Value>;

/// An operation whose body gets a schema of its own is changed to name that.
pub fn gather(operations: &mut [Operation]) -> Result<Schemas> {
    let mut schemas = Schemas::new();
    for (name, schema) in operations.iter().flat_map(|operation| &operation.schemas) {
        ensure!(
            schemas.insert(name.clone(), schema.clone()).is_none_or(|known| known == *schema),
            "two types are named {name}"
        );
    }
    mark_needed_members(operations, &mut schemas);
    let mut in_requests = BTreeSet::new();
    operations
        .iter()
        .flat_map(|operation| &operation.body)
        .for_each(|body| add_reached(body, &schemas, &mut in_requests));
    for (name, schema) in &mut schemas {
        each_schema(schema, &|keywords| {
            // Generators take a member that has a default for one that is always there.
            keywords.remove("default");
            let says_nothing =
                ["properties", "additionalProperties"].iter().all(|keyword| !keywords.contains_key(*keyword));
            if says_nothing && has_type(keywords, "object") {
                keywords.insert("additionalProperties".into(), true.into());
            }
            if !in_requests.contains(name) {
                require_nullable_members(keywords);
            }
        });
    }
    Ok(schemas)
}

/// Where operations share a body and need different members of it, each that needs some gets a copy, named after it.
fn mark_needed_members(operations: &mut [Operation], schemas: &mut Schemas) {
    let uses: Vec<_> = operations.iter().map(|it| (it.body.clone(), it.required, it.name.clone())).collect();
    for operation in operations.iter_mut().filter(|operation| !operation.required.is_empty()) {
        let Some((body, mut schema)) =
            operation.body.clone().and_then(|body| Some((body.clone(), schemas.get(&body)?.clone())))
        else {
            continue;
        };
        let sharing = || uses.iter().filter(|(other, ..)| other.as_ref() == Some(&body));
        let first_alike = sharing().find(|(_, required, _)| *required == operation.required);
        let name = match first_alike.filter(|_| sharing().any(|(_, required, _)| *required != operation.required)) {
            Some((.., name)) => format!("{}{}Input", name[..1].to_uppercase(), &name[1..]),
            None => body.clone(),
        };
        schema["required"] = json!(operation.required);
        operation.required.iter().for_each(|member| forbid_null(&mut schema["properties"][member]));
        schemas.insert(name.clone(), schema);
        operation.body = Some(name);
    }
}

/// A member of an answer that can be `null` is always there. One that is left out instead has `nullable = false`.
fn require_nullable_members(keywords: &mut Map<String, Value>) {
    let Some(Value::Object(members)) = keywords.get("properties") else { return };
    let is_listed =
        |name: &str| keywords.get("required").and_then(Value::as_array).is_some_and(|it| it.contains(&name.into()));
    let required =
        Vec::from_iter(members.iter().filter(|(name, it)| is_listed(name) || is_nullable(it)).map(|it| it.0.clone()));
    if !required.is_empty() {
        keywords.insert("required".into(), required.into());
    }
}

fn has_type(keywords: &Map<String, Value>, name: &str) -> bool {
    keywords
        .get("type")
        .is_some_and(|kinds| kinds == name || kinds.as_array().is_some_and(|it| it.contains(&name.into())))
}

fn is_nullable(schema: &Value) -> bool {
    schema.as_object().is_some_and(|keywords| has_type(keywords, "null"))
        || schema["oneOf"].as_array().is_some_and(|choices| choices.iter().any(is_nullable))
}

fn forbid_null(schema: &mut Value) {
    if let Some(kind) = schema["type"].as_array().and_then(|kinds| kinds.iter().find(|kind| *kind != "null")) {
        schema["type"] = kind.clone();
    } else if let Some(choice) =
        schema["oneOf"].as_array().and_then(|choices| choices.iter().find(|it| !is_nullable(it)))
    {
        *schema = choice.clone();
    }
}

/// Calls `change` on the schema, and on each that is written inside it.
fn each_schema(schema: &mut Value, change: &impl Fn(&mut Map<String, Value>)) {
    let Some(keywords) = schema.as_object_mut() else { return };
    change(keywords);
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(members)) => members.values_mut().for_each(|it| each_schema(it, change)),
            ("allOf" | "oneOf", Value::Array(parts)) => parts.iter_mut().for_each(|it| each_schema(it, change)),
            ("items" | "additionalProperties", inner) => each_schema(inner, change),
            _ => {}
        }
    }
}

/// Adds `name`, and the name of each schema that it refers to.
fn add_reached(name: &str, schemas: &Schemas, reached: &mut BTreeSet<String>) {
    if let Some(schema) = schemas.get(name).filter(|_| reached.insert(name.into())) {
        for reference in schema.to_string().split(COMPONENT).skip(1) {
            add_reached(reference.split('"').next().unwrap_or_default(), schemas, reached);
        }
    }
}
