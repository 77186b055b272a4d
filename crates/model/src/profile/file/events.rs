//! A catalog as a file has it.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Flaw;
use crate::{
    Refusal,
    profile::{DescriptionsInput, EventType, check_type_name},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as [profiles.acme.events.\"invoice.paid\"]")]
pub(super) struct EventDraft {
    description: Option<DescriptionsInput>,
    example: Option<String>,
    aggregate: Option<String>,
    example_aggregate_id: Option<String>,
    has_environment: Option<bool>,
    #[serde(default)]
    batched: bool,
    #[serde(default)]
    only_at_creation: bool,
}

pub(super) fn catalog(drafts: &IndexMap<String, EventDraft>) -> Result<IndexMap<String, EventType>, Flaw> {
    let event = |(name, draft): (&String, &EventDraft)| {
        check_type_name(name).map_err(|reason| Flaw::at(name, format!("its name {reason}")))?;
        Ok((name.clone(), draft.build().map_err(|flaw| flaw.within(name))?))
    };
    drafts.iter().map(event).collect()
}

impl EventDraft {
    fn build(&self) -> Result<EventType, Flaw> {
        let wrong =
            |what: String| Flaw::at("example", format!("{what}; write an object, such as '{{\"id\":\"in_1\"}}'"));
        let example: Box<RawValue> = serde_json::from_str(self.example.as_deref().unwrap_or("{}"))
            .map_err(|error| wrong(format!("it is not JSON ({error} of the example)")))?;
        if !example.get().starts_with('{') {
            return Err(wrong("it is not a JSON object".into()));
        }
        let in_language = |Refusal { reason, field }| {
            Flaw::at(&field.unwrap_or_default(), format!("a language {reason}")).within("description")
        };
        let descriptions = self.description.as_ref().map(DescriptionsInput::parse).transpose().map_err(in_language)?;
        if self.example_aggregate_id.is_some() && self.aggregate.is_none() {
            return Err(Flaw::at(
                "example_aggregate_id",
                "it needs the kind of thing too, as in aggregate = \"invoice\"",
            ));
        }
        Ok(EventType {
            descriptions: descriptions.unwrap_or_default(),
            example,
            aggregate: self.aggregate.clone(),
            batched: self.batched,
            has_environment: self.has_environment.unwrap_or(true),
            only_at_creation: self.only_at_creation,
            example_aggregate_id: self.example_aggregate_id.clone(),
        })
    }
}
