//! What receivers get: each catalog's types, in their profile's body and with its headers.

use std::collections::BTreeMap;

use carteiro_model::{
    Environment, EventId, Timestamp, WorkspaceId,
    profile::{Aggregate, BodyPart, CatalogEntry, HeaderSource, Profile, Signature, Signed, TEST_EVENT},
};
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};
use tokio::task::yield_now;
use utoipa::PartialSchema;

use super::document::Catalog;

const EXAMPLE_TIME: i64 = 1_791_892_800_000;
const EVENT_ID: &str = "The same in every retry and redelivery. Skip one that you have.";
const DELIVERY_ID: &str = "The same in every retry, and new in a redelivery.";
const SECONDS: &str = "The time of this attempt, in seconds.";

/// As texts, which take a tenth of the memory that values would.
#[derive(Default)]
pub struct Webhooks {
    pub by_type: BTreeMap<String, Box<RawValue>>,
    /// Those of their `data`, for the document's components.
    pub schemas: BTreeMap<String, Box<RawValue>>,
}

impl Webhooks {
    pub async fn of(catalogs: Vec<Catalog<'_>>) -> anyhow::Result<Self> {
        let (mut webhooks, workspace) = (Self::default(), "customer-1".parse()?);
        let no_data = RawValue::from_string("{}".into())?;
        let test = || CatalogEntry {
            name: TEST_EVENT.into(),
            description: "Someone asked for a test.".into(),
            aggregate: None,
            batched: false,
            example: no_data.clone(),
            schema: None,
            deprecated: false,
        };
        for (profile, entries) in catalogs {
            for entry in entries.into_iter().chain([test()]) {
                let (name, is_taken) = (&entry.name, webhooks.by_type.contains_key(&entry.name));
                let key = if is_taken { format!("{name} ({})", profile.name) } else { name.clone() };
                let data = webhooks.data_schema(profile, &entry)?;
                webhooks
                    .by_type
                    .insert(key, to_raw_value(&json!({ "post": delivery(profile, &entry, data, &workspace) }))?);
                // A large catalog takes seconds.
                yield_now().await;
            }
        }
        Ok(webhooks)
    }

    /// A type's schema becomes a component, and its references are made to point into that.
    fn data_schema(&mut self, profile: &Profile, entry: &CatalogEntry) -> anyhow::Result<Value> {
        let Some(schema) = &entry.schema else { return Ok(json!({ "type": "object", "additionalProperties": true })) };
        // A component's name cannot have `:` or `/`.
        let mut name = format!("{}.{}", profile.name, entry.name.replace([':', '/'], "_"));
        while self.schemas.contains_key(&name) {
            name.push('_');
        }
        let (mut schema, place): (Value, _) =
            (serde_json::from_str(schema.get())?, format!("#/components/schemas/{name}"));
        schema.as_object_mut().and_then(|keywords| keywords.remove("$id"));
        move_references(&mut schema, &place);
        self.schemas.insert(name, to_raw_value(&schema)?);
        Ok(json!({ "$ref": place }))
    }
}

fn move_references(schema: &mut Value, place: &str) {
    if let Some(Value::String(target)) = schema.get_mut("$ref")
        && let Some(pointer) = target.strip_prefix('#')
    {
        *target = format!("{place}{pointer}");
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| move_references(item, place)),
        Value::Object(members) => members.values_mut().for_each(|member| move_references(member, place)),
        _ => {}
    }
}

fn delivery(profile: &Profile, entry: &CatalogEntry, data: Value, workspace: &WorkspaceId) -> Value {
    let or_null = |schema| json!({ "oneOf": [schema, { "type": "null" }] });
    let schema_of = |name: &String, part: &BodyPart| match part {
        BodyPart::Id => json!({ "type": "string" }),
        BodyPart::Type => json!({ "const": entry.name }),
        BodyPart::Time => json!(Timestamp::schema()),
        BodyPart::Workspace => json!(WorkspaceId::schema()),
        BodyPart::Sequence => json!({ "type": "integer" }),
        BodyPart::Environment => or_null(Environment::schema()),
        BodyPart::Aggregate => or_null(Aggregate::schema()),
        BodyPart::Data => data.clone(),
        BodyPart::Constant => json!({ "const": profile.body_constants.get(name) }),
    };
    let members: Map<_, _> = profile.body.iter().map(|(name, part)| (name.clone(), schema_of(name, part))).collect();
    let envelope = json!({ "type": "object", "required": members.keys().collect::<Vec<_>>(), "properties": members });
    let example = profile.example_body(entry, EventId::first_at(Timestamp::from_millis(EXAMPLE_TIME)), workspace);
    let accepted =
        format!("Accepted. Any other answer, or none within {} seconds, is retried.", profile.timeout.as_secs());
    json!({
        "tags": [format!("Events of {}", profile.name)],
        "summary": entry.description,
        "deprecated": entry.deprecated,
        "security": [],
        "parameters": headers(profile),
        "requestBody": { "required": true, "content": { "application/json": {
            "schema": if profile.has_bare_body() { data } else { envelope },
            "example": serde_json::from_str::<Value>(&example).unwrap_or_default(),
        } } },
        "responses": { "2XX": { "description": accepted } },
    })
}

fn headers(profile: &Profile) -> Vec<Value> {
    let named = |name: &str| Some(name.to_owned());
    let signature = profile.signature.as_ref();
    let of_signature = signature.map(described).unwrap_or_default();
    let usual = [
        (
            profile.branded_header("Signature"),
            "`t=<seconds>,v1=<hex>`: HMAC-SHA256 of `<seconds>.<body>`, keyed by the whole secret.",
        ),
        (profile.branded_header("Event-Id"), EVENT_ID),
        (profile.branded_header("Delivery-Id"), DELIVERY_ID),
        (named("webhook-id"), "The event's id, for Standard Webhooks libraries."),
        (named("webhook-timestamp"), SECONDS),
        (named("webhook-signature"), "`v1,<base64>`, as Standard Webhooks defines it."),
        (profile.branded_header("Sequence").filter(|_| profile.is_sequenced()), "Higher for the later event."),
        (signature.and_then(|it| named(&it.header)), &of_signature),
        (signature.and_then(|it| it.timestamp_header.clone()), SECONDS),
    ];
    // A fixed text is left out, since it may be a credential.
    let further = profile.headers.iter().map(|(name, source)| match source {
        HeaderSource::Text(_) => (named(name), "The same in every request."),
        HeaderSource::Type => (named(name), "The event's type."),
        HeaderSource::Id => (named(name), EVENT_ID),
        HeaderSource::Delivery => (named(name), DELIVERY_ID),
        HeaderSource::Timestamp => (named(name), SECONDS),
        HeaderSource::Signature => (named(name), "The same as `webhook-signature`."),
        HeaderSource::Attempt => (named(name), "The number of this attempt, from 1."),
    });
    let header = |(name, description): (Option<String>, &str)| {
        Some(
            json!({ "name": name?, "in": "header", "required": true, "description": description, "schema": { "type": "string" } }),
        )
    };
    usual.into_iter().chain(further).filter_map(header).collect()
}

fn described(Signature { signed, algorithm, encoding, prefix, .. }: &Signature) -> String {
    let signed = if *signed == Signed::Body { "the body" } else { "`<seconds>.<body>`" };
    let (encoding, algorithm) = (encoding.as_str(), algorithm.as_str().to_uppercase());
    format!("`{prefix}<{encoding}>`: HMAC-{algorithm} of {signed}, keyed by the whole secret.")
}
