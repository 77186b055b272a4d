//! The form for an endpoint, as it was typed.

use carteiro_model::{Endpoint, Secret};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EndpointFields {
    pub name: String,
    pub url: String,
    pub environment: Option<String>,
    pub events: Vec<String>,
    pub max_concurrency: String,
    pub rate_limit: String,
    pub timeout_seconds: String,
    pub headers: Vec<HeaderRow>,
    pub secret: Option<Secret>,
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
        Self {
            name: endpoint.name.clone(),
            url: endpoint.url.clone(),
            environment: None,
            events: endpoint.events.clone(),
            max_concurrency: endpoint.max_concurrency.to_string(),
            rate_limit: endpoint.rate_limit.iter().map(u32::to_string).collect(),
            timeout_seconds: endpoint.timeout_seconds.iter().map(u32::to_string).collect(),
            headers: endpoint.headers.keys().map(|name| HeaderRow { name: name.clone(), value: None }).collect(),
            secret: None,
        }
    }
}
