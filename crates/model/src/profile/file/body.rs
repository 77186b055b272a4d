//! A profile's `body` as a file has it.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Value;

use super::Flaw;
use crate::profile::BodyPart;

const CHOICES: &str = r#"write "id", "type", "time", "workspace", "sequence", "environment", "aggregate" or "data", or a fixed value, as in { const = "v1" }"#;

/// What each member holds, and the values of those that are fixed.
pub(super) type Body = (IndexMap<String, BodyPart>, IndexMap<String, serde_json::Value>);

pub(super) fn body(written: &Value) -> Result<Body, Flaw> {
    let members = match written {
        Value::String(text) if text.trim() == "data" => return Ok(Body::default()),
        Value::Table(members) => members,
        _ => {
            let fix =
                r#"write "data" for the published data alone, or a table, such as { type = "type", data = "data" }"#;
            return Err(Flaw::at("body", fix));
        }
    };
    let (mut parts, mut constants) = Body::default();
    for (name, member) in members {
        let unknown =
            || Flaw::at(name, format!("{member} is not something that a body holds; {CHOICES}")).within("body");
        let part = match member.as_table().filter(|table| table.len() == 1).and_then(|table| table.get("const")) {
            Some(value) => {
                constants.insert(name.clone(), as_json(value).ok_or_else(unknown)?);
                BodyPart::Constant
            }
            None => BodyPart::deserialize(member.clone()).map_err(|_| unknown())?,
        };
        parts.insert(name.clone(), part);
    }
    if !parts.values().any(|part| *part == BodyPart::Data) {
        return Err(Flaw::at("body", r#"give it a member that holds "data"; it replaces the inherited body whole"#));
    }
    Ok((parts, constants))
}

/// A date with no quotes, as API versions often are, becomes a text. `None` for a number that JSON lacks, such as `nan`.
fn as_json(value: &Value) -> Option<serde_json::Value> {
    match value {
        Value::Datetime(date) => Some(date.to_string().into()),
        Value::Array(items) => items.iter().map(as_json).collect(),
        Value::Table(members) => members.iter().map(|(name, value)| Some((name.clone(), as_json(value)?))).collect(),
        plain => serde_json::to_value(plain).ok().filter(|value| !value.is_null()),
    }
}
