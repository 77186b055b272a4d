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
    let mut each_half_short = chain(80, |next| next);
    each_half_short["allOf"] = json!([{ "$ref": "#/$defs/d30" }]);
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
        (each_half_short, "$defs.d30", "a chain"),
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

#[test]
fn alternatives_mean_what_they_say_in_every_draft_and_can_be_referred_to() {
    let either = json!({ "oneOf": [{ "type": "integer" }, { "anyOf": [{ "type": "string" }, { "type": "number", "minimum": 5 }] }] });
    let properties = json!({ "a b": either, "text": { "$ref": "#/properties/a%20b/oneOf/1/anyOf/0" } });
    for draft in [
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-07/schema",
        "https://json-schema.org/draft/2020-12/schema",
    ] {
        let schema = compile(&json!({ "$schema": draft, "properties": properties }));
        let fits = |data| schema.validate(data).is_ok();
        assert_eq!([r#"{"a b":1}"#, r#"{"a b":5.5}"#, r#"{"text":""}"#].map(fits), [true; 3], "{draft}");
        assert_eq!([r#"{"a b":1.5}"#, r#"{"a b":6}"#, r#"{"text":1}"#].map(fits), [false; 3], "{draft}");
        assert!(
            schema
                .validate(r#"{"a b":null}"#)
                .unwrap_err()
                .to_string()
                .contains("`a b` does not fit the schema of its type: it must fit one")
        );
    }
    let closed = compile(&json!({ "anyOf": [{ "properties": { "a": {} } }], "unevaluatedProperties": false }));
    assert_eq!([r#"{"a":1}"#, r#"{"b":1}"#].map(|data| closed.validate(data).is_ok()), [true, false]);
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
        json!({ "oneOf": [again, { "allOf": [again, { "required": ["b"] }] }] }),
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
fn a_schemas_patterns_share_one_limit_on_their_size() {
    let with_patterns = |count| json!({ "allOf": Vec::from_iter((0..count).map(|at| json!({ "pattern": format!("^.{{1,255}}{at}$") }))) });
    assert_eq!([10, 1_000].map(|count| Schema::compile(&with_patterns(count).to_string()).is_ok()), [true, false]);
}

/// A test's thread has the stack that the server's threads have, and running out of it would end the process.
#[test]
fn the_deepest_schemas_and_data_that_are_allowed_fit_on_the_stack() {
    let nested = |depth, innermost: &str| "[".repeat(depth) + innermost + &"]".repeat(depth);
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let lengths = [1, 2, 3].into_iter().chain(28..);
        let schemas = lengths.map(|length| {
            let mut schema =
                chain(length, |next| json!({ keyword: [next, keyword == "allOf"], "unevaluatedItems": false }));
            schema["$defs"][format!("d{length}")] = json!({ "type": "array", "items": { "$ref": "#" } });
            Schema::compile(&schema.to_string())
        });
        let schemas = Vec::from_iter(schemas.map_while(Result::ok));
        assert!(schemas.len() > 3, "the longest chain is among them");
        for (schema, depth) in schemas.iter().flat_map(|schema| [1, 15, 24, 126].map(|depth| (schema, depth))) {
            assert_eq!(
                ["", "1"].map(|value| schema.validate(&nested(depth, value)).is_ok()),
                [true, false],
                "{keyword}"
            );
        }
    }
    let deep = chain(55, |next| (0..100).fold(next, |inner, _| json!({ "items": inner })));
    assert!(compile(&deep).validate(&nested(126, "")).is_ok());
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

    let uses = Map::from_iter((0..100).map(|at| (format!("f{at}"), json!({ "$ref": "#/$defs/large/allOf/0" }))));
    let large = json!({ "allOf": [{ "type": "string", "$comment": "x".repeat(50_000) }] });
    let (rows, is_whole) =
        fields(&serde_json::value::to_raw_value(&json!({ "properties": uses, "$defs": { "large": large } })).unwrap());
    assert!(rows[0].types.contains("string") && rows.len() < 30 && !is_whole);
}
