use carteiro_model::Reason;
use carteiro_payload::{Filter, Json};

fn matches(filter: &str, data: &str) -> bool {
    Filter::parse(filter).unwrap().matches(&Json::new(data))
}

#[test]
fn each_rule_has_its_example() {
    let data = r#"{"region":"eu","total":100.0,"paid":true,"note":null,"name":"S\u00e3o","tags":["a","b"],
        "customer":{"tier":"gold"},"items":[{"sku":"x","count":1},{"sku":"y","count":5}],"a.b":1}"#;
    for (filter, expected) in [
        (r#"{"region": "eu", "total": {"$gte": 100}}"#, true),
        (r#"{"region": "eu", "total": {"$gt": 100}}"#, false),
        (r#"{"region": "EU"}"#, false),
        (r#"{"total": 1e2, "paid": true, "note": null, "name": "São"}"#, true),
        (r#"{"total": "100.0"}"#, false),
        (r#"{"total": {"$lt": 101, "$lte": 100}}"#, true),
        (r#"{"region": {"$gt": "de", "$lt": "fr"}}"#, true),
        (r#"{"customer": {"tier": {"$startsWith": "go", "$endsWith": "ld"}}}"#, true),
        (r#"{"region": {"$in": ["us", "eu"]}, "total": {"$nin": [1, 2]}}"#, true),
        (r#"{"region": ["us", "eu"]}"#, true),
        (r#"{"tags": "b"}"#, true),
        (r#"{"tags": {"$neq": "b"}}"#, false),
        (r#"{"tags": {"$and": ["a", "b"]}}"#, true),
        (r#"{"items": {"sku": "y", "count": 5}}"#, true),
        (r#"{"items": {"sku": "x", "count": 5}}"#, false),
        (r#"{"note": {"$exist": true}, "other": {"$exist": false}}"#, true),
        (r#"{"other": null}"#, false),
        (r#"{"other": {"$neq": 1}}"#, true),
        (r#"{"$or": [{"region": "us"}, {"paid": true}]}"#, true),
        (r#"{"$not": {"region": "eu"}}"#, false),
        (r#"{"a.b": 1}"#, true),
        (r#"{"customer.tier": "gold"}"#, false),
    ] {
        assert_eq!(matches(filter, data), expected, "{filter}");
    }
}

#[test]
fn data_of_another_shape_does_not_match() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for value in ["null", "true", r#""\ud800""#, "[]", "{}", "[[5]]", r#"{"\ud800":5}"#, &deep] {
        for pattern in ["5", r#"{"$gte":1}"#, r#"{"$startsWith":"5"}"#, r#"{"b":5}"#, r#"{"$in":[5]}"#] {
            assert!(!matches(&format!(r#"{{"a":{pattern}}}"#), &format!(r#"{{"a":{value}}}"#)), "{pattern}");
        }
    }
    assert!(matches(r#"{"a":5}"#, r#"{"\ud800":1,"a":4,"a":5}"#));
}

#[test]
fn numbers_compare_exactly_however_long() {
    let long = "9".repeat(3_000);
    let (longer, negative) = (format!("{long}.{long}"), format!("-{long}"));
    let rising = [
        &negative,
        "-18446744073709551617",
        "-18446744073709551616",
        "-1",
        "-1e-400",
        "0",
        "1e-400",
        "0.1",
        "0.10000000000000000001",
        "18446744073709551616",
        "18446744073709551617",
        "1e400",
        &long,
    ];
    for (at, bound) in rising.iter().enumerate() {
        let filter = Filter::parse(&format!(r#"{{"n":{{"$gt":{bound}}}}}"#)).unwrap();
        let is_above = |number: &str| filter.matches(&Json::new(&format!(r#"{{"n":{number}}}"#)));
        assert!(rising.iter().enumerate().all(|(other, number)| is_above(number) == (other > at)), "{bound}");
        assert!(is_above(&longer) && is_above(&format!("1e{long}")) && !is_above(&format!("-1e{long}")));
    }
    assert!(["-0", "0.00", "0e99"].iter().all(|zero| matches(r#"{"n":0}"#, &format!(r#"{{"n":{zero}}}"#))));
}

#[test]
fn a_mistake_is_refused_at_its_place() {
    let nested = |depth| r#"{"a":"#.repeat(depth) + "1" + &"}".repeat(depth);
    let sized = |size: usize| format!(r#"{{ "a" : "{}" }}"#, " ".repeat(size - 8));
    assert!([nested(8), sized(4_096)].iter().all(|filter| Filter::parse(filter).is_ok()));
    for (filter, field, words) in [
        (r#"{"total":{"$between":[1,2]}}"#, "filter.total.$between", "is not an operator"),
        (r#"{"$or":[{"a":1},{"b":{"$GT":1}}]}"#, "filter.$or[1].b.$GT", "is not an operator"),
        (r#"{"a":{"$gt":true}}"#, "filter.a.$gt", "a number or a text"),
        (r#"{"a":{"$eq":{"b":1}}}"#, "filter.a.$eq", "a text, a number"),
        (r#"{"a":{"$in":"eu"}}"#, "filter.a.$in", "a list"),
        (r#"{"a":{"$startsWith":1}}"#, "filter.a.$startsWith", "a text"),
        (r#"{"a":{"$exist":"yes"}}"#, "filter.a.$exist", "true or false"),
        (r#"{"$and":[]}"#, "filter.$and", "one or more"),
        (r#"{"a":[[1]]}"#, "filter.a", "none of which is a list"),
        (r#"{"a":1e99999999999999999999}"#, "filter.a", "a number"),
        ("[]", "filter", "a JSON object"),
        (&nested(9), "filter.a.a.a.a.a.a.a.a", "8 objects"),
        (&sized(4_097), "filter", "4096 bytes"),
    ] {
        let refusal = Filter::parse(filter).unwrap_err();
        assert_eq!((refusal.field.as_deref(), refusal.reason.status_and_code().0), (Some(field), 422), "{filter}");
        assert!(refusal.to_string().contains(words), "{refusal}");
    }
    assert_eq!(Filter::parse("{\n  \"é\": eu\n}").unwrap_err().reason, Reason::NotJson { line: 2, column: 8 });
}

#[test]
fn only_what_a_filter_names_is_parsed() {
    let data = Json::new(r#"{"a":{"b":1},"large":{"c":[1,2,3]}}"#);
    assert!(Filter::parse(r#"{"a":{"b":1}}"#).unwrap().matches(&data));
    assert_eq!(["a", "large"].map(|name| data.member(name).unwrap().is_parsed()), [true, false]);
}

#[test]
fn the_work_on_one_event_has_a_limit_past_which_it_matches() {
    let list = |count, one: fn(usize) -> String| Vec::from_iter((1..=count).map(one)).join(",");
    let zeros = |count| format!(r#"{{"a":[{}]}}"#, list(count, |_| "0".into()));
    let values = format!(r#"{{"a":[{}]}}"#, list(900, |n| n.to_string()));
    let patterns = format!(r#"{{"a":[{}]}}"#, list(300, |n| format!(r#"{{"$gt":{n}}}"#)));
    assert!(!matches(&values, &zeros(100_000)));
    assert_eq!([3_000, 4_000].map(|count| matches(&patterns, &zeros(count))), [false, true]);
}
