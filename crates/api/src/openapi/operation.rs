//! What is known of one route.

use std::collections::{BTreeMap, BTreeSet};

use carteiro_model::profile::Profile;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::spelling::swap;

pub const COMPONENT: &str = "#/components/schemas/";

#[derive(Clone, Default)]
pub struct Operation {
    pub method: &'static str,
    pub path: String,
    pub name: String,
    tag: &'static str,
    summary: &'static str,
    /// The kinds of key that it takes, of which any one will do.
    pub keys: &'static [&'static str],
    /// For a route that only the workspaces of some profiles can use.
    pub suits: Option<fn(&Profile) -> bool>,
    pub parameters: Vec<Value>,
    /// The name of its body's schema.
    pub body: Option<String>,
    pub required: &'static [&'static str],
    answers: Map<String, Value>,
    pub refusals: BTreeSet<u16>,
    /// Those that it refers to, by name.
    pub schemas: BTreeMap<String, Value>,
}

impl Operation {
    pub fn new(method: &'static str, path: &str, name: &str, tag: &'static str, summary: &'static str) -> Self {
        let names = path.split(['{', '}']).skip(1).step_by(2);
        let in_path = |name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } });
        let parameters = names.map(in_path).collect();
        Self { method, path: path.into(), name: name.into(), tag, summary, parameters, ..Self::default() }
    }

    /// Takes in the type's schema and those that it uses, and returns a reference to it.
    pub fn refer_to<T: ToSchema>(&mut self) -> Value {
        let mut schemas = vec![(T::name().into(), T::schema())];
        T::schemas(&mut schemas);
        self.schemas.extend(schemas.into_iter().map(|(name, schema)| (name, json!(schema))));
        json!({ "$ref": format!("{COMPONENT}{}", T::name()) })
    }

    pub fn takes<Body: ToSchema>(&mut self) {
        self.refer_to::<Body>();
        self.body = Some(Body::name().into());
        self.refusals.extend([400, 413, 422]);
    }

    pub fn answers(&mut self, status: u16, description: &str, content: Option<(&str, Value)>) {
        let mut answer = json!({ "description": description });
        if let Some((media_type, schema)) = content {
            answer["content"] = json!({ media_type: { "schema": schema } });
        }
        self.answers.insert(status.to_string(), answer);
    }

    pub fn answers_json<T: ToSchema>(&mut self, status: u16, description: &str) {
        let schema = self.refer_to::<T>();
        self.answers(status, description, Some(("application/json", schema)));
    }

    /// Its objects become other schemas, with the fields' other names.
    pub fn spell_in_snake_case(&mut self) {
        let is_object = |schema: &Value| schema.get("properties").or(schema.get("allOf")).is_some();
        let objects: BTreeSet<_> =
            self.schemas.iter().filter(|(_, it)| is_object(it)).map(|(name, _)| name.clone()).collect();
        let rename = |name: &str| format!("{}{name}", if objects.contains(name) { "Organization" } else { "" });
        self.schemas = std::mem::take(&mut self.schemas).into_iter().map(|(name, it)| (rename(&name), it)).collect();
        self.body = self.body.as_deref().map(rename);
        for schema in self.schemas.values_mut().chain(self.answers.values_mut()) {
            respell(schema, &rename);
        }
        for parameter in &mut self.parameters {
            parameter["name"] = parameter["name"].as_str().map(swap).into();
        }
    }

    pub fn to_json(&self) -> Value {
        let mut responses = self.answers.clone();
        let refusal =
            |status: &u16| (status.to_string(), json!({ "$ref": format!("#/components/responses/{status}") }));
        responses.extend(self.refusals.iter().map(refusal));
        let mut operation = json!({
            "operationId": self.name,
            "tags": [self.tag],
            "summary": self.summary,
            "security": self.keys.iter().map(|key| json!({ *key: [] })).collect::<Vec<_>>(),
            "parameters": self.parameters,
            "responses": responses,
        });
        if let Some(body) = &self.body {
            let (is_needed, schema) = (!self.required.is_empty(), json!({ "$ref": format!("{COMPONENT}{body}") }));
            operation["requestBody"] =
                json!({ "required": is_needed, "content": { "application/json": { "schema": schema } } });
        }
        operation
    }

    pub fn tag(&self) -> &'static str {
        self.tag
    }
}

fn respell(value: &mut Value, rename: &impl Fn(&str) -> String) {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.iter_mut().map(|(key, member)| respelled(key, member, rename)).collect(),
        _ => return,
    };
    inner.into_iter().for_each(|value| respell(value, rename));
}

fn respelled<'a>(key: &str, member: &'a mut Value, rename: &impl Fn(&str) -> String) -> &'a mut Value {
    match (key, &mut *member) {
        ("$ref", Value::String(target)) => {
            *target = format!("{COMPONENT}{}", rename(target.trim_start_matches(COMPONENT)))
        }
        ("required", Value::Array(names)) => names.iter_mut().for_each(|name| *name = name.as_str().map(swap).into()),
        ("properties", Value::Object(fields)) => {
            *fields = std::mem::take(fields).into_iter().map(|(name, field)| (swap(&name).into(), field)).collect();
        }
        _ => {}
    }
    member
}
