//! The form for an endpoint, as it was typed.

use std::hash::{DefaultHasher, Hasher};

use carteiro_model::{Endpoint, Secret};
use serde::{Deserialize, Serialize};

use crate::json_layout::indented;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EndpointFields {
    pub name: String,
    pub url: String,
    pub environment: Option<String>,
    pub events: Vec<String>,
    pub channels: String,
    pub filter: String,
    pub template: String,
    pub ordering: String,
    pub credentials: CredentialFields,
    pub metadata: String,
    pub max_concurrency: String,
    pub rate_limit: String,
    pub timeout_seconds: String,
    pub headers: Vec<HeaderRow>,
    pub secret: Option<Secret>,
}

/// A secret that is left blank stays as it is stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CredentialFields {
    /// Blank for none.
    pub auth: String,
    pub username: Option<Secret>,
    pub password: Option<Secret>,
    pub token_url: String,
    pub client_id: Option<Secret>,
    pub client_secret: Option<Secret>,
    pub scopes: String,
    pub audience: String,
    pub certificate: Option<Secret>,
    pub private_key: Option<Secret>,
    pub ca: Option<Secret>,
    /// Which of the stored `certificate` and `ca` to remove.
    pub remove: Vec<String>,
}

/// A row with no value keeps the stored one, and a blank row is no header.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HeaderRow {
    pub name: String,
    pub value: Option<Secret>,
}

impl HeaderRow {
    /// What refusals call the name and the value in row number `index`.
    pub fn fields(index: usize) -> [String; 2] {
        [format!("header-{index}-name"), format!("header-{index}-value")]
    }
}

impl From<&Endpoint> for EndpointFields {
    fn from(endpoint: &Endpoint) -> Self {
        let credentials = endpoint.auth.as_ref().map(|auth| CredentialFields {
            auth: auth.kind.as_str().into(),
            token_url: auth.token_url.clone().unwrap_or_default(),
            scopes: auth.scopes.join(" "),
            audience: auth.audience.clone().unwrap_or_default(),
            ..CredentialFields::default()
        });
        let metadata = Some(&endpoint.metadata).filter(|metadata| !metadata.is_empty());
        Self {
            name: endpoint.name.clone(),
            url: endpoint.url.clone(),
            environment: None,
            events: endpoint.events.clone(),
            channels: endpoint.channels.join(", "),
            filter: endpoint.filter.as_ref().map(|filter| indented(filter.as_str())).unwrap_or_default(),
            template: endpoint.template.clone().unwrap_or_default(),
            ordering: endpoint.ordering.as_str().into(),
            credentials: credentials.unwrap_or_default(),
            metadata: metadata
                .and_then(|it| serde_json::to_string(it).ok())
                .map(|it| indented(&it))
                .unwrap_or_default(),
            max_concurrency: endpoint.max_concurrency.to_string(),
            rate_limit: endpoint.rate_limit.iter().map(u32::to_string).collect(),
            timeout_seconds: endpoint.timeout_seconds.iter().map(u32::to_string).collect(),
            headers: endpoint.headers.keys().map(|name| HeaderRow { name: name.clone(), value: None }).collect(),
            secret: None,
        }
    }
}

/// Stands for the template in the copy of the endpoint that a form posts back. With its text in there too, a large one
/// would take the form past the limit on requests.
pub fn template_digest(template: &str) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(template.trim().replace('\r', "").as_bytes());
    hasher.finish().to_string()
}
