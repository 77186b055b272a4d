use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::{Auth, AuthInput, EndpointId, JsonText, Timestamp, Tls, TlsInput, choice::choice, text::present};

choice! {
    #[derive(Default)]
    Environment {
        #[default]
        Live = "live",
        Test = "test",
    }
}

choice! {
    DisabledReason {
        Paused = "paused",
        /// Its failure stayed unresolved for as long as the profile allows.
        Failing = "failing",
        /// Too many deliveries in a row ran out of attempts.
        Exhausted = "exhausted",
        /// It answered 410.
        Gone = "gone",
    }
}

choice! {
    /// Which of an endpoint's events are sent one at a time, in the order in which they were committed.
    #[derive(Default)]
    Ordering {
        #[default]
        None = "none",
        /// Those that have the same subject.
        Subject = "subject",
        /// All of them.
        Strict = "strict",
    }
}

/// An endpoint as its owner sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    pub id: EndpointId,
    pub uid: Option<String>,
    pub name: String,
    pub url: String,
    pub events: Vec<String>,
    pub enabled: bool,
    pub environment: Environment,
    pub disabled_reason: Option<DisabledReason>,
    pub max_concurrency: u32,
    pub rate_limit: Option<u32>,
    /// How long it has to answer. With `null`, it has its profile's `timeout`.
    pub timeout_seconds: Option<u32>,
    /// The names of its custom headers. Their values are never read back.
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = BTreeMap<String, Option<String>>))]
    pub headers: BTreeMap<String, ()>,
    /// With none, it gets the events of every channel, and those of no channel.
    // An answer that an earlier release stored under an idempotency key lacks this and each further `default` field.
    #[serde(default)]
    #[cfg_attr(not(target_family = "wasm"), schema(required))]
    pub channels: Vec<String>,
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Object>))]
    pub filter: Option<JsonText>,
    pub template: Option<String>,
    #[serde(default)]
    #[cfg_attr(not(target_family = "wasm"), schema(required))]
    pub ordering: Ordering,
    pub auth: Option<Auth>,
    pub tls: Option<Tls>,
    #[serde(default)]
    #[cfg_attr(not(target_family = "wasm"), schema(required))]
    pub metadata: BTreeMap<String, String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// It rises with each change.
    #[serde(default)]
    #[cfg_attr(not(target_family = "wasm"), schema(required))]
    pub revision: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct CreatedEndpoint {
    #[serde(flatten)]
    pub endpoint: Endpoint,
    pub secret: Secret,
}

/// By hand, since the filter is a [`JsonText`].
impl<'de> Deserialize<'de> for CreatedEndpoint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Rest {
            secret: Secret,
        }
        let whole = JsonText::deserialize(deserializer)?;
        let Rest { secret } = serde_json::from_str(whole.as_str()).map_err(D::Error::custom)?;
        Ok(Self { endpoint: serde_json::from_str(whole.as_str()).map_err(D::Error::custom)?, secret })
    }
}

/// Text on its way to or from its owner that must stay out of logs.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secret]")
    }
}

/// An endpoint's fields as they are sent. In a change, what is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct EndpointInput {
    #[cfg_attr(not(target_family = "wasm"), schema(max_length = 200, example = "Billing"))]
    pub name: Option<String>,
    /// HTTPS, with no credentials or fragment.
    #[cfg_attr(not(target_family = "wasm"), schema(max_length = 2048, example = "https://example.com/webhooks"))]
    pub url: Option<String>,
    /// Types from the catalog, or wildcards such as `invoice.*`. Where the profile allows an empty list, that means all
    /// of them.
    pub events: Option<Vec<String>>,
    pub enabled: Option<bool>,
    /// Fixed at creation.
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Environment>))]
    pub environment: Option<String>,
    #[cfg_attr(not(target_family = "wasm"), schema(minimum = 1, maximum = 256))]
    pub max_concurrency: Option<i64>,
    /// Attempts a second. `null` lifts the limit.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<u32>, minimum = 1, maximum = 100000))]
    pub rate_limit: Option<Option<i64>>,
    /// How long it has to answer, up to its profile's `max_timeout`. `null` gives it the profile's `timeout`.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<u32>, minimum = 1, maximum = 60))]
    pub timeout_seconds: Option<Option<i64>>,
    /// Replaces the whole set. A `null` value keeps the one that is stored under that name.
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<BTreeMap<String, Option<String>>>))]
    pub headers: Option<BTreeMap<String, Option<Secret>>>,
    /// Up to 10 names. It then gets only the events that have one of them.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Vec<String>>))]
    pub channels: Option<Option<Vec<String>>>,
    /// A pattern that an event's `data` must match, such as `{"region": "eu"}`. At most 4 KiB.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Object>))]
    pub filter: Option<Option<JsonText>>,
    /// The JSON body to send, as a text, with placeholders such as `{{data.total}}` in its strings. At most 16 KiB.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<String>))]
    pub template: Option<Option<String>>,
    /// It holds for the events that are published after it is set.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Ordering>))]
    pub ordering: Option<Option<String>>,
    /// How requests get their `Authorization` header.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<AuthInput>))]
    pub auth: Option<Option<AuthInput>>,
    /// A client certificate, an authority to trust, or both.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<TlsInput>))]
    pub tls: Option<Option<TlsInput>>,
    /// Your own name for it, which no other endpoint of the workspace may have: up to 256 of `A-Za-z0-9_.-`.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<String>))]
    pub uid: Option<Option<String>>,
    /// For your own use, up to 4 KiB. Replaces the whole set.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<BTreeMap<String, String>>))]
    pub metadata: Option<Option<BTreeMap<String, String>>>,
    /// Your own, on creation: `whsec_` and 24 to 64 bytes in standard base64, or any text where the profile allows it.
    pub secret: Option<Secret>,
    /// In a change, the `revision` that you read. If the endpoint has changed since, the answer is 409.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<i64>,
}
