//! The checks that need no storage.

use std::str::FromStr;

use carteiro_model::{
    OnField, Reason, Refusal, Secret, TagId, limits,
    text::{self, present},
};
use carteiro_net::web_address;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::parse_key;

/// A link's fields as someone sent them. In a change, what is left out stays as it is, and `null` clears it.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct LinkInput {
    #[schema(example = "https://example.com/launch")]
    pub(crate) url: Option<String>,
    pub(crate) key: Option<String>,
    pub(crate) domain: Option<String>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub(crate) title: Option<Option<String>>,
    pub(crate) tags: Option<Vec<String>>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub(crate) password: Option<Option<Secret>>,
}

pub(crate) struct Checked {
    pub destination: Option<Destination>,
    pub key: Option<String>,
    pub title: Option<Option<String>>,
    pub tags: Option<Vec<TagId>>,
}

impl LinkInput {
    pub(crate) fn check(&self) -> Result<Checked, Refusal> {
        Ok(Checked {
            destination: self.url.as_deref().map(|url| Destination::parse(Some(url))).transpose().on("url")?,
            key: text::given(self.key.as_deref()).map(parse_key).transpose().on("key")?,
            title: self.title.as_ref().map(|title| text::optional_name(title.as_deref())).transpose().on("title")?,
            tags: self.tags.as_deref().map(|tags| ids(tags, limits::LINK_TAGS)).transpose().on("tags")?,
        })
    }
}

/// An http or https URL, in its normal form.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Destination {
    pub url: String,
    pub host: String,
}

impl Destination {
    pub fn parse(typed: Option<&str>) -> Result<Self, Reason> {
        let url = web_address(typed)?;
        // They would go out in every event, and are a way of disguising the real host.
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Reason::Malformed { detail: "it must not contain a user name or password".into() });
        }
        // Escaping can lengthen it.
        text::line(url.as_str(), limits::URL_LENGTH)?;
        Ok(Self { host: url.host_str().unwrap_or_default().trim_end_matches('.').into(), url: url.into() })
    }
}

/// In their given order, without repeats.
pub(crate) fn ids<Id: FromStr<Err = Reason> + PartialEq>(texts: &[String], max: usize) -> Result<Vec<Id>, Reason> {
    if texts.len() > max {
        return Err(Reason::TooMany { max });
    }
    let mut ids = Vec::new();
    for text in texts {
        let id = text.parse()?;
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    Ok(ids)
}
