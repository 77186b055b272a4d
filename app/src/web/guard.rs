//! What every request to Settings goes through.

use std::time::Duration;

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{
        HeaderValue, StatusCode,
        header::{CACHE_CONTROL, HOST, ORIGIN, REFERRER_POLICY, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS},
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use carteiro_model::{Reason, limits};
use tokio::time::timeout;

use super::{
    Portal,
    document::{reason_for, refusal},
    visit::Visit,
};
use crate::problem::Problem;

const DEADLINE: Duration = Duration::from_secs(9);

pub async fn guard(State(portal): State<Portal>, request: Request, next: Next) -> Response {
    let stranger = Visit::stranger(portal, request.headers(), request.uri());
    let is_function = request.uri().path().starts_with("/settings/api/");
    let mut response = match admit(&stranger, request, next).await {
        Ok(response) => response,
        Err(status) if is_function && status != StatusCode::FORBIDDEN => {
            (status, Json(Problem::from(reason_for(status)))).into_response()
        }
        Err(status) => refusal(&stranger, status),
    };
    for (name, value) in [
        (CACHE_CONTROL, "no-store"),
        // A stricter policy would blank the Origin of our own forms.
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        response.headers_mut().insert(RETRY_AFTER, 1.into());
    }
    response
}

async fn admit(stranger: &Visit, request: Request, next: Next) -> Result<Response, StatusCode> {
    let (mut parts, body) = request.into_parts();
    let header = |name| parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !parts.method.is_safe() && !stranger.portal.accounts.public_url().is_origin(header(ORIGIN), header(HOST)) {
        return Err(StatusCode::FORBIDDEN);
    }
    let body = timeout(DEADLINE, to_bytes(body, limits::BODY_SIZE)).await.map_err(|_| StatusCode::REQUEST_TIMEOUT)?;
    let body = body.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
    let visit = stranger.clone();
    let answer = async move |scope| {
        parts.extensions.insert(visit.recognise(scope).await?);
        Ok(next.run(Request::from_parts(parts, Body::from(body))).await)
    };
    let answered = stranger.portal.accounts.store().serve_request(DEADLINE, answer).await.flatten();
    answered.map_err(|error| match error.into_refusal().reason {
        Reason::TooManyRequests { .. } => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    })
}
