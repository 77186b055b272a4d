//! The JSON body around an event's `data`.

use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};
use serde_json::value::RawValue;

use super::Profile;
use crate::{Environment, EventId, Ksuid, Timestamp, WorkspaceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventIdStyle {
    Uuid,
    /// `evt_` and opaque text.
    Prefixed,
    /// `msg_` and a [`Ksuid`].
    Ksuid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BodyPart {
    Id,
    Type,
    Time,
    Workspace,
    /// Also sent as the header `<prefix>-Sequence`, if there is a prefix.
    Sequence,
    Environment,
    Aggregate,
    Data,
    /// Its value is in [`Profile::body_constants`].
    #[serde(skip_deserializing)]
    Constant,
}

/// The thing that an event is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Aggregate {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: String,
}

impl Aggregate {
    pub fn new(kind: &str, id: impl ToString) -> Self {
        Self { kind: kind.into(), id: id.to_string() }
    }
}

/// Everything that a body can say about an event.
#[derive(Clone, Copy)]
pub struct EventFacts<'a> {
    pub id: EventId,
    pub event_type: &'a str,
    pub time: Timestamp,
    pub workspace: &'a WorkspaceId,
    pub sequence: Option<i64>,
    pub environment: Option<Environment>,
    pub aggregate: Option<&'a Aggregate>,
    pub data: &'a RawValue,
}

impl Profile {
    /// An event's id as receivers see it.
    pub fn show_event_id(&self, id: EventId) -> String {
        match self.event_id {
            EventIdStyle::Uuid => id.as_uuid().to_string(),
            EventIdStyle::Prefixed => id.to_string(),
            EventIdStyle::Ksuid => format!("{}{}", EventId::MESSAGE_PREFIX, Ksuid::new(id.to_bytes(), 0)),
        }
    }

    pub fn is_sequenced(&self) -> bool {
        self.body.values().any(|part| *part == BodyPart::Sequence)
    }

    /// Whether the body is the published `data` alone.
    pub fn has_bare_body(&self) -> bool {
        self.body.is_empty()
    }

    /// Writes the body. `data` is copied as it is, never parsed into values.
    pub fn render_body(&self, event: EventFacts<'_>) -> Vec<u8> {
        if self.has_bare_body() {
            return event.data.get().into();
        }
        let mut body = Vec::with_capacity(event.data.get().len() + 256);
        serde_json::to_writer(&mut body, &Envelope(self, event)).expect("writing JSON to memory cannot fail");
        body
    }
}

struct Envelope<'a>(&'a Profile, EventFacts<'a>);

impl Serialize for Envelope<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(profile, event) = self;
        let mut map = serializer.serialize_map(None)?;
        for (name, part) in &profile.body {
            match part {
                BodyPart::Id => map.serialize_entry(name, &profile.show_event_id(event.id)),
                BodyPart::Type => map.serialize_entry(name, event.event_type),
                BodyPart::Time => map.serialize_entry(name, &event.time),
                BodyPart::Workspace => map.serialize_entry(name, event.workspace),
                BodyPart::Sequence => map.serialize_entry(name, &event.sequence),
                BodyPart::Environment => map.serialize_entry(name, &event.environment),
                BodyPart::Aggregate => map.serialize_entry(name, &event.aggregate),
                BodyPart::Data => map.serialize_entry(name, event.data),
                BodyPart::Constant => map.serialize_entry(name, &profile.body_constants.get(name)),
            }?;
        }
        map.end()
    }
}
