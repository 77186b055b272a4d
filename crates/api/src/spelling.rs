//! `/v1/organization/webhooks` is `/v1/webhooks` with its fields spelled in snake_case.
//!
//! The two names of a field are *swapped*, on the way in and again on the way out. A name from the wrong family thus
//! reaches a handler as one that it does not know, and is refused under the name that was sent.

use std::{borrow::Cow, collections::BTreeMap};

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::Extensions,
    middleware::Next,
    response::Response,
};
use carteiro_model::Refusal;
use carteiro_store::Error;
use serde_json::value::RawValue;

use crate::ApiResult;

/// `nextCursor` is not here, since every list has the same envelope.
const NAMES: [(&str, &str); 25] = [
    ("caExpiresAt", "ca_expires_at"),
    ("certificateExpiresAt", "certificate_expires_at"),
    ("clientId", "client_id"),
    ("clientSecret", "client_secret"),
    ("contentType", "content_type"),
    ("createdAt", "created_at"),
    ("deliveryId", "delivery_id"),
    ("disabledReason", "disabled_reason"),
    ("dryRun", "dry_run"),
    ("durationMs", "duration_ms"),
    ("errorCode", "error_code"),
    ("errorDetail", "error_detail"),
    ("eventId", "event_id"),
    ("eventType", "event_type"),
    ("eventTypes", "event_types"),
    ("events", "subscribed_events"),
    ("httpStatus", "http_status"),
    ("lastAttemptAt", "last_attempt_at"),
    ("maxConcurrency", "max_concurrency"),
    ("nextAttemptAt", "next_attempt_at"),
    ("rateLimit", "rate_limit"),
    ("recoveryId", "recovery_id"),
    ("timeoutSeconds", "timeout_seconds"),
    ("tokenUrl", "token_url"),
    ("updatedAt", "updated_at"),
];

/// The fields in whose values the names are the customer's own.
const OWN_NAMES: [&str; 4] = ["data", "filter", "headers", "metadata"];

/// No request has a name of ours that is deeper than those in `auth`.
const REQUEST_DEPTH: usize = 2;

pub fn swap(name: &str) -> &str {
    let mut pairs = NAMES.into_iter().flat_map(|(camel, snake)| [(camel, snake), (snake, camel)]);
    pairs.find(|(one, _)| *one == name).map_or(name, |(_, other)| other)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    AsWritten,
    Swapped,
}

impl Spelling {
    pub fn of(request: &Extensions) -> Self {
        request.get().copied().unwrap_or(Self::AsWritten)
    }

    pub fn name(self, name: &str) -> &str {
        if self == Self::Swapped { swap(name) } else { name }
    }

    /// Text that is not a JSON object is left as it is, for its reader to refuse.
    pub fn object(self, text: &str) -> Cow<'_, str> {
        let swapped = || serde_json::from_str(text).and_then(|request| swap_within(request, REQUEST_DEPTH, &OWN_NAMES));
        if self == Self::Swapped { swapped().map_or(text.into(), Cow::from) } else { text.into() }
    }
}

pub async fn snake_case(mut request: Request, next: Next) -> ApiResult<Response> {
    request.extensions_mut().insert(Spelling::Swapped);
    let (mut parts, body) = next.run(request).await.into_parts();
    if let Some(Refusal { reason, field }) = parts.extensions.remove() {
        return Err(Refusal { reason, field: field.as_deref().map(swap_path) }.into());
    }
    let body = to_bytes(body, usize::MAX).await.map_err(Error::fault)?;
    if body.is_empty() {
        return Ok(Response::from_parts(parts, Body::empty()));
    }
    // In an answer, `data` is the rows of a list.
    let swapped = serde_json::from_slice(&body).and_then(|answer| swap_within(answer, usize::MAX, &OWN_NAMES[1..]));
    Ok(Response::from_parts(parts, swapped.map_err(Error::fault)?.into()))
}

fn swap_path(path: &str) -> String {
    let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
    match rest.strip_prefix('.') {
        Some(member) if !OWN_NAMES.contains(&name) => format!("{}.{}", swap(name), swap_path(member)),
        _ => format!("{}{rest}", swap(name)),
    }
}

/// Values are copied as text, so that a filter's numbers stay exact.
fn swap_within(value: &RawValue, depth: usize, except: &[&str]) -> serde_json::Result<String> {
    match value.get().as_bytes().first() {
        Some(b'[') if depth > 0 => {
            let items: Vec<&RawValue> = serde_json::from_str(value.get())?;
            let items = items.into_iter().map(|item| swap_within(item, depth - 1, except));
            Ok(format!("[{}]", items.collect::<serde_json::Result<Vec<_>>>()?.join(",")))
        }
        Some(b'{') if depth > 0 => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(value.get())?;
            let member = |(name, value): (&String, &&RawValue)| {
                let value = swap_within(value, if except.contains(&name.as_str()) { 0 } else { depth - 1 }, except)?;
                Ok(format!("{}:{value}", serde_json::to_string(swap(name))?))
            };
            Ok(format!("{{{}}}", members.iter().map(member).collect::<serde_json::Result<Vec<_>>>()?.join(",")))
        }
        _ => Ok(value.get().into()),
    }
}
