//! A filter is a JSON pattern on an event's data, such as `{"region": "eu", "total": {"$gte": 100}}`.

mod parse;

use std::cmp::Ordering;

use carteiro_model::{Reason, Refusal, limits};

use crate::{
    Json,
    json::{self, Parsed},
    number::Number,
};

#[derive(Clone, Debug)]
pub struct Filter {
    text: String,
    pattern: Pattern,
}

/// What one object of a filter asks of one value.
#[derive(Clone, Debug, Default)]
struct Pattern {
    /// If the value is a list, one of its elements must pass all of these.
    tests: Vec<Test>,
    /// These are about the value as a whole, which may be missing.
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
enum Test {
    Member(Box<[u8]>, Pattern),
    OneOf(Vec<Scalar>),
    /// It passes if comparing the value with the scalar gives a result that the function accepts.
    Compare(fn(Ordering) -> bool, Scalar),
    StartsWith(Box<[u8]>),
    EndsWith(Box<[u8]>),
}

#[derive(Clone, Debug)]
enum Condition {
    Exists(bool),
    All(Vec<Pattern>),
    Any(Vec<Pattern>),
    Not(Box<Pattern>),
}

#[derive(Clone, Debug)]
enum Scalar {
    Null,
    Bool(bool),
    Number(Number),
    Text(Box<[u8]>),
}

impl Filter {
    /// A refusal's field is the path to the mistake, as in `filter.total.$gte`.
    pub fn parse(typed: &str) -> Result<Self, Refusal> {
        json::check(typed).map_err(|reason| reason.on("filter"))?;
        let text = without_spaces(typed);
        if text.len() > limits::FILTER_SIZE {
            return Err(Reason::TooManyBytes { max: limits::FILTER_SIZE }.on("filter"));
        }
        if !text.starts_with('{') {
            return Err(Reason::NotAnObject.on("filter"));
        }
        let pattern = parse::pattern(&Json::new(&text), "filter", 0)?;
        Ok(Self { text, pattern })
    }

    /// The filter with no spaces between its values, which is the form that is stored and that the limit is for.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, data: &Json<'_>) -> bool {
        self.pattern.matches(Some(data))
    }
}

fn without_spaces(text: &str) -> String {
    let (mut compact, mut from) = (String::new(), 0);
    for string in json::strings(text) {
        compact.extend(text[from..string.start].split_ascii_whitespace());
        from = string.end;
        compact += &text[string];
    }
    compact.extend(text[from..].split_ascii_whitespace());
    compact
}

impl Pattern {
    fn matches(&self, value: Option<&Json<'_>>) -> bool {
        let passes = |value: Option<&Json<'_>>| self.tests.iter().all(|test| test.is_passed_by(value));
        let passes_tests = self.tests.is_empty()
            || match value.and_then(Json::elements) {
                Some(elements) => elements.iter().map(Some).any(passes),
                None => passes(value),
            };
        passes_tests && self.conditions.iter().all(|condition| condition.holds_for(value))
    }
}

impl Test {
    fn is_passed_by(&self, value: Option<&Json<'_>>) -> bool {
        match (self, value.map(Json::parsed)) {
            (Self::Member(name, pattern), _) => pattern.matches(value.and_then(|value| value.member(name))),
            (Self::OneOf(scalars), Some(value)) => {
                scalars.iter().any(|scalar| compare(value, scalar) == Some(Ordering::Equal))
            }
            (Self::Compare(accepts, scalar), Some(value)) => compare(value, scalar).is_some_and(accepts),
            (Self::StartsWith(start), Some(Parsed::Text(text))) => text.0.starts_with(start),
            (Self::EndsWith(end), Some(Parsed::Text(text))) => text.0.ends_with(end),
            _ => false,
        }
    }
}

impl Condition {
    fn holds_for(&self, value: Option<&Json<'_>>) -> bool {
        match self {
            Self::Exists(wanted) => value.is_some() == *wanted,
            Self::All(patterns) => patterns.iter().all(|pattern| pattern.matches(value)),
            Self::Any(patterns) => patterns.iter().any(|pattern| pattern.matches(value)),
            Self::Not(pattern) => !pattern.matches(value),
        }
    }
}

/// `None` if they are of different kinds.
fn compare(value: &Parsed<'_>, scalar: &Scalar) -> Option<Ordering> {
    match (value, scalar) {
        (Parsed::Null, Scalar::Null) => Some(Ordering::Equal),
        (Parsed::Bool(value), Scalar::Bool(scalar)) => Some(value.cmp(scalar)),
        (Parsed::Number(value), Scalar::Number(scalar)) => Some(value.cmp(scalar)),
        (Parsed::Text(value), Scalar::Text(scalar)) => Some((*value.0).cmp(scalar)),
        _ => None,
    }
}
