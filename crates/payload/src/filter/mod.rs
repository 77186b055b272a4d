//! A filter is a JSON pattern on an event's data, such as `{"region": "eu", "total": {"$gte": 100}}`.

mod parse;

use std::{borrow::Cow, cell::Cell, cmp::Ordering, collections::BTreeSet, mem};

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
    OneOf(BTreeSet<Scalar<'static>>),
    /// It passes if comparing the value with the scalar gives a result that the function accepts.
    Compare(fn(Ordering) -> bool, Scalar<'static>),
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Scalar<'a> {
    Null,
    Bool(bool),
    Number(Cow<'a, Number>),
    Text(Cow<'a, [u8]>),
}

impl<'a> Scalar<'a> {
    fn of(json: &'a Json<'_>) -> Option<Self> {
        match json.parsed() {
            Parsed::Null => Some(Self::Null),
            Parsed::Bool(flag) => Some(Self::Bool(*flag)),
            Parsed::Number(number) => Some(Self::Number(Cow::Borrowed(number))),
            Parsed::Text(text) => Some(Self::Text(Cow::Borrowed(&text.0))),
            Parsed::List(_) | Parsed::Object(_) => None,
        }
    }
}

/// How many tests have been made on one event. The work is the filter's size times the length of the data's lists, and
/// other workspaces' events wait for it.
#[derive(Default)]
struct Steps(Cell<usize>);

impl Steps {
    fn are_spent(&self) -> bool {
        self.0.get() > limits::FILTER_STEPS
    }

    fn take(&self) -> bool {
        self.0.update(|taken| taken + 1);
        !self.are_spent()
    }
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

    /// Data that takes too many steps to decide on matches, since a needless delivery is better than a lost one.
    pub fn matches(&self, data: &Json<'_>) -> bool {
        let steps = Steps::default();
        self.pattern.matches(Some(data), &steps) || steps.are_spent()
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
    fn matches(&self, value: Option<&Json<'_>>, steps: &Steps) -> bool {
        let passes = |value: Option<&Json<'_>>| self.tests.iter().all(|test| test.is_passed_by(value, steps));
        let passes_tests = self.tests.is_empty()
            || match value.and_then(Json::elements) {
                Some(elements) => elements.iter().take_while(|_| !steps.are_spent()).map(Some).any(passes),
                None => passes(value),
            };
        steps.take() && passes_tests && self.conditions.iter().all(|condition| condition.holds_for(value, steps))
    }
}

impl Test {
    fn is_passed_by(&self, value: Option<&Json<'_>>, steps: &Steps) -> bool {
        steps.take()
            && match (self, value.and_then(Scalar::of)) {
                (Self::Member(name, pattern), _) => pattern.matches(value.and_then(|value| value.member(name)), steps),
                (Self::OneOf(scalars), Some(value)) => scalars.contains(&value),
                (Self::Compare(accepts, bound), Some(value)) => {
                    mem::discriminant(&value) == mem::discriminant(bound) && accepts(value.cmp(bound))
                }
                (Self::StartsWith(start), Some(Scalar::Text(text))) => text.starts_with(start),
                (Self::EndsWith(end), Some(Scalar::Text(text))) => text.ends_with(end),
                _ => false,
            }
    }
}

impl Condition {
    fn holds_for(&self, value: Option<&Json<'_>>, steps: &Steps) -> bool {
        match self {
            Self::Exists(wanted) => value.is_some() == *wanted,
            Self::All(patterns) => patterns.iter().all(|pattern| pattern.matches(value, steps)),
            Self::Any(patterns) => patterns.iter().any(|pattern| pattern.matches(value, steps)),
            Self::Not(pattern) => !pattern.matches(value, steps),
        }
    }
}
