//! The rules about an event's content: an endpoint's channels and its filter.

use std::sync::OnceLock;

use carteiro_payload::{Filter, Json};
use serde::{Deserialize, Serialize};

use super::Reason;

/// What an endpoint's channels and filter are compared with.
#[derive(Clone, Copy, Debug)]
pub struct Content<'a> {
    pub channels: &'a [String],
    /// `None` passes any filter, for an event that will be routed again. It is parsed only if a filter looks into it.
    pub data: Option<&'a Json<'a>>,
}

/// A filter as it is stored. It is compiled when it is first used.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredFilter {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Filter>>,
}

impl From<Filter> for StoredFilter {
    fn from(filter: Filter) -> Self {
        Self { text: filter.as_str().into(), compiled: Some(filter).into() }
    }
}

impl PartialEq for StoredFilter {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl StoredFilter {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// It was checked before it was stored. If it cannot be read all the same, it loses no event.
    pub fn matches(&self, data: &Json<'_>) -> bool {
        self.compiled.get_or_init(|| Filter::parse(&self.text).ok()).as_ref().is_none_or(|filter| filter.matches(data))
    }
}

/// Which of the events that an endpoint subscribes to it wants. By default, all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    pub channels: &'a [String],
    pub filter: Option<&'a StoredFilter>,
}

impl Selection<'_> {
    pub fn takes_everything(self) -> bool {
        self.channels.is_empty() && self.filter.is_none()
    }

    pub fn why_not(self, content: Content<'_>) -> Option<Reason> {
        if !self.channels.is_empty() && !self.channels.iter().any(|channel| content.channels.contains(channel)) {
            Some(Reason::OtherChannel)
        } else {
            self.filter.zip(content.data).filter(|(filter, data)| !filter.matches(data)).map(|_| Reason::Filtered)
        }
    }
}
