//! An endpoint's fields under Svix's names.

use std::collections::BTreeMap;

use carteiro_model::{
    AuthInput, Endpoint, EndpointInput, Refusal, Secret, Timestamp, limits,
    metadata::Metadata,
    text::{self, present},
};
use carteiro_net::EndpointUrl;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use super::secret::with_prefix;
use crate::{
    ids,
    input::{either, or_null, unless_empty},
};

/// In a PATCH, `null` clears a field and leaving it out keeps it.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct EndpointIn {
    pub url: Option<String>,
    #[serde(deserialize_with = "present")]
    pub description: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub uid: Option<Option<String>>,
    disabled: Option<bool>,
    #[serde(deserialize_with = "present")]
    event_types: Option<Option<Vec<String>>>,
    /// The older name of that.
    #[serde(deserialize_with = "present")]
    filter_types: Option<Option<Vec<String>>>,
    #[serde(deserialize_with = "present")]
    channels: Option<Option<Vec<String>>>,
    #[serde(deserialize_with = "present")]
    metadata: Option<Option<Metadata>>,
    #[serde(deserialize_with = "present")]
    throttle_rate: Option<Option<i64>>,
    /// The older name of that.
    #[serde(deserialize_with = "present")]
    rate_limit: Option<Option<i64>>,
    pub secret: Option<Secret>,
    pub headers: Option<BTreeMap<String, Option<Secret>>>,
}

/// A description is the endpoint's name, and one with none is named after its URL. The `/` of the path keeps that apart
/// from a description that is a host's name.
fn name_for_none(url: &str) -> String {
    let address = EndpointUrl::inspect(url).and_then(|url| Some(url.as_str().split_once("://")?.1.to_owned()));
    // The query may hold a credential. With no address any name will do, since it is the URL that will be refused.
    address.as_deref().unwrap_or("endpoint").chars().take_while(|it| *it != '?').take(limits::NAME_LENGTH).collect()
}

/// Carteiro keeps a user name and a password encrypted, apart from the URL.
fn without_credentials(typed: &str) -> (String, Option<AuthInput>) {
    let Some(mut url) =
        Url::parse(text::trim(typed)).ok().filter(|url| !url.username().is_empty() || url.password().is_some())
    else {
        return (typed.into(), None);
    };
    let decoded = |text: &str| Some(Secret::new(percent_decode_str(text).decode_utf8_lossy()));
    let (username, password) = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
    // These fail only for a URL that has no host, and that one has no user.
    let _ = (url.set_username(""), url.set_password(None));
    (url.into(), Some(AuthInput { kind: Some("basic".into()), username, password, ..AuthInput::default() }))
}

fn description(endpoint: &Endpoint) -> &str {
    if endpoint.name == name_for_none(&endpoint.url) { "" } else { &endpoint.name }
}

impl EndpointIn {
    /// As a PATCH that clears what it leaves out, except for the headers.
    pub fn replacing(mut self) -> Self {
        self.url.get_or_insert_default();
        self.description.get_or_insert_default();
        self.uid.get_or_insert_default();
        self.disabled.get_or_insert_default();
        self.event_types.get_or_insert_default();
        self.channels.get_or_insert_default();
        self.metadata.get_or_insert_default();
        self.throttle_rate.get_or_insert_default();
        self
    }

    /// For a change to `known`, which cannot have a secret, or else for a new endpoint.
    pub fn into_input(self, known: Option<&Endpoint>) -> Result<EndpointInput, Refusal> {
        let (new_url, auth) = self.url.as_deref().map(without_credentials).unzip();
        let url = new_url.as_deref().or(known.map(|known| known.url.as_str())).unwrap_or_default();
        let given = self.description.as_ref().map_or(known.map(description), Option::as_deref);
        let events = either(self.event_types, self.filter_types).map(|types| unless_empty(types, "eventTypes"));
        Ok(EndpointInput {
            name: Some(text::given(given).map_or_else(|| name_for_none(url), Into::into)),
            url: new_url,
            auth: auth.flatten().map(Some),
            uid: self.uid.map(|uid| ids::uid(uid.as_deref(), ids::ENDPOINT, "uid")).transpose()?,
            enabled: self.disabled.map(|disabled| !disabled),
            events: events.transpose()?,
            channels: self.channels.map(|names| unless_empty(names, "channels").map(Some)).transpose()?,
            metadata: self.metadata,
            rate_limit: either(self.throttle_rate, self.rate_limit),
            secret: self.secret.filter(|_| known.is_none()).as_ref().map(with_prefix),
            headers: self.headers,
            ..EndpointInput::default()
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EndpointOut {
    pub id: String,
    uid: Option<String>,
    url: String,
    description: String,
    disabled: bool,
    event_types: Option<Vec<String>>,
    channels: Option<Vec<String>>,
    metadata: Metadata,
    throttle_rate: Option<u32>,
    created_at: Timestamp,
    updated_at: Timestamp,
    /// Older libraries need these three.
    filter_types: Option<Vec<String>>,
    rate_limit: Option<u32>,
    version: u8,
}

impl From<Endpoint> for EndpointOut {
    fn from(endpoint: Endpoint) -> Self {
        Self {
            id: ids::of_endpoint(endpoint.id),
            description: description(&endpoint).into(),
            uid: endpoint.uid,
            url: endpoint.url,
            disabled: !endpoint.enabled,
            filter_types: or_null(endpoint.events.clone()),
            event_types: or_null(endpoint.events),
            channels: or_null(endpoint.channels),
            metadata: endpoint.metadata,
            throttle_rate: endpoint.rate_limit,
            rate_limit: endpoint.rate_limit,
            version: 1,
            created_at: endpoint.created_at,
            updated_at: endpoint.updated_at,
        }
    }
}
