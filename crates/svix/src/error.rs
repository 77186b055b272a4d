//! The one place where a refusal becomes one of Svix's errors.

use axum::{
    Json,
    http::{StatusCode, header::RETRY_AFTER},
    response::{IntoResponse, Response},
};
use carteiro_api::ApiError;
use carteiro_model::{Reason, Refusal};
use carteiro_store::Error;
use serde_json::json;

pub(crate) type Answer<T> = Result<T, Failure>;

/// Our name and Svix's, for the fields that have the same pair on every route.
const FIELDS: [(&str, &str); 6] = [
    ("body", "transformationsParams.rawPayload"),
    ("data", "payload"),
    ("events", "eventTypes"),
    ("rateLimit", "throttleRate"),
    ("schema", "schemas"),
    ("type", "eventType"),
];

#[derive(Debug)]
pub(crate) struct Failure {
    pub refusal: Refusal,
    /// The part of the request that has the field.
    part: &'static str,
    /// For a conflict that has a code of its own.
    code: Option<&'static str>,
}

impl Failure {
    pub fn in_query(reason: Reason, parameter: &str) -> Self {
        Self { part: "query", ..reason.on(parameter).into() }
    }

    /// For a field that only this route spells in that way.
    pub fn renamed(mut self, ours: &str, theirs: &str) -> Self {
        self.refusal.field.iter_mut().filter(|field| *field == ours).for_each(|field| *field = theirs.into());
        self
    }

    pub fn with_code_if_taken(self, code: &'static str) -> Self {
        Self { code: self.is_taken().then_some(code), ..self }
    }

    pub fn is_taken(&self) -> bool {
        self.refusal.reason == Reason::Taken
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self.refusal.reason, Reason::NotFound { .. })
    }
}

/// The refusal of something that only Svix's hosted service does, where ignoring it would give a wrong result.
pub(crate) fn unsupported() -> Reason {
    Reason::Malformed { detail: "Carteiro does not support it".into() }
}

impl From<Refusal> for Failure {
    fn from(mut refusal: Refusal) -> Self {
        if refusal.reason == Reason::not_found("workspace") {
            refusal = Reason::not_found("application").into();
        } else if refusal.reason == Reason::not_found("event") {
            refusal = Reason::not_found("message").into();
        }
        let failure = Self { refusal, part: "body", code: None };
        FIELDS.into_iter().fold(failure, |failure, (ours, theirs)| failure.renamed(ours, theirs))
    }
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Refusal::from(reason).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        error.into_refusal().into()
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        error.into_refusal().into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let ((status, own_code), detail) = (self.refusal.reason.status_and_code(), self.refusal.to_string());
        if matches!(status, 400 | 422) {
            let field = self.refusal.field.iter().flat_map(|field| field.split(['.', '[', ']']));
            let place: Vec<_> = [self.part].into_iter().chain(field.filter(|step| !step.is_empty())).collect();
            let body = json!({ "detail": [{ "loc": place, "msg": detail, "type": "value_error" }] });
            return (StatusCode::UNPROCESSABLE_ENTITY, Json(body)).into_response();
        }
        let code = match status {
            401 => "authentication_failed",
            403 => "insufficient access",
            409 => self.code.unwrap_or("conflict"),
            500 => "server_error",
            _ => own_code,
        };
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, Json(json!({ "code": code, "detail": detail }))).into_response();
        response.headers_mut().extend(self.refusal.reason.retry_after().map(|seconds| (RETRY_AFTER, seconds.into())));
        response
    }
}
