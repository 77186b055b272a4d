//! A template is the JSON body that an endpoint wants, with placeholders such as `{{data.total}}` inside its strings.
//!
//! It is cut into parts once. Rendering only joins those parts and the values, so nothing in a value is ever read as a
//! placeholder.

use std::{borrow::Cow, ops::Range};

use carteiro_model::{Reason, limits, text};

use crate::{
    Json,
    json::{self, line_and_column},
};

#[derive(Debug)]
pub struct Template {
    text: String,
    placeholders: Vec<Placeholder>,
}

#[derive(Debug)]
struct Placeholder {
    /// What it replaces in the template.
    range: Range<usize>,
    source: Source,
    /// It is a whole string, and so becomes its value. The range then has the quotes too.
    is_whole: bool,
}

#[derive(Debug)]
enum Source {
    Type,
    Id,
    Timestamp,
    Data(Vec<String>),
}

/// What the placeholders stand for. Each is JSON, so the first three have their quotes.
pub struct Values<'a> {
    pub event_type: &'a str,
    pub id: &'a str,
    pub timestamp: &'a str,
    pub data: &'a Json<'a>,
}

impl Template {
    pub fn parse(typed: &str) -> Result<Self, Reason> {
        let text = text::trim(typed);
        if text.len() > limits::TEMPLATE_SIZE {
            return Err(Reason::TooManyBytes { max: limits::TEMPLATE_SIZE });
        }
        json::check(text)?;
        let mut placeholders = Vec::new();
        for string in json::strings(text) {
            // A member's name must stay a string.
            let is_name = text[string.end..].trim_start().starts_with(':');
            let (inside, mut from) = (string.start + 1..string.end - 1, string.start);
            while let Some(found) = text[from..inside.end].find("{{") {
                let (range, source) = placeholder(text, from + found..inside.end)?;
                let is_whole = range == inside && !is_name;
                from = range.end;
                placeholders.push(Placeholder {
                    range: if is_whole { string.clone() } else { range },
                    source,
                    is_whole,
                });
            }
        }
        Ok(Self { text: text.into(), placeholders })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// How many of its placeholders take something from the data.
    pub fn uses_of_data(&self) -> usize {
        self.placeholders.iter().filter(|placeholder| matches!(placeholder.source, Source::Data(_))).count()
    }

    /// `None` as soon as the body is known to be over `max` bytes.
    pub fn render(&self, values: &Values<'_>, max: usize) -> Option<String> {
        let (mut body, mut from) = (String::with_capacity(self.text.len()), 0);
        let mut add = |part: &str| (body.len() + part.len() <= max).then(|| body += part);
        for Placeholder { range, source, is_whole } in &self.placeholders {
            let value = source.value(values).unwrap_or("null");
            add(&self.text[from..range.start])?;
            add(&if *is_whole { value.into() } else { inside_a_string(value) })?;
            from = range.end;
        }
        add(&self.text[from..]).map(|()| body)
    }
}

/// Reads the placeholder at the start of `within`. Of three or more opening braces, the last two are its own.
fn placeholder(text: &str, within: Range<usize>) -> Result<(Range<usize>, Source), Reason> {
    let rest = text[within.clone()].trim_start_matches('{');
    let start = within.end - rest.len() - 2;
    let name = rest.split_once("}}").map(|(name, _)| name).filter(|name| name.len() <= limits::NAME_LENGTH);
    let read = name.and_then(|name| Some((start..start + name.len() + 4, Source::named(name.trim())?)));
    read.ok_or_else(|| {
        let (line, column) = line_and_column(text, start);
        Reason::BadPlaceholder { line, column }
    })
}

impl Source {
    fn named(name: &str) -> Option<Self> {
        let is_step =
            |step: &&str| !step.is_empty() && text::trim(step) == *step && !step.contains(['{', '}', '[', '\\']);
        match *name.split('.').collect::<Vec<_>>() {
            ["type"] => Some(Self::Type),
            ["id"] => Some(Self::Id),
            ["timestamp"] => Some(Self::Timestamp),
            ["data", ref path @ ..] if path.iter().all(is_step) => {
                Some(Self::Data(path.iter().map(|&step| step.into()).collect()))
            }
            _ => None,
        }
    }

    fn value<'a>(&self, values: &Values<'a>) -> Option<&'a str> {
        let descend = |value: &'a Json<'a>, step: &String| match value.elements() {
            Some(elements) => elements.get(step.parse::<usize>().ok()?),
            None => value.member(step),
        };
        match self {
            Self::Type => Some(values.event_type),
            Self::Id => Some(values.id),
            Self::Timestamp => Some(values.timestamp),
            Self::Data(path) => path.iter().try_fold(values.data, descend).map(Json::text),
        }
    }
}

/// A JSON value as part of a string. A string's own text is escaped already.
fn inside_a_string(value: &str) -> Cow<'_, str> {
    let unquoted = |string: &'_ str| 1..string.len() - 1;
    match value {
        "null" => "".into(),
        _ if value.starts_with('"') => value[unquoted(value)].into(),
        _ => {
            let escaped = serde_json::Value::from(value).to_string();
            escaped[unquoted(&escaped)].to_owned().into()
        }
    }
}
