//! Where the reader is. Searches, filters, pages and open panels all live in the URL, so Back and pasted links work.

use std::fmt;

use carteiro_model::{EndpointId, text};
use serde::{Deserialize, Serialize};

pub const ENDPOINTS: &str = "/settings/webhooks";
pub const CATALOG: &str = "/settings/webhooks/events";
pub const API_KEYS: &str = "/settings/api-keys";
pub const MEMBERS: &str = "/settings/members";

/// The parts of an endpoint's query that narrow its log.
pub const LOG_FILTERS: [&str; 3] = ["status", "type", "event"];
/// The parts of a query that say which page of a list is shown.
pub const PAGING: [&str; 2] = ["cursor", "back"];
/// The Members page has two lists, so its query also says which one the cursor is of.
pub const MEMBER_PAGING: [&str; 3] = ["list", "cursor", "back"];

/// The first page that someone with this role is allowed.
#[cfg(feature = "ssr")]
pub fn start_for(role: carteiro_model::Role) -> &'static str {
    if role.manages_webhooks() { ENDPOINTS } else { MEMBERS }
}

/// The names and values of a form or a query, in order. A name may repeat.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// Every value, as it was typed.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The first value without its spaces, unless it is blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        text::given(self.all(name).next())
    }
}

/// The values are left out, since they can be secrets.
impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Endpoints,
    Endpoint,
    Catalog,
    ApiKeys,
    Members,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub query: Fields,
}

impl Place {
    pub fn at(path: &str) -> Self {
        Self::new(path, "")
    }

    pub fn new(path: &str, query: &str) -> Self {
        Self { path: path.trim_end_matches('/').into(), query: Fields::parse(query.as_bytes()) }
    }

    pub fn of_endpoint(id: EndpointId) -> Self {
        Self::at(&format!("{ENDPOINTS}/{id}"))
    }

    pub fn section(&self) -> Section {
        match self.path.as_str() {
            ENDPOINTS => Section::Endpoints,
            CATALOG => Section::Catalog,
            API_KEYS => Section::ApiKeys,
            MEMBERS => Section::Members,
            _ => Section::Endpoint,
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.query.get(name)
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let (mut place, value) = (self.clone(), value.to_string());
        place.query.0.retain(|(known, _)| known != name);
        place.query.0.extend((!value.trim().is_empty()).then(|| (name.into(), value)));
        place
    }

    /// The same path, with only these parts of the query.
    pub fn keeping(&self, names: &[&str]) -> Self {
        let mut place = self.clone();
        place.query.0.retain(|(name, _)| names.contains(&name.as_str()));
        place
    }

    pub fn title_id(&self) -> &'static str {
        match self.section() {
            Section::Endpoints => "endpoints-title",
            Section::Endpoint => "endpoint-title",
            Section::Catalog => "catalog-title",
            Section::ApiKeys => "keys-title",
            Section::Members => "members-title",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query.0).finish();
        write!(f, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_survives_a_round_trip_through_the_url() {
        let place = Place::at(ENDPOINTS).with("search", "100% a&b=c+d #ç?").with("cursor", "");
        let shown = place.to_string();
        let (path, query) = shown.split_once('?').unwrap();
        assert_eq!(Place::new(path, query), place);
        assert_eq!((place.get("search"), place.query.0.len()), (Some("100% a&b=c+d #ç?"), 1));
    }
}
