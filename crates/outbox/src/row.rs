//! The stored form of an event. Other programs may write it too, so every field is checked when it is read.

use bson::{Binary, RawBsonRef, RawDocument, spec::BinarySubtype};
use carteiro_model::{
    Environment, EventId, Reason, Refusal, WorkspaceId,
    profile::{Aggregate, Profile},
};
use carteiro_store::Stamp;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{EventInput, NewEvent};

/// Marks an `_id` as an event id that a publisher has already been told. Any other row gets its id at fan-out.
const EVENT_ID: BinarySubtype = BinarySubtype::UserDefined(0x80);

/// The `_id` of the row of a published event.
pub fn row_id(id: EventId) -> Binary {
    Binary { subtype: EVENT_ID, bytes: id.to_bytes().into() }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    #[serde(rename = "_id")]
    id: Binary,
    workspace_id: &'a WorkspaceId,
    #[serde(rename = "type")]
    event_type: &'a str,
    data: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<Environment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aggregate: Option<&'a Aggregate>,
    stamp: Stamp,
}

impl<'a> Row<'a> {
    pub fn new(id: EventId, event: &'a NewEvent) -> Self {
        Self {
            id: row_id(id),
            workspace_id: &event.workspace,
            event_type: &event.event_type,
            data: event.data.get(),
            environment: event.environment,
            aggregate: event.aggregate.as_ref(),
            stamp: Stamp::ZERO,
        }
    }
}

/// A well-formed row of the outbox.
pub struct Entry {
    pub id: Option<EventId>,
    pub stamp: Stamp,
    pub event: NewEvent,
}

impl Entry {
    pub fn read(row: &RawDocument) -> Result<Self, Refusal> {
        let (id, stamp, event) = Self::parts(row)?;
        // A stamp that is still zero is older than every endpoint, so the event would go to nobody.
        let unfilled =
            || Reason::Malformed { detail: "expected Timestamp(0, 0), in a plain insert".into() }.on("stamp");
        let stamp = stamp.filter(|stamp| stamp.0.time > 0).ok_or_else(unfilled)?;
        Ok(Self { id, stamp, event })
    }

    /// A row that our own publisher wrote has been acknowledged, so it is still sent if its type or environment has
    /// left the profile since.
    pub fn check(&self, profile: &Profile) -> Result<(), Refusal> {
        if self.id.is_some() && !profile.is_batched(&self.event.event_type) {
            Ok(())
        } else {
            self.event.check(profile)
        }
    }

    pub(crate) fn parts(row: &RawDocument) -> Result<(Option<EventId>, Option<Stamp>, NewEvent), Refusal> {
        let (mut id, mut stamp, mut input) = (None, None, EventInput::default());
        for member in row {
            let (name, value) = member.map_err(|error| Reason::Unreadable { detail: error.to_string() })?;
            let malformed = |detail: String| Reason::Malformed { detail }.on(name.as_str());
            let text = || value.as_str().map(str::to_owned).ok_or_else(|| malformed("expected a string".into()));
            match (name.as_str(), value) {
                ("_id", RawBsonRef::Binary(binary)) if binary.subtype == EVENT_ID => {
                    id = binary.bytes.try_into().ok().map(EventId::from_bytes);
                }
                ("_id", _) | (_, RawBsonRef::Null) => {}
                ("stamp", value) => stamp = value.as_timestamp().map(Stamp),
                ("workspaceId", _) => input.workspace_id = Some(text()?),
                ("type", _) => input.event_type = Some(text()?),
                ("environment", _) => input.environment = Some(text()?),
                ("data", _) => {
                    input.data = Some(RawValue::from_string(text()?).map_err(|error| malformed(error.to_string()))?);
                }
                ("aggregate", value) => {
                    let document = value.as_document().ok_or_else(|| Reason::NotAnObject.on("aggregate"))?;
                    let aggregate = bson::deserialize_from_slice(document.as_bytes());
                    input.aggregate = Some(aggregate.map_err(|error| malformed(error.to_string()))?);
                }
                (other, _) => return Err(Reason::UnknownField.on(other)),
            }
        }
        Ok((id, stamp, NewEvent::parse(input)?))
    }
}
