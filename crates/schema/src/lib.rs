//! The JSON Schema of an event type's `data`. This crate checks one, validates data against it, and lists its fields for
//! a reader. It does no I/O, so a `$ref` can reach no file and no server.

mod fields;
mod path;
mod references;

use carteiro_model::{Reason, Refusal, limits};
pub use fields::{Field, fields};
use jsonschema::{PatternOptions, ValidationError, Validator, error::ValidationErrorKind};
use path::field_at;
use serde_json::Value;

/// What one pattern may take once it is compiled. Matching takes time in proportion to that and to the text's length.
const PATTERN_SIZE: usize = 1024 * 1024;
const DETAIL_LENGTH: usize = 300;

pub struct Schema(Validator);

impl Schema {
    /// A refusal's field is the place in the schema, as in `properties.total.type`.
    pub fn compile(text: &str) -> Result<Self, Refusal> {
        let schema: Value = serde_json::from_str(text).map_err(malformed)?;
        // Without its spaces, so that one which was laid out for reading is measured as any other.
        if schema.to_string().len() > limits::SCHEMA_SIZE {
            return Err(malformed(format!("it is over the limit of {} KiB", limits::SCHEMA_SIZE / 1024)).into());
        }
        references::check(&schema)?;
        // This engine never backtracks, and so has no lookaround and no backreferences.
        let patterns = PatternOptions::regex().size_limit(PATTERN_SIZE);
        let options = jsonschema::options().offline().with_pattern_options(patterns);
        options.build(&schema).map(Self).map_err(|error| {
            let reason = match error.kind() {
                ValidationErrorKind::Format { format } if format == "regex" => malformed(
                    "a pattern must be a regular expression of ordinary size, with no lookaround and no backreference",
                ),
                _ => malformed(&error),
            };
            Refusal { reason, field: field_at(&schema, error.instance_path().as_str()) }
        })
    }

    /// A refusal's field is the first place in `data` that is wrong, as in `lines[0].amount`. Its message has none of
    /// the data's values, since it may be logged.
    pub fn validate(&self, data: &str) -> Result<(), Refusal> {
        let data: Value = serde_json::from_str(data).map_err(malformed)?;
        self.0.validate(&data).map_err(|error| against_schema(&data, &error))
    }
}

fn against_schema(data: &Value, error: &ValidationError<'_>) -> Refusal {
    let place = field_at(data, error.instance_path().as_str());
    let refusal = match error.kind() {
        ValidationErrorKind::Required { property } => Reason::Required.on(property.as_str().unwrap_or_default()),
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
