//! Compares the filter with a naive one, which walks a tree of its own and holds numbers as integers.

use std::{cell::Cell, cmp::Ordering, collections::BTreeMap};

use carteiro_payload::{Filter, Json};
use proptest::{
    collection::{btree_map, vec},
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

#[derive(Clone, Debug)]
enum Value {
    Null,
    Bool(bool),
    /// In hundredths, and then which way it is written.
    Number(i128, u8),
    Text(&'static str),
    List(Vec<Value>),
    Object(BTreeMap<&'static str, Value>),
}

impl Value {
    fn json(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool(flag) => flag.to_string(),
            Self::Number(hundredths, 0) if hundredths % 100 == 0 => (hundredths / 100).to_string(),
            Self::Number(hundredths, 1) => format!("{hundredths}e-2"),
            Self::Number(hundredths, _) => {
                let (sign, size) = (if *hundredths < 0 { "-" } else { "" }, hundredths.abs());
                format!("{sign}{}.{:02}0E+0", size / 100, size % 100)
            }
            Self::Text(text) => format!("\"{}\"", text.replace('é', "\\u00e9")),
            Self::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(Self::json)).join(", ")),
            Self::Object(members) => {
                let members = members.iter().map(|(name, value)| format!("\"{name}\": {}", value.json()));
                format!("{{{}}}", Vec::from_iter(members).join(", "))
            }
        }
    }

    fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { unreachable!() }
    }
}

fn order(value: Option<&Value>, operand: &Value) -> Option<Ordering> {
    match (value?, operand) {
        (Value::Null, Value::Null) => Some(Ordering::Equal),
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        (Value::Number(a, _), Value::Number(b, _)) => Some(a.cmp(b)),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

fn naive(pattern: &Value, value: Option<&Value>) -> bool {
    let candidates = match value {
        Some(Value::List(items)) => items.iter().map(Some).collect(),
        _ => vec![value],
    };
    let any_equals = |operand: &Value| candidates.iter().any(|one| order(*one, operand) == Some(Ordering::Equal));
    let members = match pattern {
        Value::Object(members) => members,
        Value::List(patterns) => return patterns.iter().any(|pattern| naive(pattern, value)),
        scalar => return any_equals(scalar),
    };
    let mut for_one = Vec::new();
    for (name, operand) in members {
        let holds = match (*name, operand) {
            ("$neq", _) => !any_equals(operand),
            ("$nin", _) => !operand.items().iter().any(any_equals),
            ("$exist", Value::Bool(wanted)) => value.is_some() == *wanted,
            ("$and", _) => operand.items().iter().all(|pattern| naive(pattern, value)),
            ("$or", _) => operand.items().iter().any(|pattern| naive(pattern, value)),
            ("$not", _) => !naive(operand, value),
            _ => {
                for_one.push((*name, operand));
                true
            }
        };
        if !holds {
            return false;
        }
    }
    let passes = |one: Option<&Value>, name: &str, operand: &Value| match (name, one, operand) {
        ("$eq", ..) => order(one, operand) == Some(Ordering::Equal),
        ("$in", ..) => operand.items().iter().any(|operand| order(one, operand) == Some(Ordering::Equal)),
        ("$gt", ..) => order(one, operand) == Some(Ordering::Greater),
        ("$lt", ..) => order(one, operand) == Some(Ordering::Less),
        ("$gte", ..) => matches!(order(one, operand), Some(Ordering::Greater | Ordering::Equal)),
        ("$lte", ..) => matches!(order(one, operand), Some(Ordering::Less | Ordering::Equal)),
        ("$startsWith", Some(Value::Text(text)), Value::Text(start)) => text.starts_with(start),
        ("$endsWith", Some(Value::Text(text)), Value::Text(end)) => text.ends_with(end),
        ("$startsWith" | "$endsWith", ..) => false,
        (_, Some(Value::Object(members)), _) => naive(operand, members.get(name)),
        _ => naive(operand, None),
    };
    for_one.is_empty() || candidates.iter().any(|one| for_one.iter().all(|(name, operand)| passes(*one, name, operand)))
}

/// Near zero, or near a whole number of twenty digits that no `u64` or `f64` tells from its neighbours.
fn number() -> impl Strategy<Value = Value> + Clone {
    let near = select(vec![0, 18_446_744_073_709_551_616, -99_999_999_999_999_999_998_i128]);
    (near, select(vec![-100, -1, 0, 100]), 0..3_u8).prop_map(|(near, off, way)| Value::Number(near * 100 + off, way))
}

fn text() -> impl Strategy<Value = Value> + Clone {
    select(vec!["", "a", "ab", "b", "aé", "0"]).prop_map(Value::Text)
}

fn scalar() -> impl Strategy<Value = Value> + Clone {
    prop_oneof![4 => number(), 2 => text(), 1 => Just(Value::Null), 1 => any::<bool>().prop_map(Value::Bool)]
}

fn object(values: impl Strategy<Value = Value>, fewest: usize) -> impl Strategy<Value = Value> {
    btree_map(select(vec!["x", "y"]), values, fewest..3).prop_map(Value::Object)
}

fn data() -> impl Strategy<Value = Value> {
    let nested =
        |inner: BoxedStrategy<Value>| prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::List), object(inner, 0)];
    object(prop_oneof![scalar(), scalar().prop_recursive(3, 12, 3, nested)], 1)
}

fn filter() -> impl Strategy<Value = Value> {
    let comparison = prop_oneof![
        1 => (select(vec!["$eq", "$neq"]), scalar()),
        3 => (select(vec!["$gt", "$gte", "$lt", "$lte"]), prop_oneof![3 => number(), 1 => text()]),
        1 => (select(vec!["$in", "$nin"]), vec(scalar(), 0..4).prop_map(Value::List)),
        1 => (select(vec!["$startsWith", "$endsWith"]), text()),
        1 => (Just("$exist"), any::<bool>().prop_map(Value::Bool)),
    ];
    let of = |members: Vec<(&'static str, Value)>| Value::Object(members.into_iter().collect());
    let leaf = prop_oneof![1 => scalar(), 3 => vec(comparison.clone(), 1..3).prop_map(of)];
    let pattern = leaf.clone().prop_recursive(3, 12, 3, move |inner| {
        let list = vec(inner.clone(), 1..3).prop_map(Value::List);
        let member = prop_oneof![
            (select(vec!["x", "y", "$not"]), inner),
            (select(vec!["x", "$and", "$or"]), list),
            comparison.clone(),
        ];
        vec(member, 1..3).prop_map(of)
    });
    object(prop_oneof![leaf, pattern], 1)
}

#[test]
fn the_filter_agrees_with_a_naive_one() {
    const CASES: u32 = 10_000;
    let config = Config { cases: CASES, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() };
    let matched = Cell::new(0);
    let agrees = |(filter, data): (Value, Value)| {
        let (expected, filter, data) = (naive(&filter, Some(&data)), filter.json(), data.json());
        prop_assert_eq!(Filter::parse(&filter).unwrap().matches(&Json::new(&data)), expected, "{} on {}", filter, data);
        matched.set(matched.get() + u32::from(expected));
        Ok(())
    };
    TestRunner::new(config).run(&(filter(), data()), agrees).unwrap();
    assert!((CASES / 20..CASES / 2).contains(&matched.get()), "{} matched, so one side is hardly tried", matched.get());
}
