//! Small helpers for comparing what an operation answered with what was expected.

use serde_json::Value;

/// Everything that parsing into values and writing again would change.
pub const DELICATE_DATA: &str = r#"{"z":1.10, "big":18446744073709551617,"e":1E400,"$date":{"$oid":"x"},"a.b":"\u00e9\/\ud83d\ude00\u0000é","z":-0}"#;

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).into()
}

/// One field of each row.
pub fn column(rows: &[Value], field: &str) -> Vec<Value> {
    rows.iter().map(|row| row[field].clone()).collect()
}

/// `base`, with the members of `changes` put over its own.
pub fn merged(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}
