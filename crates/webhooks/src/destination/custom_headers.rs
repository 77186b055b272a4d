//! The headers that an endpoint's owner may add to its requests.

use std::collections::{BTreeMap, HashSet};

use carteiro_model::{Reason, Refusals, Secret, limits, profile::Profile, text};
use http::HeaderName;

pub(crate) type CustomHeaders = BTreeMap<String, Secret>;

/// The headers that an owner has asked for. One that is `given` with no value keeps the value that is `stored`, and
/// `dropped` names those whose values went with a change of host. A refusal's field is `headers.` and the header's name.
pub(crate) fn check_custom_headers(
    given: &BTreeMap<String, Option<Secret>>,
    stored: &CustomHeaders,
    dropped: &[String],
    profile: &Profile,
    refusals: &mut Refusals,
) -> CustomHeaders {
    if given.len() > limits::CUSTOM_HEADERS {
        refusals.0.push(Reason::TooMany { max: limits::CUSTOM_HEADERS }.on("headers"));
        return CustomHeaders::new();
    }
    let mut seen = HashSet::new();
    let mut check = |name: &str, value: Option<&Secret>| {
        let name = check_name(name, profile)?;
        if !seen.insert(name.to_ascii_lowercase()) {
            return Err(Reason::RepeatedHeader { name });
        }
        let is_it = |known: &String| known.eq_ignore_ascii_case(&name);
        let kept = || stored.iter().find(|(known, _)| is_it(known)).map(|(_, value)| value);
        match value.or_else(kept).map(|value| text::trim(value.expose())) {
            None if dropped.iter().any(is_it) => Err(Reason::HeaderForOtherHost { name }),
            None => Err(Reason::MissingHeaderValue { name }),
            Some(value) if !text::is_printable_ascii(value) => Err(Reason::BadHeaderValue { name }),
            Some(value) => Ok((name, Secret::new(text::line(value, limits::HEADER_LENGTH)?))),
        }
    };
    given
        .iter()
        .filter_map(|(name, value)| refusals.check(&format!("headers.{name}"), check(name, value.as_ref())))
        .collect()
}

fn check_name(name: &str, profile: &Profile) -> Result<String, Reason> {
    let name = text::line(name, limits::NAME_LENGTH)?.to_owned();
    match name.parse::<HeaderName>() {
        Err(_) => Err(Reason::BadHeaderName { name }),
        Ok(_) if profile.sets_header(&name) => Err(Reason::ReservedHeader { name }),
        Ok(_) => Ok(name),
    }
}
