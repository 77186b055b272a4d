//! The stored form of an event. Other programs may write it too, so every field is checked when it is read.

use bson::{Binary, RawBsonRef, RawDocument, spec::BinarySubtype};
use carteiro_model::{
    Environment, EventId, Reason, Refusal, WorkspaceId, limits,
    profile::{Aggregate, Profile},
    text,
};
use carteiro_store::Stamp;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{EventInput, EventOptions, NewEvent, Registered, SearchKey, check_data};

/// Marks an `_id` as an event id that a publisher has already been told. Any other row gets its id at fan-out.
const EVENT_ID: BinarySubtype = BinarySubtype::UserDefined(0x80);

pub(crate) const ERASED: &str = "bodyErased";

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
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    channels: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    search_keys: &'a [SearchKey],
    #[serde(skip_serializing_if = "Option::is_none")]
    traceparent: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    options: Option<&'a EventOptions>,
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
            channels: &event.channels,
            search_keys: &[],
            traceparent: None,
            options: event.options.as_deref(),
            stamp: Stamp::ZERO,
        }
    }

    /// Adds the keys that cannot be worked out from the event itself.
    pub fn found_by(self, search_keys: &'a [SearchKey]) -> Self {
        Self { search_keys, ..self }
    }

    pub fn in_trace(self, traceparent: Option<&'a str>) -> Self {
        Self { traceparent, ..self }
    }
}

/// A well-formed row of the outbox.
pub struct Entry {
    pub id: Option<EventId>,
    pub stamp: Stamp,
    pub event: NewEvent,
    /// Those that cannot be worked out from `event`.
    pub search_keys: Vec<SearchKey>,
    /// It was erased while it waited, and its `data` is now empty.
    pub is_erased: bool,
    /// The application's own span. In a row that has an `id`, it is the span of publishing.
    pub traceparent: Option<String>,
}

impl Entry {
    pub fn read(row: &RawDocument) -> Result<Self, Refusal> {
        let entry = Self::read_with_any_stamp(row)?;
        // A stamp that is still zero is older than every endpoint, so the event would go to nobody.
        let unfilled =
            || Reason::Malformed { detail: "expected Timestamp(0, 0), in a plain insert".into() }.on("stamp");
        Some(entry).filter(|entry| entry.stamp.0.time > 0).ok_or_else(unfilled)
    }

    /// As [`Entry::check_among`], with only the types of the profile's file.
    pub fn check(&self, profile: &Profile) -> Result<(), Refusal> {
        self.check_among(profile, &Registered::default())
    }

    /// A row that our own publisher wrote has been acknowledged, so it is still sent if its type or environment has
    /// left the profile since.
    pub fn check_among(&self, profile: &Profile, registered: &Registered) -> Result<(), Refusal> {
        if self.id.is_some() && !profile.is_batched(&self.event.event_type) {
            check_data(&self.event.data, limits::LARGEST_DATA_SIZE)
        } else {
            self.event.check_among(profile, registered, Some(self.stamp))
        }
    }

    /// The type that [`Entry::check_among`] needs to have been looked up for `row`, without reading the whole of it.
    pub fn type_to_look_up(row: &RawDocument) -> Option<&str> {
        let is_own = row.get_binary("_id").is_ok_and(|id| id.subtype == EVENT_ID && id.bytes.len() == 16);
        row.get_str("type").ok().filter(|_| !is_own).map(text::trim).filter(|name| name.len() <= limits::NAME_LENGTH)
    }

    pub(crate) fn read_with_any_stamp(row: &RawDocument) -> Result<Self, Refusal> {
        let (mut id, mut stamp, mut input) = (None, Stamp::ZERO, EventInput::default());
        let (mut search_keys, mut is_erased, mut traceparent, mut options) = (Vec::new(), false, None, None);
        for member in row {
            let (name, value) = member.map_err(|error| Reason::Unreadable { detail: error.to_string() })?;
            let malformed = |detail: String| Reason::Malformed { detail }.on(name.as_str());
            let text = || value.as_str().map(str::to_owned).ok_or_else(|| malformed("expected a string".into()));
            match (name.as_str(), value) {
                ("_id", RawBsonRef::Binary(binary)) if binary.subtype == EVENT_ID => {
                    id = binary.bytes.try_into().ok().map(EventId::from_bytes);
                }
                ("_id", _) | (_, RawBsonRef::Null) => {}
                ("stamp", value) => stamp = value.as_timestamp().map_or(Stamp::ZERO, Stamp),
                // Only Carteiro writes these three. A row's `_id` is its first member.
                ("searchKeys", RawBsonRef::Array(keys)) => {
                    let key = |key: RawBsonRef<'_>| key.as_binary()?.bytes.try_into().ok().map(SearchKey);
                    search_keys = keys.into_iter().flatten().filter_map(key).collect();
                }
                ("options", RawBsonRef::Document(own)) if id.is_some() => {
                    options = bson::deserialize_from_slice(own.as_bytes())
                        .map_err(|error| malformed(error.to_string()))
                        .map(Some)?;
                }
                (ERASED, RawBsonRef::Boolean(flag)) => is_erased = flag,
                // No event is held back over its trace, so anything will do.
                ("traceparent", _) => traceparent = text().ok().filter(|text| text.len() <= limits::NAME_LENGTH),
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
                ("channels", value) => {
                    let name = |name: bson::error::Result<RawBsonRef<'_>>| Some(name.ok()?.as_str()?.to_owned());
                    let names = value.as_array().and_then(|names| names.into_iter().map(name).collect());
                    input.channels = Some(names.ok_or_else(|| malformed("expected an array of strings".into()))?);
                }
                (other, _) => return Err(Reason::UnknownField.on(other)),
            }
        }
        let event = match input.workspace_id.as_deref() {
            Some(WorkspaceId::OPERATOR) if id.is_some() => NewEvent::parse_in(WorkspaceId::of_operator(), input)?,
            _ => NewEvent::parse(input)?,
        };
        Ok(Self { id, stamp, event: NewEvent { options, ..event }, search_keys, is_erased, traceparent })
    }
}
