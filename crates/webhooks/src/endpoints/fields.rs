//! Checks the fields that creating and changing an endpoint share.

use std::collections::{BTreeMap, HashSet};

use carteiro_model::{DisabledReason, EndpointInput, OnField, Reason, Secret, limits, profile::Profile, text};
use carteiro_net::EndpointUrl;
use carteiro_store::Result;
use http::HeaderName;

use super::{CustomHeaders, EndpointRecord};
use crate::Webhooks;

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

impl Webhooks {
    /// Copies the fields that `input` has into `record`. One that exists is `subscribed` to some types already.
    pub(super) fn apply(
        &self,
        input: &EndpointInput,
        profile: &Profile,
        record: &mut EndpointRecord,
        subscribed: Option<&[String]>,
    ) -> Result<()> {
        let vault = self.store.vault();
        if let Some(name) = &input.name {
            record.name = text::name(Some(name)).on("name")?;
        }
        if let Some(url) = &input.url {
            let url = EndpointUrl::register(Some(url), &self.guard).on("url")?;
            // Someone who cannot read the values must not be able to send them to a server of their own.
            if !EndpointUrl::parse(&record.url).is_ok_and(|old| old.same_origin(&url)) {
                record.seal_headers(&CustomHeaders::new(), vault)?;
            }
            record.url = url.as_str().into();
        }
        if let Some(events) = &input.events {
            record.events = profile.subscription(events, subscribed).on("events")?;
        }
        if let Some(enabled) = input.enabled.filter(|enabled| *enabled != record.enabled) {
            record.enabled = enabled;
            record.disabled_reason = (!enabled).then_some(DisabledReason::Paused);
            record.failing.take_if(|_| enabled);
        }
        if let Some(slots) = input.max_concurrency {
            record.max_concurrency = text::number_up_to(slots, limits::CONCURRENCY).on("maxConcurrency")?;
        }
        if let Some(rate) = input.rate_limit {
            record.rate_limit =
                rate.map(|rate| text::number_up_to(rate, limits::RATE_LIMIT)).transpose().on("rateLimit")?;
        }
        if let Some(given) = &input.headers {
            let keeps_some = given.values().any(Option::is_none);
            let stored = if keeps_some { record.open_headers(vault)? } else { CustomHeaders::new() };
            let headers = custom_headers(given, &stored, profile).on("headers")?;
            if !keeps_some || headers != stored {
                record.seal_headers(&headers, vault)?;
            }
        }
        Ok(())
    }
}

fn custom_headers(
    given: &BTreeMap<String, Option<Secret>>,
    stored: &CustomHeaders,
    profile: &Profile,
) -> Result<CustomHeaders, Reason> {
    if given.len() > limits::CUSTOM_HEADERS {
        return Err(Reason::TooMany { max: limits::CUSTOM_HEADERS });
    }
    let prefix = profile.header_prefix.to_ascii_lowercase();
    let (mut headers, mut seen) = (CustomHeaders::new(), HashSet::new());
    for (name, value) in given {
        let name = text::line(name, limits::NAME_LENGTH)?.to_owned();
        let Some(lower) = name.parse::<HeaderName>().ok().filter(|lower| seen.insert(lower.clone())) else {
            return Err(Reason::BadHeaderName { name });
        };
        let is_branded = lower.as_str().strip_prefix(&prefix).is_some_and(|rest| RESERVED_AFTER_PREFIX.contains(&rest));
        if is_branded || RESERVED.contains(&lower.as_str()) {
            return Err(Reason::ReservedHeader { name });
        }
        let kept = || stored.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)).map(|(_, value)| value);
        let value = value.as_ref().or_else(kept).map(|value| value.expose().trim());
        let Some(value) = value.filter(|value| value.bytes().all(|byte| (b' '..=b'~').contains(&byte))) else {
            return Err(Reason::BadHeaderValue { name });
        };
        headers.insert(name, Secret::new(text::line(value, limits::HEADER_LENGTH)?));
    }
    Ok(headers)
}
