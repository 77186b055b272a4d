//! Keeps the report of a failure small.
//!
//! When no branch of an `anyOf` or a `oneOf` fits, the validator lists every error of every branch. For a recursive schema
//! that list doubles with each level of the data, and can take gigabytes. So each of those keywords is moved inside a
//! condition, which means the same and reports only that it failed.

use std::cmp::Reverse;

use jsonschema::Draft;
use serde_json::{Value, json};

use crate::path::{pointer_of, reference_to};

/// It marks such a condition, and is the message for it.
pub(crate) const NO_FIT: &str = "it must fit one of the alternatives that the schema gives for it";

/// `subschemas` are the JSON Pointers of all those in `root`. `None` if none of them has alternatives.
pub(crate) fn as_conditions(mut root: Value, mut subschemas: Vec<String>, draft: Draft) -> Option<Value> {
    // The inner ones first, while their pointers are still right.
    subschemas.sort_by_key(|at| Reverse(at.len()));
    let mut moves = Vec::new();
    for (at, keyword) in subschemas.iter().flat_map(|at| [(at, "anyOf"), (at, "oneOf")]) {
        let schema = root.pointer_mut(at).and_then(Value::as_object_mut);
        let Some(schema) = schema.filter(|schema| schema.get(keyword).is_some_and(Value::is_array)) else { continue };
        let alternatives = json!({ keyword: schema.remove(keyword) });
        // These two drafts have no `if`. The later ones need it, since `not` would hide what `unevaluatedProperties` asks.
        let (condition, inside) = match draft {
            Draft::Draft4 | Draft::Draft6 => (json!({ "not": { "title": NO_FIT, "not": alternatives } }), "not/not"),
            _ => (json!({ "if": alternatives, "else": { "not": { "title": NO_FIT } } }), "if"),
        };
        let all = schema.entry("allOf").or_insert(json!([])).as_array_mut()?;
        moves.push((format!("{at}/{keyword}/"), format!("{at}/allOf/{}/{inside}/{keyword}/", all.len())));
        all.push(condition);
    }
    let moved = |pointer: String| {
        moves.iter().fold(pointer, |pointer, (from, to)| {
            pointer.strip_prefix(from).map(|rest| format!("{to}{rest}")).unwrap_or(pointer)
        })
    };
    for at in subschemas {
        if let Some(reference) = root.pointer_mut(&format!("{}/$ref", moved(at)))
            && let Some(target) = reference.as_str().and_then(pointer_of)
        {
            *reference = reference_to(&moved(target)).into();
        }
    }
    (!moves.is_empty()).then_some(root)
}
