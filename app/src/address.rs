//! The addresses of pages. Searches, filters, cursors and open panels all live in them, so Back and pasted links work.

use std::{collections::BTreeMap, fmt};

use carteiro_model::text;
use leptos_router::{PartialPathMatch, PathSegment, PossibleRouteMatch};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::i18n::t;

/// The query parameter that says whose session a tab uses. It holds an `AccountTag`.
pub const ACCOUNT: &str = "as";
/// The query parameter that carries a notice through a redirect.
pub const NOTICE: &str = "done";

/// The query parameter that gives a page with no session its brand.
pub const PROFILE: &str = "profile";
/// The path of a server function is this, an `AccountTag`, `/api/` and its name.
pub const CALLS: &str = "/settings/as/";

/// An item of the menu. It is also the path of its `<Route>`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Section {
    Endpoints,
    Events,
    Catalog,
    ApiKeys,
    Members,
    Activity,
}

impl Section {
    pub const ALL: [Self; 6] =
        [Self::Endpoints, Self::Events, Self::Catalog, Self::ApiKeys, Self::Members, Self::Activity];

    pub fn path(self) -> &'static str {
        match self {
            Self::Endpoints => "/settings/webhooks",
            Self::Events => "/settings/events",
            Self::Catalog => "/settings/webhooks/events",
            Self::ApiKeys => "/settings/api-keys",
            Self::Members => "/settings/members",
            Self::Activity => "/settings/activity",
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Endpoints => t!("endpoints-title"),
            Self::Events => t!("events-title"),
            Self::Catalog => t!("catalog-title"),
            Self::ApiKeys => t!("keys-title"),
            Self::Members => t!("members-title"),
            Self::Activity => t!("activity-title"),
        }
    }

    pub fn address(self) -> Address {
        Address::new(self.path(), "")
    }
}

impl PossibleRouteMatch for Section {
    fn optional(&self) -> bool {
        false
    }

    fn test<'a>(&self, path: &'a str) -> Option<PartialPathMatch<'a>> {
        let rest = path.strip_prefix(self.path()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(PartialPathMatch::new(rest, Vec::new(), self.path()))
    }

    fn generate_path(&self, path: &mut Vec<PathSegment>) {
        path.push(PathSegment::Static(self.path().into()));
    }
}

/// A path and a query, without the prefix under which a proxy may serve us.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub path: String,
    pub parameters: BTreeMap<String, String>,
}

impl Address {
    /// A blank parameter counts as missing. Of two with one name, the first counts.
    pub fn new(path: &str, query: &str) -> Self {
        let mut parameters = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(query.as_bytes()).into_owned() {
            if text::given(Some(&value)).is_some() {
                parameters.entry(name).or_insert(value);
            }
        }
        Self { path: path.trim_end_matches('/').into(), parameters }
    }

    pub fn from_query(path: &str, query: &impl Serialize) -> Self {
        Self::new(path, &serde_qs::to_string(query).unwrap_or_default())
    }

    /// Its parameters as a `Query`, whose fields are all optional. One that cannot be read is left out, so that a link
    /// which was cut short still opens its page.
    pub fn query<Query: DeserializeOwned + Default>(&self) -> Query {
        let readable = self.parameters.iter().filter(|pair| serde_qs::from_str::<Query>(&encode([*pair])).is_ok());
        serde_qs::from_str(&encode(readable)).unwrap_or_default()
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.parameters.insert(name.into(), value.to_string());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.parameters.remove(name);
        self
    }

    /// Without the parameters that are about the tab rather than the page.
    pub fn of_page(self) -> Self {
        self.without(ACCOUNT).without(NOTICE).without(PROFILE)
    }

    /// The section whose own page this is. An endpoint's page has none.
    pub fn section(&self) -> Option<Section> {
        Section::ALL.into_iter().find(|section| section.path() == self.path)
    }

    pub fn title(&self) -> String {
        self.section().map_or_else(|| t!("endpoint-title"), Section::title)
    }
}

fn encode<'a>(parameters: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish()
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.path, if self.parameters.is_empty() { "" } else { "?" }, encode(&self.parameters))
    }
}
