//! The one place where an error becomes a response.

use axum::{
    Extension, Json,
    http::{
        HeaderValue, StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use carteiro_model::{Reason, Refusal};
use carteiro_store::Error;
use serde::Serialize;

pub type ApiResult<T> = Result<T, ApiError>;

pub struct ApiError(Refusal);

impl ApiError {
    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.0.reason.status_and_code().0).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    pub fn into_refusal(self) -> Refusal {
        self.0
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl From<Reason> for ApiError {
    fn from(reason: Reason) -> Self {
        Self(reason.into())
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self(error.into_refusal())
    }
}

#[derive(Serialize)]
struct Body {
    error: Detail,
}

#[derive(Serialize)]
struct Detail {
    code: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let (status, code) = (self.status(), self.0.reason.status_and_code().1);
        let error = Detail { code, message: self.0.to_string(), field: self.0.field.clone() };
        let retry_after = self.0.reason.retry_after();
        // The refusal goes along, for a family of routes that spells its field another way.
        let mut response = (status, Extension(self.0), Json(Body { error })).into_response();
        response.headers_mut().extend(retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
