//! Checks for text that people type or paste.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Reason, Timestamp, limits};

/// Removes the spaces around `text`, and the invisible characters that come along when it is copied from a chat or a
/// web page: zero-width spaces and joiners, marks of direction, soft hyphens and byte order marks.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|it: char| {
        it.is_whitespace()
            || matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    })
}

/// One line, [trimmed](trim). It may be empty.
pub fn line(text: &str, max: usize) -> Result<&str, Reason> {
    let text = trim(text);
    if text.chars().nth(max).is_some() {
        Err(Reason::TooLong { max })
    } else if text.contains(char::is_control) {
        Err(Reason::ControlCharacter)
    } else {
        Ok(text)
    }
}

/// A [`line`] that must be there and say something.
pub fn required(text: Option<&str>, max: usize) -> Result<&str, Reason> {
    Some(line(text.unwrap_or_default(), max)?).filter(|text| !text.is_empty()).ok_or(Reason::Required)
}

pub fn name(text: Option<&str>) -> Result<String, Reason> {
    required(text, limits::NAME_LENGTH).map(str::to_owned)
}

/// What the value of a header may be made of.
pub fn is_printable_ascii(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

/// For names that go into URLs as they are.
pub fn check_key(text: &str) -> Result<(), Reason> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if (1..=64).contains(&text.len()) && text.bytes().all(allowed) { Ok(()) } else { Err(Reason::BadKey) }
}

/// The name by which its owner knows a workspace, an endpoint or an event. It can go into a URL as it is.
pub fn uid(text: &str) -> Result<String, Reason> {
    let (text, allowed) = (trim(text), |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    let is_valid = (1..=limits::UID_LENGTH).contains(&text.len()) && text.bytes().all(allowed);
    // A client would take either of these out of a URL.
    if is_valid && !matches!(text, "." | "..") { Ok(text.into()) } else { Err(Reason::BadUid) }
}

/// A [`line`] of a name's length that may be left out or blank.
pub fn optional_name(text: Option<&str>) -> Result<Option<String>, Reason> {
    given(text).map(|text| name(Some(text))).transpose()
}

pub fn feature_flags(given: &[String]) -> Result<Vec<String>, Reason> {
    if given.len() > limits::FEATURE_FLAGS {
        return Err(Reason::TooMany { max: limits::FEATURE_FLAGS });
    }
    given.iter().map(|flag| name(Some(flag))).collect()
}

/// For a field in which `null` means something else than leaving it out.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A blank query parameter or form field means the same as a missing one.
pub fn given(text: Option<&str>) -> Option<&str> {
    text.map(trim).filter(|text| !text.is_empty())
}

/// A query parameter that is `true` or `false`, and false if it is left out.
pub fn flag(text: Option<&str>) -> Result<bool, Reason> {
    let flag = given(text).map_or(Ok(false), |flag| flag.to_lowercase().parse());
    flag.map_err(|_| Reason::NotOneOf { choices: "true, false".into() })
}

/// When a key is to stop working, if ever.
pub fn expiry(text: Option<&str>, now: Timestamp) -> Result<Option<Timestamp>, Reason> {
    let time: Option<Timestamp> = given(text).map(str::parse).transpose()?;
    if time.is_some_and(|time| time <= now) { Err(Reason::InThePast) } else { Ok(time) }
}

pub fn number_up_to(number: i64, max: u32) -> Result<u32, Reason> {
    number_within(number, 1, max)
}

pub fn number_within(number: i64, min: u32, max: u32) -> Result<u32, Reason> {
    u32::try_from(number).ok().filter(|number| (min..=max).contains(number)).ok_or(Reason::OutOfRange { min, max })
}

/// An address in lower case, so that two spellings of it are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Email(String);

impl Email {
    pub fn parse(text: Option<&str>) -> Result<Self, Reason> {
        let text = required(text, 254)?.to_lowercase();
        let options = email_address::Options::default().without_display_text().without_domain_literal();
        email_address::EmailAddress::parse_with_options(&text, options).map_err(|_| Reason::BadEmail)?;
        Ok(Self(text))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
