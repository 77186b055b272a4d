//! A profile's `headers`, `user_agent` and `signature` as a file has them.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Value;

use super::Flaw;
use crate::{
    limits,
    profile::{HeaderSource, Profile, Signature, headers::is_always_set},
    text,
};

/// It may also be written inside `headers`.
const USER_AGENT: &str = "user_agent";

#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Source(HeaderSource);

impl TryFrom<Value> for Source {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let from = value.as_table().filter(|table| table.len() == 1).and_then(|table| table.get("from"));
        let source = match (&value, from) {
            (Value::String(fixed), _) => Some(HeaderSource::Text(text::trim(fixed).into())),
            (_, from) => from.and_then(|from| HeaderSource::deserialize(from.clone()).ok()),
        };
        let fix = r#"write a text in quotes, or { from = "type" }, where "type" can also be "id", "delivery", "attempt", "timestamp" or "signature""#;
        source.map(Self).ok_or_else(|| format!("{value} is not something that a header holds; {fix}"))
    }
}

pub(super) type HeadersDraft = IndexMap<String, Source>;

pub(super) fn headers(draft: &HeadersDraft) -> IndexMap<String, HeaderSource> {
    let further = draft.iter().filter(|header| user_agent_of(*header).is_none());
    further.map(|(name, source)| (name.clone(), source.0.clone())).collect()
}

pub(super) fn user_agent_in(draft: &HeadersDraft) -> Option<&str> {
    draft.iter().find_map(user_agent_of)
}

fn user_agent_of<'a>((name, source): (&String, &'a Source)) -> Option<&'a str> {
    match &source.0 {
        HeaderSource::Text(text) if name == USER_AGENT => Some(text),
        _ => None,
    }
}

/// Spaces around its headers' names, and before its value, are dropped.
pub(super) fn trimmed(signature: Signature) -> Signature {
    let timestamp_header = signature.timestamp_header.as_deref().map(|name| text::trim(name).into());
    Signature {
        header: text::trim(&signature.header).into(),
        timestamp_header,
        prefix: signature.prefix.trim_start().into(),
        ..signature
    }
}

/// Each header must be valid, and must be set by one thing only. Any of them may have been inherited.
pub(super) fn check(profile: &Profile) -> Result<(), Flaw> {
    let mut taken: Vec<_> = profile.branded_headers().map(|name| (name, "header_prefix")).collect();
    let mut take = |name: &str, by| {
        check_name(name, &taken)?;
        taken.push((name.into(), by));
        Ok::<_, String>(())
    };
    if let Some(Signature { header, timestamp_header, prefix, .. }) = &profile.signature {
        let at = |key| move |advice| Flaw::at(key, advice).within("signature");
        take(header, "signature").map_err(at("header"))?;
        timestamp_header.iter().try_for_each(|name| take(name, "signature")).map_err(at("timestamp_header"))?;
        check_text(prefix).map_err(at("prefix"))?;
    }
    if profile.headers.len() > limits::CUSTOM_HEADERS {
        return Err(Flaw::at("headers", format!("list at most {}", limits::CUSTOM_HEADERS)));
    }
    for (name, source) in &profile.headers {
        let fixed = if let HeaderSource::Text(text) = source { text } else { "" };
        take(name, "headers").and(check_text(fixed)).map_err(|advice| Flaw::at(name, advice).within("headers"))?;
    }
    check_text(profile.user_agent.as_deref().unwrap_or_default()).map_err(|advice| Flaw::at(USER_AGENT, advice))
}

/// `taken` is the names so far, each with the key that sets it.
fn check_name(name: &str, taken: &[(String, &str)]) -> Result<(), String> {
    let other_name = r#"choose another name, such as "X-Acme-Extra""#;
    if text::check_key(name).is_err() {
        Err(format!(r#"{name:?} is not a header's name; use up to 64 letters, digits and `-`, as in "X-Acme-Extra""#))
    } else if name.eq_ignore_ascii_case("user-agent") {
        Err(r#"remove it, and set the profile's own key, as in user_agent = "Acme/1.0""#.into())
    } else if name.eq_ignore_ascii_case("webhook-test") {
        Err(format!("{name} marks a test delivery; {other_name}"))
    } else if is_always_set(name) {
        Err(format!("{name} is set by HTTP or by the standard signature; {other_name}"))
    } else {
        match taken.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, "header_prefix")) => {
                Err(format!("{name} is set by header_prefix; set header_prefix = false, or {other_name}"))
            }
            Some((_, key)) => Err(format!("{name} is already set by `{key}`; {other_name}")),
            None => Ok(()),
        }
    }
}

fn check_text(text: &str) -> Result<(), String> {
    let is_valid = text.len() <= limits::HEADER_LENGTH && crate::text::is_printable_ascii(text);
    is_valid.then_some(()).ok_or(format!("write up to {} characters of printable ASCII", limits::HEADER_LENGTH))
}
