//! Keeps an endpoint's credentials out of its captured responses. An error page often repeats the request's headers,
//! and the log can be read by people who may not read those.

use http::HeaderValue;

/// A shorter word is a scheme such as `Bearer`, or a value such as `true` that a response can have by chance.
const SHORTEST_SECRET: usize = 8;

/// Each word is looked for by itself, since a receiver may quote a token without its scheme. The length is kept.
pub(super) fn redact<'a>(response: &mut String, sent: impl Iterator<Item = &'a HeaderValue>) {
    let words = sent.filter_map(|value| value.to_str().ok()).flat_map(str::split_whitespace);
    for word in words.filter(|word| word.len() >= SHORTEST_SECRET) {
        *response = response.replace(word, &"*".repeat(word.len()));
    }
}
