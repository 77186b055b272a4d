use crate::choice::choice;

choice! {
    /// What programs match on. Many reasons share one.
    RefusalCode {
        UnreadableRequest = "unreadable_request",
        Unauthorized = "unauthorized",
        Forbidden = "forbidden",
        WebhooksUnavailable = "webhooks_unavailable",
        SecretNotReadable = "secret_not_readable",
        NotFound = "not_found",
        MethodNotAllowed = "method_not_allowed",
        IdempotencyConflict = "idempotency_conflict",
        EndpointDisabled = "endpoint_disabled",
        LimitReached = "limit_reached",
        Conflict = "conflict",
        TooLarge = "too_large",
        UnknownField = "unknown_field",
        UnknownEventType = "unknown_event_type",
        InvalidField = "invalid_field",
        RateLimited = "rate_limited",
        Internal = "internal",
        Unavailable = "unavailable",
    }
}

impl RefusalCode {
    pub fn status(self) -> u16 {
        match self {
            Self::UnreadableRequest => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::WebhooksUnavailable | Self::SecretNotReadable => 403,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::IdempotencyConflict | Self::EndpointDisabled | Self::LimitReached | Self::Conflict => 409,
            Self::TooLarge => 413,
            Self::UnknownField | Self::UnknownEventType | Self::InvalidField => 422,
            Self::RateLimited => 429,
            Self::Internal => 500,
            Self::Unavailable => 503,
        }
    }
}
