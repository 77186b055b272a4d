//! What receivers get: each catalog's types, in their profile's body and with its headers.

use carteiro_model::{
    Environment, EventId, Locale, Timestamp, WorkspaceId,
    profile::{Aggregate, BodyPart, CatalogEntry, Profile, Profiles, TEST_EVENT},
};
use serde_json::{Map, Value, json, value::RawValue};
use utoipa::PartialSchema;

const EXAMPLE_TIME: i64 = 1_791_892_800_000;

pub fn webhooks(profiles: &Profiles) -> anyhow::Result<Map<String, Value>> {
    let (mut webhooks, workspace) = (Map::new(), "customer-1".parse()?);
    let test = CatalogEntry {
        name: TEST_EVENT.into(),
        description: "Someone asked for a test.".into(),
        aggregate: None,
        batched: false,
        example: RawValue::from_string("{}".into())?,
    };
    for profile in profiles.iter() {
        for entry in profile.catalog(Locale::English).iter().chain([&test]) {
            let (name, is_taken) = (&entry.name, webhooks.contains_key(&entry.name));
            let key = if is_taken { format!("{name} ({})", profile.name) } else { name.clone() };
            webhooks.insert(key, json!({ "post": delivery(profile, entry, &workspace) }));
        }
    }
    Ok(webhooks)
}

fn delivery(profile: &Profile, entry: &CatalogEntry, workspace: &WorkspaceId) -> Value {
    let or_null = |schema| json!({ "oneOf": [schema, { "type": "null" }] });
    let schema_of = |part: &BodyPart| match part {
        BodyPart::Id => json!({ "type": "string" }),
        BodyPart::Type => json!({ "const": entry.name }),
        BodyPart::Time => json!(Timestamp::schema()),
        BodyPart::Workspace => json!(WorkspaceId::schema()),
        BodyPart::Sequence => json!({ "type": "integer" }),
        BodyPart::Environment => or_null(Environment::schema()),
        BodyPart::Aggregate => or_null(Aggregate::schema()),
        BodyPart::Data => json!({ "type": "object" }),
    };
    let members: Map<_, _> = profile.body.iter().map(|(name, part)| (name.clone(), schema_of(part))).collect();
    let example = profile.example_body(entry, EventId::first_at(Timestamp::from_millis(EXAMPLE_TIME)), workspace);
    json!({
        "tags": [format!("Events of {}", profile.name)],
        "summary": entry.description,
        "security": [],
        "parameters": headers(profile),
        "requestBody": { "required": true, "content": { "application/json": {
            "schema": { "type": "object", "required": members.keys().collect::<Vec<_>>(), "properties": members },
            "example": serde_json::from_str::<Value>(&example).unwrap_or_default(),
        } } },
        "responses": { "2XX": { "description": "Accepted. Any other answer, or none within 10 seconds, is retried." } },
    })
}

fn headers(profile: &Profile) -> Vec<Value> {
    let branded = |name| format!("{}-{name}", profile.header_prefix);
    let headers = [
        (branded("Signature"), "`t=<seconds>,v1=<hex>`: HMAC-SHA256 of `<seconds>.<body>`, keyed by the whole secret."),
        (branded("Event-Id"), "The same in every retry and redelivery. Skip one that you have."),
        (branded("Delivery-Id"), "The same in every retry, and new in a redelivery."),
        ("webhook-id".into(), "The event's id, for Standard Webhooks libraries."),
        ("webhook-timestamp".into(), "The time of this attempt, in seconds."),
        ("webhook-signature".into(), "`v1,<base64>`, as Standard Webhooks defines it."),
    ];
    let sequence = profile.is_sequenced().then(|| (branded("Sequence"), "Higher for the later event."));
    let header = |(name, description)| json!({ "name": name, "in": "header", "required": true, "description": description, "schema": { "type": "string" } });
    headers.into_iter().chain(sequence).map(header).collect()
}
