//! A schema as rows of a table. It shows what most schemas say of a field, and leaves the rest to the schema itself.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, value::RawValue};

use crate::path::{pointer_of, segments};

const MOST_FIELDS: usize = 300;
/// How many subschemas one table may look at, and how much of their text, since references can lead to each many times.
const MOST_VISITS: usize = 3_000;
const MOST_BYTES: usize = 1024 * 1024;
const DEEPEST: usize = 32;

#[derive(Debug, Default, PartialEq)]
pub struct Field {
    /// As in `customer.email` or `lines[].amount`.
    pub path: String,
    /// As in `string`, `string (date-time)`, `integer[]` or `null`.
    pub types: IndexSet<String>,
    /// Whether the object that holds it always has it.
    pub is_required: bool,
    pub description: String,
    /// The JSON of each value that it can have, if the schema lists them.
    pub values: IndexSet<String>,
    pub is_deprecated: bool,
}

/// In the order in which they were written, and whether that is all of them.
pub fn fields(schema: &RawValue) -> (Vec<Field>, bool) {
    let mut table = Table {
        root: schema,
        parts: HashMap::new(),
        fields: IndexMap::new(),
        following: Vec::new(),
        visits: 0,
        bytes: 0,
        is_whole: true,
    };
    table.visit(schema, Place { path: "", lists: 0, is_certain: true, depth: 0 });
    (table.fields.into_values().filter(|field| !field.path.is_empty()).collect(), table.is_whole)
}

/// Texts rather than values, which would lose the order of `properties`.
fn members(object: &RawValue) -> IndexMap<String, &RawValue> {
    serde_json::from_str(object.get()).unwrap_or_default()
}

fn items(list: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(list.get()).unwrap_or_default()
}

/// One text, or a list of them.
fn texts(value: Option<&&RawValue>) -> Vec<String> {
    match value.and_then(|value| serde_json::from_str(value.get()).ok()) {
        Some(Value::String(text)) => vec![text],
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}

/// What a subschema describes.
#[derive(Clone, Copy)]
struct Place<'a> {
    path: &'a str,
    /// How many lists deep it is inside that field.
    lists: usize,
    /// False inside one of several alternatives.
    is_certain: bool,
    depth: usize,
}

struct Table<'a> {
    root: &'a RawValue,
    /// The members or items of each value that a reference has passed through, by the names that lead to that value.
    parts: HashMap<Vec<String>, IndexMap<String, &'a RawValue>>,
    fields: IndexMap<String, Field>,
    /// The references that led here. One that is met again is a recursion, whose fields have been listed.
    following: Vec<String>,
    visits: usize,
    bytes: usize,
    is_whole: bool,
}

impl<'a> Table<'a> {
    fn visit(&mut self, schema: &'a RawValue, place: Place<'_>) {
        self.visits += 1;
        self.bytes += schema.get().len();
        let is_full = self.fields.len() > MOST_FIELDS && !self.fields.contains_key(place.path);
        if is_full || self.visits > MOST_VISITS || self.bytes > MOST_BYTES || place.depth > DEEPEST {
            self.is_whole = false;
            return;
        }
        let (keywords, place) = (members(schema), Place { depth: place.depth + 1, ..place });
        self.describe(&keywords, place);
        if let Some((pointer, target)) = self.target(&keywords) {
            if self.following.contains(&pointer) || pointer.is_empty() {
                self.bytes += target.get().len();
                self.describe(&members(target), place);
            } else {
                self.following.push(pointer);
                self.visit(target, place);
                self.following.pop();
            }
        }
        for (keyword, is_certain) in [("allOf", place.is_certain), ("anyOf", false), ("oneOf", false)] {
            for part in keywords.get(keyword).into_iter().flat_map(|parts| items(parts)) {
                self.visit(part, Place { is_certain, ..place });
            }
        }
        if let Some(item) = keywords.get("items") {
            self.visit(item, Place { lists: place.lists + 1, is_certain: true, ..place });
        }
        let parent =
            if place.path.is_empty() { String::new() } else { format!("{}{}.", place.path, "[]".repeat(place.lists)) };
        for (name, property) in keywords.get("properties").into_iter().flat_map(|properties| members(properties)) {
            self.visit(property, Place { path: &format!("{parent}{name}"), lists: 0, is_certain: true, ..place });
        }
        for name in texts(keywords.get("required")).into_iter().filter(|_| place.is_certain) {
            self.fields.entry(format!("{parent}{name}")).and_modify(|field| field.is_required = true);
        }
    }

    fn target(&mut self, keywords: &IndexMap<String, &RawValue>) -> Option<(String, &'a RawValue)> {
        let pointer = pointer_of(&texts(keywords.get("$ref")).pop()?)?;
        let (mut target, mut names) = (self.root, Vec::new());
        for name in segments(&pointer) {
            let parts = self.parts.entry(names.clone()).or_insert_with(|| {
                let by_index = items(target).into_iter().enumerate().map(|(index, item)| (index.to_string(), item));
                by_index.chain(members(target)).collect()
            });
            target = parts.get(&name)?;
            names.push(name);
        }
        Some((pointer, target))
    }

    /// Adds what one subschema says to its field's row.
    fn describe(&mut self, keywords: &IndexMap<String, &RawValue>, Place { path, lists, .. }: Place<'_>) {
        let field = self.fields.entry(path.into()).or_insert_with(|| Field { path: path.into(), ..Field::default() });
        let format = texts(keywords.get("format")).pop();
        for name in texts(keywords.get("type")) {
            // `string[]` says more than `array`.
            if let Some(outer) = lists.checked_sub(1) {
                field.types.shift_remove(&format!("array{}", "[]".repeat(outer)));
            }
            let format = format.iter().filter(|_| name != "null").map(|format| format!(" ({format})"));
            field.types.insert(format!("{name}{}{}", "[]".repeat(lists), format.collect::<String>()));
        }
        if field.description.is_empty() {
            field.description = texts(keywords.get("description").or(keywords.get("title"))).concat();
        }
        let values =
            keywords.get("enum").into_iter().flat_map(|values| items(values)).chain(keywords.get("const").copied());
        field.values.extend(values.map(|value| value.get().to_owned()));
        field.is_deprecated |= keywords.get("deprecated").is_some_and(|flag| flag.get() == "true");
    }
}
