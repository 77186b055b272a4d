//! How Carteiro proves to an endpoint who is calling. What is secret is taken in, and never shown again.

use serde::{Deserialize, Serialize};

use crate::{Secret, Timestamp, choice::choice, text::present};

choice! {
    AuthType {
        Basic = "basic",
        /// The client credentials grant.
        OAuth2 = "oauth2",
    }
}

/// What can be read back of an endpoint's `auth`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Auth {
    #[serde(rename = "type")]
    pub kind: AuthType,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(nullable = false))]
    pub token_url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(nullable = false))]
    pub audience: Option<String>,
}

/// `basic` takes `username` and `password`, and `oauth2` the rest. In a change, a credential that is left out stays as
/// it is, unless the type changes, or the origin of `url` or of `tokenUrl`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AuthInput {
    #[serde(rename = "type")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = AuthType))]
    pub kind: Option<String>,
    pub username: Option<Secret>,
    pub password: Option<Secret>,
    pub token_url: Option<String>,
    pub client_id: Option<Secret>,
    pub client_secret: Option<Secret>,
    pub scopes: Option<Vec<String>>,
    pub audience: Option<String>,
}

/// What can be read back of an endpoint's `tls`. Each time is the earliest of its certificates'.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Tls {
    /// `null` if it has no client certificate.
    pub certificate_expires_at: Option<Timestamp>,
    /// `null` if it has no authority of its own.
    pub ca_expires_at: Option<Timestamp>,
}

/// Each member is PEM. In a change, one that is left out stays as it is, and `null` removes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields, default)]
pub struct TlsInput {
    /// The client certificate, and then any intermediate ones.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<String>))]
    pub certificate: Option<Option<Secret>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<String>))]
    pub key: Option<Option<Secret>>,
    /// Authorities that this endpoint alone trusts, beside the usual ones.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<String>))]
    pub ca: Option<Option<Secret>>,
}
