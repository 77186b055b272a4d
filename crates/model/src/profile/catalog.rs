//! The event types of a profile, and which of them a subscription list asks for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Aggregate, EmptySubscription, EventFacts, Profile};
use crate::{Environment, EventId, Locale, Reason, WorkspaceId, limits};

/// In no catalog, so that a handler which reacts to it knows that someone pressed a button.
pub const TEST_EVENT: &str = "webhook.test";
/// Stored when an endpoint is switched off, and sent to nobody.
pub const SWITCHED_OFF_EVENT: &str = "webhook.endpoint_disabled";

/// The types that Carteiro itself makes. No endpoint can subscribe to them.
pub const OWN_EVENTS: [&str; 2] = [TEST_EVENT, SWITCHED_OFF_EVENT];

#[derive(Clone, Debug)]
pub struct EventType {
    pub(super) descriptions: BTreeMap<Locale, String>,
    pub example: Box<RawValue>,
    /// The kind of thing that the event is about.
    pub aggregate: Option<String>,
    /// Sent as entries of a batch, and only to endpoints that name the type.
    pub batched: bool,
    /// False for a type that is published with no environment, and so goes to `live` endpoints with `null`.
    pub has_environment: bool,
    /// It is published when a workspace is created, so no endpoint that is added later can get it.
    pub only_at_creation: bool,
    pub(super) example_aggregate_id: Option<String>,
}

impl EventType {
    /// In English, or else in any language, when there is none in this one.
    pub fn description(&self, locale: Locale) -> &str {
        self.descriptions.get(&locale).or(self.descriptions.values().next()).map_or("", String::as_str)
    }
}

/// An event type as the catalog route shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct CatalogEntry {
    #[serde(rename = "type")]
    pub name: String,
    pub description: String,
    pub aggregate: Option<String>,
    pub batched: bool,
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Object))]
    pub example: Box<RawValue>,
}

impl Profile {
    pub fn event_type(&self, name: &str) -> Result<&EventType, Reason> {
        let unknown = || Reason::UnknownEventType { name: name.chars().take(limits::NAME_LENGTH).collect() };
        self.events.get(name).ok_or_else(unknown)
    }

    /// A whole body of this type, as a receiver would get it.
    pub fn example_body(&self, entry: &CatalogEntry, id: EventId, workspace: &WorkspaceId) -> String {
        // A test is in no catalog, and has its endpoint's environment.
        let event_type = self.events.get(&entry.name);
        let aggregate = entry.aggregate.clone().map(|kind| {
            let id = event_type.and_then(|it| it.example_aggregate_id.as_ref());
            let id = id.map(|id| id.replace("{workspace}", workspace.as_str()));
            Aggregate { id: id.unwrap_or_else(|| format!("{kind}_1")), kind }
        });
        let body = self.render_body(EventFacts {
            id,
            event_type: &entry.name,
            time: id.created_at(),
            workspace,
            sequence: Some(1),
            environment: event_type.is_none_or(|it| it.has_environment).then_some(Environment::Live),
            aggregate: aggregate.as_ref(),
            data: &entry.example,
        });
        String::from_utf8_lossy(&body).into()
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

    /// Checks a subscription list, and drops its repeats. What the endpoint has `now` stays valid, whatever has become
    /// of the profile.
    pub fn subscription(&self, names: &[String], now: Option<&[String]>) -> Result<Vec<String>, Reason> {
        let mut checked: Vec<String> = Vec::new();
        for name in names.iter().map(|name| crate::text::trim(name)) {
            if !now.into_iter().flatten().any(|known| known == name) {
                self.event_type(name)?;
            }
            if !checked.iter().any(|seen| seen == name) {
                checked.push(name.into());
            }
        }
        if checked.is_empty() && now != Some(&[]) && self.empty_subscription == EmptySubscription::Refused {
            return Err(Reason::NoEvents);
        }
        Ok(checked)
    }

    pub fn subscribes(&self, subscription: &[String], event_type: &str) -> bool {
        if subscription.is_empty() {
            !self.is_batched(event_type)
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
        let profiles = Profiles::built_in();
        let profile = profiles.get("shortn").unwrap();
        let takes = ["link.created", "invented.later", "link.clicked"].map(|name| profile.subscribes(&[], name));
        assert_eq!(takes, [true, true, false]);
    }

    #[test]
    fn every_built_in_type_is_described_in_each_language() {
        let profiles = Profiles::built_in();
        for (name, event) in profiles.names().flat_map(|name| &profiles.get(name).unwrap().events) {
            assert_eq!(event.descriptions.keys().copied().collect::<Vec<_>>(), Locale::ALL, "{name}");
            assert!(event.example.get().starts_with('{'), "{name}");
        }
    }
}
