use std::{borrow::Cow, cell::OnceCell, collections::BTreeMap};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::number::Number;

/// A JSON value that is parsed only as far as it is looked into, and never twice. Making one costs nothing.
#[derive(Debug)]
pub struct Json<'a> {
    text: &'a str,
    parsed: OnceCell<Parsed<'a>>,
}

/// A JSON string with its escapes undone. It is bytes, since JSON allows half of a surrogate pair and `str` does not.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow, with = "serde_bytes")] pub Cow<'a, [u8]>);

/// One level of a value.
#[derive(Debug)]
pub(crate) enum Parsed<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Text(Text<'a>),
    List(Vec<Json<'a>>),
    /// Sorted by name. Of two members with one name, the last is kept.
    Object(Vec<(Text<'a>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// `text` must be valid JSON with no spaces around it. Anything else is taken for `null`.
    pub fn new(text: &'a str) -> Self {
        Self { text, parsed: OnceCell::new() }
    }

    /// The value, byte for byte.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Whether anything has looked into it.
    pub fn is_parsed(&self) -> bool {
        self.parsed.get().is_some()
    }

    pub fn member(&self, name: impl AsRef<[u8]>) -> Option<&Self> {
        let Parsed::Object(members) = self.parsed() else { return None };
        members.binary_search_by(|(known, _)| (*known.0).cmp(name.as_ref())).ok().map(|at| &members[at].1)
    }

    pub(crate) fn elements(&self) -> Option<&[Self]> {
        if let Parsed::List(elements) = self.parsed() { Some(elements) } else { None }
    }

    pub(crate) fn parsed(&self) -> &Parsed<'a> {
        self.parsed.get_or_init(|| parse(self.text).unwrap_or(Parsed::Null))
    }
}

fn parse(text: &str) -> Option<Parsed<'_>> {
    Some(match text.as_bytes().first()? {
        b'{' => {
            let members: BTreeMap<Text<'_>, &RawValue> = serde_json::from_str(text).ok()?;
            Parsed::Object(members.into_iter().map(|(name, value)| (name, Json::new(value.get()))).collect())
        }
        b'[' => {
            let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            Parsed::List(elements.into_iter().map(|value| Json::new(value.get())).collect())
        }
        b'"' => Parsed::Text(serde_json::from_str(text).ok()?),
        b't' => Parsed::Bool(true),
        b'f' => Parsed::Bool(false),
        b'n' => Parsed::Null,
        _ => Parsed::Number(Number::parse(text)),
    })
}

/// Where a text is, for a refusal. Both count from 1, and the column counts characters.
pub(crate) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or_default().chars().count() + 1)
}

/// The byte range of each string of a valid JSON text, with its quotes.
pub(crate) fn strings(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut bytes = text.bytes().enumerate();
    std::iter::from_fn(move || {
        let (start, _) = bytes.find(|(_, byte)| *byte == b'"')?;
        loop {
            match bytes.next()? {
                (_, b'\\') => _ = bytes.next(),
                (end, b'"') => return Some(start..end + 1),
                _ => {}
            }
        }
    })
}

/// Refuses what is not JSON, and says where.
pub(crate) fn check(text: &str) -> Result<(), carteiro_model::Reason> {
    serde_json::from_str::<&RawValue>(text).map(drop).map_err(|error| {
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let (line, column) = line_and_column(text, line_start + error.column().saturating_sub(1));
        carteiro_model::Reason::NotJson { line, column }
    })
}
