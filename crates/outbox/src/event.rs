//! What makes an event valid, however it arrives.

use std::collections::HashMap;

use carteiro_model::{
    Environment, EventId, OnField, Reason, Refusal, Timestamp, WorkspaceId, limits,
    profile::{Aggregate, EventFacts, Profile},
    text,
};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;

use crate::subject_of;

/// An event's fields, as they are sent.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EventInput {
    #[schema(value_type = WorkspaceId, example = "shortn")]
    pub workspace_id: Option<String>,
    #[serde(rename = "type")]
    #[schema(value_type = String, example = "link.created")]
    pub event_type: Option<String>,
    /// Delivered byte for byte. At most 256 KiB.
    #[schema(value_type = Object)]
    pub data: Option<Box<RawValue>>,
    #[schema(value_type = Option<Environment>)]
    pub environment: Option<String>,
    pub aggregate: Option<Aggregate>,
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
        })
    }

    pub fn facts(&self, id: EventId, time: Timestamp, sequence: Option<i64>) -> EventFacts<'_> {
        let Self { workspace, event_type, data, environment, aggregate } = self;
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

    pub fn subject(&self) -> Option<String> {
        subject_of(self.aggregate.as_ref().map(|aggregate| aggregate.id.as_str()), self.data.get())
    }

    /// The checks that need no profile.
    pub fn parse(input: EventInput) -> Result<Self, Refusal> {
        let workspace = input.workspace_id.ok_or(Reason::Required).and_then(|id| id.parse()).on("workspaceId")?;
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
        let event = Self { workspace, event_type, data, environment, aggregate };
        event.check_data(limits::DATA_SIZE)?;
        Ok(event)
    }

    pub fn check(&self, profile: &Profile) -> Result<(), Refusal> {
        if let Some(environment) = self.environment {
            profile.environment(environment.as_str()).on("environment")?;
        }
        if !profile.event_type(&self.event_type).on("type")?.batched {
            return self.check_data(limits::DATA_SIZE);
        }
        self.check_data(limits::BATCHED_DATA_SIZE)?;
        let members: HashMap<String, IgnoredAny> = serde_json::from_str(self.data.get())
            .map_err(|error| Reason::Malformed { detail: error.to_string() }.on("data"))?;
        if members.contains_key("id") || members.contains_key("timestamp") {
            return Err(Reason::ReservedBatchMember.on("data"));
        }
        Ok(())
    }

    fn check_data(&self, max: usize) -> Result<(), Refusal> {
        match self.data.get() {
            text if !text.starts_with('{') => Err(Reason::NotAnObject.on("data")),
            text if text.len() > max => Err(Reason::over_size(max).on("data")),
            _ => Ok(()),
        }
    }
}
