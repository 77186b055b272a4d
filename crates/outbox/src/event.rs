//! What makes an event valid, however it arrives.

use std::{collections::HashMap, sync::Arc};

use carteiro_model::{
    Environment, EventId, OnField, Reason, Refusal, Timestamp, WorkspaceId, channels, limits,
    profile::{Aggregate, EventFacts, Profile, UnknownTypes, check_type_name},
    text,
};
use carteiro_store::Stamp;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;

use crate::{EventOptions, OwnBody, Registered, Registration, subject_of};

/// An event's fields, as they are sent.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EventInput {
    #[schema(value_type = WorkspaceId, example = "shortn")]
    pub workspace_id: Option<String>,
    #[serde(rename = "type")]
    #[schema(value_type = String, example = "link.created")]
    pub event_type: Option<String>,
    /// Delivered byte for byte. At most 256 KiB, or the profile's `max_payload`.
    #[schema(value_type = Object)]
    pub data: Option<Box<RawValue>>,
    #[schema(value_type = Option<Environment>)]
    pub environment: Option<String>,
    pub aggregate: Option<Aggregate>,
    /// Up to 10 names. An endpoint that has channels gets the event only if it has one of these.
    pub channels: Option<Vec<String>>,
    /// As the header, but for this one event, so it also works inside a batch.
    #[schema(max_length = 256)]
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NewEvent {
    pub workspace: WorkspaceId,
    pub event_type: String,
    /// Kept as text from the publisher to the receiver.
    pub data: Box<RawValue>,
    /// With none, the event goes to live endpoints.
    pub environment: Option<Environment>,
    pub aggregate: Option<Aggregate>,
    // Left out when there are none, so that a request has the idempotency fingerprint that it has always had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Box<EventOptions>>,
}

impl NewEvent {
    /// An event from one of the built-in sources, with no environment.
    pub fn about(
        workspace: &WorkspaceId,
        event_type: &str,
        aggregate: Aggregate,
        data: &impl Serialize,
    ) -> carteiro_store::Result<Self> {
        Ok(Self {
            workspace: workspace.clone(),
            event_type: event_type.into(),
            data: to_raw_value(data).map_err(carteiro_store::Error::fault)?,
            environment: None,
            aggregate: Some(aggregate),
            channels: Vec::new(),
            options: None,
        })
    }

    pub fn facts(&self, id: EventId, time: Timestamp, sequence: Option<i64>) -> EventFacts<'_> {
        let Self { workspace, event_type, data, environment, aggregate, .. } = self;
        EventFacts {
            id,
            event_type,
            time,
            workspace,
            sequence,
            environment: *environment,
            aggregate: aggregate.as_ref(),
            data,
        }
    }

    pub fn own_body(&self) -> Option<&OwnBody> {
        self.options.as_ref()?.body.as_ref()
    }

    /// That of its texts, in bytes.
    pub fn size(&self) -> usize {
        self.data.get().len() + self.own_body().map_or(0, |own| own.text.len())
    }

    pub fn subject(&self) -> Option<String> {
        subject_of(self.aggregate.as_ref().map(|aggregate| aggregate.id.as_str()), self.data.get())
    }

    /// The checks that need no profile.
    pub fn parse(input: EventInput) -> Result<Self, Refusal> {
        Self::parse_in(
            input.workspace_id.as_deref().ok_or(Reason::Required).and_then(str::parse).on("workspaceId")?,
            input,
        )
    }

    pub(crate) fn parse_in(workspace: WorkspaceId, input: EventInput) -> Result<Self, Refusal> {
        let event_type = text::name(input.event_type.as_deref()).on("type")?;
        let data = input.data.ok_or(Reason::Required).on("data")?;
        let environment = input.environment.map(|name| name.parse()).transpose().on("environment")?;
        let aggregate = match input.aggregate {
            Some(Aggregate { kind, id }) => Some(Aggregate {
                kind: text::name(Some(&kind)).on("aggregate.type")?,
                id: text::name(Some(&id)).on("aggregate.id")?,
            }),
            None => None,
        };
        if !data.get().starts_with('{') {
            return Err(Reason::NotAnObject.on("data"));
        }
        let channels = channels::check(&input.channels.unwrap_or_default()).on("channels")?;
        Ok(Self { workspace, event_type, data, environment, aggregate, channels, options: None })
    }

    /// As [`NewEvent::check_among`], with only the types of the profile's file.
    pub fn check(&self, profile: &Profile) -> Result<(), Refusal> {
        self.check_among(profile, &Registered::default(), None)
    }

    /// `registered` must have been looked up for its type. `stamp` is for an event that has waited in the outbox.
    pub fn check_among(&self, profile: &Profile, registered: &Registered, stamp: Option<Stamp>) -> Result<(), Refusal> {
        self.check_without_schema(profile, registered, stamp)?.map_or(Ok(()), |rules| rules.validate(&self.data))
    }

    /// Every check but the one that can take long. Returns its type's registration if that has yet to validate it.
    pub fn check_without_schema<'a>(
        &self,
        profile: &Profile,
        registered: &'a Registered,
        stamp: Option<Stamp>,
    ) -> Result<Option<&'a Arc<Registration>>, Refusal> {
        if let Some(environment) = self.environment {
            profile.environment(environment.as_str()).on("environment")?;
        }
        if profile.is_batched(&self.event_type) {
            return self.check_batched().map(|()| None);
        }
        check_data(&self.data, profile.max_payload)?;
        if self.own_body().is_some_and(|own| own.text.len() > profile.max_payload) {
            return Err(Reason::over_size(profile.max_payload).on("body"));
        }
        let registration = self.registration(profile, registered, stamp).on("type")?;
        Ok(registration.filter(|registration| registration.validates()))
    }

    /// `None` for a type that may be published and is not registered: a file's, or an unknown one that is accepted.
    pub(crate) fn registration<'a>(
        &self,
        profile: &Profile,
        registered: &'a Registered,
        stamp: Option<Stamp>,
    ) -> Result<Option<&'a Arc<Registration>>, Reason> {
        let Err(unknown) = profile.event_type(&self.event_type) else { return Ok(None) };
        match registered.get(profile, &self.event_type) {
            Some(registration) if !registration.is_for(&self.workspace) => Err(unknown),
            Some(registration) if !registration.is_archived_at(stamp) => Ok(Some(registration)),
            _ if profile.unknown_types == UnknownTypes::Accept => check_type_name(&self.event_type).map(|()| None),
            _ => Err(unknown),
        }
    }

    fn check_batched(&self) -> Result<(), Refusal> {
        check_data(&self.data, limits::BATCHED_DATA_SIZE)?;
        let members: HashMap<String, IgnoredAny> = serde_json::from_str(self.data.get())
            .map_err(|error| Reason::Malformed { detail: error.to_string() }.on("data"))?;
        if members.contains_key("id") || members.contains_key("timestamp") {
            return Err(Reason::ReservedBatchMember.on("data"));
        }
        Ok(())
    }
}

pub fn check_data(data: &RawValue, max: usize) -> Result<(), Refusal> {
    check_object(data.get(), max).on("data")
}

/// `json` has no space around it.
pub(crate) fn check_object(json: &str, max: usize) -> Result<(), Reason> {
    match json {
        text if !text.starts_with('{') => Err(Reason::NotAnObject),
        text if text.len() > max => Err(Reason::over_size(max)),
        _ => Ok(()),
    }
}
