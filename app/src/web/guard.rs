//! What every request to Settings goes through.

use std::time::Duration;

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{
        HeaderValue, StatusCode,
        header::{CACHE_CONTROL, HOST, ORIGIN, REFERRER_POLICY, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS},
        request::Parts,
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use carteiro_model::{Reason, limits};
use tokio::time::timeout;

use super::{signed_out::reason_for, visit::Visit};
use crate::{address::CALLS, problem::Problem, session::Portal};

pub const DEADLINE: Duration = Duration::from_secs(9);

pub async fn guard(State(portal): State<Portal>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let visit = Visit::unrecognised(portal, &parts);
    with_page_headers(admit(&visit, parts, body, next).await.unwrap_or_else(|status| refuse(&visit, status)))
}

pub fn with_page_headers(mut response: Response) -> Response {
    for (name, value) in [
        (CACHE_CONTROL, "no-store"),
        // A stricter policy would blank the Origin of our own forms.
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        response.headers_mut().insert(RETRY_AFTER, 1.into());
    }
    response
}

fn refuse(visit: &Visit, status: StatusCode) -> Response {
    match visit.address.path.starts_with(CALLS) && status != StatusCode::FORBIDDEN {
        true => (status, Json(Problem::from(reason_for(status)))).into_response(),
        false => visit.refusal(status),
    }
}

/// Whether it would change something, and does not come from one of our own pages.
pub fn is_forged(portal: &Portal, parts: &Parts) -> bool {
    let header = |name| parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    !parts.method.is_safe() && !portal.accounts.public_url().is_origin(header(ORIGIN), header(HOST))
}

async fn admit(visit: &Visit, mut parts: Parts, body: Body, next: Next) -> Result<Response, StatusCode> {
    if is_forged(&visit.portal, &parts) {
        return Err(StatusCode::FORBIDDEN);
    }
    let body = timeout(DEADLINE, to_bytes(body, limits::BODY_SIZE)).await.map_err(|_| StatusCode::REQUEST_TIMEOUT)?;
    let unrecognised = visit.clone();
    let answer = async move |scope| {
        let visit = unrecognised.recognise(scope).await?;
        // It is refused only now, so that the page is in the session's language.
        let Ok(body) = body else { return Ok(refuse(&visit, StatusCode::PAYLOAD_TOO_LARGE)) };
        parts.extensions.insert(visit);
        Ok(next.run(Request::from_parts(parts, Body::from(body))).await)
    };
    let answered = visit.portal.accounts.store().serve_request(DEADLINE, answer).await.flatten();
    answered.map_err(|error| match error.into_refusal().reason {
        Reason::TooManyRequests { .. } => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    })
}
