#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use carteiro_schema::{Schema, fields};
use serde_json::{Map, Value, json, value::RawValue};

fn compile(schema: &Value) -> Schema {
    Schema::compile(&schema.to_string()).unwrap()
}

/// Definitions `d0`, `d1` and so on, each of which `uses` the next.
fn chain(length: usize, uses: impl Fn(Value) -> Value) -> Value {
    let link = |at: usize| (format!("d{at}"), uses(json!({ "$ref": format!("#/$defs/d{}", at + 1) })));
    let last = (format!("d{length}"), json!({ "type": "object" }));
    json!({ "$ref": "#/$defs/d0", "$defs": (0..length).map(link).chain([last]).collect::<Map<_, _>>() })
}

#[test]
fn a_bad_schema_is_refused_with_its_place() {
    let property = |schema| json!({ "properties": { "a": schema } });
    for (schema, field, cause) in [
        (property(json!({ "type": "text" })), "properties.a.type", "text"),
        (json!({ "allOf": [{}, { "minimum": "1" }] }), "allOf[1].minimum", "number"),
        (property(json!({ "$ref": "https://schemas.test/a.json" })), "properties.a.$ref", "this same schema"),
        (property(json!({ "$ref": "file:///a.json" })), "properties.a.$ref", "this same schema"),
        (property(json!({ "$ref": "#/$defs/missing" })), "properties.a.$ref", "this same schema"),
        (json!({ "$ref": "#/odd", "odd": { "$ref": "other.json" } }), "odd.$ref", "this same schema"),
        (property(json!({ "$id": "https://schemas.test/a" })), "properties.a.$id", "the whole schema"),
        (property(json!({ "$dynamicRef": "#a" })), "properties.a.$dynamicRef", "use $ref"),
        (json!({ "$schema": "https://schemas.test/dialect" }), "$schema", "draft"),
        (json!({ "$ref": "#" }), "$ref", "never end"),
        (json!({ "anyOf": [{ "not": { "$ref": "#" } }] }), "anyOf[0].not.$ref", "never end"),
        (property(json!({ "pattern": "^(a+)\\1$" })), "properties.a.pattern", "backreference"),
        (property(json!({ "pattern": "^(?=a)" })), "properties.a.pattern", "lookaround"),
        (property(json!({ "pattern": "(a{1000}){1000}" })), "properties.a.pattern", "ordinary size"),
        (chain(20, |next| json!({ "allOf": [next, next] })), "$defs.d8", "over 10000 subschemas"),
        (chain(500, |next| next), "$defs.d63", "a chain"),
        (json!({ "description": "x".repeat(64 * 1024) }), "", "64 KiB"),
        (json!([]), "", "object"),
    ] {
        let refusal = Schema::compile(&schema.to_string()).err().unwrap_or_else(|| panic!("{schema} was accepted"));
        assert_eq!(refusal.field.as_deref().unwrap_or_default(), field, "{refusal}");
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn a_keyword_is_no_keyword_where_it_names_a_field_or_is_an_example() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$id": "https://schemas.test/invoice",
        "properties": { "$ref": { "$id": "#/properties/ref", "type": "string" }, "id": { "type": "string" } },
        "examples": [{ "$ref": "https://elsewhere.test" }],
    });
    assert!(compile(&schema).validate(r#"{"$ref":1}"#).is_err());
}

#[test]
fn data_is_refused_with_its_place_and_without_its_values() {
    let line =
        json!({ "required": ["amount"], "properties": { "amount": { "type": "integer" }, "0": { "const": 1 } } });
    let schema = compile(&json!({ "required": ["id"], "properties": { "lines": { "items": line } } }));
    for (data, expected) in [
        (r#"{"id":1,"lines":[{"amount":18446744073709551617}]}"#, None),
        ("{}", Some("`id` is required.")),
        (r#"{"id":1,"lines":[{"amount":1},{}]}"#, Some("`lines[1].amount` is required.")),
        (
            r#"{"id":1,"lines":[{"amount":"private"}]}"#,
            Some(r#"`lines[0].amount` does not fit the schema of its type: it is not of type "integer"."#),
        ),
        (
            r#"{"id":1,"lines":[{"amount":1,"0":2}]}"#,
            Some("`lines[0].0` does not fit the schema of its type: 1 was expected."),
        ),
    ] {
        assert_eq!(schema.validate(data).err().map(|refusal| refusal.to_string()).as_deref(), expected);
    }
}

/// Each of these would take longer than any test run if its work doubled with each level of the data.
#[test]
fn schemas_that_reach_one_value_in_many_ways_still_end() {
    let again = json!({ "type": "object", "properties": { "a": { "$ref": "#" } } });
    let nested = |innermost: &str| r#"{"a":"#.repeat(60) + innermost + &"}".repeat(60);
    let unevaluated = (0..40)
        .fold(json!({ "type": "object" }), |inner, _| json!({ "anyOf": [inner], "unevaluatedProperties": true }));
    for schema in [
        json!({ "allOf": [again, again] }),
        json!({ "anyOf": [again, again] }),
        json!({ "anyOf": [again, again], "unevaluatedProperties": false }),
        json!({ "if": again, "then": again, "else": again }),
        chain(60, |next| json!({ "allOf": [{ "properties": { "a": next } }, { "properties": { "a": next } }] })),
    ] {
        let validator = compile(&schema);
        assert!(validator.validate(&nested("{}")).is_ok() && validator.validate(&nested("1")).is_err(), "{schema}");
    }
    assert!(compile(&unevaluated).validate(r#"{"a":1}"#).is_ok());
    let long = chain(1_200, |next| json!({ "items": next }));
    assert!(Schema::compile(&long.to_string()).is_ok_and(|schema| schema.validate("{}").is_ok()));
    let backtracking = compile(&json!({ "properties": { "a": { "pattern": "^(a+)+$" } } }));
    assert!(backtracking.validate(&format!(r#"{{"a":"{}!"}}"#, "a".repeat(10_000))).is_err());
}

#[test]
fn fields_are_listed_as_they_were_written() {
    let schema = r##"{
        "required": ["status", "lines"],
        "properties": {
            "status": { "enum": ["open", "paid"], "description": "Where it stands." },
            "paidAt": { "type": ["string", "null"], "format": "date-time" },
            "lines": { "type": "array", "items": { "$ref": "#/$defs/line" } },
            "payer": { "oneOf": [
                { "type": "string", "deprecated": true },
                { "type": "object", "required": ["name"], "properties": { "name": { "type": "string" } } }
            ] }
        },
        "$defs": { "line": {
            "type": "object",
            "required": ["total"],
            "properties": { "total": { "type": "integer" }, "parts": { "type": "array", "items": { "$ref": "#/$defs/line" } } }
        } }
    }"##;
    let (rows, is_whole) = fields(&RawValue::from_string(schema.into()).unwrap());
    let shown = rows.iter().map(|row| {
        let words = Vec::from_iter(row.types.iter().chain(&row.values).map(String::as_str)).join(" | ");
        format!("{}{}: {words}", row.path, if row.is_required { "!" } else { "" })
    });
    let expected = [
        r#"status!: "open" | "paid""#,
        "paidAt: string (date-time) | null",
        "lines!: object[]",
        "lines[].total!: integer",
        "lines[].parts: object[]",
        "payer: string | object",
        "payer.name: string",
    ];
    assert_eq!((shown.collect::<Vec<_>>(), is_whole), (expected.map(String::from).into(), true));
    assert!(rows[0].description == "Where it stands." && rows[5].is_deprecated);

    let doubling = chain(40, |next| json!({ "properties": { "a": next, "b": next } }));
    let (rows, is_whole) = fields(&serde_json::value::to_raw_value(&doubling).unwrap());
    assert_eq!((rows.len(), is_whole), (300, false));
}
