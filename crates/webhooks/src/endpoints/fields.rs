//! Checks the fields that creating and changing an endpoint share.

use carteiro_model::{DisabledReason, EndpointInput, OnField, limits, profile::Profile, text};
use carteiro_net::EndpointUrl;
use carteiro_store::Result;

use super::EndpointRecord;
use crate::{
    Webhooks,
    destination::{CustomHeaders, check_custom_headers},
};

impl Webhooks {
    /// Copies the fields that `input` has into `record`. `subscribed` is the types that an existing endpoint has now.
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
            let stored = if keeps_some { record.decrypt_headers(vault)? } else { CustomHeaders::new() };
            let headers = check_custom_headers(given, &stored, profile).on("headers")?;
            if !keeps_some || headers != stored {
                record.seal_headers(&headers, vault)?;
            }
        }
        Ok(())
    }
}
