use std::{collections::BTreeSet, fmt::Write};

use carteiro_store::{Error, Result};
use regex::bytes::{Regex, RegexBuilder};

/// Matches a text literally, in any letter case. A body is stored as its publisher wrote it, so each character also
/// matches the ways in which JSON can escape it.
pub(crate) struct Text {
    pattern: Regex,
    /// Whether it could be part of an HTTP status.
    pub is_like_a_status: bool,
}

impl Text {
    pub fn new(text: &str) -> Result<Self> {
        let pattern: String = text.chars().map(spellings).collect();
        Ok(Self {
            pattern: RegexBuilder::new(&pattern).case_insensitive(true).build().map_err(Error::fault)?,
            is_like_a_status: text.len() <= 3 && text.bytes().all(|byte| byte.is_ascii_digit()),
        })
    }

    pub fn is_in(&self, text: impl AsRef<[u8]>) -> bool {
        self.pattern.is_match(text.as_ref())
    }

    pub fn is_in_status(&self, status: Option<u16>) -> bool {
        self.is_like_a_status && status.is_some_and(|status| self.is_in(status.to_string()))
    }
}

fn spellings(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.into();
    }
    let mut spellings = BTreeSet::from([character.to_string()]);
    if matches!(character, '"' | '\\' | '/') {
        spellings.insert(format!("\\{character}"));
    }
    for in_some_case in [character.to_string(), character.to_lowercase().collect(), character.to_uppercase().collect()]
    {
        let mut escaped = String::new();
        in_some_case.encode_utf16().for_each(|unit| _ = write!(escaped, "\\u{unit:04x}"));
        spellings.insert(escaped);
    }
    format!("(?:{})", Vec::from_iter(spellings.iter().map(|it| regex::escape(it))).join("|"))
}

#[cfg(test)]
mod tests {
    use carteiro_model::limits::SEARCH_LENGTH;

    use super::*;

    #[test]
    fn it_is_literal_in_any_case_and_with_any_escapes() {
        for (text, body, is_in) in [
            ("JOÃO", r#"{"a":"joão"}"#, true),
            ("JOÃO", r#"{"a":"jo\u00E3o"}"#, true),
            ("a/b <c>", r#""a\/b \u003cc\u003e""#, true),
            ("🙂", r#""\ud83d\ude42""#, true),
            (r#""paid":true"#, r#"{"paid":true}"#, true),
            (r#"say "hi""#, r#""say \"hi\"""#, true),
            (r"^(a|b)*\E$ #[", r"x^(a|b)*\\E$ #[", true),
            ("a.c", "abc", false),
            (".*", "anything", false),
            ("joao", "joão", false),
        ] {
            assert_eq!(Text::new(text).unwrap().is_in(body), is_in, "{text} in {body}");
        }
    }

    #[test]
    fn the_longest_search_compiles() {
        assert!(!Text::new(&"𐐀".repeat(SEARCH_LENGTH)).unwrap().is_in("x"));
    }
}
