//! Which headers a profile's deliveries have, and so which names are left for a profile or an endpoint to add.

use serde::Deserialize;

use super::Profile;

/// Headers that frame a request or steer its connection, and those that every delivery carries.
const ALWAYS_SET: [&str; 17] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "user-agent",
    "webhook-id",
    "webhook-signature",
    "webhook-timestamp",
];
const AFTER_PREFIX: [&str; 4] = ["Signature", "Event-Id", "Delivery-Id", "Sequence"];

/// What one of a profile's further headers holds.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeaderSource {
    #[serde(skip_deserializing)]
    Text(String),
    Type,
    /// The event's id.
    Id,
    /// The delivery's id.
    Delivery,
    /// The attempt's number, from 1.
    Attempt,
    /// The same as `webhook-timestamp`.
    Timestamp,
    /// The same as `webhook-signature`.
    Signature,
}

/// An HMAC that is keyed by the secret's text.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a table, such as { header = "X-Signature" }, or false for none"#)]
pub struct Signature {
    pub header: String,
    #[serde(default)]
    pub signed: Signed,
    #[serde(default)]
    pub algorithm: Algorithm,
    #[serde(default)]
    pub encoding: Encoding,
    /// It goes before the encoded HMAC, as in `sha256=`.
    #[serde(default)]
    pub prefix: String,
    /// A header for the time of the attempt, in seconds.
    pub timestamp_header: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Signed {
    #[default]
    #[serde(rename = "body")]
    Body,
    #[serde(rename = "timestamp.body")]
    TimestampAndBody,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    #[default]
    Sha256,
    Sha1,
    Sha512,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    #[default]
    Hex,
    Base64,
}

impl Algorithm {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sha256 => "sha256",
            Self::Sha1 => "sha1",
            Self::Sha512 => "sha512",
        }
    }
}

impl Encoding {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Hex => "hex",
            Self::Base64 => "base64",
        }
    }
}

pub(super) fn is_always_set(name: &str) -> bool {
    ALWAYS_SET.iter().any(|set| set.eq_ignore_ascii_case(name))
}

impl Profile {
    /// `Acme-Signature` for `Signature`, if it has a prefix.
    pub fn branded_header(&self, ending: &str) -> Option<String> {
        (!self.header_prefix.is_empty()).then(|| format!("{}-{ending}", self.header_prefix))
    }

    pub(super) fn branded_headers(&self) -> impl Iterator<Item = String> {
        AFTER_PREFIX.into_iter().filter_map(|ending| self.branded_header(ending))
    }

    /// Whether its deliveries have that header already, so that an endpoint may not add it.
    pub fn sets_header(&self, name: &str) -> bool {
        let of_signature = self.signature.iter().flat_map(|it| [&it.header].into_iter().chain(&it.timestamp_header));
        let mut own = self.branded_headers().chain(of_signature.chain(self.headers.keys()).cloned());
        is_always_set(name) || own.any(|own| own.eq_ignore_ascii_case(name))
    }
}
