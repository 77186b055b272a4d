//! The event types of a profile, and which of them a subscription list asks for.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{EmptySubscription, Profile};
use crate::{Locale, Reason, limits};

/// In no catalog, so that a handler which reacts to it knows that someone pressed a button.
pub const TEST_EVENT: &str = "webhook.test";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventType {
    description: Description,
    #[serde(deserialize_with = "json_text")]
    pub example: Box<RawValue>,
    /// The kind of thing that the event is about.
    pub aggregate: Option<String>,
    /// Sent as entries of a batch, and only to endpoints that name the type.
    #[serde(default)]
    pub batched: bool,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Description {
    Plain(String),
    PerLanguage(BTreeMap<Locale, String>),
}

impl EventType {
    pub fn description(&self, locale: Locale) -> &str {
        match &self.description {
            Description::Plain(text) => text,
            Description::PerLanguage(texts) => texts.get(&locale).or(texts.values().next()).map_or("", String::as_str),
        }
    }
}

fn json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<RawValue>, D::Error> {
    RawValue::from_string(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

/// An event type as the catalog route shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CatalogEntry {
    #[serde(rename = "type")]
    pub name: String,
    pub description: String,
    pub aggregate: Option<String>,
    pub batched: bool,
    pub example: Box<RawValue>,
}

impl Profile {
    pub fn event_type(&self, name: &str) -> Result<&EventType, Reason> {
        let unknown = || Reason::UnknownEventType { name: name.chars().take(limits::NAME_LENGTH).collect() };
        self.events.get(name).ok_or_else(unknown)
    }

    pub fn is_batched(&self, event_type: &str) -> bool {
        self.events.get(event_type).is_some_and(|event| event.batched)
    }

    pub fn catalog(&self, locale: Locale) -> Vec<CatalogEntry> {
        let entry = |(name, event): (&String, &EventType)| CatalogEntry {
            name: name.clone(),
            description: event.description(locale).into(),
            aggregate: event.aggregate.clone(),
            batched: event.batched,
            example: event.example.clone(),
        };
        self.events.iter().map(entry).collect()
    }

    /// Checks a subscription list, and drops its repeats.
    pub fn subscription(&self, names: &[String]) -> Result<Vec<String>, Reason> {
        let mut checked: Vec<String> = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            self.event_type(name)?;
            if !checked.iter().any(|seen| seen == name) {
                checked.push(name.into());
            }
        }
        if checked.is_empty() && self.empty_subscription == EmptySubscription::Refused {
            return Err(Reason::NoEvents);
        }
        Ok(checked)
    }

    pub fn subscribes(&self, subscription: &[String], event_type: &str) -> bool {
        if subscription.is_empty() {
            self.empty_subscription == EmptySubscription::Everything && !self.is_batched(event_type)
        } else {
            subscription.iter().any(|name| name == event_type)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::Profiles, *};

    #[test]
    fn an_empty_subscription_takes_future_types_but_no_batched_one() {
        let text = super::super::BUILT_IN[0].replace(r#""refused""#, r#""everything""#);
        let profile = toml::from_str::<super::super::ProfileFile>(&text).unwrap().profiles.remove("shortn").unwrap();
        let takes = ["link.created", "invented.later", "link.clicked"].map(|name| profile.subscribes(&[], name));
        assert_eq!(takes, [true, true, false]);
    }

    #[test]
    fn every_built_in_type_is_described_in_each_language() {
        let profiles = Profiles::built_in();
        for (name, event) in profiles.names().flat_map(|name| &profiles.get(name).unwrap().events) {
            let Description::PerLanguage(texts) = &event.description else { panic!("{name} has one language") };
            assert_eq!(texts.keys().copied().collect::<Vec<_>>(), Locale::ALL, "{name}");
            assert!(event.example.get().starts_with('{'), "{name}");
        }
    }
}
