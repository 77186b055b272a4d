//! A catalog as a file has it.

use std::{collections::BTreeMap, fmt};

use indexmap::IndexMap;
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::value::RawValue;

use super::Flaw;
use crate::{
    Locale, limits,
    profile::{EventType, OWN_EVENTS},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as [profiles.acme.events.\"invoice.paid\"]")]
pub(super) struct EventDraft {
    #[serde(default, deserialize_with = "descriptions")]
    description: BTreeMap<String, String>,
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
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-:/".contains(&byte));
        if !is_plain || !(1..=limits::NAME_LENGTH).contains(&name.len()) {
            return Err(Flaw::at(name, "name a type with up to 200 letters, digits and `._-:/`, as in invoice.paid"));
        }
        if OWN_EVENTS.contains(&name.as_str()) {
            return Err(Flaw::at(name, "Carteiro itself uses this type; choose another name"));
        }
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
        let described = |(tag, text): (&String, &String)| match Locale::from_tag(tag) {
            Ok(locale) => Ok((locale, text.trim().into())),
            Err(reason) => Err(Flaw::at(tag, format!("a language {reason}")).within("description")),
        };
        let descriptions = self.description.iter().map(described).collect::<Result<_, _>>()?;
        if self.example_aggregate_id.is_some() && self.aggregate.is_none() {
            return Err(Flaw::at(
                "example_aggregate_id",
                "it needs the kind of thing too, as in aggregate = \"invoice\"",
            ));
        }
        Ok(EventType {
            descriptions,
            example,
            aggregate: self.aggregate.clone(),
            batched: self.batched,
            has_environment: self.has_environment.unwrap_or(true),
            only_at_creation: self.only_at_creation,
            example_aggregate_id: self.example_aggregate_id.clone(),
        })
    }
}

/// By hand, since an untagged enum would not say what is wrong.
fn descriptions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    struct Texts;
    impl<'de> Visitor<'de> for Texts {
        type Value = BTreeMap<String, String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a text, or one for each of en, pt and es")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
            Ok([("en".into(), text.into())].into())
        }

        fn visit_map<Map: MapAccess<'de>>(self, map: Map) -> Result<Self::Value, Map::Error> {
            BTreeMap::deserialize(MapAccessDeserializer::new(map))
        }
    }
    deserializer.deserialize_any(Texts)
}
