//! Why a request was turned down, in a form that REST can code and a page can translate.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{RefusalCode, Scope, limits};

/// `Display` gives the English sentence, or its ending when the reason is about a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[error("The request could not be read: {detail}")]
    Unreadable { detail: String },
    #[error("Send a valid key in the header `Authorization: Bearer KEY`")]
    Unauthorized,
    #[error("This key lacks the scope {scope}")]
    MissingScope { scope: Scope },
    #[error("Only an owner or admin of the workspace, or a key whose creator still is one, may do this")]
    NotAnAdmin,
    #[error("Only an owner, or an owner's key, may make, change or remove an owner")]
    NotAnOwner,
    #[error("This workspace's profile does not have the events of this source, so it cannot use these routes")]
    SourceNotInProfile,
    #[error("This workspace does not have custom domains; the operator turns them on with `customDomains`")]
    NoCustomDomains,
    #[error("This key or guest may only read, and may not see a secret")]
    ReadOnly,
    #[error("This workspace's profile turns this off, with `portal.{key} = false`")]
    TurnedOff { key: String },
    #[error("This route needs the operator key")]
    NotTheOperator,
    #[error("Outgoing webhooks are not available for this workspace; reading and deleting still work")]
    WebhooksUnavailable,
    #[error("This workspace shows a secret only once; rotate it to get a new one")]
    SecretNotReadable,
    #[error("There is no such {what}")]
    NotFound { what: String },
    #[error("This route does not take that method")]
    MethodNotAllowed,
    #[error("This idempotency key was used for a different request in the last 24 hours")]
    IdempotencyConflict,
    #[error("This form was already submitted")]
    AlreadySubmitted,
    #[error("The endpoint is not enabled; enable it first")]
    EndpointDisabled,
    #[error("A workspace can have at most {max} endpoints; delete one first")]
    TooManyEndpoints { max: usize },
    #[error("A workspace must keep at least one owner")]
    LastOwner,
    #[error("A workspace can have at most {max} open invitations; revoke one first")]
    TooManyInvitations { max: usize },
    #[error("already belongs to a member of this workspace")]
    AlreadyAMember,
    #[error("can be given only when the workspace is created; register more through /v1/webhooks")]
    OnlyAtCreation,
    #[error("The contact is still a visitor; identify it first")]
    StillAVisitor,
    #[error("is not the address with which this contact was identified")]
    IdentifiedOtherwise,
    #[error("The contact was merged into {into}; use that one")]
    Merged { into: String },
    #[error("The limit of {max} {what} has been reached")]
    LimitReached { max: usize, what: String },
    #[error("is not what the link has now; read the link again")]
    Stale,
    #[error("is not the endpoint's current one, since it has been changed; read it again")]
    StaleRevision,
    #[error("The delivery is no longer pending; redeliver it instead")]
    NotPending,
    #[error("The event has been erased, so it cannot be sent again")]
    Erased,
    #[error("This event cannot be sent to that endpoint, since it is of another environment or was made by Carteiro")]
    NotForEndpoint,
    #[error("The link is in the trash; restore it first")]
    Trashed,
    #[error("The link is blocked")]
    Blocked,
    #[error("The link is the hidden one behind {qr_code}; change that QR code instead")]
    Hidden { qr_code: String },
    #[error("has not passed its latest check; verify it first")]
    DomainNotReady,
    #[error("The key {key:?}, which the link has or had, is taken on {hostname}")]
    KeyTaken { key: String, hostname: String },
    #[error("Too many requests came from this address; try again in a minute")]
    RateLimited,
    #[error("This workspace has too many requests under way; send at most {max} at once, and retry after a second")]
    TooManyRequests { max: usize },
    #[error("An endpoint can have at most {max} recoveries running; wait for one to end")]
    TooManyRecoveries { max: usize },
    #[error("A workspace with this id is still being deleted; try again in a minute")]
    BeingDeleted,
    #[error("This type is in the profile's file, so it can be changed only there")]
    TypeInFile,
    #[error("The type has been changed since it was read")]
    StaleEventType,
    #[error("is already taken")]
    Taken,
    #[error("is fixed at creation, and this workspace has {current}")]
    ProfileFixed { current: String },
    #[error("is over the limit of {limit}")]
    TooLarge { limit: String },
    #[error("Storage is unavailable or busy, so the outcome is unknown; retry with the same idempotency key")]
    Unavailable,
    #[error("Something went wrong on our side")]
    Internal,

    #[error("is not a known field")]
    UnknownField,
    #[error("has a type that is not in this workspace's catalog: {name:?}")]
    UnknownEventType { name: String },
    #[error("must be up to 200 letters, digits and `._-:/`, as in invoice.paid")]
    BadEventType,
    #[error("is a type that Carteiro itself uses; choose another name")]
    OwnEventType,
    #[error("does not fit the schema of its type: {detail}")]
    AgainstSchema { detail: String },
    #[error("is required")]
    Required,
    #[error("is wrong: {detail}")]
    Malformed { detail: String },
    #[error("must be a JSON object")]
    NotAnObject,
    #[error("must be at most {max} characters long")]
    TooLong { max: usize },
    #[error("must have at most {max} entries")]
    TooMany { max: usize },
    #[error("must be a whole number from {min} to {max}")]
    OutOfRange { min: u32, max: u32 },
    #[error("must be one of: {choices}")]
    NotOneOf { choices: String },
    #[error("must not contain NUL or other control characters")]
    ControlCharacter,
    #[error("cannot be changed")]
    Immutable,
    #[error("must be 1 to 64 letters, digits, `_` or `-`")]
    BadKey,
    #[error("must be 1 to 256 letters, digits, `_`, `.` or `-`")]
    BadUid,
    #[error("is not an id of this kind")]
    BadId,
    #[error("must be the `nextCursor` of an earlier page of this list")]
    BadCursor,
    #[error("must be an RFC 3339 time, such as 2026-10-13T12:00:00Z")]
    BadTime,
    #[error("must be a host name of your own, such as go.example.com")]
    BadHostname,
    #[error("must be an IPv4 or IPv6 address")]
    BadIpAddress,
    #[error("must be another contact")]
    SameContact,
    #[error("must be a contact of the same environment")]
    OtherEnvironment,
    #[error("must be the address of an owner or admin of the workspace")]
    NotAnAdminsAddress,
    #[error("must be an email address")]
    BadEmail,
    #[error("must be a URL such as https://example.com/webhooks")]
    BadUrl,
    #[error("must start with https://")]
    UrlNotHttps,
    #[error("must not contain a user name or password; use `auth` instead")]
    UrlHasCredentials,
    #[error("must not contain a #fragment")]
    UrlHasFragment,
    #[error("points to a private or reserved address")]
    UrlBlocked,
    #[error("must name at least one event type")]
    NoEvents,
    #[error("must name at least one scope")]
    NoScopes,
    #[error("must be an http:// or https:// URL")]
    NotAWebAddress,
    #[error("must not be in the future")]
    InTheFuture,
    #[error("must be in the future")]
    InThePast,
    #[error("must not be before `since`")]
    BeforeSince,
    #[error("must be whsec_ followed by 24 to 64 bytes in standard base64")]
    BadSecret,
    #[error("must be whsec_ followed by 24 to {max} bytes in standard base64")]
    BadLongSecret { max: usize },
    #[error("must be 8 to 256 printable characters")]
    BadTextSecret,
    #[error("has {name:?}, which goes only to `live` endpoints")]
    LiveOnly { name: String },
    #[error("has {name:?}, which is not a valid header name")]
    BadHeaderName { name: String },
    #[error("has {name:?} twice")]
    RepeatedHeader { name: String },
    #[error("needs a value for {name:?}, which has none stored")]
    MissingHeaderValue { name: String },
    #[error("needs the value of {name:?} again, since stored values are not sent to another host")]
    HeaderForOtherHost { name: String },
    #[error("needs a value of printable ASCII for {name:?}")]
    BadHeaderValue { name: String },
    #[error("has {name:?}, which Carteiro or HTTP itself sets")]
    ReservedHeader { name: String },
    #[error("must not have its own `id` or `timestamp`, since this type is sent in batches")]
    ReservedBatchMember,
    #[error("must be at most {max} bytes")]
    TooManyBytes { max: usize },
    #[error("has {name:?}, but a channel is 1 to 128 characters with no space or comma")]
    BadChannel { name: String },
    #[error("is not JSON; see line {line}, column {column}")]
    NotJson { line: usize, column: usize },
    #[error("is inside more than {max} objects")]
    TooDeep { max: usize },
    #[error(
        "is not an operator; use $eq, $neq, $gt, $gte, $lt, $lte, $in, $nin, $startsWith, $endsWith, $exist, $and, $or \
         or $not"
    )]
    UnknownOperator { name: String },
    #[error("must be {expected}")]
    BadOperand { name: String, expected: String },
    #[error(
        "has something at line {line}, column {column} that is not {{{{type}}}}, {{{{id}}}}, {{{{timestamp}}}} or a path \
         such as {{{{data.items.0.name}}}}"
    )]
    BadPlaceholder { line: usize, column: usize },
    #[error("makes a body of over {max} bytes from this event")]
    BodyTooLarge { max: usize },
    #[error("must be an object whose values are texts")]
    NotTexts,
    #[error("must not contain a colon")]
    HasColon,
    #[error("must be printable ASCII with no space, quote or backslash")]
    BadScope,
    #[error("is needed again, since stored credentials are not sent to another host")]
    CredentialForOtherHost,
    #[error("cannot be used together with a custom `Authorization` header")]
    TwoAuthorizations,
    #[error("needs a URL that starts with https://")]
    TlsWithoutHttps,
    #[error("must be one or more certificates as PEM, from -----BEGIN CERTIFICATE-----")]
    BadCertificate,
    #[error("must be an RSA, ECDSA or Ed25519 private key as PEM, with no passphrase")]
    BadPrivateKey,
    #[error("is not the key of the first certificate")]
    KeyMismatch,
}

impl Reason {
    pub fn not_found(what: &str) -> Self {
        Self::NotFound { what: what.into() }
    }

    pub fn unknown_event_type(name: &str) -> Self {
        Self::UnknownEventType { name: name.chars().take(limits::NAME_LENGTH).collect() }
    }

    pub fn limit_reached(max: usize, what: &str) -> Self {
        Self::LimitReached { max, what: what.into() }
    }

    pub fn over_size(bytes: usize) -> Self {
        const MIB: usize = 1024 * 1024;
        let limit = match bytes {
            _ if bytes.is_multiple_of(MIB) => format!("{} MiB", bytes / MIB),
            _ if bytes.is_multiple_of(1024) => format!("{} KiB", bytes / 1024),
            _ => format!("{bytes} bytes"),
        };
        Self::TooLarge { limit }
    }

    pub fn on(self, field: impl Into<String>) -> Refusal {
        Refusal { reason: self, field: Some(field.into()) }
    }

    /// How many seconds to wait, if the same request may then succeed.
    pub fn retry_after(&self) -> Option<u32> {
        match self {
            Self::Unavailable | Self::TooManyRequests { .. } => Some(1),
            Self::TooManyRecoveries { .. } => Some(5),
            Self::RateLimited => Some(60),
            _ => None,
        }
    }

    /// The HTTP status and the stable code that programs match on.
    pub fn status_and_code(&self) -> (u16, &'static str) {
        let code = match self {
            Self::Unreadable { .. } => RefusalCode::UnreadableRequest,
            Self::Unauthorized => RefusalCode::Unauthorized,
            Self::MissingScope { .. }
            | Self::NotAnAdmin
            | Self::NotAnOwner
            | Self::ReadOnly
            | Self::TurnedOff { .. }
            | Self::NotTheOperator
            | Self::SourceNotInProfile
            | Self::NoCustomDomains => RefusalCode::Forbidden,
            Self::WebhooksUnavailable => RefusalCode::WebhooksUnavailable,
            Self::SecretNotReadable => RefusalCode::SecretNotReadable,
            Self::NotFound { .. } => RefusalCode::NotFound,
            Self::MethodNotAllowed => RefusalCode::MethodNotAllowed,
            Self::IdempotencyConflict | Self::AlreadySubmitted => RefusalCode::IdempotencyConflict,
            Self::EndpointDisabled => RefusalCode::EndpointDisabled,
            Self::TooManyEndpoints { .. } | Self::TooManyInvitations { .. } | Self::LimitReached { .. } => {
                RefusalCode::LimitReached
            }
            Self::LastOwner
            | Self::Taken
            | Self::TypeInFile
            | Self::StaleEventType
            | Self::BeingDeleted
            | Self::ProfileFixed { .. }
            | Self::AlreadyAMember
            | Self::OnlyAtCreation
            | Self::StillAVisitor
            | Self::IdentifiedOtherwise
            | Self::Merged { .. }
            | Self::Stale
            | Self::StaleRevision
            | Self::NotPending
            | Self::Erased
            | Self::NotForEndpoint
            | Self::Trashed
            | Self::Blocked
            | Self::Hidden { .. }
            | Self::DomainNotReady
            | Self::KeyTaken { .. } => RefusalCode::Conflict,
            Self::TooLarge { .. } => RefusalCode::TooLarge,
            Self::RateLimited | Self::TooManyRequests { .. } | Self::TooManyRecoveries { .. } => {
                RefusalCode::RateLimited
            }
            Self::Internal => RefusalCode::Internal,
            Self::Unavailable => RefusalCode::Unavailable,
            Self::UnknownField => RefusalCode::UnknownField,
            Self::UnknownEventType { .. } => RefusalCode::UnknownEventType,
            _ => RefusalCode::InvalidField,
        };
        (code.status(), code.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub reason: Reason,
    pub field: Option<String>,
}

impl Refusal {
    /// Names the field as a part of `parent`, as in `events[3].type`.
    pub fn within(self, parent: &str) -> Self {
        let field = self.field.map_or_else(|| parent.to_owned(), |field| format!("{parent}.{field}"));
        self.reason.on(field)
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, field: None }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.reason.to_string();
        match (&self.field, text.starts_with(char::is_uppercase)) {
            (None, true) => write!(f, "{text}."),
            (Some(field), true) => write!(f, "{text} (`{field}`)."),
            (None, false) => write!(f, "The request {text}."),
            (Some(field), false) => write!(f, "`{field}` {text}."),
        }
    }
}

impl std::error::Error for Refusal {}

/// Gathers what is wrong with several fields, so that a form can show it all at once.
#[derive(Debug, Default)]
pub struct Refusals(pub Vec<Refusal>);

impl Refusals {
    /// Returns the checked value, or keeps the reason why there is none.
    pub fn check<T>(&mut self, field: &str, checked: Result<T, Reason>) -> Option<T> {
        checked.map_err(|reason| self.0.push(reason.on(field))).ok()
    }

    /// For REST, whose answer names one field.
    pub fn first(self) -> Result<(), Refusal> {
        self.0.into_iter().next().map_or(Ok(()), Err)
    }
}

/// Names the field that a check was about.
pub trait OnField<T> {
    fn on(self, field: &str) -> Result<T, Refusal>;
}

impl<T> OnField<T> for Result<T, Reason> {
    fn on(self, field: &str) -> Result<T, Refusal> {
        self.map_err(|reason| reason.on(field))
    }
}
