//! Refuses a schema that refers outside itself, or whose references could keep validation from ending.
//!
//! A schema may refer to itself for a member or an item, as that of a tree does, since each such step goes deeper into
//! the data. It may not come back to itself for the same value.

use std::collections::{HashMap, HashSet};

use carteiro_model::Refusal;
use jsonschema::Draft;
use serde_json::Value;

use crate::{
    malformed,
    path::{escaped, field_at, pointer_of},
};

/// How many subschemas may apply to one value. A few references that each use the next twice would make it billions.
const MOST_APPLIED: usize = 10_000;
/// Validating recurses along a chain of references, on a stack of limited size.
const LONGEST_CHAIN: usize = 64;

/// The keywords whose subschemas apply to the same value as their own schema does.
const SAME_VALUE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
/// Those whose subschemas apply to something inside it, or only where they are referred to.
const OTHER_VALUES: [&str; 13] = [
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "contentSchema",
    "$defs",
    "definitions",
];
/// Those of either kind that hold a subschema for each name.
const BY_NAME: [&str; 6] =
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

pub(crate) struct Subschemas {
    /// The JSON Pointer of each.
    pub pointers: Vec<String>,
    /// The most that apply to one value, each inside the one before.
    pub longest_chain: usize,
}

pub(crate) fn check(root: &Value) -> Result<Subschemas, Refusal> {
    let mut walk = Walk { root, applied: HashMap::new(), chain: Vec::new() };
    let (mut waiting, mut seen) = (vec![String::new()], HashSet::new());
    while let Some(at) = waiting.pop() {
        if seen.insert(at.clone()) {
            walk.check_identifiers(&at)?;
            walk.count_applied(&at)?;
            waiting.extend(walk.target(&at)?);
            waiting.extend(walk.subschemas(&at, &SAME_VALUE).chain(walk.subschemas(&at, &OTHER_VALUES)));
        }
    }
    let longest_chain = walk.applied.values().map(|applied| applied.longest_chain).max().unwrap_or_default();
    Ok(Subschemas { pointers: seen.into_iter().collect(), longest_chain })
}

/// The subschemas that apply to a value because one does, that one included.
#[derive(Clone, Copy)]
struct Applied {
    count: usize,
    longest_chain: usize,
}

/// Each subschema goes by its JSON Pointer.
struct Walk<'a> {
    root: &'a Value,
    applied: HashMap<String, Applied>,
    /// The subschemas that are being counted, each of which applies the next.
    chain: Vec<String>,
}

impl<'a> Walk<'a> {
    fn keyword(&self, at: &str, keyword: &str) -> Option<&'a Value> {
        self.root.pointer(at)?.get(keyword)
    }

    fn refusal(&self, at: &str, detail: &str) -> Refusal {
        Refusal { reason: malformed(detail), field: field_at(self.root, at) }
    }

    fn subschemas(&self, at: &str, keywords: &[&str]) -> impl Iterator<Item = String> + use<> {
        let mut found = Vec::new();
        for keyword in keywords {
            match self.keyword(at, keyword) {
                Some(Value::Array(items)) => {
                    found.extend((0..items.len()).map(|index| format!("{at}/{keyword}/{index}")))
                }
                Some(Value::Object(members)) if BY_NAME.contains(keyword) => {
                    found.extend(members.keys().map(|name| format!("{at}/{keyword}/{}", escaped(name))));
                }
                Some(Value::Object(_)) => found.push(format!("{at}/{keyword}")),
                _ => {}
            }
        }
        found.into_iter()
    }

    /// What its `$ref` points to, if it has one.
    fn target(&self, at: &str) -> Result<Option<String>, Refusal> {
        let Some(reference) = self.keyword(at, "$ref").and_then(Value::as_str) else { return Ok(None) };
        let fix = "it must point to a part of this same schema, as in #/$defs/address";
        let target = pointer_of(reference).filter(|pointer| self.root.pointer(pointer).is_some());
        target.map(Some).ok_or_else(|| self.refusal(&format!("{at}/$ref"), fix))
    }

    /// Refuses a dialect that would have to be fetched, and whatever would change what a reference points to.
    fn check_identifiers(&self, at: &str) -> Result<(), Refusal> {
        let dialect = self.keyword(at, "$schema").and_then(Value::as_str);
        if dialect.is_some_and(|dialect| Draft::from_schema_uri(dialect) == Draft::Unknown) {
            let fix = "it must name a draft of JSON Schema, such as https://json-schema.org/draft/2020-12/schema";
            return Err(self.refusal(&format!("{at}/$schema"), fix));
        }
        for keyword in ["$dynamicRef", "$recursiveRef"] {
            if self.keyword(at, keyword).is_some() {
                return Err(self.refusal(&format!("{at}/{keyword}"), "it is not supported; use $ref"));
            }
        }
        for keyword in ["$id", "id"].into_iter().filter(|_| !at.is_empty()) {
            if self.keyword(at, keyword).and_then(Value::as_str).is_some_and(|id| !id.starts_with('#')) {
                return Err(self.refusal(&format!("{at}/{keyword}"), "only the whole schema may have one; remove it"));
            }
        }
        Ok(())
    }

    fn count_applied(&mut self, at: &str) -> Result<Applied, Refusal> {
        let known = self.applied.get(at).copied();
        if self.chain.iter().any(|earlier| earlier == at) {
            let last = self.chain.last().map_or(at, String::as_str);
            return Err(self.refusal(&format!("{last}/$ref"), "it leads back to itself, so validating would never end"));
        }
        if self.chain.len() + known.map_or(1, |known| known.longest_chain) > LONGEST_CHAIN {
            return Err(self.refusal(at, &format!("it is part of a chain of over {LONGEST_CHAIN} subschemas")));
        }
        if let Some(known) = known {
            return Ok(known);
        }
        self.chain.push(at.into());
        let mut applied = Applied { count: 1, longest_chain: 1 };
        for next in self.subschemas(at, &SAME_VALUE).chain(self.target(at)?) {
            let next = self.count_applied(&next)?;
            applied.count += next.count;
            applied.longest_chain = applied.longest_chain.max(1 + next.longest_chain);
        }
        self.chain.pop();
        if applied.count > MOST_APPLIED {
            return Err(self.refusal(at, &format!("it applies over {MOST_APPLIED} subschemas to one value")));
        }
        self.applied.insert(at.into(), applied);
        Ok(applied)
    }
}
