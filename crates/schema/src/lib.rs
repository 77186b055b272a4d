//! The JSON Schema of an event type's `data`. This crate checks one, validates data against it, and lists its fields for
//! a reader. It does no I/O, so a `$ref` can reach no file and no server.

mod alternatives;
mod fields;
mod path;
mod references;
mod stack;

use alternatives::NO_FIT;
use carteiro_model::{Reason, Refusal, limits};
pub use fields::{Field, fields};
use jsonschema::{PatternOptions, ValidationError, Validator, error::ValidationErrorKind};
use path::field_at;
use references::Subschemas;
use serde_json::{Map, Value};

/// What one pattern may take once it is compiled, and what a schema's patterns share. Matching takes time in proportion to
/// a pattern's size and to the text's length.
const PATTERN_SIZE: usize = 1024 * 1024;
const ALL_PATTERNS_SIZE: usize = 32 * 1024 * 1024;
/// A schema is stored as it was written, so its spaces may make it at most this many times as large as the limit.
const MOST_LAYOUT: usize = 4;
const DETAIL_LENGTH: usize = 300;

pub struct Schema {
    validator: Validator,
    longest_chain: usize,
}

impl Schema {
    /// A refusal's field is the place in the schema, as in `properties.total.type`.
    pub fn compile(text: &str) -> Result<Self, Refusal> {
        let schema: Value = serde_json::from_str(text).map_err(malformed)?;
        // Without its spaces, so that one which was laid out for reading is measured as any other.
        if schema.to_string().len().max(text.len() / MOST_LAYOUT) > limits::SCHEMA_SIZE {
            return Err(malformed(format!("it is over the limit of {} KiB", limits::SCHEMA_SIZE / 1024)).into());
        }
        let Subschemas { pointers, longest_chain } = references::check(&schema)?;
        let pattern_size = PATTERN_SIZE.min(ALL_PATTERNS_SIZE / count_patterns(&schema, &pointers).max(1));
        let depth = pointers.len();
        let build = |schema: &Value| stack::with_room_for(depth, || build(schema, pattern_size));
        // As it was written first, so that a refusal names a place that its author knows.
        let as_written = build(&schema)?;
        let rewritten = alternatives::as_conditions(schema, pointers, as_written.draft());
        let validator = rewritten.map_or(Ok(as_written), |schema| build(&schema))?;
        Ok(Self { validator, longest_chain })
    }

    /// A refusal's field is the first place in `data` that is wrong, as in `lines[0].amount`. Its message may have
    /// names from the data, but none of its values, since it may be logged.
    pub fn validate(&self, data: &str) -> Result<(), Refusal> {
        let data: Value = serde_json::from_str(data).map_err(malformed)?;
        let validate = || self.validator.validate(&data).map_err(|error| against_schema(&data, &error));
        stack::with_room_for(self.longest_chain * stack::levels(&data), validate)
    }
}

fn count_patterns(root: &Value, subschemas: &[String]) -> usize {
    let count = |schema: &Value| {
        usize::from(schema["pattern"].is_string()) + schema["patternProperties"].as_object().map_or(0, Map::len)
    };
    subschemas.iter().filter_map(|at| root.pointer(at)).map(count).sum()
}

fn build(schema: &Value, pattern_size: usize) -> Result<Validator, Refusal> {
    // This engine never backtracks, and so has no lookaround and no backreferences.
    let patterns = PatternOptions::regex().size_limit(pattern_size);
    jsonschema::options().offline().with_pattern_options(patterns).build(schema).map_err(|error| {
        let reason = match error.kind() {
            ValidationErrorKind::Format { format } if format == "regex" => malformed(
                "a pattern must be a regular expression of ordinary size, with no lookaround and no backreference",
            ),
            _ => malformed(&error),
        };
        Refusal { reason, field: field_at(schema, error.instance_path().as_str()) }
    })
}

fn against_schema(data: &Value, error: &ValidationError<'_>) -> Refusal {
    let place = field_at(data, error.instance_path().as_str());
    let refusal = match error.kind() {
        ValidationErrorKind::Required { property } => Reason::Required.on(property.as_str().unwrap_or_default()),
        ValidationErrorKind::Not { schema } if schema["title"] == NO_FIT => {
            Reason::AgainstSchema { detail: NO_FIT.into() }.into()
        }
        _ => Reason::AgainstSchema { detail: shortened(error.masked_with("it")) }.into(),
    };
    place.iter().fold(refusal, |refusal, place| refusal.within(place))
}

fn malformed(detail: impl ToString) -> Reason {
    Reason::Malformed { detail: shortened(detail) }
}

fn shortened(detail: impl ToString) -> String {
    detail.to_string().chars().take(DETAIL_LENGTH).collect()
}
