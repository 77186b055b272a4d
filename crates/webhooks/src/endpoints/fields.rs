//! Checks the fields that creating and changing an endpoint share.

use carteiro_accounts::Caller;
use carteiro_model::{DisabledReason, EndpointId, EndpointInput, Refusal, Refusals, limits, text};
use carteiro_net::EndpointUrl;
use carteiro_store::Result;

use super::{EndpointRecord, content};
use crate::{
    Webhooks, catalog,
    destination::{CustomHeaders, check_custom_headers},
};

/// Where an endpoint's fields come from.
#[derive(Clone, Copy)]
pub(super) enum InputKind {
    Request,
    /// Another sender, where it has this id.
    Import(EndpointId),
}

impl InputKind {
    /// The types that it may name, whatever has become of them in the catalog. `now` is those that it has here.
    pub fn valid_types<'a>(self, input: &'a EndpointInput, now: Option<&'a [String]>) -> Option<&'a [String]> {
        if matches!(self, Self::Import(_)) {
            input.events.as_deref().filter(|types| !types.is_empty()).or(now)
        } else {
            now
        }
    }
}

/// What a request to store a change is answered with. It names `headers` as a whole.
pub(super) fn first_refusal(refusals: Refusals) -> Result<(), Refusal> {
    refusals.first().map_err(|refusal| match &refusal.field {
        Some(field) if field.starts_with("headers.") => refusal.reason.on("headers"),
        _ => refusal,
    })
}

impl Webhooks {
    /// All that is wrong with `input`, as a change to `endpoint` or else as a new one. It stores nothing. The field of
    /// a refusal about one header is `headers.` and its name.
    pub async fn check_endpoint(
        &self,
        caller: &Caller,
        endpoint: Option<EndpointId>,
        input: &EndpointInput,
    ) -> Result<Vec<Refusal>> {
        caller.may_change_webhooks()?;
        let mut refusals = Refusals::default();
        match endpoint {
            Some(id) => {
                _ = self
                    .changed(InputKind::Request, caller, &self.owned_endpoint(caller, id).await?, input, &mut refusals)
                    .await?
            }
            None => _ = self.new_record(InputKind::Request, caller, input, &mut refusals).await?,
        }
        Ok(refusals.0)
    }

    /// Copies the fields that `input` has into `record`, or adds to `refusals`. `subscribed` is from
    /// [`InputKind::valid_types`].
    pub(super) async fn apply(
        &self,
        input: &EndpointInput,
        caller: &Caller,
        record: &mut EndpointRecord,
        subscribed: Option<&[String]>,
        refusals: &mut Refusals,
    ) -> Result<()> {
        let profile = &caller.workspace.profile;
        let (vault, had_headers) = (self.store.vault(), record.header_names.clone());
        let had_auth = record.auth.as_ref().map(|auth| auth.kind);
        if let Some(name) = &input.name
            && let Some(name) = refusals.check("name", text::name(Some(name)))
        {
            record.name = name;
        }
        if let Some(url) = &input.url
            && let Some(url) =
                refusals.check("url", EndpointUrl::register_under(Some(url), &self.guard, profile.plain_http))
        {
            // Someone who cannot read the values must not be able to send them to a server of their own.
            if !EndpointUrl::inspect(&record.url).is_some_and(|old| old.same_origin(&url)) {
                record.seal_headers(&CustomHeaders::new(), vault)?;
                (record.auth, record.auth_credentials, record.tls, record.tls_credentials) = (None, None, None, None);
            }
            record.url = url.as_str().into();
        }
        if let Some(events) = &input.events {
            let registered = self.event_types.registered_among(catalog::reader(caller), events).await?;
            let checked = profile.subscription_among(events, subscribed, |name| registered.contains(name));
            if let Some(events) = refusals.check("events", checked) {
                record.events = events;
            }
        }
        if let Some(enabled) = input.enabled.filter(|enabled| *enabled != record.enabled) {
            record.enabled = enabled;
            record.disabled_reason = (!enabled).then_some(DisabledReason::Paused);
            record.failing.take_if(|_| enabled);
        }
        if let Some(slots) = input.max_concurrency
            && let Some(slots) = refusals.check("maxConcurrency", text::number_up_to(slots, limits::CONCURRENCY))
        {
            record.max_concurrency = slots;
        }
        if let Some(rate) = input.rate_limit {
            record.rate_limit =
                rate.and_then(|rate| refusals.check("rateLimit", text::number_up_to(rate, limits::RATE_LIMIT)));
        }
        if let Some(seconds) = input.timeout_seconds {
            let most = profile.longest_timeout().as_secs() as u32;
            record.timeout_seconds =
                seconds.and_then(|seconds| refusals.check("timeoutSeconds", text::number_up_to(seconds, most)));
        }
        if let Some(given) = &input.headers {
            let keeps_some = given.values().any(Option::is_none);
            let stored = if keeps_some { record.decrypt_headers(vault)? } else { CustomHeaders::new() };
            let headers = check_custom_headers(given, &stored, &had_headers, profile, refusals);
            if !keeps_some || headers != stored {
                record.seal_headers(&headers, vault)?;
            }
        }
        content::apply(input, record, refusals);
        self.apply_credentials(input, profile, record, had_auth, refusals)
    }
}
