//! `/v1/organization/webhooks` is `/v1/webhooks` with its fields spelled in snake_case.
//!
//! The two names of a field are *swapped*, on the way in and again on the way out. A name from the wrong family thus
//! reaches a handler as one that it does not know, and is refused under the name that was sent.

use std::{borrow::Cow, collections::BTreeMap, mem};

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::Extensions,
    middleware::Next,
    response::Response,
};
use carteiro_model::Refusal;
use carteiro_store::Error;
use serde_json::{Value, value::RawValue};

use crate::ApiResult;

/// `nextCursor` is not here, since every list has the same envelope.
const NAMES: [(&str, &str); 20] = [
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
    ("updatedAt", "updated_at"),
];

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
        let swapped = || {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
            serde_json::to_string(&members.iter().map(|(name, value)| (swap(name), value)).collect::<BTreeMap<_, _>>())
        };
        if self == Self::Swapped { swapped().map_or(text.into(), Cow::from) } else { text.into() }
    }
}

pub async fn snake_case(mut request: Request, next: Next) -> ApiResult<Response> {
    request.extensions_mut().insert(Spelling::Swapped);
    let (mut parts, body) = next.run(request).await.into_parts();
    if let Some(Refusal { reason, field }) = parts.extensions.remove() {
        let swap_start = |path: String| {
            let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            format!("{}{rest}", swap(name))
        };
        return Err(Refusal { reason, field: field.map(swap_start) }.into());
    }
    let body = to_bytes(body, usize::MAX).await.map_err(Error::fault)?;
    if body.is_empty() {
        return Ok(Response::from_parts(parts, Body::empty()));
    }
    let mut answer = serde_json::from_slice(&body).map_err(Error::fault)?;
    swap_within(&mut answer);
    Ok(Response::from_parts(parts, answer.to_string().into()))
}

fn swap_within(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(swap_within),
        Value::Object(members) => {
            for (name, mut member) in mem::take(members) {
                // The names in there are the customer's own.
                if name != "headers" {
                    swap_within(&mut member);
                }
                members.insert(swap(&name).into(), member);
            }
        }
        _ => {}
    }
}
