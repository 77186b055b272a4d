//! An event type's fields under Svix's names.
//!
//! Svix keeps a schema for each version, and Carteiro one. The latest version is that one, and the others are kept in
//! the type's metadata, under `svix`.

use std::collections::BTreeMap;

use carteiro_model::{JsonText, Locale, Timestamp, profile::DescriptionsInput, text::present};
use carteiro_outbox::{EventTypeInput, EventTypeView};
use carteiro_store::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::input::{either, or_null};

const METADATA_KEY: &str = "svix";

type Schemas = BTreeMap<String, JsonText>;
type Members = BTreeMap<String, Box<RawValue>>;

/// In a PATCH, `null` clears a field and leaving it out keeps it.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct EventTypeIn {
    pub name: Option<String>,
    pub description: Option<String>,
    archived: Option<bool>,
    deprecated: Option<bool>,
    #[serde(deserialize_with = "present")]
    schemas: Option<Option<Schemas>>,
    #[serde(deserialize_with = "present")]
    group_name: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    feature_flags: Option<Option<Vec<String>>>,
    /// The older form of that.
    #[serde(deserialize_with = "present")]
    feature_flag: Option<Option<String>>,
}

/// All that Svix knows of a type, but for its name and its times.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct TypeFields {
    description: String,
    pub archived: bool,
    deprecated: bool,
    schemas: Schemas,
    group_name: Option<String>,
    feature_flags: Vec<String>,
}

/// What Carteiro has no field for.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Kept {
    /// That of the type's own schema.
    version: Option<String>,
    other_schemas: Schemas,
    group_name: Option<String>,
}

impl EventTypeIn {
    /// With the default as `known`, what is left out is cleared.
    pub fn over(self, known: TypeFields) -> TypeFields {
        let flags = either(self.feature_flags, self.feature_flag.map(|flag| flag.map(|flag| vec![flag])));
        TypeFields {
            description: self.description.unwrap_or(known.description),
            archived: self.archived.unwrap_or(known.archived),
            deprecated: self.deprecated.unwrap_or(known.deprecated),
            schemas: self.schemas.map_or(known.schemas, Option::unwrap_or_default),
            group_name: self.group_name.unwrap_or(known.group_name),
            feature_flags: flags.map_or(known.feature_flags, Option::unwrap_or_default),
        }
    }
}

fn members(object: Option<&RawValue>) -> Members {
    object.and_then(|object| serde_json::from_str(object.get()).ok()).unwrap_or_default()
}

fn examples_in(schema: &str) -> Vec<Box<RawValue>> {
    #[derive(Deserialize)]
    struct Schema {
        examples: Vec<Box<RawValue>>,
    }
    serde_json::from_str(schema).map(|Schema { examples }| examples).unwrap_or_default()
}

impl TypeFields {
    pub fn of(view: &EventTypeView) -> Self {
        let kept = members(view.metadata.as_deref()).remove(METADATA_KEY);
        let kept: Kept = kept.and_then(|kept| serde_json::from_str(kept.get()).ok()).unwrap_or_default();
        let (mut schemas, own) = (kept.other_schemas, view.schema.as_ref().and_then(|it| JsonText::new(it.get())));
        schemas.extend(own.map(|schema| (kept.version.unwrap_or("1".into()), schema)));
        Self {
            description: view.description.parse().unwrap_or_default().get(Locale::English).into(),
            archived: view.archived,
            deprecated: view.deprecated,
            schemas,
            group_name: kept.group_name,
            feature_flags: view.feature_flags.clone(),
        }
    }

    fn latest_schema(&self) -> Option<(&String, &JsonText)> {
        self.schemas.iter().max_by_key(|(version, _)| version.parse::<u64>().ok())
    }

    /// Those of its latest schema.
    pub fn examples(&self) -> Vec<Box<RawValue>> {
        self.latest_schema().map(|(_, schema)| examples_in(schema.as_str())).unwrap_or_default()
    }

    /// It leaves as they are in `known` the fields that Svix does not have. Without `shows_schema`, even the latest
    /// schema is only kept.
    pub fn input(&self, known: Option<&EventTypeView>, shows_schema: bool) -> Result<EventTypeInput> {
        let (version, mut other_schemas) =
            (self.latest_schema().filter(|_| shows_schema).map(|it| it.0), self.schemas.clone());
        let schema = version.and_then(|version| other_schemas.remove(version));
        let kept = Kept {
            version: version.filter(|it| *it != "1").cloned(),
            other_schemas,
            group_name: self.group_name.clone(),
        };
        let mut metadata = members(known.and_then(|known| known.metadata.as_deref()));
        match kept == Kept::default() {
            true => metadata.remove(METADATA_KEY),
            false => metadata.insert(METADATA_KEY.into(), to_raw_value(&kept).map_err(Error::fault)?),
        };
        let mut descriptions = known.and_then(|known| known.description.parse().ok()).unwrap_or_default();
        descriptions.0.insert(Locale::English, self.description.clone());
        let example = self.examples().into_iter().next().filter(|example| example.get().starts_with('{'));
        Ok(EventTypeInput {
            description: Some(DescriptionsInput::from(descriptions)),
            example: example.or(known.map(|known| known.example.clone()).filter(|example| example.get() != "{}")),
            validate: Some(schema.is_some() && known.is_some_and(|known| known.validate)),
            schema: schema.map(|schema| to_raw_value(&schema)).transpose().map_err(Error::fault)?,
            deprecated: Some(self.deprecated),
            workspaces: known
                .and_then(|known| Some(known.workspaces.as_ref()?.iter().map(ToString::to_string).collect())),
            feature_flags: Some(self.feature_flags.clone()),
            metadata: Some(to_raw_value(&metadata).map_err(Error::fault)?),
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EventTypeOut {
    pub name: String,
    description: String,
    archived: bool,
    deprecated: bool,
    schemas: Option<Schemas>,
    group_name: Option<String>,
    feature_flags: Option<Vec<String>>,
    feature_flag: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl EventTypeOut {
    pub fn new(view: EventTypeView, with_schemas: bool) -> Self {
        let TypeFields { description, archived, deprecated, schemas, group_name, feature_flags } =
            TypeFields::of(&view);
        Self {
            name: view.name,
            description,
            archived,
            deprecated,
            schemas: Some(schemas).filter(|schemas| with_schemas && !schemas.is_empty()),
            group_name,
            feature_flag: feature_flags.first().cloned(),
            feature_flags: or_null(feature_flags),
            created_at: view.created_at.unwrap_or_default(),
            updated_at: view.updated_at.unwrap_or_default(),
        }
    }
}
