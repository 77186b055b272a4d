//! URLs as people type them. An endpoint's is stored as it is sent: in ASCII, with escapes and Punycode.

use percent_encoding::percent_decode_str;
use url::{Position, Url};

/// `url` with its host and its letters in Unicode. Parsing that gives `url` again, since every escape of ASCII stays,
/// and so does every escape of something that could not be seen.
pub fn readable_url(url: &str) -> String {
    with_unicode_host(url, |rest| {
        let (mut readable, mut rest) = (String::new(), rest);
        while let Some(first) = rest.chars().next() {
            let (letter, length) = escaped_letter(rest).unwrap_or((first, first.len_utf8()));
            readable.push(letter);
            rest = &rest[length..];
        }
        readable
    })
}

/// `url` with every escape undone, which is only good for searching.
pub fn decoded_url(url: &str) -> String {
    with_unicode_host(url, |rest| percent_decode_str(rest).decode_utf8_lossy().into())
}

/// `decode` is given what follows the host.
fn with_unicode_host(text: &str, decode: impl FnOnce(&str) -> String) -> String {
    let Ok(url) = Url::parse(text) else { return text.into() };
    let host = idna::domain_to_unicode(&url[Position::BeforeHost..Position::AfterHost]).0;
    format!("{}{host}{}", &url[..Position::BeforeHost], decode(&url[Position::AfterHost..]))
}

/// The letter or digit beyond ASCII that `text` begins with as escapes, and the length of those.
fn escaped_letter(text: &str) -> Option<(char, usize)> {
    (2..=4).find_map(|bytes| {
        let decoded = percent_decode_str(text.get(..3 * bytes)?).decode_utf8().ok()?;
        let letter = decoded.chars().next().filter(|letter| letter.len_utf8() == bytes && letter.is_alphanumeric())?;
        Some((letter, 3 * bytes))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_as_it_was_typed_and_still_means_the_same() {
        for typed in [
            "https://café.test:8443/notificações/日本?q=é",
            "https://[::1]/a%2Fb%20c%25C3%25A7",
            "https://a.test/%E2%80%AE%C3%FF%C3",
        ] {
            assert_eq!(readable_url(Url::parse(typed).unwrap().as_str()), typed);
        }
    }
}
