//! Reads bodies, query strings, paths and idempotency keys. Unknown members and parameters are ignored.

use std::str::FromStr;

use axum::{
    extract::{FromRequest, FromRequestParts, RawPathParams, Request},
    http::request::Parts,
};
use carteiro_api::{
    auth::bearer,
    input::{Idempotency, parse_object, read_text},
};
use carteiro_model::{OnField, Reason, Refusal, Secret, TimeRange, Timestamp, limits, text};
use carteiro_store::idempotency::IdempotencyKey;
use serde::de::DeserializeOwned;

use crate::error::{Answer, Failure, unsupported};

/// A JSON object of up to `MAX` bytes. An empty body reads as `{}`.
pub(crate) struct Fields<T, const MAX: usize = { limits::BODY_SIZE }>(pub T);

impl<T: DeserializeOwned, S: Sync, const MAX: usize> FromRequest<S> for Fields<T, MAX> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        let text = read_text(request.into_body(), MAX).await?.ok_or_else(|| Reason::over_size(MAX))?;
        Ok(Self(parse_object(if text.is_empty() { "{}" } else { &text })?))
    }
}

/// A list that means "any" when it is left out, and so may not be empty.
pub(crate) fn unless_empty(list: Option<Vec<String>>, field: &str) -> Result<Vec<String>, Refusal> {
    match list {
        Some(list) if list.is_empty() => {
            Err(Reason::Malformed { detail: "it is empty; leave it out, or send null".into() }.on(field))
        }
        list => Ok(list.unwrap_or_default()),
    }
}

/// How such a list is read back.
pub(crate) fn or_null(list: Vec<String>) -> Option<Vec<String>> {
    Some(list).filter(|list| !list.is_empty())
}

/// A field that has a newer name and an older one, of which a library may send either or both.
pub(crate) fn either<T>(newer: Option<Option<T>>, older: Option<Option<T>>) -> Option<Option<T>> {
    (newer.is_some() || older.is_some()).then(|| newer.flatten().or(older.flatten()))
}

pub(crate) fn within(number: Option<i64>, min: u32, max: u32, field: &str) -> Result<Option<u32>, Refusal> {
    number.map(|number| text::number_within(number, min, max)).transpose().on(field)
}

/// The query string.
pub(crate) struct Params(Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self(form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).into_owned().collect()))
    }
}

impl Params {
    pub fn text(&self, name: &str) -> Option<&str> {
        text::given(self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str()))
    }

    pub fn read<T>(&self, name: &str, read: impl Fn(&str) -> Result<T, Reason>) -> Answer<Option<T>> {
        self.text(name).map(read).transpose().map_err(|reason| Failure::in_query(reason, name))
    }

    pub fn flag(&self, name: &str, default: bool) -> Answer<bool> {
        Ok(self.read(name, |flag| text::flag(Some(flag)))?.unwrap_or(default))
    }

    pub fn time(&self, name: &str) -> Answer<Option<Timestamp>> {
        self.read(name, |time| TimeRange::parse(Some(time), None).map(TimeRange::start).map_err(|it| it.reason))
    }

    pub fn one_of<T: FromStr + PartialEq + ToString>(&self, name: &str, choices: &[T]) -> Answer<Option<T>> {
        let refusal = || Reason::NotOneOf { choices: Vec::from_iter(choices.iter().map(T::to_string)).join(", ") };
        self.read(name, |text| text.parse().ok().filter(|value| choices.contains(value)).ok_or_else(refusal))
    }

    /// Libraries join a list with commas, or repeat its name with or without `[]`.
    pub fn list(&self, name: &str) -> Vec<String> {
        let values = self.0.iter().filter(|(known, _)| known.trim_end_matches("[]") == name);
        values.flat_map(|(_, list)| list.split(',')).filter_map(|it| text::given(Some(it))).map(Into::into).collect()
    }

    pub fn refuse(&self, name: &str) -> Answer<()> {
        self.read(name, |value| if value == "false" { Ok(()) } else { Err(unsupported()) }).map(drop)
    }
}

/// It is another key under each token and at each URL, and the body is not compared.
pub(crate) struct Key(pub Option<IdempotencyKey>);

impl<S: Sync> FromRequestParts<S> for Key {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let Idempotency(key) = Idempotency::from_request_parts(parts, state).await?;
        let scope = || Secret::new(format!("{} {}", bearer(parts).unwrap_or_default(), parts.uri));
        Ok(Self(key.map(|key| key.scoped(scope()))))
    }
}

/// The ids or uids in a route's path. Each is empty if the route has none.
#[derive(Default)]
pub(crate) struct Path {
    pub app: String,
    pub endpoint: String,
    pub message: String,
    pub attempt: String,
    pub event_type: String,
}

impl<S: Sync> FromRequestParts<S> for Path {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let (parameters, mut path) = (RawPathParams::from_request_parts(parts, &()).await, Self::default());
        for (name, value) in &parameters.map_err(|_| Reason::not_found("route"))? {
            *match name {
                "app" => &mut path.app,
                "endpoint" => &mut path.endpoint,
                "msg" => &mut path.message,
                "attempt" => &mut path.attempt,
                _ => &mut path.event_type,
            } = text::trim(value).into();
        }
        Ok(path)
    }
}
