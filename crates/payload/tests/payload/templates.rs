use carteiro_model::Reason;
use carteiro_payload::{Json, Template, Values};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

fn render_within(template: &str, data: &str, max: usize) -> Option<String> {
    let data = Json::new(data);
    let values = Values { event_type: r#""paid""#, id: r#""evt_1""#, timestamp: r#""noon""#, data: &data };
    Template::parse(template).unwrap().render(&values, max)
}

fn render(template: &str, data: &str) -> String {
    render_within(template, data, usize::MAX).unwrap()
}

#[test]
fn a_whole_string_becomes_its_value_and_a_part_of_one_becomes_text() {
    let data = r#"{"n":1.10,"big":18446744073709551617,"s":"a\u00e9\"","no":null,"o":{"k": [true, "x"]}}"#;
    for (template, expected) in [
        (r#"["{{type}}", "{{ id }}", "at {{timestamp}}"]"#, r#"["paid", "evt_1", "at noon"]"#),
        (r#"["{{data.n}}","{{data.big}}","{{data.s}}"]"#, r#"[1.10,18446744073709551617,"a\u00e9\""]"#),
        (r#"{"a":"{{data.o}}","b":"{{data.o.k.1}}"}"#, r#"{"a":{"k": [true, "x"]},"b":"x"}"#),
        (r#"["{{data.gone}}","{{data.n.x}}","{{data.o.k.9}}","{{data.no}}"]"#, "[null,null,null,null]"),
        (r#""<{{data.gone}}{{data.no}}> {{data.n}} {{data.s}}""#, r#""<> 1.10 a\u00e9\"""#),
        (r#""o={{data.o}}""#, r#""o={\"k\": [true, \"x\"]}""#),
        (r#"{"{{data.n}}" : "{{{type}}}"}"#, r#"{"1.10" : "{paid}"}"#),
        (r#"{"a":{"b":"\u007b{type}} \"}}"}}"#, r#"{"a":{"b":"\u007b{type}} \"}}"}}"#),
        ("\u{feff} \"{{data}}\"\n", data),
    ] {
        assert_eq!(render(template, data), expected, "{template}");
    }
}

#[test]
fn a_body_stops_growing_at_its_limit() {
    let (template, data) = (r#""{{data.s}}{{data.s}}""#, r#"{"s":"1234"}"#);
    assert_eq!([9, 10].map(|max| render_within(template, data, max)), [None, Some(r#""12341234""#.into())]);
}

#[test]
fn a_mistake_is_refused_at_its_place() {
    let sized = |size: usize| format!("\"{}\"", "x".repeat(size - 2));
    assert!(Template::parse(&sized(16_384)).is_ok());
    assert_eq!(Template::parse(&sized(16_385)).unwrap_err(), Reason::TooManyBytes { max: 16_384 });
    assert_eq!(Template::parse("{\n\"a\": {{data.a}}}").unwrap_err(), Reason::NotJson { line: 2, column: 7 });
    for name in
        ["{{subject}}", "{{data.}}", "{{data..a}}", "{{type.a}}", "{{type}", "{{}}", "{{data.a[0]}}", "{{#each data}}"]
    {
        let refusal = Template::parse(&format!("{{\n\"é\": \"a {name}\", \"b\": \"}}}}\"}}")).unwrap_err();
        assert_eq!(refusal, Reason::BadPlaceholder { line: 2, column: 9 }, "{name}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() })]

    #[test]
    fn data_cannot_leave_its_string_or_become_a_placeholder(text in r#"(["\\\n\x00{}:,é]|\{\{type\}\}|\{\{data.s\}\}){0,12}"#) {
        let data = json!({ "s": text, "o": { &text: [text] } });
        let body = render(r#"{"a":"<{{data.s}}>","b":"{{data.s}}","c":"{{data.o}}.","k{{data.s}}":1}"#, &data.to_string());
        let expected = json!({ "a": format!("<{text}>"), "b": text, "c": format!("{}.", data["o"]), format!("k{text}"): 1 });
        prop_assert_eq!(serde_json::from_str::<Value>(&body).unwrap(), expected);
    }
}
