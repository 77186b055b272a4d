use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{DeliveryId, EventId, OnField, Refusal, Search, TimeRange, Timestamp, choice::choice, text};

/// How long a delivery stays in the log after it finishes, unless its profile or its workspace says otherwise.
pub const RETENTION: Duration = Duration::from_hours(30 * 24);

choice! {
    DeliveryStatus {
        Pending = "pending",
        Succeeded = "succeeded",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

choice! {
    /// Why a delivery was made.
    Trigger {
        /// The event was published.
        Automatic = "automatic",
        Test = "test",
        /// Someone asked for this one event.
        Redelivery = "redelivery",
        Recovery = "recovery",
    }
}

choice! {
    /// A closed set, so that it holds nothing that a receiver said.
    ErrorCode {
        HttpStatus = "http_status",
        Redirect = "redirect",
        Timeout = "timeout",
        Dns = "dns",
        Connect = "connect",
        Tls = "tls",
        BlockedAddress = "blocked_address",
        BadResponse = "bad_response",
        EndpointDisabled = "endpoint_disabled",
        Unsubscribed = "unsubscribed",
        RetryWindowExpired = "retry_window_expired",
        Erased = "erased",
        Skipped = "skipped",
        TemplateTooLarge = "template_too_large",
    }
}

choice! {
    /// Tells apart the causes that share an [`ErrorCode`]. Each has its own remedy.
    ErrorDetail {
        NameNotFound = "name_not_found",
        DnsTimeout = "dns_timeout",
        DnsFailure = "dns_failure",
        ConnectionRefused = "connection_refused",
        ConnectionTimeout = "connection_timeout",
        ConnectionReset = "connection_reset",
        HostUnreachable = "host_unreachable",
        CertificateExpired = "certificate_expired",
        CertificateNotYetValid = "certificate_not_yet_valid",
        CertificateWrongName = "certificate_wrong_name",
        CertificateUntrusted = "certificate_untrusted",
        ClientCertificateRequired = "client_certificate_required",
        ClientCertificateRefused = "client_certificate_refused",
        NoSharedCipher = "no_shared_cipher",
        TlsVersionUnsupported = "tls_version_unsupported",
        NotTls = "not_tls",
        NotHttp = "not_http",
        /// With this and the rest, it was the request for an OAuth2 token that failed, and the endpoint was not called.
        TokenUrlBlocked = "token_url_blocked",
        TokenUrlUnreachable = "token_url_unreachable",
        TokenRefused = "token_refused",
        TokenServerError = "token_server_error",
        TokenUnreadable = "token_unreadable",
    }
}

impl ErrorCode {
    /// Those that an attempt can end in. The others end a delivery without one.
    pub const OF_ATTEMPTS: [Self; 8] = [
        Self::HttpStatus,
        Self::Redirect,
        Self::Timeout,
        Self::Dns,
        Self::Connect,
        Self::Tls,
        Self::BlockedAddress,
        Self::BadResponse,
    ];
}

/// One row of the delivery log. The HTTP status and duration are those of its latest attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub id: DeliveryId,
    /// As the receiver sees it.
    pub event_id: String,
    pub event_type: String,
    pub status: DeliveryStatus,
    pub attempts: usize,
    pub http_status: Option<u16>,
    pub error_code: Option<ErrorCode>,
    pub duration_ms: Option<u32>,
    pub created_at: Timestamp,
    pub last_attempt_at: Option<Timestamp>,
    pub next_attempt_at: Option<Timestamp>,
    pub trigger: Trigger,
    /// Whether a later delivery of its event to this endpoint has succeeded.
    pub resolved: bool,
}

/// A delivery with all that the log keeps of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema), schema(as = DeliveryDetail))]
pub struct LoggedDelivery {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// The text that was sent. It is `null` if that has been erased, or if its template made too large a body.
    pub body: Option<String>,
    /// Oldest first.
    pub history: Vec<LoggedAttempt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema), schema(as = AttemptDetail))]
pub struct LoggedAttempt {
    #[serde(flatten)]
    pub attempt: Attempt,
    /// Only where the profile's `response_capture` keeps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(nullable = false))]
    pub response: Option<CapturedResponse>,
}

/// The start of what a receiver answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct CapturedResponse {
    /// At most 4 KiB, never decompressed. Bytes that are not UTF-8 are replaced with U+FFFD.
    pub body: String,
    pub content_type: Option<String>,
    /// Whether the response went on, or did not end in time.
    pub truncated: bool,
}

/// The part of a [`LoggedDelivery`] that knows nothing of responses or of erasure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct DeliveryDetail {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// The text that was sent.
    pub body: String,
    /// Oldest first.
    pub history: Vec<Attempt>,
}

impl From<LoggedDelivery> for DeliveryDetail {
    fn from(LoggedDelivery { delivery, body, history }: LoggedDelivery) -> Self {
        let history = history.into_iter().map(|logged| logged.attempt).collect();
        Self { delivery, body: body.unwrap_or_default(), history }
    }
}

/// One request. It succeeded when it has no error code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub at: Timestamp,
    pub http_status: Option<u16>,
    pub error_code: Option<ErrorCode>,
    pub error_detail: Option<ErrorDetail>,
    pub duration_ms: u32,
}

/// The answer to a test or a redelivery: the row is durable, and its attempt is still to come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Queued {
    pub delivery_id: DeliveryId,
    pub event_id: String,
}

/// A delivery to an ordered endpoint that has failed, and that later ones of its subject must wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct BlockingDelivery {
    pub delivery: Delivery,
    pub subject: Option<String>,
    /// How many are waiting for it, counted up to 1,000.
    pub waiting: u64,
}

#[derive(Clone, Debug, Default)]
pub struct DeliveryFilter {
    pub status: Option<DeliveryStatus>,
    pub event_type: Option<String>,
    pub event_id: Option<EventId>,
    pub search: Option<Search>,
    /// When the delivery was made.
    pub range: TimeRange,
    pub resolved: Option<bool>,
}

impl DeliveryFilter {
    /// Any event type is accepted, since the log can hold types that have left the catalog.
    pub fn parse(status: Option<&str>, event_type: Option<&str>, event_id: Option<&str>) -> Result<Self, Refusal> {
        Ok(Self {
            status: text::given(status).map(str::parse).transpose().on("status")?,
            event_type: text::optional_name(event_type).on("eventType")?,
            event_id: text::given(event_id).map(EventId::parse_shown).transpose().on("eventId")?,
            ..Self::default()
        })
    }
}
