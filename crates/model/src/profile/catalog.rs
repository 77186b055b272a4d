//! The event types of a profile.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Aggregate, Descriptions, EventFacts, Profile};
use crate::{Environment, EventId, Locale, Reason, WorkspaceId, limits};

/// In no catalog, so that a handler which reacts to it knows that someone pressed a button.
pub const TEST_EVENT: &str = "webhook.test";
/// Stored when an endpoint is switched off, and sent to nobody.
pub const SWITCHED_OFF_EVENT: &str = "webhook.endpoint_disabled";

/// The types that Carteiro itself makes. No endpoint can subscribe to them.
pub const OWN_EVENTS: [&str; 2] = [TEST_EVENT, SWITCHED_OFF_EVENT];

/// A type's name can go in a header, so it is plain ASCII.
pub fn check_type_name(name: &str) -> Result<(), Reason> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-:/".contains(&byte));
    if !is_plain || !(1..=limits::NAME_LENGTH).contains(&name.len()) {
        Err(Reason::BadEventType)
    } else if OWN_EVENTS.contains(&name) {
        Err(Reason::OwnEventType)
    } else {
        Ok(())
    }
}

/// A type of a profile's file.
#[derive(Clone, Debug)]
pub struct EventType {
    pub descriptions: Descriptions,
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
    pub fn description(&self, locale: Locale) -> &str {
        self.descriptions.get(locale)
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
    /// The JSON Schema of its `data`, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Object>, nullable = false))]
    pub schema: Option<Box<RawValue>>,
    /// It is still sent, but new endpoints should not count on it. It is left out when false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
}

impl Profile {
    pub fn event_type(&self, name: &str) -> Result<&EventType, Reason> {
        self.events.get(name).ok_or_else(|| Reason::unknown_event_type(name))
    }

    /// What the example of a type is about, if the file says.
    pub fn example_aggregate(&self, event_type: &str, workspace: &WorkspaceId) -> Option<Aggregate> {
        let EventType { aggregate, example_aggregate_id: id, .. } = self.events.get(event_type)?;
        let (kind, id) = (aggregate.clone()?, id.as_ref().map(|id| id.replace("{workspace}", workspace.as_str())));
        Some(Aggregate { id: id.unwrap_or_else(|| format!("{kind}_1")), kind })
    }

    /// False only for a type of the file that says so.
    pub fn has_environment(&self, event_type: &str) -> bool {
        self.events.get(event_type).is_none_or(|event| event.has_environment)
    }

    /// A whole body of this type, as a receiver would get it.
    pub fn example_body(&self, entry: &CatalogEntry, id: EventId, workspace: &WorkspaceId) -> String {
        let body = self.render_body(EventFacts {
            id,
            event_type: &entry.name,
            time: id.created_at(),
            workspace,
            sequence: Some(1),
            environment: self.has_environment(&entry.name).then_some(Environment::Live),
            aggregate: self.example_aggregate(&entry.name, workspace).as_ref(),
            data: &entry.example,
        });
        String::from_utf8_lossy(&body).into()
    }

    pub fn is_batched(&self, event_type: &str) -> bool {
        self.events.get(event_type).is_some_and(|event| event.batched)
    }

    /// The types of its file.
    pub fn catalog(&self, locale: Locale) -> Vec<CatalogEntry> {
        let entry = |(name, event): (&String, &EventType)| CatalogEntry {
            name: name.clone(),
            description: event.description(locale).into(),
            aggregate: event.aggregate.clone(),
            batched: event.batched,
            example: event.example.clone(),
            schema: None,
            deprecated: false,
        };
        self.events.iter().map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{super::Profiles, *};

    #[test]
    fn every_built_in_type_is_described_in_each_language() {
        let profiles = Profiles::built_in();
        for (name, event) in profiles.names().flat_map(|name| &profiles.get(name).unwrap().events) {
            assert_eq!(event.descriptions.0.keys().copied().collect::<Vec<_>>(), Locale::ALL, "{name}");
            assert!(event.example.get().starts_with('{'), "{name}");
        }
    }
}
