//! Places in a JSON value.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

pub(crate) fn escaped(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

/// The names that a JSON Pointer passes through.
pub(crate) fn segments(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"))
}

/// The JSON Pointer of a `$ref` that is only a fragment, such as `#/$defs/line`.
pub(crate) fn pointer_of(reference: &str) -> Option<String> {
    let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
    (pointer.is_empty() || pointer.starts_with('/')).then(|| pointer.into())
}

pub(crate) fn reference_to(pointer: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'~').remove(b'$');
    format!("#{}", utf8_percent_encode(pointer, ESCAPED))
}

/// Spells a JSON Pointer as every refusal spells its field: `/lines/0/amount` is `lines[0].amount`. The root is `None`.
pub(crate) fn field_at(root: &Value, pointer: &str) -> Option<String> {
    let (mut field, mut value) = (String::new(), root);
    for name in segments(pointer) {
        match name.parse::<usize>() {
            Ok(index) if value.is_array() => (field, value) = (format!("{field}[{index}]"), &value[index]),
            _ if field.is_empty() => (value, field) = (&value[&name], name),
            _ => (field, value) = (format!("{field}.{name}"), &value[&name]),
        }
    }
    (!pointer.is_empty()).then_some(field)
}
