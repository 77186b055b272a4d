//! The headers of a request: those that every delivery has, and those that an endpoint's owner may add.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use carteiro_model::{Reason, Refusals, Secret, Timestamp, limits, profile::Profile, text};
use carteiro_store::{Error, Result};
use http::{HeaderMap, HeaderName, HeaderValue, header::CONTENT_TYPE};

use super::{Message, signing::Signer};

pub(crate) type CustomHeaders = BTreeMap<String, Secret>;

/// Headers that frame a request or steer its connection, and those that every delivery carries.
const RESERVED: [&str; 17] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "user-agent",
    "webhook-id",
    "webhook-signature",
    "webhook-timestamp",
];
const RESERVED_AFTER_PREFIX: [&str; 4] = ["-signature", "-event-id", "-delivery-id", "-sequence"];

/// What all the requests to one destination have in common.
pub(super) struct Headers {
    profile: Arc<Profile>,
    signer: Signer,
    fixed: HeaderMap,
    signature: HeaderName,
    event_id: HeaderName,
    delivery_id: HeaderName,
    sequence: HeaderName,
}

impl Headers {
    pub fn new(profile: Arc<Profile>, signer: Signer, custom: CustomHeaders) -> Result<Self> {
        let branded = |name| HeaderName::try_from(format!("{}-{name}", profile.header_prefix)).map_err(Error::fault);
        let mut fixed = HeaderMap::new();
        fixed.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in custom {
            let mut value = HeaderValue::from_str(value.expose()).map_err(Error::fault)?;
            value.set_sensitive(true);
            fixed.insert(HeaderName::try_from(name).map_err(Error::fault)?, value);
        }
        Ok(Self {
            signature: branded("Signature")?,
            event_id: branded("Event-Id")?,
            delivery_id: branded("Delivery-Id")?,
            sequence: branded("Sequence")?,
            profile,
            signer,
            fixed,
        })
    }

    pub fn is_signature(&self, name: &HeaderName) -> bool {
        name == self.signature || name == "webhook-signature"
    }

    pub fn of(&self, message: &Message<'_>, body: &[u8], signed_at: Timestamp) -> Result<HeaderMap> {
        let value = |text: String| HeaderValue::try_from(text).map_err(Error::fault);
        let (event_id, seconds) = (self.profile.show_event_id(message.event), signed_at.seconds());
        let standard_signature = self.signer.standard(&event_id, seconds, body);
        let event_id = value(event_id)?;
        let mut headers = HeaderMap::with_capacity(self.fixed.len() + 10);
        headers.extend(self.fixed.iter().map(|(name, value)| (name.clone(), value.clone())));
        headers.insert(&self.signature, value(self.signer.branded(seconds, body))?);
        headers.insert(&self.event_id, event_id.clone());
        headers.insert(&self.delivery_id, value(message.delivery.to_string())?);
        if let Some(sequence) = message.sequence {
            headers.insert(&self.sequence, sequence.into());
        }
        headers.insert("webhook-id", event_id);
        headers.insert("webhook-timestamp", seconds.into());
        headers.insert("webhook-signature", value(standard_signature)?);
        Ok(headers)
    }
}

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
            Some(value) if !value.bytes().all(|byte| (b' '..=b'~').contains(&byte)) => {
                Err(Reason::BadHeaderValue { name })
            }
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
    let Ok(lower) = name.parse::<HeaderName>() else { return Err(Reason::BadHeaderName { name }) };
    let after_prefix = lower.as_str().strip_prefix(&profile.header_prefix.to_ascii_lowercase());
    if after_prefix.is_some_and(|rest| RESERVED_AFTER_PREFIX.contains(&rest)) || RESERVED.contains(&lower.as_str()) {
        return Err(Reason::ReservedHeader { name });
    }
    Ok(name)
}
