use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use crate::{EndpointId, Timestamp, choice::choice, text::present};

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

/// An endpoint as its owner sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    pub id: EndpointId,
    pub name: String,
    pub url: String,
    pub events: Vec<String>,
    pub enabled: bool,
    pub environment: Environment,
    pub disabled_reason: Option<DisabledReason>,
    pub max_concurrency: u32,
    pub rate_limit: Option<u32>,
    /// The names of its custom headers. Their values are never read back.
    pub headers: BTreeMap<String, ()>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CreatedEndpoint {
    #[serde(flatten)]
    pub endpoint: Endpoint,
    pub secret: Secret,
}

/// Text on its way to or from its owner that must stay out of logs.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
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

/// An endpoint's fields as someone sent them, still unchecked. In a change, what is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct EndpointInput {
    pub name: Option<String>,
    pub url: Option<String>,
    pub events: Option<Vec<String>>,
    pub enabled: Option<bool>,
    pub environment: Option<String>,
    pub max_concurrency: Option<i64>,
    /// `null` lifts the limit.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub rate_limit: Option<Option<i64>>,
    /// Replaces the whole set. A `null` value keeps the one that is stored under that name.
    pub headers: Option<BTreeMap<String, Option<Secret>>>,
    pub secret: Option<Secret>,
}
