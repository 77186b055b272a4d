//! What handlers answer with, beside `Json` and `NoContent`. The status is part of the type, so it is in the OpenAPI
//! document too.

use axum::{
    Json,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::Serialize;

pub const SVG: &str = "image/svg+xml";
pub const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Created<T>(pub T);

pub struct Accepted<T>(pub T);

pub struct Upserted<T> {
    pub is_new: bool,
    pub value: T,
}

/// For a request that may ask only what it would do.
pub enum AcceptedOrDryRun<T, Estimate> {
    Accepted(T),
    DryRun(Estimate),
}

pub struct Svg(pub String);

pub struct OpenMetrics(pub String);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

impl<T: Serialize> IntoResponse for Accepted<T> {
    fn into_response(self) -> Response {
        (StatusCode::ACCEPTED, Json(self.0)).into_response()
    }
}

impl<T: Serialize> IntoResponse for Upserted<T> {
    fn into_response(self) -> Response {
        (if self.is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(self.value)).into_response()
    }
}

impl<T: Serialize, Estimate: Serialize> IntoResponse for AcceptedOrDryRun<T, Estimate> {
    fn into_response(self) -> Response {
        match self {
            Self::Accepted(value) => Accepted(value).into_response(),
            Self::DryRun(estimate) => Json(estimate).into_response(),
        }
    }
}

impl IntoResponse for Svg {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, SVG)], self.0).into_response()
    }
}

impl IntoResponse for OpenMetrics {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, OPEN_METRICS)], self.0).into_response()
    }
}
