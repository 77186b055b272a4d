//! Reads bodies, query strings, paths and headers, so that every refusal names its field.

use std::{fmt::Display, str::FromStr, sync::Arc, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequest, FromRequestParts, RawPathParams, Request},
    http::request::Parts,
};
use carteiro_model::{OnField, PageRequest, Reason, Refusal, limits, profile::Profile};
use carteiro_store::idempotency::IdempotencyKey;
use http_body_util::BodyExt;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny, value::MapDeserializer},
};
use serde_json::Value;
use tokio::time::timeout;
use utoipa::ToSchema;

use crate::{ApiError, ApiResult, Shared, spelling::Spelling};

pub const IDEMPOTENCY_HEADER: &str = "Idempotency-Key";
pub const TRACE_HEADER: &str = "traceparent";
const DISCARD_TIME: Duration = Duration::from_secs(10);

fn unreadable(cause: impl Display) -> Reason {
    Reason::Unreadable { detail: cause.to_string() }
}

/// The body as text, or `None` as soon as it is known to be over `max` bytes. It is for small bodies, since it does not
/// wait for [memory](crate::uploads). The HTTP server ends one that comes too slowly.
pub async fn read_text(mut body: Body, max: usize) -> Result<Option<String>, Reason> {
    let mut bytes = Vec::new();
    if read_up_to(&mut body, &mut bytes, max).await? {
        return into_text(bytes).map(Some);
    }
    discard(body);
    Ok(None)
}

/// Adds the body to `bytes`. Returns false as soon as they are known to come to more than `max`.
pub(crate) async fn read_up_to(body: &mut Body, bytes: &mut Vec<u8>, max: usize) -> Result<bool, Reason> {
    while bytes.len() as u64 + body.size_hint().lower() <= max as u64 {
        bytes.reserve(body.size_hint().lower() as usize);
        let Some(frame) = body.frame().await else { return Ok(true) };
        let frame = frame.map_err(|_| unreadable("the body was cut short, or took too long to arrive"))?;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
    Ok(false)
}

pub(crate) fn into_text(bytes: Vec<u8>) -> Result<String, Reason> {
    String::from_utf8(bytes).map_err(unreadable)
}

/// Closing on a client that is still sending would reset the connection before it reads the refusal.
pub(crate) fn discard(mut body: Body) {
    tokio::spawn(timeout(DISCARD_TIME, async move { while let Some(Ok(_)) = body.frame().await {} }));
}

pub fn parse_object<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Refusal> {
    // Serde would also fill a struct from an array.
    let is_object = text.trim_start().starts_with('{');
    if is_object && let Ok(value) = serde_json::from_str(text) {
        return Ok(value);
    }
    serde_json::from_str::<IgnoredAny>(text).map_err(unreadable)?;
    if !is_object {
        return Err(Reason::NotAnObject.into());
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(refusal)
}

fn refusal(error: serde_path_to_error::Error<impl Display>) -> Refusal {
    let message = error.inner().to_string();
    let reason = match message.rsplit_once(" at line ").map_or(message.as_str(), |(detail, _)| detail) {
        detail if detail.starts_with("unknown field") => Reason::UnknownField,
        detail => Reason::Malformed { detail: detail.chars().take(limits::NAME_LENGTH).collect() },
    };
    Refusal { reason, field: error.path().iter().next().map(|_| error.path().to_string()) }
}

/// A JSON object of ordinary size. An empty body reads as `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        let spelling = Spelling::of(request.extensions());
        let text = read_text(request.into_body(), limits::BODY_SIZE).await?;
        let text = text.ok_or_else(|| Reason::over_size(limits::BODY_SIZE))?;
        Ok(Self(parse_object(&spelling.object(if text.is_empty() { "{}" } else { &text }))?))
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NoFields {}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let spelling = Spelling::of(&parts.extensions);
        let pairs = pairs.map(|(name, value)| (spelling.name(&name).to_owned(), Value::from(value)));
        Ok(Self(serde_path_to_error::deserialize(MapDeserializer::new(pairs)).map_err(refusal)?))
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PagingFields {
    cursor: Option<String>,
    limit: Option<String>,
}

/// The page of a list that takes no filter.
pub struct Paging<Id>(pub PageRequest<Id>);

impl<Id: FromStr + Display, S: Sync> FromRequestParts<S> for Paging<Id> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let Query(PagingFields { cursor, limit }) = Query::from_request_parts(parts, state).await?;
        Ok(Self(PageRequest::parse(cursor.as_deref(), limit.as_deref())?))
    }
}

pub struct Idempotency(pub Option<IdempotencyKey>);

impl<S: Sync> FromRequestParts<S> for Idempotency {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let key =
            parts.headers.get(IDEMPOTENCY_HEADER).map(|value| str::from_utf8(value.as_bytes()).map_err(unreadable));
        Ok(Self(key.map(|key| IdempotencyKey::parse(key?)).transpose().on(IDEMPOTENCY_HEADER)?))
    }
}

/// The publisher's own span. It is not even read while traces are off.
pub struct TraceParent(pub Option<String>);

impl<S: Sync> FromRequestParts<S> for TraceParent {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let header = carteiro_traces::is_on().then(|| parts.headers.get(TRACE_HEADER)).flatten();
        Ok(Self(header.and_then(|value| value.to_str().ok()).map(str::to_owned)))
    }
}

/// An id that a route's path holds under a fixed name.
pub trait PathId: FromStr {
    const NAME: &str;

    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    /// By default, an id that cannot be read is one that does not exist.
    fn refusal() -> Refusal {
        Reason::not_found(Self::NAME).into()
    }

    /// `text` is `None` if it is not UTF-8.
    fn read_or_refuse(text: Option<&str>) -> Result<Self, Refusal> {
        text.and_then(Self::read).ok_or_else(Self::refusal)
    }
}

macro_rules! path_ids {
    ($($id:ident = $name:literal,)+) => {
        $(impl PathId for carteiro_model::$id {
            const NAME: &str = $name;
        })+
    };
}

path_ids! {
    ApiKeyId = "key",
    BioPageId = "page",
    CampaignId = "campaign",
    ContactId = "contact",
    DeliveryId = "delivery",
    DomainId = "domain",
    EndpointId = "endpoint",
    ErasureId = "erasure",
    ImportId = "import",
    InvitationId = "invitation",
    LinkId = "link",
    MemberId = "member",
    OperatorKeyId = "key",
    QrCodeId = "code",
    RecoveryId = "recovery",
    TagId = "tag",
}

impl PathId for carteiro_model::WorkspaceId {
    const NAME: &str = "workspace";

    fn refusal() -> Refusal {
        Reason::BadKey.on("id")
    }
}

impl PathId for carteiro_model::EventId {
    const NAME: &str = "event";

    fn read(text: &str) -> Option<Self> {
        Self::parse_shown(text).ok()
    }
}

/// The id of an event, or that of an entry of a batch, which can be any text.
pub struct EventOrEntry(pub String);

impl FromStr for EventOrEntry {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.into()))
    }
}

impl PathId for EventOrEntry {
    const NAME: &str = "event";
}

impl PathId for carteiro_outbox::SetAsideId {
    const NAME: &str = "row";
}

impl PathId for carteiro_outbox::TypeName {
    const NAME: &str = "name";

    fn read_or_refuse(text: Option<&str>) -> Result<Self, Refusal> {
        text.unwrap_or_default().parse().on(Self::NAME)
    }
}

/// The profile that a route's path names.
pub struct NamedProfile(pub Arc<Profile>);

impl FromRequestParts<Shared> for NamedProfile {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
        let name = path_parameter(parts, "profile").await.unwrap_or_default();
        Ok(Self(services.settings.profiles.get(&name).map_err(|_| Reason::not_found("profile"))?.clone()))
    }
}

async fn path_parameter(parts: &mut Parts, name: &str) -> Option<String> {
    let parameters = RawPathParams::from_request_parts(parts, &()).await.ok()?;
    parameters.iter().find(|(known, _)| *known == name).map(|(_, text)| text.into())
}

pub struct Id<T>(pub T);

impl<T: PathId, S: Send + Sync> FromRequestParts<S> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        Ok(Self(T::read_or_refuse(path_parameter(parts, T::NAME).await.as_deref())?))
    }
}
